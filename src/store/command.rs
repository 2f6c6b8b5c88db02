//! What tells one run from another, in command lines and manifests.

use std::collections::BTreeSet;

use super::Inputs;

/// Options that say where and how fast the work is done. A manifest leaves them out.
const PASSING: [&str; 4] = ["--out", "--threads", "--shard", "--write-mesh"];
const PASSING_FLAGS: [&str; 2] = ["--overwrite", "--manifest-only"];

/// Options that a manifest keeps, and that change no row which has no fault.
const HARMLESS: [&str; 7] = [
    "--format",
    "--require",
    "--plugin-timeout",
    "--max-requests",
    "--concurrency",
    "--request-timeout",
    "--cache",
];

/// `command` as a manifest holds it.
pub fn lasting(command: &[String]) -> Vec<String> {
    without(command, &PASSING, &PASSING_FLAGS)
}

/// The part of a manifest's command that decides the rows.
pub fn essence(command: &[String]) -> Vec<String> {
    without(command, &HARMLESS, &[])
}

/// Whether `command` has any of `options`, each of which takes a value.
pub fn mentions(command: &[String], options: &[&str]) -> bool {
    without(command, options, &[]).len() < command.len()
}

fn without(command: &[String], options: &[&str], flags: &[&str]) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), command.iter());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, _)) if options.contains(&option) => {}
            _ if flags.contains(&word.as_str()) => {}
            _ if options.contains(&word.as_str()) => drop(words.next()),
            _ if word == "--" => kept.extend([word].into_iter().chain(&mut words).cloned()),
            _ => kept.push(word.clone()),
        }
    }
    kept
}

/// A clause for each input that is not `now` as it was `then`.
pub fn changed_inputs(then: &Inputs, now: &Inputs) -> Vec<String> {
    let names: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    let change = |name: &String| match (then.get(name), now.get(name)) {
        (Some(then), Some(now)) => (then != now).then(|| format!("`{name}` has changed")),
        (Some(_), None) => Some(format!("`{name}` is no longer read")),
        (None, _) => Some(format!("`{name}` is new")),
    };
    names.into_iter().filter_map(change).collect()
}
