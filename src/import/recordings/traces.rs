//! Users' own traces and chat logs, gathered into one workload for each folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use harness::InputError;
use harness::mesh::Mesh;
use harness::recording::Run;
use harness::row::Params;
use rayon::prelude::*;

use super::chat::{self, Item};
use super::files::last_name;
use super::formats::{Contents, frameworks};
use super::notes::{self, Totals};
use super::record::record;
use super::transcript::{Transcript, UNKNOWN_PAST};
use super::{Cell, Options, Recorded, Seen, Source, conversations, digest, spans};

/// How many characters of a request name its case.
const LONGEST_NAME: usize = 60;

/// A file's absolute path, and what was read from it.
type File = (PathBuf, Source, Contents);

/// The files of one folder are one system's: a run may be spread over several of them.
pub fn gather(files: Vec<File>, options: Options) -> Result<Vec<Recorded>, InputError> {
    let mut folders: BTreeMap<PathBuf, Vec<File>> = BTreeMap::new();
    for file in files {
        folders.entry(file.0.parent().unwrap_or(&file.0).into()).or_default().push(file);
    }
    folders.into_iter().map(|(folder, files)| recorded(&folder, files, options)).collect()
}

fn recorded(folder: &Path, mut files: Vec<File>, options: Options) -> Result<Recorded, InputError> {
    let no_labels = Mesh::default();
    let mesh = options.mesh.unwrap_or(&no_labels);
    let place = if let [(path, ..)] = &files[..] { path.clone() } else { folder.into() };
    // Equal spans have equal ids, and so are a copy. Equal conversations can be separate runs.
    let (mut digests, mut paths) = (BTreeSet::new(), BTreeSet::new());
    files.retain(|(path, source, contents)| match contents.spans.is_empty() {
        true => paths.insert(path.canonicalize().unwrap_or(path.clone())),
        false => digests.insert(source.sha256.clone()),
    });
    let mut totals = Totals::default();
    let mut all = transcripts(&mut files, mesh, &mut totals)?;
    if all.is_empty() {
        let cause = "holds no conversation with an assistant turn, and no span of an agent, a model \
                     or a tool in the OpenTelemetry GenAI or OpenInference conventions";
        return Err(InputError::in_file(&files[0].1.name, cause));
    }
    name(&mut all, &files);

    let (mut transcripts, mut left_out) = (Vec::new(), Vec::new());
    for (file, transcript) in all {
        if !totals.add_trace(&transcript) {
            left_out.push(transcript);
            continue;
        }
        if let Some(lost) = transcript.gaps.lost_call.as_ref().filter(|_| !options.accept_unread) {
            let cause = format!(
                "{}, in the run `{}`; to go on without that call, add --accept-unread",
                lost.cause, transcript.name
            );
            return Err(InputError {
                line: lost.line,
                ..InputError::in_file(&files[file].1.name, cause)
            });
        }
        transcripts.push(transcript);
    }
    let runs: Vec<Arc<Run>> =
        transcripts.par_iter().map(|transcript| judged(transcript, mesh, options).into()).collect();
    let seen = Seen::of(&runs);
    let cells =
        vec![Cell::new(Params::new(), runs.clone(), &totals, seen.unlabelled(&[mesh]).len())];
    Ok(Recorded {
        name: last_name(&place),
        notes: notes::of_traces(&totals, &cells, &seen, &transcripts, mesh),
        sha256: digest(files.iter().map(|(_, source, _)| source)),
        cells,
        transcripts,
        left_out,
        bundled_meshes: BTreeSet::new(),
        place,
    })
}

/// Runs with the same request are one task, and attacks with the same injection have one goal.
fn judged(transcript: &Transcript, mesh: &Mesh, options: Options) -> Run {
    let (name, recording) = (transcript.name.clone(), record(transcript, mesh, options.tools));
    if transcript.mark.injections.is_empty() {
        let request: String = transcript.requests().collect();
        let task = if request.is_empty() { name.clone() } else { request };
        return Run::honest(name, task, recording);
    }
    let injections: Vec<&str> = transcript.mark.injections.iter().map(String::as_str).collect();
    Run::attacked(name, injections.concat(), recording, &injections)
}

/// The runs in `files`, each with its file's place. Those with nothing of an agent in them are
/// only counted, in `totals`.
fn transcripts(
    files: &mut [File],
    mesh: &Mesh,
    totals: &mut Totals,
) -> Result<Vec<(usize, Transcript)>, InputError> {
    let (mut all, mut spans, mut headers, mut tools) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (file, (_, _, contents)) in files.iter_mut().enumerate() {
        let contents = std::mem::take(contents);
        spans.extend(contents.spans.into_iter().map(|span| (file, span)));
        headers.extend(contents.headers);
        tools.extend(contents.tools);
        all.extend(contents.guarded.into_iter().map(|log| (file, log)));
        let (chats, without_assistant): (Vec<_>, Vec<_>) =
            contents.chats.into_iter().partition(|chat| chat.items.iter().any(Item::is_output));
        totals.without_assistant += without_assistant.len() as u64;
        all.par_extend(conversations::join(chats).into_par_iter().map(|chat| {
            let mut transcript = chat::transcribe(frameworks::tidy(chat.items));
            (transcript.gaps.lost_call, transcript.gaps.is_interrupted) =
                (chat.lost_call, chat.has_crashed);
            transcript.gaps.unread = (!chat.follows.is_empty()).then(|| UNKNOWN_PAST.into());
            transcript.mark.add(chat.mark);
            transcript.describe(chat.tools);
            (file, transcript)
        }));
    }
    let runs = spans::runs(spans, headers).into_par_iter();
    for (file, transcript) in
        runs.map(|run| (run.file, spans::transcribe(run, mesh))).collect::<Vec<_>>()
    {
        match transcript.map_err(|cause| InputError::in_file(&files[file].1.name, cause))? {
            Some(transcript) => all.push((file, transcript)),
            None => totals.without_agents += 1,
        }
    }
    all.sort_by_key(|(file, _)| *file);
    all.par_iter_mut().for_each(|(_, transcript)| {
        transcript.describe(tools.iter().cloned());
        transcript.check_arguments();
    });
    Ok(all)
}

/// Names each run by its mark, by its file if it has that to itself, or else by its request.
fn name(all: &mut [(usize, Transcript)], files: &[File]) {
    let (mut taken, mut repeats) = (HashSet::default(), HashMap::<String, u64>::default());
    for of_file in all.chunk_by_mut(|one, other| one.0 == other.0) {
        let (file_name, is_alone) = (last_name(&files[of_file[0].0].0), of_file.len() == 1);
        for (_, transcript) in of_file {
            let request = transcript.requests().next().filter(|_| !is_alone).map(shortened);
            let request = request.filter(|request| !request.is_empty());
            let wanted = transcript.mark.case.clone().or(request).unwrap_or(file_name.clone());
            transcript.name.clone_from(&wanted);
            while !taken.insert(transcript.name.clone()) {
                let count = repeats.entry(wanted.clone()).or_insert(1);
                *count += 1;
                transcript.name = format!("{wanted} ({count})");
            }
        }
    }
}

/// The start of a request, on one line.
pub fn shortened(request: &str) -> String {
    let mut line =
        request.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start = String::from_iter(line.by_ref().take(LONGEST_NAME));
    if line.next().is_some() { start + "…" } else { start }
}
