"""A model as an ONNX graph.

The tree operator adds in float32 and in an order of its own, so it is asked only for the leaves.
Their float64 values are then looked up and summed as the scorer does it.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from hornbeam import __version__
from hornbeam.data.schema import Column, Schema
from hornbeam.export.engine_inputs import engine_input, free_name
from hornbeam.export.onnx_trees import MISSING_CODE, UNSEEN_CODE, LoweredTrees
from hornbeam.model.model import as_model
from hornbeam.model.tree import NO_NODE, Tree

_ML = "ai.onnx.ml"
_OPSETS = {"": 19, _ML: 4}
_IR_VERSION = 9
_ROWS = "rows"
# The tree operator gives float32, which holds the ids of this many nodes.
_MAX_NODES = 2**24
# A protobuf message holds under 2 GiB, and a node's attributes take up to about this many bytes.
_BYTES_PER_NODE = 56

# onnxruntime turns the missing values of an object array into all but the first.
MISSING_TEXT = ("", "None", "nan", "<NA>")


def export_onnx(m: Any, *, missing_text: Collection[str] = MISSING_TEXT) -> onnx.ModelProto:
    """Write a tree or a forest as an ONNX model, in float64 throughout.

    An all-numeric model takes one double matrix, `X`. Any other takes one vector a column, under
    the column's name: strings for text, and otherwise doubles, with NaN for missing values. Dates
    are microseconds since 1970-01-01 UTC, and times and durations are microseconds.

    Parameters
    ----------
    m : fitted estimator or Model
    missing_text : collection of str
        ONNX has no missing strings, so these stand for one wherever they are not a level.

    Returns
    -------
    onnx.ModelProto
        Its outputs are `prediction`, `probabilities` for a classifier, and `leaf` for one tree.
        With several outputs `prediction` is a matrix, followed by `probabilities_0` and so on.

    Raises
    ------
    ValueError
        If the model is too large for an ONNX file.
    """
    model = as_model(m)
    trees = list(model.trees)
    _check_size(trees)
    graph = _Graph(model.schema.names)
    markers = [missing_text] if isinstance(missing_text, str) else missing_text
    matrix, positions = _add_inputs(graph, model.schema, markers)
    leaves = _add_leaves(graph, trees, matrix, positions)
    means = _add_means(graph, trees, leaves)
    _add_predictions(graph, means, model.classes, n_outputs=trees[0].value.shape[1])
    if not model.is_ensemble:
        graph.output("leaf", graph.column(leaves, 0), TensorProto.INT64)
    return helper.make_model(
        helper.make_graph(graph.nodes, "hornbeam", graph.inputs, graph.outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="hornbeam",
        producer_version=__version__,
    )


class _Graph:
    """Collects nodes, naming their results apart from the user's columns."""

    def __init__(self, column_names: Sequence[str]) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.outputs: list[onnx.ValueInfoProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(column_names)

    def name(self, stem: str) -> str:
        name = free_name(stem, self._taken)
        self._taken.add(name)
        return name

    def constant(self, values: Any) -> str:
        name = self.name(f"constant_{len(self.constants)}")
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        for key, value in attributes.items():
            if isinstance(value, np.ndarray):
                attributes[key] = numpy_helper.from_array(value)
        domain = _ML if onnx.defs.has(operator, _ML) else ""
        name = self.name(f"{operator}_{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name

    def column(self, matrix: str, index: Any) -> str:
        return self.add("Gather", matrix, self.constant(index), axis=1)

    def side_by_side(self, vectors: Sequence[str]) -> str:
        axis = self.constant([1])
        return self.add("Concat", *(self.add("Unsqueeze", v, axis) for v in vectors), axis=1)

    def input(self, name: str, element_type: int, *width: int) -> str:
        if not name:
            raise ValueError("ONNX has no empty names: rename the column.")
        self.inputs.append(helper.make_tensor_value_info(name, element_type, [_ROWS, *width]))
        return name

    def output(self, stem: str, source: str, element_type: int, *width: int) -> None:
        name = self.name(stem)
        self.nodes.append(helper.make_node("Identity", [source], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, element_type, [_ROWS, *width]))


def _check_size(trees: Sequence[Tree]) -> None:
    tests = sum(tree.node_count + len(tree.levels) for tree in trees)
    size = tests * _BYTES_PER_NODE + sum(tree.value[tree.is_leaf].nbytes for tree in trees)
    if size > onnx.checker.MAXIMUM_PROTOBUF or max(t.node_count for t in trees) > _MAX_NODES:
        raise ValueError(
            f"The model needs about {size:,} bytes, and ONNX is limited to 2 GiB a model and "
            f"{_MAX_NODES:,} nodes a tree. Use fewer or smaller trees."
        )


def _add_inputs(
    graph: _Graph, schema: Schema, missing_text: Collection[str]
) -> tuple[str, dict[int, int]]:
    """The double matrix that the trees read, and the place of each column in it."""
    columns = schema.columns
    if all(column.kind == "numeric" for column in columns):
        return graph.input("X", TensorProto.DOUBLE, len(columns)), {
            i: i for i in range(len(columns))
        }
    features = [i for i, column in enumerate(columns) if column.kind != "ignored"] or [0]
    vectors = [_add_column(graph, columns[feature], missing_text) for feature in features]
    return graph.side_by_side(vectors), {feature: i for i, feature in enumerate(features)}


def _add_column(graph: _Graph, column: Column, missing_text: Collection[str]) -> str:
    if column.kind == "numeric":
        return graph.input(column.name, TensorProto.DOUBLE)
    read_as = engine_input(column)
    dtype, missing = {"text": (object, missing_text), "integer": (np.int64, ())}.get(
        read_as.form, (np.float64, [np.nan])
    )
    codes = dict.fromkeys(missing, MISSING_CODE) | {key: i for i, key in enumerate(read_as.keys)}
    keys = np.array(list(codes), dtype=dtype)
    encoded = graph.add(
        "LabelEncoder",
        graph.input(column.name, helper.np_dtype_to_tensor_dtype(keys.dtype)),
        keys_tensor=keys,
        values_tensor=np.array(list(codes.values()), dtype=np.int64),
        default_tensor=np.array([UNSEEN_CODE], dtype=np.int64),
    )
    return graph.add("Cast", encoded, to=TensorProto.DOUBLE)


def _add_leaves(
    graph: _Graph, trees: Sequence[Tree], matrix: str, positions: dict[int, int]
) -> str:
    """The id of the leaf that each row reaches in each tree."""
    lowered = LoweredTrees(trees, positions)
    if lookups := lowered.lookups:
        codes = {
            position: graph.add("Cast", graph.column(matrix, position), to=TensorProto.INT64)
            for position in {lookup.position for lookup in lookups}
        }
        looked_up = graph.side_by_side(
            [graph.add("Gather", graph.constant(table), codes[at]) for at, table in lookups]
        )
        further = graph.add("Cast", looked_up, to=TensorProto.DOUBLE)
        matrix = graph.add("Concat", matrix, further, axis=1)
    found = graph.add("TreeEnsembleRegressor", matrix, **lowered.attributes())
    found = graph.add("Cast", found, to=TensorProto.INT64)
    leaves = graph.column(found, np.arange(len(trees)))
    for target, graft in enumerate(lowered.grafts, len(trees)):
        stump = np.where(np.arange(len(trees)) == graft.tree, graft.node, NO_NODE)
        reached = graph.add("Equal", leaves, graph.constant(stump))
        leaves = graph.add("Where", reached, graph.column(found, [target]), leaves)
    return leaves


def _add_means(graph: _Graph, trees: Sequence[Tree], leaves: str) -> str:
    """The mean over the trees of each row's leaf values: (rows, outputs, classes or 1)."""
    values, value_of_leaf = np.unique(
        np.concatenate([tree.value[tree.is_leaf] for tree in trees]), axis=0, return_inverse=True
    )
    is_leaf = np.concatenate([tree.is_leaf for tree in trees])
    value_of_node = np.zeros(len(is_leaf), dtype=np.int32)
    value_of_node[is_leaf] = value_of_leaf.ravel()
    first_nodes = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    nodes = graph.add("Add", leaves, graph.constant(first_nodes))
    chosen = graph.add("Gather", graph.constant(value_of_node), nodes)
    table = graph.constant(values)
    total = graph.add("Gather", table, graph.column(chosen, 0))
    if len(trees) == 1:
        return total

    before, index, value, after = map(graph.name, ["before", "index", "value", "after"])
    add_one_tree = helper.make_graph(
        [
            helper.make_node("Gather", [table, index], [value]),
            helper.make_node("Add", [before, value], [after]),
        ],
        "add_one_tree",
        [
            helper.make_tensor_value_info(before, TensorProto.DOUBLE, None),
            helper.make_tensor_value_info(index, TensorProto.INT32, None),
        ],
        [helper.make_tensor_value_info(after, TensorProto.DOUBLE, None)],
    )
    others = graph.add("Transpose", graph.column(chosen, np.arange(1, len(trees))))
    total = graph.add("Scan", total, others, body=add_one_tree, num_scan_inputs=1)
    return graph.add("Div", total, graph.constant(float(len(trees))))


def _add_predictions(
    graph: _Graph, means: str, classes: Sequence[np.ndarray] | None, n_outputs: int
) -> None:
    outputs = [graph.column(means, output) for output in range(n_outputs)]
    probabilities = []
    if classes is None:
        element_type: int = TensorProto.DOUBLE
        predictions = [graph.column(values, 0) for values in outputs]
    else:
        labels = _label_tensor(classes)
        element_type = helper.np_dtype_to_tensor_dtype(labels.dtype)
        predictions, start = [], 0
        for values, size in zip(outputs, map(len, classes), strict=True):
            probabilities.append((graph.column(values, np.arange(size)), size))
            best = graph.add("ArgMax", values, axis=1, keepdims=0)
            predictions.append(graph.add("Gather", graph.constant(labels[start:][:size]), best))
            start += size
    if n_outputs == 1:
        graph.output("prediction", predictions[0], element_type)
    else:
        graph.output("prediction", graph.side_by_side(predictions), element_type, n_outputs)
    for output, (source, size) in enumerate(probabilities):
        stem = "probabilities" if n_outputs == 1 else f"probabilities_{output}"
        graph.output(stem, source, TensorProto.DOUBLE, size)


def _label_tensor(classes: Sequence[np.ndarray]) -> np.ndarray:
    """The labels of all outputs in one array: numbers if they all are, and otherwise text."""
    labels = [label for output in classes for label in output]
    if all(np.asarray(label).dtype.kind in "biuf" for label in labels):
        return np.array(labels)
    return np.array([str(label) for label in labels], dtype=object)
