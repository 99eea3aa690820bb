"""CHAID and Exhaustive CHAID, on count tables.

A *category* is a level or a bin of a column, or its missing values. A *cell* holds what a test
needs to know of the rows in one category. Merging joins categories into *groups*, and the groups of
the most significant column become the children of a node. Every p-value is kept as its logarithm.
"""
