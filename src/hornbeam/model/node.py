"""Light views of the nodes of a tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hornbeam.model.tree import Tree


@dataclass(frozen=True, slots=True)
class Node:
    """One node of a `Tree`."""

    tree: Tree
    id: int

    @property
    def children(self) -> list[Node]:
        return [Node(self.tree, child) for child in self.tree.children(self.id)]


class Nodes(Sequence[Node]):
    """The nodes of a tree, made on demand."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __len__(self) -> int:
        return self._tree.node_count

    def __getitem__(self, index: Any) -> Any:
        ids = range(len(self))[index]
        return (
            [Node(self._tree, i) for i in ids] if isinstance(ids, range) else Node(self._tree, ids)
        )
