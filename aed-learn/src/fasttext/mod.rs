//! A classifier on the mean of learned word vectors.
