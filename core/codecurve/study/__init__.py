"""The Study value, its labels as arrays, and its DuckDB store."""
