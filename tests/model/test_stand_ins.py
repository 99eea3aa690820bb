"""An estimator, its `Model` and its `Tree` stand in for each other."""

import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

import hornbeam as hb


def test_a_loaded_model_has_the_attributes_of_its_estimator(credit, tmp_path):
    forest = hb.RandomForestClassifier(3, max_depth=3).fit(*credit)
    hb.save(m=forest, path=tmp_path / "forest.hbm")
    model = hb.load(tmp_path / "forest.hbm")
    assert model.classes_.tolist() == ["bad", "good"]
    assert model.feature_names_in_.tolist() == list(credit[0])
    assert model.n_features_in_ == credit[0].shape[1]
    assert_array_equal(model.feature_importances_, forest.feature_importances_)


def test_a_converted_regressor_has_no_classes(hours):
    assert not hasattr(hb.from_sklearn(est=DecisionTreeRegressor().fit(*hours)), "classes_")


@pytest.mark.parametrize("export", ["export_sql", "export_onnx"])
def test_a_bare_tree_exports_as_its_estimator_does(export, hours):
    tree, write = hb.DecisionTreeRegressor().fit(*hours), getattr(hb, export)
    assert write(m=tree.tree_) == write(m=tree)


def test_a_forest_shows_the_settings_of_its_trees(hours):
    forest = hb.ExtraTreesRegressor(2, max_depth=2)
    assert not hasattr(forest, "estimator_")
    template = forest.fit(*hours).estimator_
    assert (template.max_depth, template.splitter) == (2, "random")


def test_a_search_or_a_pipeline_is_told_which_part_to_pass(hours):
    tree = hb.DecisionTreeRegressor()
    with pytest.raises(TypeError, match="Pass its best_estimator_"):
        hb.rules(GridSearchCV(tree, {"max_depth": [1]}, cv=2).fit(*hours))
    with pytest.raises(TypeError, match="Pass its last step"):
        hb.rules(make_pipeline(tree).fit(*hours))
