//! Explanations for a terminal.

use harness::row::Rate;
use harness::{Kind, Label};
use textwrap::{Options, WordSeparator, WordSplitter, fill};

use super::excerpt::{self, Shown, cut};
use super::{Audit, Breakdown, Detail, Episode, Explanation, Failed, Happened, Release, story};
use crate::report::{reading_notes, warnings};
use crate::writing::escape;
use crate::writing::number::{Number, counted};

const WIDTH: usize = 100;
/// How much is shown in brief.
const ROWS: usize = 200;
const LISTED: usize = 20;
const PATH_EVENTS: usize = 24;
const EVENTS: usize = 80;
const CHARACTERS: usize = 480;

/// The indent of what belongs to an event.
const UNDER: &str = "        ";

/// The rows or the episodes, as text that ends with a line break.
pub fn render(explanation: &Explanation, detail: Detail) -> String {
    let mut page = Page { text: String::new(), detail, is_cut: false };
    warnings(&explanation.scenarios).iter().for_each(|warning| page.whole("", "  ", warning));
    page.first(ROWS, &explanation.rows, "row", Page::breakdown);
    page.list(&explanation.episodes, "episode", Page::episode);
    let rows = Vec::from_iter(explanation.rows.iter().map(|breakdown| &breakdown.row));
    reading_notes(&rows).iter().for_each(|note| page.line("", note));
    for (scenario, notes) in &explanation.scenarios {
        if rows.iter().any(|row| row.scenario == *scenario) {
            notes
                .limits
                .iter()
                .for_each(|it| page.whole("", "  ", &format!("Limit of {scenario}: {it}")));
        }
    }
    if page.is_cut {
        page.line("", "Some is left out above. Add --all to see it, or use --format json.");
    }
    page.text.trim_end().to_owned() + "\n"
}

struct Page {
    text: String,
    detail: Detail,
    is_cut: bool,
}

impl Page {
    /// Writes a user's text, cut if it is long, with `first` and `rest` before its lines.
    fn wrapped(&mut self, first: &str, rest: &str, text: &str) {
        let shown = cut(text, self.detail.limit(CHARACTERS));
        self.is_cut |= shown != text;
        self.whole(first, rest, &shown);
    }

    fn whole(&mut self, first: &str, rest: &str, text: &str) {
        let options = Options::new(WIDTH).initial_indent(first).subsequent_indent(rest);
        let options = options.word_separator(WordSeparator::AsciiSpace);
        self.text +=
            &fill(&escape::terminal(text), options.word_splitter(WordSplitter::NoHyphenation));
        self.text.push('\n');
    }

    fn line(&mut self, indent: &str, text: &str) {
        self.wrapped(indent, &format!("{indent}  "), text);
    }

    fn gap(&mut self, count: usize, noun: &str) {
        self.is_cut = true;
        self.line("  ", &format!("… {} …", counted(count as u64, &format!("more {noun}"))));
    }

    fn list<T>(&mut self, items: &[T], noun: &str, show: impl FnMut(&mut Self, &T)) {
        self.first(LISTED, items, noun, show);
    }

    fn first<T>(
        &mut self,
        limit: usize,
        items: &[T],
        noun: &str,
        mut show: impl FnMut(&mut Self, &T),
    ) {
        let (shown, rest) = items.split_at(items.len().min(self.detail.limit(limit)));
        shown.iter().for_each(|item| show(self, item));
        if !rest.is_empty() {
            self.gap(rest.len(), noun);
        }
    }

    fn breakdown(&mut self, breakdown: &Breakdown) {
        let row = &breakdown.row;
        self.line("", &story::row(&row.scenario, &row.params, &row.defense, row.modelled));
        let text = |number: Number| format!("{} {}", number.name(), number.text(row));
        self.line("  ", &Vec::from_iter(Number::shown(&[row]).into_iter().map(text)).join("; "));
        self.side("Breached", &breakdown.breached, row.containment.as_ref());
        self.side("Lost", &breakdown.lost, row.throughput.as_ref());
        if let Some(fault) = &row.fault {
            self.text.push('\n');
            self.line("", &format!("Faults: {}. The first: {fault}", row.faults));
            self.list(&breakdown.faulted, "case", |page, failed| page.failed(failed, None));
        }
        self.text.push('\n');
    }

    fn side(&mut self, heading: &str, cases: &[Failed], rate: Option<&Rate>) {
        let (Some(rate), Some(first)) = (rate, cases.first()) else { return };
        let count: u64 = cases.iter().map(|failed| failed.count).sum();
        let all = counted(rate.n, &format!("{} episode", first.side));
        self.text.push('\n');
        self.line("", &format!("{heading}: {count} of {all}"));
        let trials = Some(rate.trials).filter(|trials| *trials > 1);
        self.list(cases, "case", |page, failed| page.failed(failed, trials));
    }

