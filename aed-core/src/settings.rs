use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, Result};

/// A setting that a detector or learner declares.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Setting {
    /// The name, in lower case with hyphens.
    pub name: &'static str,
    /// The value when none is given, as the user would write it.
    pub default: &'static str,
    /// What it does, in one line.
    pub help: &'static str,
}

/// The values that a user gave for one detector or learner, by setting name.
pub type SettingValues = BTreeMap<String, String>;

/// Declared settings with the user's values in place of the defaults.
#[derive(Clone, Debug)]
pub struct Settings {
    owner: String,
    values: SettingValues,
}

impl Settings {
    /// Fails if a value is given for a setting that `owner` does not declare.
    pub fn new(owner: &str, declared: &[Setting], given: &SettingValues) -> Result<Self> {
        let defaults = declared.iter().map(|setting| (setting.name.into(), setting.default.into()));
        let mut settings = Self { owner: owner.to_owned(), values: defaults.collect() };
        for (name, value) in given {
            settings.text(name)?;
            settings.values.insert(name.clone(), value.clone());
        }
        Ok(settings)
    }

    /// A value as written.
    pub fn text(&self, name: &str) -> Result<&str> {
        self.values.get(name).map(String::as_str).ok_or_else(|| Error::Unknown {
            what: "setting",
            name: format!("{}.{name}", self.owner),
            known: self.values.keys().cloned().collect(),
        })
    }

    /// A number within a range, which NaN never is.
    pub fn number<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        let number = self.text(name)?.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.refuse(name, format!("a number from {} to {}", range.start(), range.end()))
        })
    }

    /// A number within a range, or none for `auto`.
    pub fn number_or_auto<T>(&self, name: &str, range: RangeInclusive<T>) -> Result<Option<T>>
    where
        T: FromStr + PartialOrd + Display,
    {
        (self.text(name)? != "auto").then(|| self.number(name, range)).transpose()
    }

    /// The option whose name was given.
    pub fn choice<T: Clone>(&self, name: &str, options: &[(&str, T)]) -> Result<T> {
        let value = self.text(name)?;
        let chosen = options.iter().find(|(option, _)| *option == value);
        chosen.map(|(_, option)| option.clone()).ok_or_else(|| {
            let names: Vec<_> = options.iter().map(|(option, _)| *option).collect();
            self.refuse(name, format!("one of {}", names.join(", ")))
        })
    }

    /// `true` or `false`.
    pub fn switch(&self, name: &str) -> Result<bool> {
        self.choice(name, &[("true", true), ("false", false)])
    }

    fn refuse(&self, name: &str, expected: String) -> Error {
        Error::Setting {
            name: format!("{}.{name}", self.owner),
            problem: format!("expected {expected}, found `{}`", self.values[name]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Settings> {
        let declared = [Setting { name: "rate", default: "0.5", help: "" }];
        Settings::new("tagger", &declared, &[(name.into(), value.into())].into())
    }

    #[test]
    fn values_are_checked_against_their_range() {
        assert_eq!(with("rate", "0.25").unwrap().number("rate", 0.0..=1.0).unwrap(), 0.25);
        let error = with("rate", "NaN").unwrap().number("rate", 0.0..=1.0).unwrap_err();
        assert_eq!(
            error.to_string(),
            "setting `tagger.rate`: expected a number from 0 to 1, found `NaN`"
        );
    }

    #[test]
    fn a_misspelt_name_lists_the_real_ones() {
        let error = with("rat", "1").unwrap_err();
        assert_eq!(error.to_string(), "there is no setting `tagger.rat`; choose from rate");
    }
}
