use std::ops::Range;

use aed_math::vector::{add_scaled, dot};

use super::{Parameter, Trainable, Update};

/// One learned vector for each id. A step updates only the rows that its batch used.
#[derive(Clone, Default)]
pub(crate) struct Table {
    pub rows: Parameter,
    width: usize,
    used: Vec<usize>,
}

impl Table {
    pub fn new(rows: Vec<f32>, width: usize) -> Self {
        Self { rows: rows.into(), width, used: Vec::new() }
    }

    fn range(&self, id: usize) -> Range<usize> {
        id * self.width..(id + 1) * self.width
    }

    pub fn row(&self, id: usize) -> &[f32] {
        &self.rows.values[self.range(id)]
    }

    /// Adds `factor` times `gradient` to that of one row.
    pub fn gather(&mut self, id: usize, factor: f32, gradient: &[f32]) {
        let range = self.range(id);
        add_scaled(&mut self.rows.gradient()[range], factor, gradient);
        self.used.push(id);
    }

    fn used_rows(&mut self) -> Vec<Range<usize>> {
        self.used.sort_unstable();
        self.used.dedup();
        self.used.iter().map(|&id| self.range(id)).collect()
    }
}

impl Trainable for Table {
    fn parameters(&mut self) -> Vec<&mut Parameter> {
        vec![&mut self.rows]
    }

    fn squared_gradient(&mut self) -> f32 {
        let (used, gradient) = (self.used_rows(), self.rows.gradient());
        used.into_iter().map(|row| dot(&gradient[row.clone()], &gradient[row])).sum()
    }

    fn update(&mut self, update: Update) {
        self.used_rows().into_iter().for_each(|row| self.rows.update_part(row, update));
        self.used.clear();
    }
}
