//! A learner that ignores the text.
