"""The report's tables, as text ready to show."""
