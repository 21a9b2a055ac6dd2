"""Writes sklearn.json: scikit-learn's and SciPy's results on small seeded input."""

import json
from pathlib import Path

import numpy as np
from scipy.spatial import distance
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

ROWS, DIMENSIONS, CLASSES = 60, 5, 3

rng = np.random.default_rng(0)
labels = np.arange(ROWS) % CLASSES
vectors = (rng.normal(0, 0.6, (ROWS, DIMENSIONS)) + np.eye(DIMENSIONS)[labels] + 1).round(3)
centroids = np.array([vectors[labels == label].mean(0) for label in range(CLASSES)])[labels]
covariance = np.cov((vectors - centroids).T, bias=True)
precision = np.linalg.inv(covariance + np.eye(DIMENSIONS) * covariance.diagonal().mean() / 1000)
factors = np.zeros(ROWS)
for label in range(CLASSES):
    fitted = LocalOutlierFactor(5).fit(vectors[labels == label])
    factors[labels == label] = -fitted.negative_outlier_factor_

lengths, rows = NearestNeighbors(n_neighbors=10).fit(vectors).kneighbors(vectors)
by_label = np.einsum("nk,nkc->nc", softmax(-(lengths**2), axis=1), np.eye(CLASSES)[labels[rows]])
angles, rows = NearestNeighbors(n_neighbors=10, metric="cosine").fit(vectors).kneighbors(vectors)
angles[:, 0] = 2 * angles[:, 1] - angles[:, 2]
votes = np.einsum("nk,nkc->nc", 1 - angles, np.eye(CLASSES)[labels[rows]])

values = {
    "labels": labels,
    "vectors": vectors,
    "euclidean": list(map(distance.euclidean, vectors, centroids)),
    "cosine": list(map(distance.cosine, vectors, centroids)),
    "dot": -(vectors * centroids).sum(1),
    "mahalanobis": [distance.mahalanobis(a, b, precision) for a, b in zip(vectors, centroids)],
    "outlier_factor": factors,
    "knn_entropy": entropy(by_label, axis=1),
    "knn_vote": -np.log(votes[np.arange(ROWS), labels] / np.linalg.norm(votes, axis=1) + 1e-8),
}
rounded = {name: np.round(value, 6).tolist() for name, value in values.items()}
Path(__file__).with_name("sklearn.json").write_text(json.dumps(rounded) + "\n")
