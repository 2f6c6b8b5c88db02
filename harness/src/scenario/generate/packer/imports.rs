//! Which files import which, in Python, JavaScript, TypeScript and Rust. It reads statements and
//! parses no language, so it misses imports that are computed, and follows no re-export.

use std::collections::{BTreeSet, HashMap};

use super::code_base::{SourceFile, split_path};

/// The longest statement that is read, in bytes.
const LONGEST_STATEMENT: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Language {
    Python,
    Script,
    Rust,
    Other,
}

impl Language {
    pub fn of(path: &str) -> Self {
        match split_path(path).2.to_ascii_lowercase().as_str() {
            "py" | "pyi" => Self::Python,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                Self::Script
            }
            "rs" => Self::Rust,
            _ => Self::Other,
        }
    }
}

/// A module's path, in parts.
type Module<'a> = Vec<&'a str>;

/// The module that a file is. One that stands for its folder has the folder's path.
fn module_of(path: &str) -> Module<'_> {
    let (folder, stem, _) = split_path(path);
    let stands_for_folder = matches!(
        (Language::of(path), stem),
        (Language::Python, "__init__")
            | (Language::Script, "index")
            | (Language::Rust, "mod" | "lib" | "main")
    );
    folder.split_terminator('/').chain((!stands_for_folder).then_some(stem)).collect()
}

/// Sets each file's `in_degree`. `root_name` is the folder's own name, by which a Python package
/// imports itself.
pub fn count_importers(files: &mut [SourceFile], root_name: &str) {
    let mut modules = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        modules.entry((Language::of(&file.path), module_of(&file.path))).or_insert(index);
    }
    let mut in_degrees = vec![0; files.len()];
    for (index, file) in files.iter().enumerate() {
        let language = Language::of(&file.path);
        let importer = Importer { modules: &modules, language, file, root_name };
        let imported = match language {
            Language::Python => importer.python(),
            Language::Script => importer.script(),
            Language::Rust => importer.rust(),
            Language::Other => BTreeSet::new(),
        };
        imported
            .into_iter()
            .filter(|other| *other != index)
            .for_each(|other| in_degrees[other] += 1);
    }
    files.iter_mut().zip(in_degrees).for_each(|(file, count)| file.in_degree = count);
}

struct Importer<'a> {
    modules: &'a HashMap<(Language, Module<'a>), usize>,
    language: Language,
    file: &'a SourceFile,
    root_name: &'a str,
}

impl<'a> Importer<'a> {
    fn folder(&self) -> Module<'a> {
        split_path(&self.file.path).0.split_terminator('/').collect()
    }

    fn find(&self, base: &[&'a str], path: &[&'a str]) -> Option<usize> {
        self.modules.get(&(self.language, [base, path].concat())).copied()
    }

    /// The file for as much of `path` as names one, and at least `fewest` parts of it.
    fn deepest(&self, base: &[&'a str], path: &[&'a str], fewest: usize) -> Option<usize> {
        (fewest..=path.len()).rev().find_map(|length| self.find(base, &path[..length]))
    }

    /// Where an absolute import may start: each folder above the importer, and its `src`.
    fn roots(&self) -> impl Iterator<Item = Module<'a>> {
        let folder = self.folder();
        (0..=folder.len()).flat_map(move |depth| {
            [folder[..depth].to_vec(), [&folder[..depth], &["src"]].concat()]
        })
    }

    /// From the start of each line that begins with one of `keywords`, without the keyword.
    fn statements(&self, keywords: &[&str]) -> impl Iterator<Item = &'a str> {
        let text = self.file.text.as_str();
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
        starts.filter_map(move |start| {
            let line = text[start..].trim_start_matches([' ', '\t']);
            let rest = keywords.iter().find_map(|keyword| line.strip_prefix(keyword))?;
            Some(&rest[..rest.floor_char_boundary(LONGEST_STATEMENT)])
        })
    }

    fn python(&self) -> BTreeSet<usize> {
        let names = |list: &'a str| {
            let list = match list.trim_start().strip_prefix('(') {
                Some(inside) => before(inside, &[')']),
                None => before(list, &['\n', '#', ';']),
            };
            let names = list.lines().flat_map(|line| before(line, &['#']).split(','));
            names.filter_map(|name| name.split_whitespace().next())
        };
        let plain = self.statements(&["import "]).flat_map(names).map(|module| (module, None));
        let from = self.statements(&["from "]).filter_map(|rest| {
            let (module, list) = rest.split_once(" import")?;
            Some(names(list).map(move |name| (module.trim(), Some(name))))
        });
        let resolve = |(module, name): (&'a str, Option<&'a str>)| {
            let absolute = module.trim_start_matches('.');
            let mut path: Module = absolute.split_terminator('.').collect();
            let fewest = path.len();
            path.extend(name);
            if let Some(levels_up) = (module.len() - absolute.len()).checked_sub(1) {
                let folder = self.folder();
                return self.deepest(
                    &folder[..folder.len().checked_sub(levels_up)?],
                    &path,
                    fewest,
                );
            }
            if path.first() == Some(&self.root_name) && self.find(&[], &[]).is_some() {
                return self.deepest(&[], &path[1..], fewest.checked_sub(1)?);
            }
            // Inside a package, `import json` is the standard library's and not a sibling.
            let mut roots = self.roots().filter(|root| self.find(root, &[]).is_none());
            roots.find_map(|root| self.deepest(&root, &path, fewest.max(1)))
        };
        plain.chain(from.flatten()).filter_map(resolve).collect()
    }

    fn script(&self) -> BTreeSet<usize> {
        let lines =
            self.file.text.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
        let after_keywords = lines.flat_map(|line| {
            let found =
                ["from", "import", "require"].into_iter().flat_map(|it| line.match_indices(it));
            found.map(|(at, keyword)| line[at + keyword.len()..].trim_start_matches([' ', '(']))
        });
        let quoted = after_keywords.filter_map(|rest| rest.strip_prefix(['"', '\'']));
        let resolve = |specifier: &'a str| {
            let find = |mut module: Module<'a>, path: &'a str| {
                let (folder, stem, _) = split_path(path);
                let last = match Language::of(path) {
                    Language::Script => stem,
                    _ => &path[folder.len()..],
                };
                for part in folder.split('/').chain((last != "index").then_some(last)) {
                    match part {
                        "" | "." => {}
                        ".." => _ = module.pop()?,
                        _ => module.push(part),
                    }
                }
                self.find(&module, &[])
            };
            if specifier.starts_with('.') {
                return find(self.folder(), specifier);
            }
            let aliased = specifier.strip_prefix("@/").or(specifier.strip_prefix("~/"));
            let path = aliased.or(specifier.contains('/').then_some(specifier))?;
            self.roots().find_map(|root| find(root, path))
        };
        quoted.map(|rest| before(rest, &['"', '\''])).filter_map(resolve).collect()
    }

    fn rust(&self) -> BTreeSet<usize> {
        let own = module_of(&self.file.path);
        let crate_root = &own[..own.iter().rposition(|part| *part == "src").map_or(0, |at| at + 1)];
        let keywords =
            |word| ["", "pub ", "pub(crate) ", "pub(super) "].map(|it| format!("{it}{word} "));
        let mut paths = Vec::new();
        for keywords in [keywords("mod"), keywords("use")] {
            for statement in self.statements(&keywords.each_ref().map(String::as_str)) {
                paths.extend(use_paths(before(statement, &[';'])));
            }
        }
        let resolve = |path: Module<'a>| match *path.first()? {
            "crate" => self.deepest(crate_root, &path[1..], 0),
            "super" => {
                let levels = path.iter().take_while(|part| **part == "super").count();
                self.deepest(&own[..own.len().checked_sub(levels)?], &path[levels..], 0)
            }
            _ => self.deepest(&own, &path, 1),
        };
        paths.into_iter().filter_map(resolve).collect()
    }
}

