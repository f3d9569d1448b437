"""Ways to find the best split of a node. `search` picks among them by the shape of the work."""