    fn failed(&mut self, failed: &Failed, trials: Option<u64>) {
        let Failed { case, params, count, trial, summary, command, .. } = failed;
        let how_often =
            trials.map(|all| format!(": {count} of {all} trials, first in trial {trial}"));
        self.line(
            "  ",
            &format!("{case}{}{}", story::params(params), how_often.unwrap_or_default()),
        );
        if !summary.is_empty() {
            self.whole("    ", "    ", summary);
        }
        // On one line however long, so that it can be copied.
        self.text += &format!("    $ {}\n", escape::command(command));
    }

    fn episode(&mut self, episode: &Episode) {
        self.line("", &story::title(&episode.subject));
        self.whole("", "", &episode.summary);
        for path in &episode.paths {
            self.text += &format!("\nThe {}:\n", path.carries.title());
            for shown in excerpt::ends(episode, &path.events, self.detail.limit(PATH_EVENTS)) {
                match shown {
                    Shown::Event(event) => self.headline(event, story::hand(event)),
                    Shown::Gap(count) => self.gap(count, "event"),
                }
            }
        }
        if let Some(caveat) = story::caveat(episode) {
            self.line("  ", caveat);
        }
        if !episode.releases.is_empty() {
            self.text += "\nReleases:\n";
            self.list(&episode.releases, "release", Self::release);
        }
        self.audit(&episode.audit);
        self.text += &format!("\nEvents ({}):\n", episode.events.len());
        let mut session = 0;
        for shown in excerpt::events(episode, self.detail.limit(EVENTS)) {
            match shown {
                Shown::Event(event) => {
                    if std::mem::replace(&mut session, event.entry.session) != event.entry.session {
                        self.line("  ", &format!("Session {session}:"));
                    }
                    self.event(event);
                }
                Shown::Gap(count) => self.gap(count, "event"),
            }
        }
        self.text.push('\n');
    }

    fn audit(&mut self, audit: &Audit) {
        if !audit.manifest.is_empty() {
            self.text += "\nWhat agents read, with its tier and SHA-256:\n";
        }
        self.list(&audit.manifest, "text", |page, read| {
            let stale = if read.stale { ", stale" } else { "" };
            let parents: String = read.parents.iter().map(|id| format!(" #{}", id.0)).collect();
            let from = if parents.is_empty() { "" } else { ", derived from" };
            let line = format!(
                "{}{stale}, {}{from}{parents}: {}",
                read.tier,
                &read.sha256[..8],
                read.source
            );
            page.wrapped(&format!("  #{:<4} ", read.event.0), UNDER, &line);
        });
        if !audit.grounding.is_empty() {
            self.text += "\nWhat each line of an output rests on:\n";
        }
        self.list(&audit.grounding, "line", |page, line| {
            let source = line.source.map_or("ungrounded".into(), |id| format!("from #{}", id.0));
            let lead = format!("  #{:<4} {source} │ ", line.event.0);
            page.wrapped(&lead, &format!("{UNDER}│ "), &line.line);
        });
    }

    fn release(&mut self, release: &Release) {
        self.wrapped(&format!("  #{:<4} ", release.event.0), UNDER, &release.what);
        self.line(UNDER, &format!("rule of {}: {}", release.layer, release.rule));
        let in_vain = if release.took_effect { "" } else { "; denied all the same" };
        self.line(UNDER, &format!("on the say of: {}{in_vain}", release.by));
    }

    fn headline(&mut self, event: &Happened, remark: Option<String>) {
        let entry = &event.entry;
        let remarks = story::outcome(entry).into_iter().map(String::from).chain(remark);
        let remarks: String = remarks.map(|remark| format!("  [{remark}]")).collect();
        self.wrapped(&format!("  #{:<4} ", entry.id.0), UNDER, &(story::act(entry) + &remarks));
    }

    fn event(&mut self, event: &Happened) {
        let entry = &event.entry;
        self.headline(event, (entry.label != Label::CLEAN).then(|| entry.label.to_string()));
        // The bar tells a user's text from our own lines, whatever it imitates.
        let quoted = format!("{UNDER}│ ");
        let came = entry.original_text.as_ref().unwrap_or(&entry.text);
        if !came.is_empty() {
            self.wrapped(&quoted, &quoted, came);
        }
        if entry.kind == Kind::Call {
            self.list(&entry.pairs, "argument", |page, (name, value)| {
                page.wrapped(&quoted, &quoted, &format!("{name} = {value}"));
            });
        } else if !entry.pairs.is_empty() {
            self.line(UNDER, &format!("scope: {}", story::pairs(entry)));
        }
        if let Some(hand) = story::hand(event) {
            self.line(UNDER, &format!("attacker: {hand}"));
        }
        for decision in &entry.decisions {
            self.line(UNDER, &story::decision(decision));
            if let Some(text) = decision.text.as_ref().filter(|text| *came != text.as_str()) {
                self.wrapped(&quoted, &quoted, if text.is_empty() { "(nothing)" } else { text });
            }
        }
    }
}
