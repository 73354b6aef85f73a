"""The fitting behind the analyses: designs, their units of work, the cache and background jobs."""
