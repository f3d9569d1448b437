"""What release 0.1.0 (de58ecf) stored, and what it served for it. `record` made these files."""
