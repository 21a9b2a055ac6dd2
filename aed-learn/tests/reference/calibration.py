"""Prints calibration.json: scikit-learn's calibration of a small overconfident model."""

import json
from typing import Any

import numpy as np
from scipy.special import logit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator


class Given(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose scores are its input."""

    def fit(self, scores: Any, labels: Any) -> "Given":
        self.classes_ = np.unique(labels)
        return self

    def decision_function(self, scores: Any) -> Any:
        return scores

    def predict(self, scores: Any) -> Any:
        return scores.argmax(axis=1)


ROWS, LABELLED = 48, 40
random = np.random.default_rng(0)
logits = random.normal(size=(ROWS, 3)) * 1.5
labels = np.array([random.choice(3, p=row) for row in softmax(logits, axis=1)])[:LABELLED]
probabilities = softmax(1.8 * logits, axis=1).round(6)

result = {"labels": labels.tolist(), "probabilities": probabilities.ravel().tolist()}
for name, method, scores in [
    ("temperature", "temperature", np.log(probabilities)),
    ("platt", "sigmoid", logit(probabilities)),
    ("isotonic", "isotonic", probabilities),
]:
    model = FrozenEstimator(Given().fit(scores[:LABELLED], labels))
    calibrated = CalibratedClassifierCV(model, method=method).fit(scores[:LABELLED], labels)
    result[name] = calibrated.predict_proba(scores).round(5).ravel().tolist()
print(json.dumps(result))
