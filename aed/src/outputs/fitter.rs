//! Fits one table to the rows and labels of a problem, or says why it does not fit.

use aed_core::{Error as CoreError, LabelId, NO_LABEL, Probabilities, Task};
use aed_math::vector::argmax;
use aed_task::{Problem, Scheme, tags};
use ndarray::{Array2, ArrayView2, Axis};

use super::columns::{self, Meaning};
use super::{Predictions, Table};
use crate::{Corpora, Error, Result};

pub(super) struct Fitter<'a> {
    pub corpora: &'a Corpora,
    pub problem: &'a Problem,
}

impl Fitter<'_> {
    fn is_iob1(&self) -> bool {
        self.corpora.files().any(|(file, _)| file.scheme() == Some(Scheme::Iob1))
    }

    /// The number of texts or tokens in the checked files.
    fn checked_units(&self) -> usize {
        self.problem.dataset().units(self.corpora.checked_len() as u32 - 1).end
    }

    pub fn check_rows(&self, expected: usize, found: usize) -> aed_core::Result<()> {
        let what = if self.problem.task().is_sequence() {
            "rows, one for each token"
        } else {
            "rows, one for each text"
        };
        CoreError::check_length(what, expected, found)
    }

    pub fn read_header(
        &self,
        table: Table,
        named: Option<&Vec<String>>,
    ) -> Result<(Vec<Option<Meaning>>, Table)> {
        let (blame, count) = (Error::within(table.name.clone()), table.values.len_of(Axis(2)));
        let names = table.columns.as_ref().or(named).cloned();
        let is_ours = names.is_none()
            || table
                .columns
                .iter()
                .flatten()
                .eq(columns::own(self.problem).iter().map(|column| &column.0));
        let names =
            names.map_or_else(|| columns::implied(self.problem, count), Ok).map_err(&blame)?;
        CoreError::check_length("columns, one for each label name", names.len(), count)
            .map_err(&blame)?;
        let meanings = columns::meanings(&names, self.problem, self.is_iob1() && !is_ours);
        self.check_covered(&meanings, &names)
            .and_then(|()| self.check_lengths(&table))
            .map_err(&blame)?;
        Ok((meanings, table))
    }

    pub fn meanings_of(&self, source: &Predictions) -> Vec<Option<Meaning>> {
        match self.problem.task().has_classes() {
            true => Vec::new(),
            false => columns::meanings(source.labels.names(), self.problem, self.is_iob1()),
        }
    }

    /// Fails, naming the first item with it, if a given label has no column.
    pub fn check_covered(
        &self,
        meanings: &[Option<Meaning>],
        names: &[String],
    ) -> aed_core::Result<()> {
        let (problem, dataset) = (self.problem, self.problem.dataset());
        let mut covered = Array2::from_elem((dataset.heads, dataset.classes), false);
        for (meaning, begins) in
            meanings.iter().flatten().flat_map(|meaning| [(meaning, true), (meaning, false)])
        {
            let open = Meaning { begins: None, ..meaning.clone() };
            open.resolve(problem, begins)
                .into_iter()
                .for_each(|(head, label)| covered[[head, label as usize]] = true);
        }
        if problem.task().has_classes() {
            covered.column_mut(0).fill(true);
        }
        for &item in problem.checked() {
            for (row, &label) in dataset.rows(item).zip(&problem.given()[dataset.rows(item)]) {
                let head = row % dataset.heads;
                if label != NO_LABEL && !covered[[head, label as usize]] {
                    let own = columns::own(problem)
                        .into_iter()
                        .find(|column| (column.1, column.2) == (head, label));
                    let shown = names.iter().take(20).cloned().collect::<Vec<_>>().join(", ");
                    return Err(CoreError::Input(format!(
                        "the label `{}` of row {item} ({}) is not among its {} labels: {shown}",
                        own.map(|column| column.0).unwrap_or_default(),
                        self.corpora.name_of(item as usize),
                        names.len(),
                    )));
                }
            }
        }
        Ok(())
    }

    fn check_lengths(&self, table: &Table) -> aed_core::Result<()> {
        let lengths = table.sentence_lengths.iter().flatten().filter(|&&length| length > 0);
        let sentences =
            self.problem.texts().tokens().sizes().enumerate().filter(|&(_, size)| size > 0);
        if let Some(((item, tokens), rows)) =
            sentences.zip(lengths).find(|&((_, size), &length)| size != length)
        {
            let place = self.corpora.name_of(item);
            return Err(CoreError::Input(format!(
                "sentence {item} ({place}) has {tokens} tokens, but {rows} rows here"
            )));
        }
        let (layers, rows, _) = table.values.dim();
        if layers == 0 {
            return Err(CoreError::Input("it holds no probabilities".into()));
        }
        if rows == self.problem.dataset().unit_count() {
            Ok(())
        } else {
            self.check_rows(self.checked_units(), rows)
        }
    }

    pub fn layers(&self, table: &Table, meanings: &[Option<Meaning>]) -> Result<Vec<Array2<f32>>> {
        let layers = table.values.outer_iter().map(|layer| self.layer(layer, meanings));
        layers.collect::<aed_core::Result<_>>().map_err(Error::within(&table.name))
    }

    pub fn layer(
        &self,
        values: ArrayView2<f32>,
        meanings: &[Option<Meaning>],
    ) -> aed_core::Result<Array2<f32>> {
        let (problem, dataset) = (self.problem, self.problem.dataset());
        let is_span = problem.task() == Task::Span;
        let cell = |meaning: &Meaning, begins| {
            let (head, label) =
                meaning.resolve(problem, begins).or(is_span.then_some((0, tags::OUTSIDE)))?;
            Some(head * dataset.classes + label as usize)
        };
        let columns = meanings
            .iter()
            .enumerate()
            .filter_map(|(column, meaning)| Some((column, meaning.as_ref()?)));
        let columns =
            Vec::from_iter(columns.map(|(column, m)| (column, [cell(m, false), cell(m, true)])));
        let width = dataset.heads * dataset.classes;
        let mut cells = vec![1.0 / dataset.classes as f32; dataset.unit_count() * width];
        for item in 0..self.corpora.checked_len() as u32 {
            let mut previous = tags::OUTSIDE;
            for unit in dataset.units(item) {
                let out = &mut cells[unit * width..][..width];
                out.fill(0.0);
                if !problem.task().has_classes() {
                    Probabilities::check_row(
                        unit,
                        columns.iter().map(|&(column, _)| values[[unit, column]].into()),
                    )?;
                }
                for &(column, [inside, beginning]) in &columns {
                    let value = values[[unit, column]];
                    Probabilities::check_row(unit, [value.into(), 1.0 - f64::from(value)])?;
                    let open = inside.filter(|_| inside != beginning);
                    let begins = open
                        .is_some_and(|tag| begins(tag as LabelId, problem.given()[unit], previous));
                    (if begins { beginning } else { inside })
                        .into_iter()
                        .for_each(|cell| out[cell] += value.clamp(0.0, 1.0));
                }
                for head in out.chunks_mut(dataset.classes) {
                    complete(head, problem.task().has_classes(), unit)?;
                }
                previous = if is_span { argmax(out) as LabelId } else { previous };
            }
        }
        Array2::from_shape_vec((dataset.row_count(), dataset.classes), cells)
            .map_err(CoreError::other)
    }

    /// One column of row labels for each model.
    pub fn votes(
        &self,
        source: &Predictions,
        meanings: &[Option<Meaning>],
    ) -> aed_core::Result<Vec<Vec<LabelId>>> {
        let (problem, dataset) = (self.problem, self.problem.dataset());
        self.check_rows(self.checked_units() * dataset.heads, source.votes.nrows())?;
        let resolve = |id: usize, begins| match problem.task().has_classes() {
            true => problem.labels().id(&source.labels.names()[id]),
            false => Some(meanings[id].as_ref()?.resolve(problem, begins)?.1),
        };
        let labels = Vec::from_iter(
            (0..source.labels.len()).map(|id| resolve(id, false).zip(resolve(id, true))),
        );
        let column = |votes: ndarray::ArrayView1<LabelId>| {
            let mut column = vec![NO_LABEL; dataset.row_count()];
            for item in 0..self.corpora.checked_len() as u32 {
                let mut previous = tags::OUTSIDE;
                for row in dataset.rows(item).filter(|&row| votes[row] != NO_LABEL) {
                    let unknown = || {
                        CoreError::row(
                            row,
                            format!(
                                "`{}` is not a label here",
                                source.labels.get(votes[row]).unwrap_or("?")
                            ),
                        )
                    };
                    let (inside, beginning) =
                        labels.get(votes[row] as usize).copied().flatten().ok_or_else(unknown)?;
                    previous = if begins(inside, problem.given()[row], previous) {
                        beginning
                    } else {
                        inside
                    };
                    column[row] = previous;
                }
            }
            Ok(column)
        };
        source.votes.columns().into_iter().map(column).collect()
    }
}

/// Where a model does not say whether a span begins, the annotation decides, or else the token before.
fn begins(inside: LabelId, given: LabelId, previous: LabelId) -> bool {
    let span_type = tags::span_type(inside);
    if given != NO_LABEL && tags::span_type(given) == span_type {
        given != inside
    } else {
        tags::span_type(previous) != span_type
    }
}

/// Makes a row sum to 1 where columns were left out. "Absent" gets what the others leave.
fn complete(row: &mut [f32], has_absent: bool, unit: usize) -> aed_core::Result<()> {
    let sum: f32 = row.iter().sum();
    if has_absent {
        row[0] += (1.0 - sum).max(0.0);
        Probabilities::check_row(unit, row.iter().map(|&value| value.into()))?;
    } else if (sum - 1.0).abs() > 1e-3 {
        let even = 1.0 / row.len() as f32;
        row.iter_mut().for_each(|value| *value = if sum > 0.0 { *value / sum } else { even });
    }
    Ok(())
}
