"""Whether a shortlist would come back in a new cohort, and how many samples that takes."""
