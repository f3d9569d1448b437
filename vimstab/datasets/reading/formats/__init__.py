"""From bytes to rows of cells: a file for each format, listed in `registry`."""