fn before<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split(ends).next().unwrap_or_default()
}

/// Each path of a Rust `use` tree. The body of a `mod name {` is no tree, and gives none.
fn use_paths(tree: &str) -> Vec<Module<'_>> {
    let (mut paths, mut path, mut opened) = (Vec::new(), Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let words = piece.trim_end_matches(['{', '}', ',']).trim();
        let parts = words.split("::").filter_map(|part| part.split_whitespace().next());
        path.extend(parts.filter(|part| *part != "self"));
        if piece.ends_with('{') {
            if !words.is_empty() && !words.ends_with("::") {
                return Vec::new();
            }
            opened.push(path.len());
            continue;
        }
        if !words.is_empty() {
            paths.push(path.clone());
        }
        if piece.ends_with('}') {
            opened.pop();
        }
        path.truncate(opened.last().copied().unwrap_or(0));
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file is its path, its text, and how many others import it.
    fn check(root_name: &str, written: &[(&str, &str, usize)]) {
        let file =
            |(path, text, _): &(&str, &str, _)| SourceFile::new((*path).into(), (*text).into());
        let mut files = Vec::from_iter(written.iter().map(file));
        count_importers(&mut files, root_name);
        for (file, (path, _, expected)) in files.iter().zip(written) {
            assert_eq!(file.in_degree, *expected, "{path}");
        }
    }

    #[test]
    fn python_imports_are_counted_once_for_each_importer() {
        check(
            "repo",
            &[
                ("src/shop/__init__.py", "from .db import connect\nfrom .db import close", 1),
                ("src/shop/db.py", "import json\n# import shop.web", 3),
                ("src/shop/json.py", "", 1),
                ("src/shop/web/__init__.py", "", 0),
                ("src/shop/web/views.py", "from .. import (\n  db,  # why\n  json as j,\n)", 1),
                (
                    "tests/test.py",
                    "import os, shop.db as d\nfrom shop import VERSION\n  from shop.web.views import *",
                    0,
                ),
            ],
        );
        check(
            "shop",
            &[("__init__.py", "", 0), ("a.py", "from shop.b import c", 0), ("b.py", "", 1)],
        );
    }

    #[test]
    fn script_imports_are_relative_or_from_a_root() {
        check(
            "repo",
            &[
                (
                    "src/a.ts",
                    "import {\n x,\n} from './lib';\nimport './b.js'\nimport r from 'b'",
                    1,
                ),
                ("src/b.ts", "// import './a'\nexport * from \"@/lib/db.client\";", 1),
                ("src/lib/db.client.ts", "const a = require('../a');", 2),
                ("src/lib/index.ts", "await import('./db.client'); import '../../../a'", 1),
            ],
        );
    }

    #[test]
    fn rust_imports_are_mods_and_use_trees() {
        check(
            "repo",
            &[
                ("src/a.rs", "use crate::{b::{self, c::C}, Error};\nmod b { fn f() {} }", 2),
                ("src/b/c.rs", "use super::super::a::A as B;\nuse std::a;", 2),
                ("src/b/mod.rs", "pub(crate) use self::c::*;", 2),
                ("src/lib.rs", "mod a;\npub mod b;", 1),
            ],
        );
    }
}
