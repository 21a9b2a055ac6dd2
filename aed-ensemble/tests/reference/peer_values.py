"""Writes peers.json: crowd-kit's and cleanlab's results on small seeded votes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.multiannotator import get_label_quality_multiannotator
from crowdkit.aggregation import DawidSkene
from crowdkit.metrics.data import alpha_krippendorff

ITEMS, CLASSES = 120, 3
SKILLS = np.array([0.9, 0.8, 0.7, 0.5, 0.0])

rng = np.random.default_rng(1)
truth = rng.integers(CLASSES, size=ITEMS)
shape = (ITEMS, len(SKILLS))
table = np.where(rng.random(shape) < SKILLS, truth[:, None], rng.integers(CLASSES, size=shape))
table[:, 1:][rng.random(shape)[:, 1:] < 0.3] = -1
weights = np.exp(rng.normal(size=(ITEMS, CLASSES)) + 2 * np.eye(CLASSES)[truth])
probs = (weights / weights.sum(1, keepdims=True)).round(6)

items, workers = np.nonzero(table >= 0)
votes = pd.DataFrame({"task": items, "worker": workers, "label": table[items, workers]})
controls = pd.Series(truth[:10])
crowdlab = get_label_quality_multiannotator(
    np.where(table < 0, np.nan, table), probs, return_weights=True, verbose=False
)
fits = [DawidSkene().fit_predict_proba(votes, known) for known in (None, controls)]
values = {
    "truth": truth,
    "votes": table,
    "probabilities": probs,
    "dawid_skene": [fit.sort_index().sort_index(axis=1) for fit in fits],
    "alpha": alpha_krippendorff(votes),
    "crowdlab_labels": crowdlab["label_quality"]["consensus_label"],
    "crowdlab_quality": crowdlab["label_quality"]["consensus_quality_score"],
    "crowdlab_weights": [crowdlab["model_weight"], *crowdlab["annotator_weight"]],
    "crowdlab_annotators": crowdlab["annotator_stats"]["annotator_quality"].sort_index(),
}
rounded = {name: np.round(np.array(value), 8).tolist() for name, value in values.items()}
Path(__file__).with_name("peers.json").write_text(json.dumps(rounded) + "\n")
