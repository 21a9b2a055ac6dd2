//! Fits the user's model outputs to the rows and labels of a problem, or says why they do not fit.

use aed_core::{Embeddings, LabelId, LabelSet, NO_LABEL, Prediction, Probabilities, Task};
use aed_math::vector::argmax;
use aed_task::{Problem, Scheme, tags};
use ndarray::{Array2, ArrayView2, Axis};

use super::columns::{self, Meaning};
use super::{Outputs, Predictions, Table};
use crate::evidence::Passes;
use crate::{Corpora, Error, Pipeline, Result, ranking};

type CoreError = aed_core::Error;

/// Model outputs by row of a problem. Rows of trusted items are uniform, or gaps.
#[derive(Default)]
pub(crate) struct Aligned {
    pub probabilities: Vec<Prediction>,
    pub embeddings: Option<Array2<f32>>,
    /// Rows × models: the predictions; unless those are a committee, also each table's best labels.
    pub votes: Option<Array2<LabelId>>,
    pub passes: Option<Passes>,
    pub epochs: Vec<Array2<f32>>,
}

impl Aligned {
    /// The pipeline's outputs, and the problem with all the labels that they know.
    pub fn new(pipeline: &Pipeline, corpora: &Corpora) -> Result<(Self, Problem)> {
        let (config, mut problem) = (pipeline.config, corpora.problem(pipeline.config)?);
        let expected = LabelSet::from_iter(columns::own(&problem).iter().map(|column| &column.0));
        let outputs = pipeline.outputs.clone().read(&config.outputs, &expected)?;
        let Outputs { probabilities, embeddings, predictions, dropout_samples, epochs } = outputs;

        let named = config.outputs.columns.as_ref().or(config.reading.label_names.as_ref());
        let fitter = Fitter { corpora, problem: &problem };
        let read = |table| fitter.read_header(table, named);
        let probabilities = probabilities.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        let (samples, epochs) =
            (dropout_samples.map(read).transpose()?, epochs.map(read).transpose()?);
        let predictions = Vec::from_iter(
            predictions.into_iter().map(|source| (fitter.meanings_of(&source), source)),
        );

        let headers =
            probabilities.iter().chain(&samples).chain(&epochs).map(|(meanings, _)| meanings);
        let meanings =
            headers.chain(predictions.iter().map(|(meanings, _)| meanings)).flatten().flatten();
        let further = meanings
            .map(|meaning| &meaning.subject)
            .filter(|name| columns::subjects(&problem).id(name).is_none());
        let further_labels = Vec::from(LabelSet::from_iter(further));
        if !further_labels.is_empty() {
            let framing = aed_task::Framing { further_labels, ..corpora.framing(config) };
            problem = Problem::new(corpora.corpus(), &framing)?;
        }

        let fitter = Fitter { corpora, problem: &problem };
        let mut aligned = Self::default();
        for (meanings, table) in &probabilities {
            CoreError::check_length("table of probabilities", 1, table.values.len_of(Axis(0)))
                .map_err(Error::within(&table.name))?;
            aligned
                .probabilities
                .extend(fitter.layers(table, meanings)?.into_iter().map(Prediction::most_probable));
        }
        if let Some((meanings, table)) = &samples {
            let layers = fitter.layers(table, meanings)?;
            let passes = aligned.passes.insert(Passes::new(
                layers.len(),
                problem.given().len(),
                problem.row_labels().len(),
                false,
            ));
            layers.into_iter().enumerate().for_each(|(pass, layer)| passes.record(pass, layer));
        }
        if let Some((meanings, table)) = &epochs {
            aligned.epochs = fitter.layers(table, meanings)?;
        }
        let mut voters = Vec::new();
        for (meanings, source) in &predictions {
            voters.extend(fitter.votes(source, meanings).map_err(Error::within(&source.name))?);
        }
        if voters.len() < 2 {
            voters.extend(aligned.probabilities.iter().map(|model| model.labels.clone()));
        }
        let shape = (problem.given().len(), voters.len());
        aligned.votes = (!voters.is_empty())
            .then(|| Array2::from_shape_fn(shape, |(row, model)| voters[model][row]));
        if let Some(embeddings) = &embeddings {
            let name = config
                .outputs
                .embeddings
                .as_ref()
                .map_or("the embeddings".into(), |path| path.display().to_string());
            fitter
                .check_rows(problem.dataset().unit_count(), embeddings.nrows())
                .and_then(|()| Embeddings::check(embeddings.view()))
                .map_err(Error::within(name))?;
        }
        Ok((Self { embeddings, ..aligned }, problem))
    }

