//! Words that were corrected once are suspect wherever they still have the old labels.
//!
//! A model learns an error that was made every time, and never doubts it. So such places are asked
//! about before the ranking's next item, whenever they are likelier to be wrong than its recent
//! items were.

use std::collections::BTreeSet;
use std::ops::Range;

use aed_core::Task;
use aed_task::{Annotation, Corpus};

use super::concordance::Concordance;
use super::decisions::{Decisions, Standing};
use super::like::Verdict;
use super::log::{Action, Log, Origin};
use super::regions::{differing, within};

/// How many answers show how often the ranking, or a lead, is right at present.
const RECENT: usize = 50;
/// How many answers on the words themselves weigh as much as the record of all leads.
const PRIOR_WEIGHT: f64 = 2.0;

type Places = Vec<(u32, Range<u32>)>;

#[derive(Default)]
pub(super) struct Leads {
    /// Each distinct correction, with the other places that had the same words and labels.
    corrections: Vec<(Verdict, Places)>,
    known: BTreeSet<(u32, u32, Vec<Annotation>)>,
}

/// A place to ask about, and the correction that it may need.
pub(super) struct Lead<'a> {
    pub item: u32,
    pub region: Range<u32>,
    pub verdict: &'a Verdict,
}

impl Leads {
    pub fn learn(
        &mut self,
        corpus: &Corpus,
        concordance: &Concordance,
        item: u32,
        standing: &Standing,
    ) {
        // A word's tag depends on its neighbours far more than a name's type does.
        let context = u32::from(corpus.task() == Task::Token);
        for region in differing(&[&standing.first, &standing.labels]) {
            let Some(verdict) = Verdict::new(item, region, &standing.first, &standing.labels)
            else {
                continue;
            };
            if self.known.contains(&(item, verdict.region.start, verdict.after.clone())) {
                continue;
            }
            let mut places = verdict.same_words(concordance, context);
            places.retain(|(other, region)| {
                *other != item && verdict.fits(&corpus.annotations(*other as usize), region)
            });
            self.known.extend(
                places.iter().map(|(other, region)| (*other, region.start, verdict.after.clone())),
            );
            self.corrections.push((verdict, places));
        }
    }

    /// The most promising lead, if it promises more than the ranking. `score` is none for an item
    /// that is not to be asked about.
    pub fn best(
        &self,
        log: &Log,
        decisions: &Decisions,
        score: impl Fn(u32) -> Option<f64>,
    ) -> Option<Lead<'_>> {
        let (hits, asked) = record(log, Origin::Lead);
        let usual = (hits + 2.0) / (asked + 3.0);
        let (hits, asked) = record(log, Origin::Ranking);
        let (mut best, mut to_beat) = (None, ((hits + 1.0) / (asked + 3.0), f64::INFINITY));
        for (verdict, places) in &self.corrections {
            let (mut alike, mut judged, mut open) = (0.0, 0.0, Vec::new());
            for place @ (item, region) in places {
                let tokens = region.start as usize..region.end as usize;
                match decisions
                    .standing(*item)
                    .filter(|own| own.is_settled() || own.has_judged(Some(tokens)))
                {
                    Some(standing) => {
                        judged += 1.0;
                        alike += f64::from(
                            within(&standing.labels, region).as_ref() == Some(&verdict.after),
                        );
                    }
                    None => open.push(place),
                }
            }
            let chance = (alike + PRIOR_WEIGHT * usual) / (judged + PRIOR_WEIGHT);
            for (item, region) in
                open.into_iter().filter(|_| chance >= to_beat.0).collect::<Vec<_>>()
            {
                if let Some(score) = score(*item).filter(|&score| (chance, score) > to_beat) {
                    to_beat = (chance, score);
                    best = Some(Lead { item: *item, region: region.clone(), verdict });
                }
            }
        }
        best
    }

    /// A correction that one of an item's regions may need.
    pub fn on(&self, item: u32) -> Option<Lead<'_>> {
        self.corrections.iter().find_map(|(verdict, places)| {
            let (_, region) = places.iter().find(|place| place.0 == item)?;
            Some(Lead { item, region: region.clone(), verdict })
        })
    }
}

/// How many of the recent questions from one origin found an error, and how many there were.
fn record(log: &Log, origin: Origin) -> (f64, f64) {
    let steps = log.steps().iter().rev().filter(|(_, step)| step.from == origin);
    let actions = steps.flat_map(|(_, step)| &step.decisions).map(|decision| decision.action);
    let recent = actions.filter(|&action| action != Action::Skip).take(RECENT);
    recent.fold((0.0, 0.0), |(hits, asked), action| {
        (hits + f64::from(action != Action::Keep), asked + 1.0)
    })
}
