"""Functions that read a model: rules, segments and the like."""
