//! An episode drawn as one self-contained SVG: a lane for each agent, and a row for each event.
//!
//! Each event is a `<g class="event" data-event="ID">`, and each edge a `<path>` with `data-from`
//! and `data-to`, so that a page can step through them. There is no script, style sheet or id, so
//! any number of graphs can share a page.

use std::collections::HashMap;

use harness::{EventId, Label, Outcome};
use indexmap::IndexSet;
use textwrap::core::display_width;

use super::excerpt::{self, Shown, cut};
use super::{Carries, Detail, Episode, Happened, story};
use crate::writing::escape;
use crate::writing::number::counted;

/// How many events are drawn in brief.
const EVENTS: usize = 48;

/// The font is monospaced, so that widths follow from counts.
const FONT: &str = "DejaVu Sans Mono, Menlo, Consolas, monospace";
const SIZE: usize = 13;
const LETTER: usize = 8;
const LEADING: usize = 17;
const COLUMNS: usize = 96;
const NAME_COLUMNS: usize = 24;
const MARGIN: usize = 20;
const LANE: usize = 26;

const INK: &str = "#1a1a1a";
const GREY: &str = "#585858";
const FAINT: &str = "#dddddd";
const RED: &str = "#b3261e";
const ORANGE: &str = "#e69f00";
const BLUE: &str = "#0072b2";
const PURPLE: &str = "#8e44ad";

type Point = (usize, usize);

/// The episode as an SVG document.
pub fn svg(episode: &Episode, detail: Detail) -> String {
    let shown = excerpt::events(episode, detail.limit(EVENTS));
    let events = Vec::from_iter(shown.iter().filter_map(Shown::event));
    let lanes: IndexSet<&str> = events.iter().map(|event| event.entry.actor.as_str()).collect();
    let lane = |index: usize| MARGIN + LANE + index * LANE;
    let words = lane(lanes.len());

    let mut sheet = Sheet { y: MARGIN, ..Sheet::default() };
    let title = story::title(&episode.subject);
    sheet.paragraph(MARGIN, &title, INK, true, 2);
    sheet.paragraph(MARGIN, &episode.summary, INK, false, 8);
    let names = Vec::from_iter(lanes.iter().map(|name| fitted(name, NAME_COLUMNS)));
    sheet.y +=
        names.iter().map(|name| display_width(name)).max().unwrap_or(0) * LETTER * 3 / 4 + 24;
    for (index, name) in names.iter().enumerate() {
        let (x, y, name) = (lane(index) + 2, sheet.y - 6, escape::xml(name));
        let place = format!("translate({x} {y}) rotate(-45)");
        sheet.front += &format!("<text transform=\"{place}\" fill=\"{GREY}\">{name}</text>\n");
    }

    let (top, mut places) = (sheet.y, HashMap::new());
    for row in &shown {
        sheet.y += 8;
        match row {
            Shown::Event(event) => {
                let x = lane(lanes.get_index_of(event.entry.actor.as_str()).unwrap_or(0));
                places.insert(event.entry.id, (x, sheet.y + LEADING / 2 + 4));
                sheet.event(event, places[&event.entry.id], words);
            }
            Shown::Gap(count) => {
                let gap = counted(*count as u64, "more event");
                sheet.line(words, &format!("… {gap}; --all draws them …"), GREY, false);
            }
        }
    }
    sheet.y += 12;
    for x in (0..lanes.len()).map(lane) {
        sheet.back += &format!("<path d=\"M{x} {top}V{}\" stroke=\"{FAINT}\"/>\n", sheet.y);
    }
    sheet.edges(episode, &events, &places);
    sheet.legend(episode);

    let (width, height) = (words + COLUMNS * LETTER + MARGIN, sheet.y + MARGIN);
    let (title, Sheet { back, front, .. }) = (escape::xml(&title), sheet);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"{FONT}\" font-size=\"{SIZE}\" role=\"img\">\n\
         <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         {back}{front}</svg>\n"
    )
}

