"""The audit: which features can be trusted, and what would mend the rest."""
