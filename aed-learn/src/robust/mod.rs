//! Training that resists wrong labels.
