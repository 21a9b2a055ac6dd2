"""Prints trees.json: LightGBM's probabilities after ten rounds on a small table of integers."""

import json

import lightgbm
import numpy as np

random = np.random.default_rng(0)
table = random.integers(0, 5, size=(90, 3))
noise = random.normal(size=90)
labels = (table[:, 0] * (table[:, 1] > 1) - table[:, 2] + noise > 0).astype(int)
weights = random.uniform(0.5, 2.0, size=90).round(3)

# aed starts from frequencies with half an example added to each label.
start = np.log((weights @ labels + 0.5) / (weights @ (1 - labels) + 0.5))
settings = {
    "objective": "binary",
    "learning_rate": 0.2,
    "num_leaves": 4,
    "lambda_l2": 1.0,
    "min_data_in_leaf": 0,
    "min_data_in_bin": 1,
    "verbose": -1,
}
data = lightgbm.Dataset(table, labels, weight=weights, init_score=np.full(90, start))
logits = start + np.asarray(lightgbm.train(settings, data, 10).predict(table, raw_score=True))
result = {
    "table": table.ravel().tolist(),
    "labels": labels.tolist(),
    "weights": weights.tolist(),
    "probabilities": (1 / (1 + np.exp(-logits))).round(5).tolist(),
}
print(json.dumps(result))
