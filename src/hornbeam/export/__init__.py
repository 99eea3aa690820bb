"""A model in other languages and formats."""
