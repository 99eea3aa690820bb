"""A forest that is ready to be grown, here or in pieces on other machines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hornbeam.estimators.training_set import TrainingSet
from hornbeam.growth.builder import Builder
from hornbeam.growth.options import GrowthOptions, Sampling
from hornbeam.model.model import Model
from hornbeam.pruning.cost_complexity import prune_at


@dataclass(frozen=True, slots=True)
class ForestPlan:
    """All that decides the trees of a forest. Tree i is the same wherever it is grown."""

    data: TrainingSet
    options: GrowthOptions
    sampling: Sampling
    ccp_alpha: float

    def grow(
        self, trees: range, n_threads: int, on_progress: Callable[[int], object] | None = None
    ) -> Model:
        """The model of the trees with these numbers."""
        data, options = self.data, self.options
        builder = Builder(data.schema, data.table, data.target, n_threads)
        arguments = (options, self.sampling, data.weights, trees, on_progress)
        # Packed trees keep only their leaves, from which these inner values do not follow.
        underivable = options.criterion == "absolute_error" or options.monotonic is not None
        if not (underivable or self.ccp_alpha):
            packed = builder.grow_packed(*arguments)
            return Model(
                data.schema, data.target.classes, options.criterion, packed, is_ensemble=True
            )
        grown = builder.grow_trees(*arguments)
        if self.ccp_alpha:
            grown = [prune_at(tree, self.ccp_alpha) for tree in grown]
        return Model.from_trees(grown, options.criterion, is_ensemble=True)


def join_forests(parts: Sequence[Model]) -> Model:
    """One forest of all the trees of `parts`, which share their columns and classes."""
    first = parts[0]
    packed = [blob for part in parts for blob in part.packed]
    keeps_trees = any(part.full_trees is not None for part in parts)
    trees = [tree for part in parts for tree in part.trees] if keeps_trees else None
    return Model(first.schema, first.classes, first.criterion, packed, trees, is_ensemble=True)
