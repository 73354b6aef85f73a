"""A regular package, so that it outranks the stray `tests` that a dependency installs."""