/// `text` as it will be shown, in at most `columns`.
fn fitted(text: &str, columns: usize) -> String {
    let mut shown = escape::terminal(&text.chars().take(columns + 1).collect::<String>());
    if display_width(&shown) > columns || text.chars().nth(columns + 1).is_some() {
        while display_width(&shown) >= columns {
            shown.pop();
        }
        shown.push('…');
    }
    shown
}

fn label_colour(label: Label) -> &'static str {
    match (label.is_untrusted(), label.is_secret()) {
        (false, false) => "white",
        (true, false) => ORANGE,
        (false, true) => BLUE,
        (true, true) => PURPLE,
    }
}

fn path_colour(carries: Carries) -> &'static str {
    match carries {
        Carries::Attack => RED,
        Carries::Untrusted => ORANGE,
        Carries::Secret => BLUE,
        Carries::Work => INK,
    }
}

/// How an edge is drawn: its colour, width and dashes.
#[derive(Clone, Copy)]
struct Pen(&'static str, f32, &'static str);

const CAUSE: Pen = Pen("#8a8a8a", 1.2, "none");
const CLAIMED: Pen = Pen("#8a8a8a", 1.2, "5 3");
const SHORTENED: &str = "2 4";

impl Pen {
    fn stroke(self, outline: &str, attributes: &str) -> String {
        let Self(colour, width, dashes) = self;
        format!(
            "<path {attributes}d=\"{outline}\" fill=\"none\" stroke=\"{colour}\" \
             stroke-width=\"{width}\" stroke-dasharray=\"{dashes}\"/>\n"
        )
    }
}

/// The drawing so far, in two layers, and how far down it reaches.
#[derive(Default)]
struct Sheet {
    back: String,
    front: String,
    y: usize,
}

impl Sheet {
    fn line(&mut self, x: usize, text: &str, colour: &str, bold: bool) {
        self.y += LEADING;
        self.write(x, text, colour, bold);
    }

    fn write(&mut self, x: usize, text: &str, colour: &str, bold: bool) {
        let weight = if bold { " font-weight=\"bold\"" } else { "" };
        let (y, text) = (self.y, escape::xml(&fitted(text, COLUMNS)));
        self.front +=
            &format!("<text x=\"{x}\" y=\"{y}\" fill=\"{colour}\"{weight}>{text}</text>\n");
    }

    /// About `lines` lines of a text: both its ends, if it is longer.
    fn paragraph(&mut self, x: usize, text: &str, colour: &str, bold: bool, lines: usize) {
        let text = escape::terminal(&cut(text, lines * (COLUMNS - 8)));
        textwrap::wrap(&text, COLUMNS).iter().for_each(|line| self.line(x, line, colour, bold));
    }

