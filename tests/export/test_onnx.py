import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support.export_cases import CASES, arbitrary, deep

import hornbeam as hb


def run(exported, inputs):
    onnx.checker.check_model(exported, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.SerializeToString(), options)
    names = [output.name.rstrip("_") for output in exported.graph.output]
    return dict(zip(names, session.run(None, inputs), strict=True))


def vector(column, element_type):
    if element_type == onnx.TensorProto.STRING:
        return np.array(column.to_pylist(), object)
    if element_type == onnx.TensorProto.INT64:
        return column.to_numpy()
    if column.type == pa.date32():
        column = column.cast(pa.timestamp("us"))
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.int64())
    return np.array(column.to_pylist(), np.float64)


def inputs_for(exported, table):
    types = {each.name: each.type.tensor_type.elem_type for each in exported.graph.input}
    if list(types) == ["X"]:
        return {"X": np.column_stack([vector(column, types["X"]) for column in table.columns])}
    return {name: vector(table[name], element_type) for name, element_type in types.items()}


def assert_same_results(model, table):
    exported = hb.export_onnx(model)
    result = run(exported, inputs_for(exported, table))
    assert_array_equal(result.pop("prediction"), model.predict(table))
    if model.classes is not None and model.n_outputs == 1:
        assert_array_equal(result.pop("probabilities"), model.predict_proba(table), strict=True)
    elif model.classes is not None:
        for output, shares in enumerate(model.predict_proba(table)):
            assert_array_equal(result.pop(f"probabilities_{output}"), shares)
    if not model.is_ensemble:
        assert_array_equal(result.pop("leaf"), model.apply(table))
    assert not result


@pytest.mark.parametrize("case", CASES)
def test_onnxruntime_gives_the_models_own_results(case):
    assert_same_results(*CASES[case]())


@pytest.mark.parametrize("n_rows", [0, 1])
def test_the_smallest_batches(n_rows):
    model, table = arbitrary(3, 10, ["a", "b"], n_classes=[2])
    assert_same_results(model, table[:n_rows])


def test_a_tree_deeper_than_onnxruntimes_stack():
    assert_same_results(*deep(13_000))


def test_a_forest_with_deep_trees():
    model, table = deep(2500)
    tree = model.trees[0]
    trees = [tree.collapse([9]), tree, tree.collapse([3600])]
    assert_same_results(hb.Model.from_trees(trees, "gini"), table)


def test_the_columns_of_a_data_frame_go_in_as_they_are(credit):
    X, y = credit
    forest = hb.RandomForestClassifier(5, max_depth=8, random_state=0).fit(X, y)
    dtypes = {name: float if X[name].dtype.kind in "if" else object for name in X}
    result = run(hb.export_onnx(forest), {name: X[name].to_numpy(dtypes[name]) for name in X})
    assert_array_equal(result["probabilities"], forest.predict_proba(X))


def test_a_marker_of_missing_text_gives_way_to_a_level():
    X = pd.DataFrame({"plan": ["", "None", "gold", "gold", None]})
    tree = hb.DecisionTreeRegressor().fit(X, [1, 2, 3, 3, 4])
    plans = {"plan": np.array(["", "None", "nan", "?"], object)}
    assert run(hb.export_onnx(tree), plans)["prediction"].tolist() == [1, 2, 4, 3]
    assert run(hb.export_onnx(tree, missing_text="?"), plans)["prediction"].tolist() == [1, 2, 3, 4]
