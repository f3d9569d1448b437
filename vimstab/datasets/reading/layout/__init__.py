"""Where the header, the samples and the labels are."""
