"""Writes cleanlab.json: cleanlab 2.9's results on small seeded input."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab import count, rank
from cleanlab.filter import find_label_issues
from cleanlab.multilabel_classification import filter as multi_filter
from cleanlab.multilabel_classification import rank as multi_rank
from cleanlab.token_classification import filter as token_filter
from cleanlab.token_classification import rank as token_rank

FILTERS = [
    "prune_by_noise_rate",
    "prune_by_class",
    "both",
    "confident_learning",
    "predicted_neq_given",
    "low_self_confidence",
    "low_normalized_margin",
]
QUALITIES = ["self_confidence", "normalized_margin", "confidence_weighted_entropy"]
ROWS, CLASSES, SENTENCE = 150, 4, 6

rng = np.random.default_rng(3)
truth = rng.choice(CLASSES, ROWS, p=[0.4, 0.3, 0.2, 0.1])
labels = np.where(rng.random(ROWS) < 0.3, rng.integers(CLASSES, size=ROWS), truth)
weights = np.exp(rng.normal(size=(ROWS, CLASSES)) + 2 * np.eye(CLASSES)[truth])
probs = (weights / weights.sum(1, keepdims=True)).round(6)


def flagged(**options: Any) -> Any:
    return np.flatnonzero(find_label_issues(labels, probs, n_jobs=1, **options))


def quality(method: str, adjust: bool) -> Any:
    return rank.get_label_quality_scores(labels, probs, method=method, adjust_pred_probs=adjust)


sentences = {
    "labels": labels.reshape(-1, SENTENCE).tolist(),
    "pred_probs": list(probs.reshape(-1, SENTENCE, CLASSES)),
}
sets = [np.flatnonzero(row).tolist() for row in probs + rng.normal(0, 0.25, probs.shape) > 0.5]
joint = count.compute_confident_joint(labels, probs)
values = {
    "labels": labels,
    "probabilities": probs,
    "thresholds": count.get_confident_thresholds(labels, probs),
    "confident_joint": count.compute_confident_joint(labels, probs, calibrate=False),
    "joint": joint,
    "noise_matrix": count.estimate_latent(joint, labels)[1],
    "inverse_noise_matrix": count.estimate_latent(joint, labels)[2],
    "error_count": count.num_label_issues(labels, probs),
    "flagged": [flagged(filter_by=name) for name in FILTERS],
    "flagged_sparingly": [
        flagged(filter_by=name, frac_noise=0.6, min_examples_per_class=14) for name in FILTERS[:3]
    ],
    "quality": [quality(name, False) for name in QUALITIES],
    "adjusted_quality": [quality(name, True) for name in QUALITIES[:2]],
    "token_issues": token_filter.find_label_issues(**sentences, n_jobs=1),
    "sentence_scores": [
        token_rank.get_label_quality_scores(**sentences, sentence_score_method=name)[0]
        for name in ["min", "softmin"]
    ],
    "sets": sets,
    "sets_flagged": np.flatnonzero(multi_filter.find_label_issues(sets, probs, n_jobs=1)),
    "sets_quality": multi_rank.get_label_quality_scores(sets, probs),
}
text = json.dumps(values, default=lambda array: array.round(10).tolist(), separators=(",", ":"))
Path(__file__).with_name("cleanlab.json").write_text(text + "\n")
