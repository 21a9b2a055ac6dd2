//! Runs the `aed` command as a user would, in a scratch folder.

mod aggregate;
mod catalogue;
mod check;
mod convert;
mod evaluate;
mod outputs;
mod plugins;
mod pretrained;
mod report;
mod review;
mod scratch;
mod terminal;
mod train;
mod triage;
mod workspace;
