"""What one cohort found, tried on another."""
