"""Writes metrics.json: seeded scores with many ties, and scikit-learn's figures for them."""

import json
from pathlib import Path

import numpy as np
from sklearn import metrics

rng = np.random.default_rng(0)
cases = []
for size, levels in [(10, 3), (60, 8), (90, 10_000)]:
    wrong = rng.random(size) < 0.3
    scores = np.floor((rng.random(size) + 0.4 * wrong) * levels) / levels
    flagged = scores > 0.7
    cases.append(
        {
            "scores": scores.tolist(),
            "flagged": flagged.tolist(),
            "wrong": wrong.tolist(),
            "figures": [
                *metrics.precision_recall_fscore_support(wrong, flagged, average="binary")[:3],
                metrics.average_precision_score(wrong, scores),
                metrics.roc_auc_score(wrong, scores),
            ],
        }
    )
Path(__file__).with_suffix(".json").write_text(json.dumps(cases) + "\n")
