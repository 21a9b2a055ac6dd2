//! Puts a question together.

use std::ops::Range;

use super::Review;
use crate::review::leads::Lead;
use crate::review::like::Verdict;
use crate::review::log::Origin;
use crate::review::ranking::with_suggestions;
use crate::review::reasons::{Reasons, quoted};
use crate::review::{Doubt, Question, Session, regions};

impl Review {
    pub(super) fn ask(&self, item: u32, origin: Origin, lead: Option<Lead>) -> Question {
        let (corpus, index) = (self.corpus(), item as usize);
        let (texts, given) = (corpus.texts(), self.labels(item));
        let mut suggested = with_suggestions(given.clone(), self.findings(item));
        let tokens = |region: &Range<u32>| {
            corpus.task().is_sequence().then_some(region.start as usize..region.end as usize)
        };
        let mut doubts = Vec::new();
        if let Some(Lead { region, verdict, .. }) =
            lead.filter(|lead| lead.verdict.fits(&given, &lead.region))
        {
            regions::replace(&mut suggested, &region, &verdict.after);
            let words = &texts.text(index)[Verdict::extent(corpus, item, &region)];
            doubts.push(Doubt {
                tokens: tokens(&region),
                claim: format!("corrected before: {} {}", quoted(words), verdict.describe(corpus)),
                reasons: vec![format!(
                    "The same words had the same label at {}.",
                    self.corpora.name_of(verdict.item as usize)
                )],
            });
        }
        if let Some(ranking) = &self.ranking {
            let mut reasons =
                Reasons::new(&ranking.report, ranking.corpora.corpus(), &self.concordance);
            doubts.extend(self.findings(item).map(|finding| reasons.doubt(finding)));
            // A ranking that has learned an answer has no finding on it once it is undone.
            let learned = ranking.corpora.corpus().annotations(index);
            if doubts.is_empty() && learned != given && self.decisions.standing(item).is_none() {
                let changed = regions::differing(&[&given, &learned]).into_iter().next();
                doubts.push(Doubt {
                    tokens: changed.and_then(|region| tokens(&region)),
                    claim: "you answered this before".to_owned(),
                    reasons: Vec::new(),
                });
                if ranking.corpora.corpus().is_labelled(index) {
                    suggested = learned;
                }
            }
            if let Some(worst) =
                ranking.worst(item, self.decisions.standing(item)).filter(|_| doubts.is_empty())
            {
                doubts.push(Doubt {
                    tokens: ranking.report.view.instances()[worst].target.tokens(),
                    claim: "not flagged, but next in rank".to_owned(),
                    reasons: reasons.of_instance(worst, None),
                });
            }
        }
        let document = texts
            .documents()
            .find(|items| items.contains(&index))
            .filter(|_| corpus.task().is_sequence());
        let neighbour = |other: usize| {
            document.as_ref()?.contains(&other).then(|| texts.text(other).to_owned())
        };
        Question {
            item,
            task: corpus.task(),
            place: self.corpora.name_of(index),
            text: texts.text(index).to_owned(),
            tokens: texts.tokens()[index].to_vec(),
            focus: None,
            before: neighbour(index.wrapping_sub(1)),
            after: neighbour(index + 1),
            given,
            suggested,
            doubts,
            origin,
        }
    }
}
