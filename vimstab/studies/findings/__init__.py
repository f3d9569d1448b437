"""What is found of each feature: its tests, direction and flags. Two kinds share this."""
