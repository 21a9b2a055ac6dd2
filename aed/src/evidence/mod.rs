//! Trains the learners whose outputs the detectors read. All is by row of a problem here.

mod dropout;
mod kept_folds;
mod lab;
mod members;

pub(crate) use dropout::Passes;
pub(crate) use lab::{Lab, folds_of};
pub(crate) use members::{Member, Members};
