"""What all results share: a plain summary, and the words for it."""

from collections.abc import Callable, Sequence

import numpy as np

from hornbeam.model.wording import one_line

_MOST_LINES = 10


class Report:
    """A result that prints as its summary."""

    def summary(self) -> str:
        """A few lines of plain text."""
        return "\n".join(self._summary_lines())

    def __repr__(self) -> str:
        return self.summary()

    def _summary_lines(self) -> list[str]:
        raise NotImplementedError


def error_name(is_classification: bool) -> str:
    return "misclassification rate" if is_classification else "mean squared error"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def largest_first(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values, kind="stable")


def column_lines(
    names: Sequence[str], order: np.ndarray, describe: Callable[[int], str]
) -> list[str]:
    """An aligned line for each of the first columns in `order`."""
    shown = {index: one_line(names[index]) for index in order[:_MOST_LINES].tolist()}
    width = max(map(len, shown.values()), default=0)
    lines = [f"  {name:<{width}}  {describe(index)}" for index, name in shown.items()]
    if len(order) > len(shown):
        lines.append(f"  and {counted(len(order) - len(shown), 'more column')}")
    return lines
