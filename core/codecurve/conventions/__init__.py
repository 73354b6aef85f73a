"""How text is written and read: figures, column names, cells and letters."""
