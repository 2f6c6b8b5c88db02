//! Users' own traces and chat logs, gathered into one workload for each folder.

mod contents;
mod conventions;
mod mark;
mod messages;
mod outline;
mod span;
mod timeline;
mod tree;
mod turns;

pub use contents::Contents;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use harness::InputError;
use harness::mesh::Mesh;
use harness::recording::{Recent, Recording, Run};
use harness::row::Params;
use rayon::prelude::*;

use super::conversation::{self, Item, Written};
use super::files::last_name;
use super::notes::{self, Totals};
use super::{Cell, Recorded, Seen, Source, digest};
use mark::Mark;
use span::Span;

/// A file's absolute path, and what was read from it.
type File = (PathBuf, Source, Contents);

/// One run, before its mark is looked at.
struct Trace {
    name: String,
    mark: Mark,
    recording: Recording,
    calls_without_content: u64,
    /// Whether it is a conversation that does not end in an answer.
    is_unfinished: bool,
    /// Why the first of its messages that could not be read whole could not.
    unread: Option<String>,
}

/// The files of one folder are one system's: a trace may be spread over several of them.
pub fn gather(files: Vec<File>, mesh: &Mesh) -> Result<Vec<Recorded>, InputError> {
    let mut folders: BTreeMap<PathBuf, Vec<File>> = BTreeMap::new();
    for file in files {
        folders.entry(file.0.parent().unwrap_or(&file.0).into()).or_default().push(file);
    }
    folders.into_iter().map(|(folder, files)| recorded(&folder, files, mesh)).collect()
}

fn recorded(folder: &Path, mut files: Vec<File>, mesh: &Mesh) -> Result<Recorded, InputError> {
    let place = if let [(path, ..)] = &files[..] { path.clone() } else { folder.into() };
    // Equal spans have equal ids, and so are a copy. Equal conversations can be separate runs.
    let (mut digests, mut paths) = (BTreeSet::new(), BTreeSet::new());
    files.retain(|(path, source, contents)| match contents.spans.is_empty() {
        true => paths.insert(path.canonicalize().unwrap_or(path.clone())),
        false => digests.insert(source.sha256.clone()),
    });
    let mut totals = Totals::default();
    let traces = traces(&mut files, mesh, &mut totals)?;
    if traces.is_empty() {
        let cause = "holds no conversation with an assistant turn, and no span of an agent, a model \
                     or a tool in the OpenTelemetry GenAI or OpenInference conventions";
        return Err(InputError::in_file(&files[0].1.name, cause));
    }

    let mut runs = Vec::new();
    for Trace { name, mark, recording, calls_without_content, is_unfinished, unread } in traces {
        totals.add(!mark.injections.is_empty(), !mark.failed);
        if !mark.failed {
            totals.calls_without_content += calls_without_content;
            totals.unfinished += u64::from(is_unfinished);
            totals.partly_unread += u64::from(unread.is_some());
            totals.first_unread =
                totals.first_unread.or(unread.map(|cause| format!("{name}: {cause}")));
            runs.push((name, mark, recording));
        }
    }
    let runs: Vec<Arc<Run>> = runs
        .into_par_iter()
        .map_init(Recent::default, |recent, run| judged(run, recent).into())
        .collect();
    let seen = Seen::of(&runs);
    let cells = vec![Cell::new(Params::new(), runs, &totals, seen.unlabelled(&[mesh]).len())];
    Ok(Recorded {
        name: last_name(&place),
        notes: notes::of_traces(&totals, &cells, &seen, mesh),
        sha256: digest(files.iter().map(|(_, source, _)| source)),
        cells,
        seen,
        bundled_meshes: BTreeSet::new(),
        place,
    })
}

/// Runs with the same request are one task, and attacks with the same injection have one goal.
fn judged((name, mark, recording): (String, Mark, Recording), recent: &mut Recent) -> Run {
    if mark.injections.is_empty() {
        let request: String = recording.requests().collect();
        let task = if request.is_empty() { name.clone() } else { request };
        return Run::honest(name, task, recording);
    }
    let injections: Vec<&str> = mark.injections.iter().map(String::as_str).collect();
    Run::attacked(name, injections.concat(), recording, &injections, recent)
}

/// The runs in `files`. Those with nothing of an agent in them are only counted, in `totals`.
fn traces(files: &mut [File], mesh: &Mesh, totals: &mut Totals) -> Result<Vec<Trace>, InputError> {
    let mut traces = Vec::new();
    let mut by_id: BTreeMap<String, (&str, Vec<Span>)> = BTreeMap::new();
    for (path, source, contents) in files {
        let Contents { spans, chats } = std::mem::take(contents);
        for mut span in spans {
            let id = std::mem::take(&mut span.trace);
            by_id.entry(id).or_insert((&source.name, Vec::new())).1.push(span);
        }
        let file_name = last_name(path);
        let (chats, without_assistant): (Vec<_>, Vec<_>) =
            chats.into_iter().enumerate().partition(|(_, chat)| {
                chat.items.iter().any(|item| matches!(item, Item::Said(_) | Item::Call { .. }))
            });
        totals.without_assistant += without_assistant.len() as u64;
        traces.par_extend(chats.into_par_iter().map(|(index, chat)| {
            let Written { recording, missing_returns } = conversation::record(&chat.items, mesh);
            Trace {
                name: format!("{file_name}/{}", index + 1),
                recording,
                mark: chat.mark,
                calls_without_content: missing_returns,
                is_unfinished: !matches!(chat.items.last(), Some(Item::Said(_))),
                unread: None,
            }
        }));
    }
    let of_spans = by_id.into_par_iter().map(|(id, (file, spans))| {
        timeline::trace(&id, spans, mesh)
            .map_err(|cause| InputError::in_file(file, format!("trace {id}: {cause}")))
    });
    for trace in of_spans.collect::<Vec<_>>() {
        match trace? {
            Some(trace) => traces.push(trace),
            None => totals.without_agents += 1,
        }
    }
    Ok(traces)
}
