"""The scikit-learn classes: parameters in, `Model` out."""
