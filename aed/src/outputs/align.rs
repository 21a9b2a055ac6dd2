//! All of the user's model outputs, by row of a problem.

use aed_core::{Embeddings, Error as CoreError, LabelId, LabelSet, NO_LABEL, Prediction};
use aed_task::Problem;
use ndarray::{Array2, ArrayView2, Axis};

use super::fitter::Fitter;
use super::{Outputs, columns};
use crate::evidence::Passes;
use crate::{Corpora, Error, Pipeline, Result, ranking};

/// Model outputs by row of a problem. Rows of trusted items are uniform, or gaps.
#[derive(Default)]
pub(crate) struct Aligned {
    /// From the most telling outputs that there are, so that nothing need be trained.
    pub prediction: Option<Prediction>,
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
        let (mut aligned, mut models) = (Self::default(), Vec::new());
        for (meanings, table) in &probabilities {
            CoreError::check_length("table of probabilities", 1, table.values.len_of(Axis(0)))
                .map_err(Error::within(&table.name))?;
            models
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
            voters.extend(models.iter().map(|model| model.labels.clone()));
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
        let prediction = match models.is_empty() {
            true => aligned.stand_in(problem.row_labels().len()).map(Prediction::most_probable),
            false => Some(ranking::pool(models)),
        };
        Ok((Self { prediction, embeddings, ..aligned }, problem))
    }

    /// What serves as the probabilities where none were given.
    fn stand_in(&self, labels: usize) -> Option<Array2<f32>> {
        let shares = self.votes.as_ref().map(|votes| vote_shares(votes.view(), labels));
        shares.or_else(|| Some(self.passes.as_ref()?.mean.clone())).or_else(|| {
            let sum = self.epochs.iter().cloned().reduce(|sum, epoch| sum + epoch)?;
            Some(sum / self.epochs.len() as f32)
        })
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
