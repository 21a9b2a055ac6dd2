//! The types of `include/aed_plugin.h`, which documents each field.
#![allow(missing_docs)]

use std::ffi::c_void;

use aed_core::{Need, Task};

pub const VERSION: u32 = 1;
pub const NONE: u32 = u32::MAX;
pub const SCORER: u32 = 0;
pub const FLAGGER: u32 = 1;
pub const OK: i32 = 0;
pub const FAILED: i32 = 1;
pub const CANCELLED: i32 = 2;

/// Bit `i` of a set of tasks or needs stands for entry `i` here.
pub(crate) const TASKS: &[Task] =
    &[Task::Text, Task::Token, Task::Span, Task::MultiLabel, Task::Aspect];
pub(crate) const NEEDS: &[Need] = &[
    Need::Predictions,
    Need::Probabilities,
    Need::DropoutSamples,
    Need::Votes,
    Need::Embeddings,
    Need::Dynamics,
];

pub(crate) fn to_bits<T: PartialEq>(all: &[T], chosen: &[T]) -> u32 {
    (0..).zip(all).filter(|(_, entry)| chosen.contains(entry)).map(|(bit, _)| 1 << bit).sum()
}

pub(crate) fn from_bits<T: Clone>(all: &[T], bits: u32) -> Vec<T> {
    (0..).zip(all).filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, entry)| entry.clone()).collect()
}

/// A pointer and a length.
#[repr(C)]
pub struct Slice<T> {
    pub values: *const T,
    pub length: usize,
}

pub type Text = Slice<u8>;

impl<T> Slice<T> {
    pub(crate) fn of(values: &[T]) -> Self {
        Self { values: values.as_ptr(), length: values.len() }
    }

    /// # Safety
    /// Unless it is null, the pointer must lead to `length` values that live and stay unchanged for `'a`.
    pub(crate) unsafe fn get<'a>(&self) -> &'a [T] {
        if self.values.is_null() {
            &[]
        } else {
            // SAFETY: the caller's promise.
            unsafe { std::slice::from_raw_parts(self.values, self.length) }
        }
    }
}

impl Text {
    /// # Safety
    /// As for [`Slice::get`].
    pub(crate) unsafe fn text<'a>(&self) -> aed_core::Result<&'a str> {
        // SAFETY: the caller's promise.
        std::str::from_utf8(unsafe { self.get() }).map_err(aed_core::Error::other)
    }
}

/// `AedNumbers` and `AedLabels`.
#[repr(C)]
pub struct Table<T> {
    pub values: *const T,
    pub rows: usize,
    pub columns: usize,
}

#[repr(C)]
pub struct Item {
    pub text: Text,
    pub tokens: Slice<[u32; 2]>,
    pub starts_document: u32,
}

#[repr(C)]
pub struct Instance {
    pub item: u32,
    pub start: u32,
    pub end: u32,
    pub class_id: u32,
    pub label: u32,
}

#[repr(C)]
pub struct Input {
    pub size: usize,
    pub task: u32,
    pub seed: u64,
    pub settings: *const Text,
    pub items: Slice<Item>,
    pub labels: Slice<Text>,
    pub instances: Slice<Instance>,
    pub predictions: Table<u32>,
    pub probabilities: Table<f32>,
    pub dropout_mean: Table<f32>,
    pub dropout_votes: Table<u32>,
    pub votes: Table<u32>,
    pub embeddings: Table<f32>,
    pub dynamics_given: Table<f32>,
    pub dynamics_rival: Table<f32>,
    pub scores: *const *const f64,
    pub host: *const c_void,
    pub is_cancelled: unsafe extern "C" fn(*const c_void) -> u32,
}

#[repr(C)]
pub struct Output {
    pub size: usize,
    pub scores: *mut f64,
    pub flagged: *mut u8,
    pub suggestions: *mut u32,
    pub count: usize,
    pub message: *mut u8,
    pub message_capacity: usize,
}

#[repr(C)]
pub struct Setting {
    pub name: Text,
    pub default_value: Text,
    pub help: Text,
}

pub type Run = unsafe extern "C" fn(*const c_void, *const Input, *mut Output) -> i32;

#[repr(C)]
pub struct Detector {
    pub size: usize,
    pub name: Text,
    pub summary: Text,
    pub reference: Text,
    pub kind: u32,
    pub tasks: u32,
    pub needs: u32,
    pub scores_of: Slice<Text>,
    pub settings: Slice<Setting>,
    pub state: *const c_void,
    pub run: Option<Run>,
}

#[repr(C)]
pub struct Plugin {
    pub size: usize,
    pub detectors: Slice<*const Detector>,
    pub failure: Text,
}
