"""Fitting forests and scoring tables on a Dask cluster. Needs the `dask` extra."""

from hornbeam.dask.fitting import fit
from hornbeam.dask.scoring import predict, predict_proba

__all__ = ["fit", "predict", "predict_proba"]
