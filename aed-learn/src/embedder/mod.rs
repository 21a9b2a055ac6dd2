//! Vectors for texts and tokens without a pretrained model.
