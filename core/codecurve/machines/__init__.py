"""A language model as a coder: a `Request` becomes a `Plan`, which someone agrees to, and then a `Run`."""
