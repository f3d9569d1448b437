"""Which samples and labels each forest gets: shuffles, subsamples and folds."""
