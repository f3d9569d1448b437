"""A study as files: tables, a folder and an archive."""
