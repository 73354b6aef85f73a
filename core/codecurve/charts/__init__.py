"""Result tables in, Altair charts out. Users' text is only ever data, never a field name or an expression."""
