"""A language model as a coder: a `RunRequest` becomes a `Proposal`, which someone agrees to, and then a `Run`."""
