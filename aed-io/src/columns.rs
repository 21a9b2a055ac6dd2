//! Finding a column, or a JSON field, by its usual names.

use crate::error::{Parsed, Problem, listed, quoted};

/// What a column is for, and the names that it goes by.
#[derive(Debug)]
pub(crate) struct Role {
    what: &'static str,
    /// What the user can do when the column is not found.
    remedy: &'static str,
    /// Names from the surest to the vaguest. Two matches in one tier are ambiguous.
    tiers: &'static [&'static str],
}

pub(crate) const TEXT: Role = Role {
    what: "text",
    remedy: "choose one with --text-column",
    tiers: &[
        "text",
        "texts sentence utterance content document review tweet comment message body query question \
         headline input sentencetext reviewtext tweettext commenttext messagetext phrase",
        "title description data doc post abstract prompt",
    ],
};

pub(crate) const TOKENS: Role = Role {
    what: "tokens",
    remedy: "choose one with --text-column",
    tiers: &["tokens token", "words word form"],
};

pub(crate) const LABEL: Role = Role {
    what: "labels",
    remedy: "choose one with --label-column",
    tiers: &[
        "label labels",
        "nertags nertag ner nerlabels entities ents spans cats",
        "class classes category categories intent intents sentiment target tag tags topic topics \
         emotion emotions polarity aspects classlabel goldlabel labelname labeltext annotation",
        "upos postags postag pos slots y gold choice rating stars",
    ],
};

pub(crate) const ITEM: Role = Role {
    what: "items",
    remedy: "name it `item`",
    tiers: &["item itemid task taskid", "id instance instanceid example exampleid question"],
};

pub(crate) const SENTENCE: Role = Role {
    what: "sentence numbers",
    remedy: "name it `sentence_id`",
    tiers: &["sentenceid sentid sentence sent sentenceidx"],
};

pub(crate) const ANNOTATOR: Role = Role {
    what: "annotators",
    remedy: "name it `annotator`",
    tiers: &[
        "annotator annotatorid worker workerid rater raterid",
        "coder judge labeler labeller performer tagger user userid model",
    ],
};

/// A name without its letter case, spaces and punctuation.
pub(crate) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Role {
    pub fn matches(&self, name: &str) -> bool {
        name.len() < 40 && self.tiers.iter().any(|tier| is_among(name, tier))
    }

    /// The column that the user chose, or else the one with a usual name.
    pub fn find(&self, names: &[String], chosen: Option<&str>) -> Parsed<Option<usize>> {
        self.find_among(names, chosen, |_| true)
    }

    /// Like [`Self::find`], where only the `eligible` columns are found by their usual names.
    pub fn find_among(
        &self,
        names: &[String],
        chosen: Option<&str>,
        eligible: impl Fn(usize) -> bool,
    ) -> Parsed<Option<usize>> {
        if let Some(chosen) = chosen {
            return named(names, chosen).map(Some);
        }
        for tier in self.tiers {
            let fits = |&column: &usize| eligible(column) && is_among(&names[column], tier);
            match Vec::from_iter((0..names.len()).filter(fits))[..] {
                [] => {}
                [only] => return Ok(Some(only)),
                ref several => {
                    return Err(Problem::new(format!(
                        "any of {} could hold the {}; {}. The columns are {}",
                        listed(several.iter().map(|&column| &names[column])),
                        self.what,
                        self.remedy,
                        listed(names)
                    )));
                }
            }
        }
        Ok(None)
    }

    pub fn missing(&self, names: &[String]) -> Problem {
        let Self { what, remedy, .. } = self;
        let columns = listed(names);
        Problem::new(format!(
            "no column clearly holds the {what}; {remedy}. The columns are {columns}"
        ))
    }
}

/// Whether a cell is a usual name for a column of text, tokens or labels, and so a sign of a header.
pub(crate) fn is_usual_name(cell: &str) -> bool {
    // These two are as likely to be labels as to name a column of them.
    [&TEXT, &TOKENS, &LABEL].iter().any(|role| role.matches(cell)) && !is_among(cell, "pos y")
}

/// Whether a name is, apart from case and punctuation, one of the words of `usual`.
pub(crate) fn is_among(name: &str, usual: &str) -> bool {
    let name = plain(name);
    usual.split(' ').any(|word| word == name)
}

/// The column with this name, or with this number counted from 1.
pub(crate) fn named(names: &[String], chosen: &str) -> Parsed<usize> {
    let simple = plain(chosen);
    let exact = names.iter().position(|name| name == chosen);
    let numbered =
        || chosen.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&n| n < names.len());
    let loose = || names.iter().position(|name| !simple.is_empty() && plain(name) == simple);
    exact.or_else(loose).or_else(numbered).ok_or_else(|| {
        Problem::new(format!(
            "there is no column {}; the columns are {}",
            quoted(chosen),
            listed(names)
        ))
    })
}

/// The columns of `--label-column a,b,c`, if the option lists several.
pub(crate) fn several(names: &[String], chosen: Option<&str>) -> Parsed<Option<Vec<usize>>> {
    let list = chosen.filter(|list| list.contains(',') && !names.iter().any(|name| name == list));
    let find = |list: &str| {
        let mut columns =
            list.split(',').map(|name| named(names, name)).collect::<Parsed<Vec<_>>>()?;
        columns.sort_unstable();
        columns.dedup();
        Ok(columns)
    };
    list.map(find).transpose()
}

/// Whether a column would name the numbers in the label column, as `label_text` does for `label`.
pub(crate) fn is_companion(name: &str, label: &str) -> bool {
    plain(name).strip_prefix(&plain(label)).is_some_and(|rest| matches!(rest, "text" | "name"))
}

/// Whether a cell or value says that a class applies; none if it is not a yes or a no.
pub(crate) fn indicator(value: &str) -> Option<bool> {
    let is_any =
        |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(value.trim()));
    if is_any(["0", "", "0.0", "false", "no", "null"]) {
        Some(false)
    } else {
        is_any(["1", "1.0", "true", "yes", "x", "y"]).then_some(true)
    }
}

/// A yes or a no in the manner of another one.
pub(crate) fn indicator_like(model: &str, applies: bool) -> &'static str {
    const PAIRS: [[&str; 2]; 8] = [
        ["0", "1"],
        ["0.0", "1.0"],
        ["false", "true"],
        ["False", "True"],
        ["FALSE", "TRUE"],
        ["no", "yes"],
        ["No", "Yes"],
        ["", "x"],
    ];
    let pair = PAIRS.iter().find(|pair| !model.trim().is_empty() && pair.contains(&model.trim()));
    pair.unwrap_or(&PAIRS[0])[usize::from(applies)]
}
