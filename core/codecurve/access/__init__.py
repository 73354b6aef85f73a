"""Who may open which study, and at what address."""
