"""Fitted trees and models, their scorer and their file format. Needs NumPy alone."""
