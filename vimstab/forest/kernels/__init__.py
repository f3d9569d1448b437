"""The compiled code that grows and scores trees. Python calls only `entry.grow_trees`."""
