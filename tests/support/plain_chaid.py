"""CHAID's merging, written plainly on SciPy's tests, to check the vectorised one against.

`samples` maps each category, in order, to its targets. A group is a tuple of categories.
"""

from itertools import combinations

import numpy as np
from scipy import stats

MISSING = 10**6  # Sorts last.


def pearson_p(samples):
    classes = np.unique(np.concatenate(samples))
    counts = np.array([(sample[:, None] == classes).sum(axis=0) for sample in samples])
    expected = stats.contingency.expected_freq(counts)
    df = (len(samples) - 1) * (len(classes) - 1)
    return stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), df) if df else 1.0


def anova_p(samples):
    if len(samples) == 1:
        return 1.0
    pooled = np.concatenate(samples)
    within = sum(len(sample) * sample.var() for sample in samples)
    df, df2 = len(samples) - 1, len(pooled) - len(samples)
    return stats.f.sf((len(pooled) * pooled.var() - within) / df / (within / df2), df, df2)


class PlainMerger:
    def __init__(self, samples, p_value, ordered):
        self.samples, self.p_value, self.ordered = samples, p_value, ordered

    def merge(self, *, alpha_merge, min_samples_leaf, exhaustive=False, alpha_resplit=None):
        """The final groups and their unadjusted p-value."""
        floating = self.ordered and MISSING in self.samples
        groups = [(c,) for c in self.samples if not (floating and c == MISSING)]
        stages = [groups]
        while len(groups) > 2:
            pair = max(self.pairs(groups), key=self.p)
            if not exhaustive and self.p(pair) <= alpha_merge:
                break
            groups = self.join(groups, pair)
            if alpha_resplit:
                groups = self.resplit(groups, tuple(sorted(sum(pair, ()))), alpha_resplit, stages)
            stages.append(groups)
        if exhaustive:
            groups = min(stages, key=self.p)
        if floating:
            apart = [*groups, (MISSING,)]
            groups = min(self.absorb(apart, (MISSING,)), apart, key=self.p)
        while len(groups) > 1 and self.size(small := min(groups, key=self.size)) < min_samples_leaf:
            groups = self.absorb(groups, small)
        return groups, self.p(groups)

    def size(self, group):
        return sum(len(self.samples[category]) for category in group)

    def p(self, groups):
        return self.p_value([np.concatenate([self.samples[c] for c in group]) for group in groups])

    def pairs(self, groups):
        return [
            (a, b)
            for (i, a), (j, b) in combinations(enumerate(groups), 2)
            if not self.ordered or j == i + 1 or b == (MISSING,)
        ]

    def join(self, groups, pair):
        return sorted([*(g for g in groups if g not in pair), tuple(sorted(sum(pair, ())))])

    def absorb(self, groups, group):
        return self.join(groups, max((p for p in self.pairs(groups) if group in p), key=self.p))

    def resplit(self, groups, group, alpha, stages):
        if len(group) < 3:
            return groups
        sizes = range(1, len(group))
        if self.ordered:
            parts = [group[:size] for size in sizes]
        else:
            parts = [part for size in sizes for part in combinations(group, size)]
        halves = min(
            ([part, tuple(c for c in group if c not in part)] for part in parts), key=self.p
        )
        divided = sorted([*(g for g in groups if g != group), *halves])
        return divided if self.p(halves) <= alpha and divided not in stages else groups
