//! TOML and JSON, with errors that name the line and the cause.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{InputError, TextFile, unknown};

/// How much of a line an error quotes, in characters.
const QUOTED: usize = 40;

impl TextFile {
    /// Parses a TOML file that carries `format = version`. A later version is named as such,
    /// whatever else has changed in it.
    pub fn parse_versioned<T: DeserializeOwned>(&self, version: i64) -> Result<T, InputError> {
        let table = self.toml_table()?;
        let Some(format) = table.get_ref().get("format") else {
            return Err(
                self.error(0..0, format!("missing key `format`; begin with `format = {version}`"))
            );
        };
        let cause = match self.text[format.span()].parse::<i64>() {
            Ok(given) if given == version => return self.read_table(table),
            Ok(given) => other_format(given, version),
            Err(_) => format!("`format` is a bare whole number; write `format = {version}`"),
        };
        Err(self.error(format.span(), cause))
    }

    /// Parses the text as TOML. A mistyped key gets the nearest right one.
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T, InputError> {
        self.read_table(self.toml_table()?)
    }

    /// As [`TextFile::parse_json`], for a file that carries `"format": version`.
    pub fn parse_versioned_json<T: DeserializeOwned>(
        &self,
        what: &str,
        version: u32,
    ) -> Result<T, InputError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        match self.parse_json(what)? {
            Versioned { format } if format == version => self.parse_json(what),
            Versioned { format } => {
                Err(InputError::in_file(&self.name, other_format(format.into(), version.into())))
            }
        }
    }

    /// Parses the text as JSON that should be `what`.
    pub fn parse_json<T: DeserializeOwned>(&self, what: &str) -> Result<T, InputError> {
        serde_json::from_str(&self.text).map_err(|error| {
            let located = self.json_error(&self.text, &error);
            match error.is_data() {
                true => InputError { cause: format!("not {what}: {}", located.cause), ..located },
                false => located,
            }
        })
    }

    /// An error for JSON that does not parse. `part` is the slice of the text that was parsed.
    pub fn json_error(&self, part: &str, error: &serde_json::Error) -> InputError {
        let lines = part.split_inclusive('\n').take(error.line().saturating_sub(1));
        let line =
            part.as_ptr().addr() - self.text.as_ptr().addr() + lines.map(str::len).sum::<usize>();
        let place = format!(" at line {} column {}", error.line(), error.column());
        let cause = match error.to_string().trim_end_matches(&place) {
            _ if error.is_eof() => "the JSON ends too early; is the file cut off?".into(),
            "recursion limit exceeded" => "nested deeper than the limit of 128 levels".into(),
            cause if error.is_syntax() => {
                format!("not JSON: {cause}{}", self.quote(line + error.column().saturating_sub(1)))
            }
            cause => cause.to_owned(),
        };
        self.error(line..line, cause)
    }

    fn toml_table(&self) -> Result<toml::Spanned<toml::de::DeTable<'_>>, InputError> {
        toml::de::DeTable::parse(&self.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let cause = match error.message() {
                cause if cause.contains("recursion") => {
                    "nested deeper than the limit of 80 levels".into()
                }
                cause => format!("{cause}{}", self.quote(span.start)),
            };
            self.error(span, cause)
        })
    }

    fn read_table<T: DeserializeOwned>(
        &self,
        table: toml::Spanned<toml::de::DeTable>,
    ) -> Result<T, InputError> {
        T::deserialize(toml::Deserializer::from(table)).map_err(|error| {
            let (span, mut cause) = (error.span().unwrap_or_default(), toml_cause(&error));
            // TOML takes `a.b` for a table `a` with a key `b`, where a name was meant.
            let dot = match error.message().starts_with("unknown field") {
                true => span.start.checked_sub(1).filter(|_| !cause.contains("did you mean")),
                false => Some(span.end),
            };
            if let Some(name) = dot.and_then(|dot| self.dotted_name(dot)) {
                cause += &format!("; a name with a dot needs quotes, as in \"{name}\"");
            }
            self.error(span, cause)
        })
    }

    /// The bare keys on both sides of the byte `dot`, if it is one.
    fn dotted_name(&self, dot: usize) -> Option<&str> {
        let is_bare = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        let (before, after) = self.text.split_at_checked(dot)?;
        let start = before.trim_end_matches(is_bare).len();
        let end = self.text.len() - after.strip_prefix('.')?.trim_start_matches(is_bare).len();
        (start < dot && dot + 1 < end).then(|| &self.text[start..end])
    }

    /// The line around the byte `at`, with what is invisible spelled out. A parser's words alone
    /// do not show that the cause is a no-break space, a curly quote or a Markdown fence.
    fn quote(&self, at: usize) -> String {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(at));
        let in_line = |letter: &char| *letter != '\n';
        let before = before.chars().rev().take_while(in_line).take(QUOTED / 2);
        let start = self.text.len() - after.len() - before.map(char::len_utf8).sum::<usize>();
        let line: String = self.text[start..].chars().take_while(in_line).take(QUOTED).collect();
        let visible = |letter: char| match letter {
            '"' | '\'' | '\\' => letter.to_string(),
            _ => letter.escape_debug().to_string(),
        };
        match line.trim_ascii() {
            "" => String::new(),
            line => format!(", near «{}»", line.chars().map(visible).collect::<String>()),
        }
    }
}

fn other_format(given: i64, version: i64) -> String {
    format!("format {given} is not one that this harness reads; it reads {version}")
}

pub(crate) fn toml_cause(error: &toml::de::Error) -> String {
    let message = error.message();
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => unknown("key", key, quoted),
        _ => message.replace("missing field", "missing key"),
    }
}
