"""Writes the files and pickles that every later release must still read.

Run `python -m support.write_fixtures` in tests/, once for each format version.
"""

import json
import pickle
from pathlib import Path

import numpy as np
from sklearn.base import is_classifier

import hornbeam as hb
from hornbeam._core import FILE_VERSION
from support.tables import mixed_table

FIXTURES = Path(__file__).parents[1] / "model" / "fixtures"


def estimators():
    for task in "Classifier", "Regressor":
        yield getattr(hb, f"DecisionTree{task}")(max_depth=3)
        yield getattr(hb, f"CHAID{task}")(max_depth=2, min_samples_split=20, min_samples_leaf=5)
        for kind in "RandomForest", "BaggedTrees", "ExtraTrees":
            yield getattr(hb, kind + task)(n_estimators=3, max_depth=3, random_state=0)
    yield hb.QuantileForestRegressor(n_estimators=3, max_depth=3, random_state=0)


def preparers():
    yield hb.TreeBinner(max_bins=3, special_values=[0])
    # Pickles of scikit-learn's own estimators do not outlive its upgrades, so none goes inside.
    yield hb.SegmentedClassifier(estimator=hb.DecisionTreeClassifier(max_depth=1))
    yield hb.SegmentedRegressor(estimator=hb.DecisionTreeRegressor(max_depth=1))


def results(scorer, rows):
    """All that an estimator or a model says of the rows, in JSON's types."""
    if isinstance(scorer, hb.TreeBinner):
        return {"transform": scorer.transform(rows).tolist(), "bins": list(scorer.table()["label"])}
    said = {"predict": scorer.predict(rows), "apply": scorer.apply(rows)}
    if said["predict"].dtype.kind != "f":
        said["predict_proba"] = scorer.predict_proba(rows)
    if isinstance(scorer, hb.QuantileForestRegressor):
        said["quantiles"] = scorer.predict(rows, quantiles=[0.1, 0.9])
    return {name: values.tolist() for name, values in said.items()}


def write_fixtures(folder):
    folder.mkdir(parents=True, exist_ok=True)
    X, y = mixed_table(412)
    # The layout of a level set depends on how many levels its column has.
    X = X.assign(
        shop=[f"s{i % 40}" for i in range(412)], street=[f"t{i % 320}" for i in range(412)]
    )
    X, y, rows = X[:400], y[:400], X[400:].replace({"colour": {"red": "unseen"}})
    labels = np.take(["low", "middle", "high"], np.digitize(y, np.quantile(y, [0.3, 0.7])))
    rows.to_parquet(folder / "rows.parquet", store_schema=False, index=False)
    for estimator in *estimators(), *preparers():
        is_extra = type(estimator).__name__.startswith("ExtraTrees")
        table = X if is_extra else X.drop(columns=["shop", "street"])
        estimator.fit(table, labels if is_classifier(estimator) else y)
        path = folder / type(estimator).__name__
        if hasattr(estimator, "model_"):
            hb.save(estimator.model_, path.with_suffix(".hbm"))
        path.with_suffix(".pickle").write_bytes(pickle.dumps(estimator, protocol=5))
        path.with_suffix(".json").write_text(json.dumps(results(estimator, rows)) + "\n")


if __name__ == "__main__":
    write_fixtures(FIXTURES / f"v{FILE_VERSION}")
