"""The simulated datasets of Nicodemus 2011."""
