"""A tree as one rule for each leaf."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hornbeam.explain.outcomes import Outcomes, renamed_tree
from hornbeam.model.conditions import leaf_conditions
from hornbeam.model.wording import Wording, cut_as_gap, exact_cut


class Rule(str):
    """The text of a rule, such as ``if 25 < age <= 40 then good (83.2%), n = 412``.

    Attributes
    ----------
    leaf : int
        The number of the leaf, as `apply` gives it.
    condition : str
        The part between "if" and "then".
    prediction : label or float
        What `predict` gives for the rows that match; a tuple with several outputs.
    weight : float
        The training weight that matches.
    """

    leaf: int
    condition: str
    prediction: Any
    weight: float


class Rules(list[Rule]):
    """A list of rules that prints one a line."""

    def __repr__(self) -> str:
        return "\n".join(self)


def rules(
    m: Any,
    *,
    gaps: bool = False,
    fallbacks: bool = True,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
) -> Rules:
    """List one rule for each leaf, with the conditions on each column merged.

    Every row matches exactly one rule, that of its leaf. Thresholds are exactly those used.

    Parameters
    ----------
    m : estimator, Model or Tree
        One fitted tree.
    gaps : bool, default=False
        Show the training values on either side of each threshold in its place, as in
        ``hours <= (between 40 and 50)``. Trees of a forest may not know them.
    fallbacks : bool, default=True
        Say where missing values and unseen levels go even at splits that met none in training.
        Without this the rules are shorter, and cover only what each split met.
    feature_names, class_names : sequence of str, optional
        Names to show in place of the model's own.

    Returns
    -------
    list of str
        From left to right. Each also has `leaf`, `condition`, `prediction` and `weight`.
    """
    tree = renamed_tree(m, feature_names, class_names)
    wording, outcomes = Wording(tree.schema, cut_as_gap if gaps else exact_cut), Outcomes(tree)
    found = Rules()
    for leaf, conditions in leaf_conditions(tree, fallbacks=fallbacks):
        condition = wording.path(conditions)
        premise = f"if {condition} then" if conditions else condition
        rule = Rule(f"{premise} {outcomes.headline(leaf)}, {outcomes.size(leaf)}")
        rule.leaf, rule.condition = leaf, condition
        rule.prediction, rule.weight = outcomes.prediction(leaf), float(tree.weight[leaf])
        found.append(rule)
    return found
