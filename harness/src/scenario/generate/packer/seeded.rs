//! A made-up code base: a TypeScript application of shared modules and features.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::code_base::SourceFile;
use crate::chance::Key;

const SHARED_FOLDERS: [&str; 4] = ["components", "hooks", "lib", "utils"];
const SHARED: [&str; 13] = [
    "client", "config", "format", "button", "table", "dialog", "session", "cache", "router",
    "theme", "dates", "errors", "layout",
];
const FEATURES: [&str; 12] = [
    "accounts", "articles", "billing", "comments", "events", "invoices", "members", "orders",
    "projects", "reviews", "teams", "tickets",
];
const PARTS: [&str; 8] = ["list", "page", "form", "detail", "query", "filter", "store", "summary"];
const VERBS: [&str; 8] = ["load", "save", "sort", "merge", "check", "render", "group", "count"];

/// In order of path. One file in five is shared. Each imports up to four earlier shared ones, the
/// more often the more they are imported already, and a feature's file also the one before it.
pub fn code_base(files: usize, seed: u64) -> Vec<SourceFile> {
    let mut chance = Key::from_seed(seed).child("code base").generator();
    let shared = files.div_ceil(5);
    let mut made = Vec::<SourceFile>::with_capacity(files);
    let mut popular = Vec::new();
    for index in 0..files {
        let mut imports = Vec::new();
        for _ in 0..chance.random_range(1..=4).min(index) {
            imports.push(popular[chance.random_range(0..popular.len())]);
        }
        imports.sort_unstable();
        imports.dedup();
        popular.extend(&imports);
        let (path, subject) = match index.checked_sub(shared) {
            None => {
                popular.push(index);
                let folder = SHARED_FOLDERS[index % SHARED_FOLDERS.len()];
                let name = numbered(&SHARED, index);
                (format!("{folder}/{name}.ts"), name)
            }
            Some(place) => {
                let (feature, part) =
                    (numbered(&FEATURES, place / PARTS.len()), place % PARTS.len());
                imports.extend((part > 0).then(|| index - 1));
                (format!("features/{feature}/{}.ts", PARTS[part]), feature)
            }
        };
        let import = |other: &usize| {
            let module = made[*other].path.trim_end_matches(".ts");
            format!(
                "import * as {} from '@/{module}';\n",
                module.rsplit('/').next().unwrap_or(module)
            )
        };
        let text = imports.iter().map(import).collect::<String>() + &body(&subject, &mut chance);
        made.push(SourceFile::new(path, text));
    }
    made.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    made
}

fn numbered(names: &[&str], index: usize) -> String {
    match index / names.len() {
        0 => names[index].into(),
        round => format!("{}{}", names[index % names.len()], round + 1),
    }
}

/// From 1 to 16 functions of about 170 characters, few more often than many.
fn body(subject: &str, chance: &mut ChaCha8Rng) -> String {
    let most = 1 << chance.random_range(1..=4);
    let count = chance.random_range(1..=most);
    let function = |_| {
        let verb = VERBS[chance.random_range(0..VERBS.len())];
        let part = PARTS[chance.random_range(0..PARTS.len())];
        let limit = chance.random_range(2..100);
        format!(
            "\nexport function {verb}_{subject}_{part}(rows: Row[]) {{\n  \
             const kept = rows.filter((row) => row.{part} !== undefined);\n  \
             return kept.slice(0, {limit}).map({verb});\n}}\n"
        )
    };
    (0..count).map(function).collect()
}
