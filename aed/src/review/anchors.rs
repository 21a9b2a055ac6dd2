//! Ties a decision to an item's content, so that it finds the item again or nothing at all.

use aed_core::Texts;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// How many characters of an item a log keeps for people to read.
const EXCERPT: usize = 80;

/// What a log knows an item by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Anchor {
    pub item: u32,
    pub excerpt: String,
    digest: String,
    /// How many items had this digest.
    copies: usize,
    /// The digest of the two neighbours, which tells copies apart.
    neighbours: String,
}

/// Why an anchor leads to no item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lost {
    Gone,
    Ambiguous,
}

/// The digest of every item.
pub(super) struct Anchors {
    digests: Vec<u64>,
    sorted: Vec<(u64, u32)>,
}

/// Logs store these digests, so they must never change.
pub(super) fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut digest = Xxh3::new();
    for part in parts {
        digest.update(part.as_bytes());
        digest.update(&[0xff]);
    }
    digest.digest()
}

impl Anchors {
    pub fn new(digests: Vec<u64>) -> Self {
        let mut sorted = Vec::from_iter(digests.iter().copied().zip(0..));
        sorted.sort_unstable();
        Self { digests, sorted }
    }

    /// Of the first `count` texts. Spans count tokens, so the tokens are part of the content.
    pub fn of_texts(texts: &Texts, count: usize) -> Self {
        let of_item = |item| digest(texts.words(item).chain([texts.text(item)]));
        Self::new((0..count).map(of_item).collect())
    }

    pub fn anchor(&self, item: u32, text: &str) -> Anchor {
        let digest = self.digests[item as usize];
        Anchor {
            item,
            excerpt: text.chars().take(EXCERPT).collect(),
            digest: format!("{digest:016x}"),
            copies: self.copies(digest).len(),
            neighbours: self.neighbours(item),
        }
    }

    /// The anchor's item, wherever it has moved.
    ///
    /// `may_be_gone` says that the item is meant to be removed, so that a copy which has moved into
    /// its place is not taken for it.
    pub fn find(&self, anchor: &Anchor, may_be_gone: bool) -> Result<u32, Lost> {
        let digest = u64::from_str_radix(&anchor.digest, 16).map_err(|_| Lost::Gone)?;
        let copies = self.copies(digest);
        if copies.is_empty() || may_be_gone && copies.len() < anchor.copies {
            return Err(Lost::Gone);
        }
        let fits = |&item: &u32| self.neighbours(item) == anchor.neighbours;
        if self.digests.get(anchor.item as usize) == Some(&digest) && fits(&anchor.item) {
            return Ok(anchor.item);
        }
        let items = copies.iter().map(|&(_, item)| item);
        let mut fitting = items.filter(|item| copies.len() == 1 || fits(item));
        match (fitting.next(), fitting.next()) {
            (Some(item), None) if copies.len() == anchor.copies => Ok(item),
            _ => Err(Lost::Ambiguous),
        }
    }

    fn copies(&self, digest: u64) -> &[(u64, u32)] {
        let from = &self.sorted[self.sorted.partition_point(|entry| entry.0 < digest)..];
        &from[..from.partition_point(|entry| entry.0 == digest)]
    }

    fn neighbours(&self, item: u32) -> String {
        let of = |item: u32| self.digests.get(item as usize).copied().unwrap_or(0);
        format!("{:016x}", of(item.wrapping_sub(1)).rotate_left(1) ^ of(item + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Where item `item` of the rows `then` is among the rows `now`. Each letter is a row.
    fn find(then: &str, item: u32, now: &str, may_be_gone: bool) -> Result<u32, Lost> {
        let anchors = |rows: &str| Anchors::new(rows.bytes().map(u64::from).collect());
        anchors(now).find(&anchors(then).anchor(item, ""), may_be_gone)
    }

    #[test]
    fn an_item_is_found_where_it_moved_to() {
        assert_eq!(find("abc", 0, "cba", false), Ok(2));
        assert_eq!(find("abc", 0, "bc", false), Err(Lost::Gone));
        assert_eq!(find("axbcxd", 4, "zzzaxbcxd", false), Ok(7));
        assert_eq!(find("axb", 1, "axbx", false), Ok(1));
    }

    #[test]
    fn a_copy_is_never_taken_for_the_item() {
        assert_eq!(find("axbcxd", 1, "cxd", false), Err(Lost::Ambiguous));
        assert_eq!(find("axbcxd", 1, "xabxcd", false), Err(Lost::Ambiguous));
        assert_eq!(find("axxxxb", 2, "axxxxb", true), Ok(2));
        assert_eq!(find("axxxxb", 2, "axxxb", true), Err(Lost::Gone));
    }
}
