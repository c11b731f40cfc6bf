"""The default recipe as a scikit-learn classifier."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.models.raman import blend, linear
from swarm_assets.models.raman.confidence import softmax
from swarm_assets.spectra.preprocess import MIN_MODEL_POINTS, Prepared, choose_preprocessing
from swarm_assets.spectra.spectra import Spectra, on_ascending_axis
from swarm_assets.spectra.split import Design, codes

FINGERPRINT_CM1 = (600, 1800)


class RamanClassifier(ClassifierMixin, BaseEstimator):
    """Preprocesses raw (spectrum, point) intensities and classifies them, as `blend` does.

    `wavenumbers` are the columns' Raman shifts in cm⁻¹; by default, 600 to 1800 evenly spaced.
    Every row gets a class: nothing is refused or called unknown. Fewer than 32 columns are no
    spectra; they are taken for band heights, and classified by shrinkage LDA.
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, wavenumbers: ArrayLike | None = None) -> None:
        self.wavenumbers = wavenumbers

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` are left out whole to choose the mix; without them, runs of rows are."""
        values, targets = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=2)
        check_classification_targets(targets)
        check_consistent_length(values, groups)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class, and it takes two.")
        self.preprocessing_ = None
        if values.shape[1] < MIN_MODEL_POINTS:
            self.weights_ = linear.fit_lda(values, labels)
            return self
        self.preprocessing_ = choose_preprocessing([self._on_axis(values)])
        design = Design(labels, labels, None if groups is None else codes(np.asarray(groups)))
        self.weights_ = blend.fit(self._prepared(values), design)
        return self

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float32, reset=False)
        if self.preprocessing_ is None:
            return softmax(linear.logits(self.weights_, values.astype(float)))
        return softmax(blend.logits(self.weights_, self._prepared(values)))

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _on_axis(self, values: FloatArray) -> Spectra:
        given: Any = self.wavenumbers
        axis = np.linspace(*FINGERPRINT_CM1, values.shape[1]) if given is None else given
        return on_ascending_axis(axis, values)

    def _prepared(self, values: FloatArray) -> Prepared:
        steps = self.preprocessing_
        assert steps is not None
        return steps.apply(self._on_axis(values), finished=steps.preprocessed, screen=False)[0]
