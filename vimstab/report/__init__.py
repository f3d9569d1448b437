"""A finished study becomes tables, figures, a page and an archive."""