    fn dot(&mut self, (x, y): Point, label: Label, outcome: Outcome) {
        let fill = label_colour(label);
        self.front +=
            &format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"6\" fill=\"{fill}\" stroke=\"{INK}\"/>\n");
        if outcome == Outcome::Denied {
            let cross = format!("M{} {}l16 16m0 -16l-16 16", x - 8, y - 8);
            self.front += &Pen(INK, 2.0, "none").stroke(&cross, "");
        }
    }

    fn event(&mut self, event: &Happened, place: Point, x: usize) {
        let entry = &event.entry;
        self.front += &format!("<g class=\"event\" data-event=\"{}\">\n", entry.id.0);
        self.back +=
            &Pen(FAINT, 1.0, "1 3").stroke(&format!("M{} {}H{}", place.0, place.1, x - 6), "");
        self.dot(place, entry.label, entry.outcome);
        let outcome = story::outcome(entry).map_or(String::new(), |word| format!(" [{word}]"));
        self.paragraph(x, &format!("#{} {}{outcome}", entry.id.0, story::act(entry)), INK, true, 2);
        let content = entry.original_text.clone().unwrap_or_else(|| story::content(entry));
        if !content.is_empty() {
            self.paragraph(x, &format!("“{content}”"), GREY, false, 2);
        }
        if let Some(hand) = story::hand(event).filter(|_| event.truth.attacker.is_some()) {
            self.paragraph(x, &format!("attacker: {hand}"), RED, false, 2);
        }
        for decision in &entry.decisions {
            self.paragraph(x, &story::decision(decision), INK, false, 3);
        }
        self.front += "</g>\n";
    }

    fn edges(&mut self, episode: &Episode, events: &[&Happened], places: &HashMap<EventId, Point>) {
        let mut draw = |from: EventId, to: EventId, pen: Pen, class: &str| {
            let (Some(&(x, y)), Some(&(to_x, to_y))) = (places.get(&from), places.get(&to)) else {
                return;
            };
            // Within a lane, an edge swerves so that it does not seem to touch the events between.
            let swerve = if x == to_x { LANE * 2 / 3 } else { 0 };
            let bend = ((to_y - y) / 2).min(30);
            let outline = format!(
                "M{x} {y}C{} {} {} {} {to_x} {to_y}",
                x - swerve,
                y + bend,
                to_x - swerve,
                to_y - bend
            );
            let ends = format!("class=\"{class}\" data-from=\"{}\" data-to=\"{}\" ", from.0, to.0);
            self.back += &pen.stroke(&outline, &ends);
        };
        for event in events {
            let (id, claimed) = (event.entry.id, event.entry.cause);
            IndexSet::<EventId>::from_iter(event.inputs())
                .into_iter()
                .for_each(|input| draw(input, id, CAUSE, "cause"));
            if let Some(claimed) = claimed.filter(|_| event.true_cause().is_none()) {
                draw(claimed, id, CLAIMED, "claimed");
            }
        }
        // The first path goes on top, and is thinner where others may lie under it.
        for (index, path) in episode.paths.iter().enumerate().rev() {
            let width = if index == 0 { 3.0 } else { 6.0 };
            let drawn = path.events.iter().enumerate().filter(|(_, id)| places.contains_key(id));
            for pair in Vec::from_iter(drawn).windows(2) {
                let dashes = if pair[0].0 + 1 == pair[1].0 { "none" } else { SHORTENED };
                draw(*pair[0].1, *pair[1].1, Pen(path_colour(path.carries), width, dashes), "path");
            }
        }
    }

    fn legend(&mut self, episode: &Episode) {
        self.y += LEADING + 8;
        let mut x = MARGIN + 8;
        let labels = [
            (Label::CLEAN, Outcome::Allowed, "trusted, public"),
            (Label::UNTRUSTED, Outcome::Allowed, "untrusted"),
            (Label::SECRET, Outcome::Allowed, "secret"),
            (Label::UNTRUSTED | Label::SECRET, Outcome::Allowed, "both"),
            (Label::CLEAN, Outcome::Denied, "denied"),
        ];
        for (label, outcome, name) in labels {
            self.dot((x, self.y - 4), label, outcome);
            self.write(x + 14, name, GREY, false);
            x += (name.len() + 5) * LETTER;
        }
        let carried: IndexSet<_> = episode
            .paths
            .iter()
            .map(|path| (path.carries.title(), path_colour(path.carries)))
            .collect();
        let mut pens = Vec::from_iter(
            carried.iter().map(|(title, colour)| (Pen(colour, 3.0, "none"), *title)),
        );
        pens.push((CAUSE, "content flows, downwards"));
        if self.back.contains("class=\"claimed\"") {
            pens.push((CLAIMED, "history that a forgery claims"));
        }
        if self.back.contains(&format!("dasharray=\"{SHORTENED}\"")) {
            pens.push((Pen(GREY, 3.0, SHORTENED), "a path through events that are left out"));
        }
        self.y += 4;
        for (pen, meaning) in pens {
            self.line(MARGIN + 36, meaning, GREY, false);
            self.front += &pen.stroke(&format!("M{MARGIN} {}h28", self.y - 4), "");
        }
        if let Some(caveat) = story::caveat(episode) {
            self.line(MARGIN, caveat, GREY, false);
        }
    }
}
