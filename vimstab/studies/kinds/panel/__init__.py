"""The fewest features that predict, and how well they would in new samples."""