    /// One prediction from the most telling outputs that there are, so that nothing is trained.
    pub fn take_prediction(&mut self, labels: usize) -> Option<Prediction> {
        if !self.probabilities.is_empty() {
            return Some(ranking::pool(std::mem::take(&mut self.probabilities)));
        }
        let mean = if let Some(votes) = &self.votes {
            vote_shares(votes.view(), labels)
        } else if let Some(passes) = &self.passes {
            passes.mean.clone()
        } else {
            let sum = self.epochs.iter().cloned().reduce(|sum, epoch| sum + epoch)?;
            sum / self.epochs.len() as f32
        };
        Some(Prediction::most_probable(mean))
    }
}

fn vote_shares(votes: ArrayView2<LabelId>, labels: usize) -> Array2<f32> {
    let mut shares = Array2::zeros((votes.nrows(), labels));
    for (votes, mut shares) in votes.rows().into_iter().zip(shares.rows_mut()) {
        votes
            .iter()
            .filter(|&&vote| vote != NO_LABEL)
            .for_each(|&vote| shares[vote as usize] += 1.0);
        let cast: f32 = shares.sum();
        shares.mapv_inplace(|count| if cast > 0.0 { count / cast } else { 1.0 / labels as f32 });
    }
    shares
}

/// The probabilities of a trained classifier, by row. It must know every label of the corpus.
///
/// A span type that the corpus does not use counts as O; other further labels are left out.
/// Labels are matched first, so that a mismatch costs no time.
pub(crate) fn align_model(
    name: &str,
    labels: Vec<String>,
    predict: impl FnOnce() -> Result<Array2<f32>>,
    corpora: &Corpora,
    problem: &Problem,
) -> Result<Array2<f32>> {
    let fitter = Fitter { corpora, problem };
    let meanings = columns::meanings(&labels, problem, false);
    fitter.check_covered(&meanings, &labels).map_err(Error::within(name))?;
    fitter.layer(predict()?.view(), &meanings).map_err(Error::within(name))
}

struct Fitter<'a> {
    corpora: &'a Corpora,
    problem: &'a Problem,
}

impl Fitter<'_> {
    fn is_iob1(&self) -> bool {
        self.corpora.files().any(|(file, _)| file.scheme() == Some(Scheme::Iob1))
    }

    /// The number of texts or tokens in the checked files.
    fn checked_units(&self) -> usize {
        self.problem.dataset().units(self.corpora.checked_len() as u32 - 1).end
    }

    fn check_rows(&self, expected: usize, found: usize) -> aed_core::Result<()> {
        let what = if self.problem.task().is_sequence() {
            "rows, one for each token"
        } else {
            "rows, one for each text"
        };
        CoreError::check_length(what, expected, found)
    }

    fn read_header(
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

    fn meanings_of(&self, source: &Predictions) -> Vec<Option<Meaning>> {
        match self.problem.task().has_classes() {
            true => Vec::new(),
            false => columns::meanings(source.labels.names(), self.problem, self.is_iob1()),
        }
    }

    /// Fails, naming the first item with it, if a given label has no column.
    fn check_covered(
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

    fn layers(&self, table: &Table, meanings: &[Option<Meaning>]) -> Result<Vec<Array2<f32>>> {
        let layers = table.values.outer_iter().map(|layer| self.layer(layer, meanings));
        layers.collect::<aed_core::Result<_>>().map_err(Error::within(&table.name))
    }

    fn layer(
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
    fn votes(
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
