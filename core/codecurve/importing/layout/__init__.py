"""What a sheet means: the mapping, its guess, reading by it, and the check of the outcome."""
