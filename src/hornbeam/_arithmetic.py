"""Array arithmetic that several layers share."""

import numpy as np


def divide(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """The quotient, in the shape of the numerator; `otherwise` where there is nothing to share."""
    out = np.full(np.shape(numerator), otherwise)
    return np.divide(numerator, denominator, out=out, where=denominator > 0)


def power_of_two(size: float) -> float:
    """A unit of about this size. Dividing by it is exact, and keeps squares in range."""
    return float(np.ldexp(0.5, np.frexp(size)[1]))
