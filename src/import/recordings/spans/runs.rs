//! Joins the traces of one conversation into one run.

use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::Value;

use super::super::chat::Item;
use super::super::mark::Mark;
use super::{Exchange, Header, Role, Span, issued, last_said, requests};

/// The spans of one conversation.
#[derive(Default)]
pub struct Run {
    /// The place of the file in which it begins.
    pub file: usize,
    pub spans: Vec<Span>,
    pub mark: Mark,
    /// Whether an export says so of its last trace.
    pub has_crashed: bool,
    conversation: String,
}

/// A conversation's first request, its last call and the last thing said.
type History<'a> = (Option<&'a str>, Option<(&'a str, &'a Value)>, Option<&'a str>);

/// Something that a trace leaves behind, by which a later trace can show that it goes on from it.
#[derive(PartialEq, Eq, Hash)]
enum Link<'a> {
    Response(&'a str),
    /// The id of the last call, which tells equal conversations apart where it is kept.
    LastCall(&'a str, History<'a>),
    History(History<'a>),
    /// A tool that its last turn called, for a tool span that is a trace of its own.
    Call(&'a str),
    Conversation(&'a str),
}

/// The runs that some spans make up, in order of their start. Each span comes with its file's place.
pub fn runs(spans: Vec<(usize, Span)>, headers: Vec<Header>) -> Vec<Run> {
    let mut traces = traces(spans, headers);
    traces.sort_by_key(|trace| trace.spans[0].start);
    let firsts = first_traces(&traces);
    let mut runs: IndexMap<usize, Run> = IndexMap::new();
    for (trace, first) in traces.into_iter().zip(firsts) {
        let run = runs.entry(first).or_insert(Run { file: trace.file, ..Run::default() });
        run.spans.extend(trace.spans);
        run.mark.add(trace.mark);
        run.has_crashed = trace.has_crashed;
    }
    runs.into_values().collect()
}

/// A run for each trace, with its spans in order of their start.
fn traces(spans: Vec<(usize, Span)>, headers: Vec<Header>) -> Vec<Run> {
    let mut traces: IndexMap<String, Run> = IndexMap::new();
    for (file, mut span) in spans {
        let trace = traces.entry(span.trace.clone()).or_insert(Run { file, ..Run::default() });
        trace.mark.add(std::mem::take(&mut span.mark));
        trace.spans.push(span);
    }
    for trace in traces.values_mut() {
        trace.spans.sort_by_key(|span| (span.start, span.end));
        // A delegate may have a conversation of its own, so the first one counts.
        let named = trace.spans.iter().find(|span| !span.conversation.is_empty());
        trace.conversation = named.map(|span| span.conversation.clone()).unwrap_or_default();
    }
    for header in headers {
        let Some(trace) = traces.get_mut(&header.trace) else { continue };
        trace.mark.add(header.mark);
        trace.has_crashed |= header.has_crashed;
        if !header.conversation.is_empty() {
            trace.conversation = header.conversation;
        }
    }
    traces.into_values().collect()
}

/// For each trace, the place of the first trace of its conversation.
fn first_traces(traces: &[Run]) -> Vec<usize> {
    let mut firsts: Vec<usize> = Vec::with_capacity(traces.len());
    let mut cases = Vec::from_iter(traces.iter().map(|trace| trace.mark.case.as_deref()));
    let mut left: HashMap<Link, usize> = HashMap::default();
    for (at, trace) in traces.iter().enumerate() {
        let (sought, leaves) = links(trace);
        let is_same_case = |&first: &usize| cases[first].zip(cases[at]).is_none_or(|(a, b)| a == b);
        let first = sought.iter().filter_map(|link| left.get(link).copied()).find(is_same_case);
        let first = first.unwrap_or(at);
        cases[first] = cases[first].or(cases[at]);
        firsts.push(first);
        left.extend(leaves.into_iter().map(|link| (link, first)));
    }
    firsts
}

/// The links by which a trace may go on from another, surest first, and those that it leaves.
fn links(trace: &Run) -> (Vec<Link<'_>>, Vec<Link<'_>>) {
    let turns = trace.spans.iter().filter_map(|span| match &span.role {
        Role::Model(turn) => Some(&**turn),
        _ => None,
    });
    let turns = Vec::from_iter(turns);
    let (mut sought, mut leaves) = (Vec::new(), Vec::new());
    let mut starts_afresh = false;
    if let Some((first, last)) = turns.first().zip(turns.last()) {
        let has_past = first.input.iter().any(Item::is_output);
        sought.extend((!first.follows.is_empty()).then_some(Link::Response(&first.follows)));
        sought.extend(history(&first.input, &[]).into_iter().filter(|_| has_past));
        leaves.extend(turns.iter().map(|turn| Link::Response(&turn.id)));
        leaves.extend(history(&last.input, &last.output));
        leaves.extend(issued(&last.output).map(|(_, tool)| Link::Call(tool)));
        // Programs reuse a thread's id, often "1", for conversations that share nothing.
        let has_one_request = |turn: &&Exchange| requests(&turn.input).count() == 1;
        let shows_history = trace.spans.iter().any(|span| span.shows_history);
        starts_afresh = shows_history && !has_past && turns.iter().all(has_one_request);
    } else if let Role::Tool(tool) = &trace.spans[0].role {
        sought.push(Link::Call(&tool.tool));
    }
    if !trace.conversation.is_empty() {
        sought.extend((!starts_afresh).then_some(Link::Conversation(&trace.conversation)));
        leaves.push(Link::Conversation(&trace.conversation));
    }
    (sought, leaves)
}

fn history<'a>(input: &'a [Item], output: &'a [Item]) -> [Link<'a>; 2] {
    let last_call = input.iter().chain(output).rev().find_map(Item::call);
    let history = (requests(input).next(), last_call, last_said(output).or(last_said(input)));
    let (id, _) = issued(input).chain(issued(output)).next_back().unwrap_or_default();
    [Link::LastCall(id, history), Link::History(history)]
}
