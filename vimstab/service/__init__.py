"""Studies as leased units of work in SQL."""
