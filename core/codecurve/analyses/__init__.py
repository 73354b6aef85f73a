"""One frozen dataclass per analysis. Its fields are the command's options, the page's URL and the provenance."""
