use std::collections::BTreeMap;
use std::ops::Index;

use serde::{Deserialize, Serialize};

/// A label's position in its [`LabelSet`], and its column in a table of probabilities.
pub type LabelId = u32;

/// Stands where there is no label: a gap among votes, an ignored token, no suggestion.
pub const NO_LABEL: LabelId = LabelId::MAX;

/// Distinct names, numbered from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct LabelSet {
    names: Vec<String>,
    ids: BTreeMap<String, LabelId>,
}

impl LabelSet {
    /// The id of a name, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> LabelId {
        self.id(name).unwrap_or_else(|| {
            let id = self.names.len() as LabelId;
            self.names.push(name.to_owned());
            self.ids.insert(name.to_owned(), id);
            id
        })
    }

    /// The id of a name, if it is in the set.
    pub fn id(&self, name: &str) -> Option<LabelId> {
        self.ids.get(name).copied()
    }

    /// The name of an id; none for [`NO_LABEL`].
    pub fn get(&self, id: LabelId) -> Option<&str> {
        self.names.get(id as usize).map(String::as_str)
    }

    /// The names in the order of their ids.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of names.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Whether there are no names.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }
}

impl Index<LabelId> for LabelSet {
    type Output = str;

    fn index(&self, id: LabelId) -> &str {
        &self.names[id as usize]
    }
}

impl<S: AsRef<str>> FromIterator<S> for LabelSet {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        let mut set = Self::default();
        for name in names {
            set.intern(name.as_ref());
        }
        set
    }
}

impl From<Vec<String>> for LabelSet {
    fn from(names: Vec<String>) -> Self {
        names.into_iter().collect()
    }
}

impl From<LabelSet> for Vec<String> {
    fn from(set: LabelSet) -> Self {
        set.names
    }
}
