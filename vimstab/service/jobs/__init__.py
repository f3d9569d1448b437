"""Units of work: leasing, running and ending them."""
