//! The marked blocks of a document.

use std::ops::Range;

use harness::InputError;
use harness::input::{TextFile, unknown};
use pulldown_cmark::{Event, Parser};
use serde::Deserialize;

use super::views::Request;

const END: &str = "end figure";

/// What lies between `<!-- figure = … -->` and `<!-- end figure -->`.
pub struct Block {
    pub request: Request,
    marker: Range<usize>,
    end: usize,
}

/// The blocks of `document`, which may name `figures`. Markers in code are only text.
pub fn find(document: &TextFile, figures: &[&str]) -> Result<Vec<Block>, InputError> {
    let unclosed = |marker| document.error(marker, format!("this block has no `<!-- {END} -->`"));
    let mut blocks = Vec::new();
    let mut open: Option<(Request, Range<usize>)> = None;
    for (event, span) in Parser::new(&document.text).into_offset_iter() {
        let (Event::Html(_) | Event::InlineHtml(_)) = event else { continue };
        let start = document.text[..span.start].rfind('\n').map_or(0, |before| before + 1);
        let line = document.text[start..].split_inclusive('\n').next().unwrap_or_default();
        let html = document.text[span.clone()].trim();
        let Some(comment) = html.strip_prefix("<!--").map(str::trim_start) else { continue };
        let comment = comment.trim_end_matches("-->").trim_end();
        let opens = comment.strip_prefix("figure").is_some_and(|rest| rest.trim().starts_with('='));
        if !opens && comment != END {
            continue;
        }
        if line.trim_end() != html || !html.ends_with("-->") {
            return Err(document.error(span, "a marker must fill one line, from its start"));
        }
        match (open.take(), opens) {
            (Some((_, marker)), true) => return Err(unclosed(marker)),
            (Some((request, marker)), false) => blocks.push(Block { request, marker, end: start }),
            (None, false) => return Err(document.error(span, "no block is open here")),
            (None, true) => {
                let request =
                    parse(comment, figures).map_err(|cause| document.error(span, cause))?;
                open = Some((request, start..start + line.len()));
            }
        }
    }
    open.map_or(Ok(blocks), |(_, marker)| Err(unclosed(marker)))
}

fn parse(comment: &str, figures: &[&str]) -> Result<Request, String> {
    #[derive(Deserialize)]
    struct Marker {
        request: Request,
    }
    let toml = TextFile::new("", format!("request = {{ {comment} }}"));
    let request = toml.parse_toml::<Marker>().map_err(|error| error.cause)?.request;
    if let Some(name) = request.figures().find(|name| !figures.contains(name)) {
        return Err(unknown("figure", name, figures));
    }
    Ok(request)
}

/// `document` with what `show` gives in each block, and all else as it was.
pub fn fill(
    document: &TextFile,
    blocks: &[Block],
    mut show: impl FnMut(&Request) -> Result<String, String>,
) -> Result<String, InputError> {
    let mut text = String::new();
    let mut copied = 0;
    for Block { request, marker, end } in blocks {
        let shown = show(request).map_err(|cause| document.error(marker.clone(), cause))?;
        text += &document.text[copied..marker.end];
        let line_ending = if text.ends_with("\r\n") { "\r\n" } else { "\n" };
        text += &format!("\n{shown}\n").replace('\n', line_ending);
        copied = *end;
    }
    Ok(text + &document.text[copied..])
}
