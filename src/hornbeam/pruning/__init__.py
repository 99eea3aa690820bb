"""Ways to choose the size of a tree, in NumPy over `Tree`."""
