//! Calibration of held-out probabilities.
