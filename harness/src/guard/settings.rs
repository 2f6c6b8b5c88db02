//! The values that a user gives one defense.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use crate::InputError;
use crate::input::{MAX_FILE_BYTES, TextFile, unknown};

/// A setting that a defense asked for.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Setting {
    /// Its name, without the defense's.
    pub key: String,
    /// The value in force, given or default.
    pub value: String,
    /// What it means.
    pub about: String,
    /// The words that it takes, if it is a choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

/// The values of `--set owner.key=value` for one owner.
///
/// Asking for a setting also declares it: `harness list` shows it, and a given key that nobody
/// asked for is refused as a typo.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    owner: String,
    given: BTreeMap<String, String>,
    asked: Vec<Setting>,
    inputs: BTreeMap<String, String>,
    is_listing: bool,
}

impl Settings {
    /// Settings for `owner`, with keys that do not repeat its name.
    pub fn new<K: ToString, V: ToString>(
        owner: &str,
        given: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let given =
            given.into_iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        Self { owner: owner.to_owned(), given, ..Self::default() }
    }

    /// Those of `params` that are named `owner.key`.
    pub fn from_params(owner: &str, params: &BTreeMap<String, impl ToString>) -> Self {
        let own = params.iter().filter_map(|(name, value)| {
            let (prefix, key) = name.split_once('.')?;
            (prefix == owner).then(|| (key, value.to_string()))
        });
        Self::new(owner, own)
    }

    /// Settings that are asked for only to be listed.
    pub fn for_listing(owner: &str) -> Self {
        Self { owner: owner.to_owned(), is_listing: true, ..Self::default() }
    }

    /// Whether the defense will be listed and not run. It should then ask for its settings, but
    /// neither load a model nor refuse for want of one.
    pub fn is_listing(&self) -> bool {
        self.is_listing
    }

    /// What the keys follow in `--set`, for naming one in an error.
    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// Lets a part of the defense take the settings that are named `owner.part.key`.
    pub fn nested<T>(&mut self, part: &str, take: impl FnOnce(&mut Self) -> T) -> T {
        let prefix = format!("{part}.");
        let own = |(key, value): (&String, &String)| {
            Some((key.strip_prefix(&prefix)?.to_owned(), value.clone()))
        };
        let mut inner = Self {
            owner: format!("{}.{part}", self.owner),
            given: self.given.iter().filter_map(own).collect(),
            is_listing: self.is_listing,
            ..Self::default()
        };
        let taken = take(&mut inner);
        let prefixed = |setting: Setting| Setting { key: prefix.clone() + &setting.key, ..setting };
        self.asked.extend(inner.asked.into_iter().map(prefixed));
        self.inputs.extend(inner.inputs);
        taken
    }

    /// The value of `key`, or `default`.
    pub fn get<T>(&mut self, key: &str, default: T, about: &str) -> Result<T, InputError>
    where
        T: FromStr<Err: Display> + Display,
    {
        let value = match self.given.get(key) {
            Some(text) => text.parse().map_err(|error| self.refuse(key, error))?,
            None => default,
        };
        let (key, about) = (key.into(), about.into());
        self.asked.push(Setting { key, value: value.to_string(), about, choices: Vec::new() });
        Ok(value)
    }

    /// A number from 0 to 1.
    pub fn rate(&mut self, key: &str, default: f64, about: &str) -> Result<f64, InputError> {
        let rate = self.get(key, default, about)?;
        if (0.0..=1.0).contains(&rate) {
            Ok(rate)
        } else {
            Err(self.refuse(key, "a rate lies between 0 and 1"))
        }
    }

    /// One of `choices`, in any letter case. The first is the default.
    pub fn choice<T: Copy>(
        &mut self,
        key: &str,
        choices: &[(&str, T)],
        about: &str,
    ) -> Result<T, InputError> {
        let words = || choices.iter().map(|(word, _)| *word);
        let about = format!("{about} ({})", words().collect::<Vec<_>>().join(", "));
        let given = self.get(key, words().next().unwrap_or_default().to_owned(), &about)?;
        if let Some(setting) = self.asked.last_mut() {
            setting.choices = words().map(String::from).collect();
        }
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&given));
        chosen
            .map(|(_, value)| *value)
            .ok_or_else(|| self.refuse(key, unknown("value", &given, words())))
    }

    /// The file that `key` names, if it is given. Its hash goes into the manifest.
    pub fn file(&mut self, key: &str, about: &str) -> Result<Option<TextFile>, InputError> {
        let path = self.get(key, String::new(), about)?;
        if path.is_empty() {
            return Ok(None);
        }
        let file = TextFile::read(Path::new(&path), MAX_FILE_BYTES)?;
        self.inputs.insert(path, file.sha256());
        Ok(Some(file))
    }

    /// An error about the value of `key`.
    pub fn refuse(&self, key: &str, cause: impl Display) -> InputError {
        let value = self.given.get(key).map_or("", String::as_str);
        InputError::new(format!("`{}.{key}={value}`: {cause}", self.owner))
    }

    /// Every key and value that the user gave.
    pub fn given(&self) -> &BTreeMap<String, String> {
        &self.given
    }

    /// Every setting asked for so far.
    pub fn asked(&self) -> &[Setting] {
        &self.asked
    }

    /// The SHA-256 of each file read, by its path.
    pub fn inputs(&self) -> &BTreeMap<String, String> {
        &self.inputs
    }

    /// Fails on a given key that was never asked for.
    pub fn refuse_unknown(&self) -> Result<(), InputError> {
        let full = |key: &str| format!("{}.{key}", self.owner);
        match self.given.keys().find(|key| self.asked.iter().all(|asked| &asked.key != *key)) {
            Some(key) => Err(InputError::new(unknown(
                "setting",
                &full(key),
                self.asked.iter().map(|asked| full(&asked.key)),
            ))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_takes_its_own_keys_and_a_typo_among_them_is_refused() {
        let mut settings = Settings::new("whole", [("part.size", "3"), ("part.sise", "4")]);
        assert_eq!(settings.nested("part", |part| part.get("size", 0, "")), Ok(3));
        assert_eq!(
            settings.refuse_unknown().unwrap_err().cause,
            "unknown setting `whole.part.sise`; did you mean `whole.part.size`?"
        );
    }
}
