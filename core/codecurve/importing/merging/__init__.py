"""The long table in; the study with it added, out."""
