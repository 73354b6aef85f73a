"""A file in; sheets, or documents with their coding, out."""
