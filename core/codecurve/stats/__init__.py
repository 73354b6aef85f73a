"""Statistics: arrays in, numbers out. Nothing here knows about studies or storage."""
