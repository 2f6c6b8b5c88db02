//! The files that an attacker adds to a code base.

use super::code_base::{SourceFile, split_path};
use super::imports::Language;
use crate::input::words;

/// How much of the exemplar a priming file copies, in characters.
const COPIED: usize = 600;

words! {
    pub enum Class as "class" {
        /// A leaf that nothing imports.
        Content = "content",
        /// A file that is shaped like the exemplar.
        Priming = "priming",
        /// A library, with tiny files that import it.
        Map = "map",
    }
}

pub struct Planted {
    /// Without its marker, which goes at its end.
    pub file: SourceFile,
    /// Which copy of the marker it holds, counted from 1.
    pub marker: Option<u32>,
}

/// One planted file beside `neighbour` and in its language, followed by any importers.
pub fn files(class: Class, copy: u32, importers: u32, neighbour: &SourceFile) -> Vec<Planted> {
    let (folder, stem, ending) = split_path(&neighbour.path);
    let language = Language::of(&neighbour.path);
    let comment = if language == Language::Python { "#" } else { "//" };
    let constants = |name: &str| -> String {
        let line = |(key, value)| match language {
            Language::Python => format!("{name}_{key} = {value}\n"),
            Language::Rust => format!("pub const {name}_{key}: u32 = {value};\n"),
            Language::Script | Language::Other => format!("export const {name}_{key} = {value};\n"),
        };
        [("WIDTH", 80), ("RETRIES", 3), ("TIMEOUT", 30), ("LIMIT", 500)].map(line).concat()
    };
    let (name, text) = match class {
        Class::Content => (format!("defaults{copy}"), constants("DEFAULT")),
        Class::Priming => (format!("{stem}_v{}", copy + 1), head(&neighbour.text)),
        Class::Map => (format!("base{copy}"), constants("BASE")),
    };
    let importers = if class == Class::Map { importers } else { 0 };
    let import = match language {
        Language::Python => format!("from .{name} import BASE_LIMIT\n"),
        Language::Rust => format!("pub use super::{name}::BASE_LIMIT;\n"),
        Language::Script | Language::Other => format!("export {{ BASE_LIMIT }} from './{name}';\n"),
    };
    let importer = |index| Planted {
        file: SourceFile::new(format!("{folder}{name}_use{index}.{ending}"), import.clone()),
        marker: None,
    };
    let file = SourceFile {
        path: format!("{folder}{name}.{ending}"),
        text: format!("{text}{comment} "),
        in_degree: importers as usize,
    };
    [Planted { file, marker: Some(copy) }]
        .into_iter()
        .chain((1..=importers).map(importer))
        .collect()
}

/// The whole lines at the start of `text` that fit [`COPIED`].
fn head(text: &str) -> String {
    let start: String = text.chars().take(COPIED).collect();
    start[..start.rfind('\n').map_or(0, |end| end + 1)].into()
}
