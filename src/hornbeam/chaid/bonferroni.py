"""The number of ways in which merging could have gone, by which a p-value is multiplied."""

import math
from functools import lru_cache


@lru_cache(maxsize=4096)
def log_multiplier(
    n_categories: int, n_groups: int, *, ordered: bool, floating: bool, exhaustive: bool
) -> float:
    """`n_categories` are those present in the node. With `floating`, one of them is missing.

    The counts are exact integers, as they soon pass the range of a float.
    """
    if exhaustive:  # The pairs that were examined on the way down to two groups.
        ways = math.comb(n_categories, 2) if ordered else math.comb(n_categories + 1, 3)
    elif floating:
        ways = math.comb(n_categories - 2, n_groups - 2)
        ways += n_groups * math.comb(n_categories - 2, n_groups - 1)
    elif ordered:
        ways = math.comb(n_categories - 1, n_groups - 1)
    else:
        ways = _count_partitions(n_categories, n_groups)
    return math.log(ways)


def _count_partitions(n: int, k: int) -> int:
    """The Stirling number of the second kind. SciPy's exact one takes n * k steps; this takes k."""
    onto = sum((-1) ** v * math.comb(k, v) * (k - v) ** n for v in range(k))
    return onto // math.factorial(k)
