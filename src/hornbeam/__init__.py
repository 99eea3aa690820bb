"""Exact decision trees and forests: fast to fit, easy to read, safe to ship.

Names load on first use, so that scoring a saved model imports NumPy and nothing else.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_NAMES_BY_MODULE = {
    "model.tree": ["Tree"],
    "model.node": ["Node"],
    "model.model": ["Model"],
    "model.storage": ["save", "load"],
    "model.sklearn_import": ["from_sklearn"],
    "model.embedding": ["get_include"],
    "estimators.trees": ["DecisionTreeClassifier", "DecisionTreeRegressor"],
    "estimators.chaid": ["CHAIDClassifier", "CHAIDRegressor"],
    "estimators.forests": [
        "BaggedTreesClassifier",
        "BaggedTreesRegressor",
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
        "RandomForestClassifier",
        "RandomForestRegressor",
    ],
    "estimators.quantile": ["QuantileForestRegressor"],
    "pruning.edit": ["prune"],
    "explain.rules": ["rules"],
    "explain.segments": ["segments"],
    "explain.interactions": ["interactions"],
    "export.text": ["export_text"],
    "export.graphviz": ["export_graphviz"],
    "export.html": ["export_html"],
    "export.sql": ["export_sql"],
    "export.onnx": ["export_onnx"],
    "plot.tree": ["plot_tree"],
    "plot.charts": ["plot_gains", "plot_pruning"],
    "trust.stability": ["stability"],
    "trust.variance": ["ensemble_variance", "variance_decomposition"],
    "trust.out_of_bag": ["oob_curve", "oob_permutation_importance"],
    "trust.shap": ["shap_values"],
    "prepare.binner": ["TreeBinner"],
    "prepare.gain": ["information_gain"],
    "prepare.segmented": ["SegmentedClassifier", "SegmentedRegressor"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "dask":
        return import_module("hornbeam.dask")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'hornbeam' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"hornbeam.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
