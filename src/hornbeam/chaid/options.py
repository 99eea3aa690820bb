"""How a CHAID tree grows."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ChaidOptions:
    """The defaults are SPSS's. Both minimum sizes are sums of weights."""

    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    alpha_resplit: float | None = None
    exhaustive: bool = False
    bonferroni: bool = True
    max_depth: int | None = 3
    min_samples_split: float = 100
    min_samples_leaf: float = 50
    n_bins: int = 10
    root_feature: int | None = None
