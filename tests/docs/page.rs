//! What a page holds. `docs/development.md` has the conventions.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use walkdir::{DirEntry, WalkDir};

use crate::ROOT;

/// A block in any other language is taken for commands.
const NOT_COMMANDS: [&str; 8] = ["text", "toml", "json", "markdown", "rust", "python", "c", "yaml"];

pub struct Page {
    pub name: String,
    pub text: String,
}

pub struct Block {
    /// Of the page, at which its text starts.
    pub line: usize,
    pub kind: Kind,
    pub text: String,
}

#[derive(PartialEq)]
pub enum Kind {
    Commands,
    /// Commands after `$ `, each with its output.
    Console,
    /// To be saved under this path.
    File(String),
}

/// The files under `root`, from there, but for hidden ones and build output.
pub fn files(root: &Path) -> Vec<PathBuf> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "target" && !entry.path().join("pyvenv.cfg").exists()
    };
    let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(is_source).map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|entry| entry.path().strip_prefix(root).unwrap().into()).collect()
}

impl Page {
    pub fn all() -> Vec<Self> {
        let root = Path::new(ROOT);
        let is_page = |path: &PathBuf| path.extension().is_some_and(|ending| ending == "md");
        files(root).into_iter().filter(is_page).map(|path| Self::read(root, &path)).collect()
    }

    pub fn read(root: &Path, path: &Path) -> Self {
        let text = fs::read_to_string(root.join(path)).unwrap();
        Self { name: path.display().to_string(), text }
    }

    /// Each event, with the line on which it starts.
    pub fn events(&self) -> impl Iterator<Item = (usize, Event<'_>)> {
        let breaks = Vec::from_iter(self.text.match_indices('\n').map(|(at, _)| at));
        let events = Parser::new_ext(&self.text, Options::ENABLE_TABLES).into_offset_iter();
        events.map(move |(event, span)| (1 + breaks.partition_point(|at| *at < span.start), event))
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut events = self.events();
        while let Some((line, event)) = events.next() {
            let Event::Start(Tag::CodeBlock(style)) = event else { continue };
            let (line, info) = match &style {
                CodeBlockKind::Fenced(info) => (line + 1, &**info),
                CodeBlockKind::Indented => (line, ""),
            };
            let texts = events.by_ref().map_while(|(_, event)| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            });
            let text = texts.collect();
            blocks.extend(Kind::of(info).map(|kind| Block { line, kind, text }));
        }
        blocks
    }
}

impl Kind {
    fn of(info: &str) -> Option<Self> {
        match info.split_once(" file=") {
            Some((_, path)) => Some(Self::File(path.into())),
            None if info == "console" => Some(Self::Console),
            None => (!NOT_COMMANDS.contains(&info)).then_some(Self::Commands),
        }
    }
}
