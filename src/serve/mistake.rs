//! What was wrong with a request, in words that the page can put beside a field.

use std::ops::RangeInclusive;

use harness::InputError;
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
pub struct Mistake {
    error: String,
    /// The name of the field that it is about.
    field: Option<String>,
}

impl From<InputError> for Mistake {
    fn from(error: InputError) -> Self {
        Self { error: error.to_string(), field: None }
    }
}

impl Mistake {
    pub fn in_field(field: &str, error: impl ToString) -> Self {
        Self { error: error.to_string(), field: Some(field.into()) }
    }
}

/// The whole number that was typed into `field`, if anything was.
pub fn whole(
    field: &str,
    typed: &Value,
    range: RangeInclusive<u64>,
) -> Result<Option<u64>, Mistake> {
    let text = match typed {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().into(),
        other => other.to_string(),
    };
    let (least, most) = (range.start(), range.end());
    let wrong = || Mistake::in_field(field, format!("Give a whole number from {least} to {most}."));
    text.parse().ok().filter(|number| range.contains(number)).map(Some).ok_or_else(wrong)
}

/// The numbers up to `largest` that `takes` accepts, in words, unless `refused` lies among them.
/// Scenarios and defenses declare no ranges, so it tries values on both sides of the `usual` one.
pub fn range(
    usual: f64,
    largest: f64,
    refused: Option<f64>,
    takes: impl Fn(f64) -> bool,
) -> Option<String> {
    let last_taken = |mut taken: f64, mut beyond: f64| {
        if takes(beyond) {
            return beyond;
        }
        while (beyond - taken).abs() > 1.0 {
            let middle = taken.midpoint(beyond).round();
            *(if takes(middle) { &mut taken } else { &mut beyond }) = middle;
        }
        taken
    };
    let start = [usual.ceil(), usual.floor()].into_iter().find(|it| takes(*it))?;
    let (least, most) = (last_taken(start, 0.0), last_taken(start, largest));
    let is_whole = usual.fract() == 0.0 && !takes(least + 0.5);
    let is_among = |it: f64| (least..=most).contains(&it) && (!is_whole || it.fract() == 0.0);
    // A range of fractions may end between two whole numbers, and then this has not found its end.
    let ends = [(least > 0.0, least - 0.01), (most < largest, most + 0.01)];
    let is_wider = !is_whole && ends.into_iter().any(|(is_end, past)| is_end && takes(past));
    if is_wider || refused.is_some_and(is_among) {
        return None;
    }
    let kind = if is_whole { "a whole number" } else { "a number" };
    let more = if most < largest { "" } else { " The command line may take more." };
    Some(format!("Give {kind} from {least} to {most}.{more}"))
}

#[cfg(test)]
mod tests {
    use super::range;

    #[test]
    fn a_range_is_stated_only_if_it_is_the_reason() {
        let size = |it: f64| it.fract() == 0.0 && (3.0..=64.0).contains(&it) && it != 7.0;
        let stated = range(10.0, 100.0, Some(2.0), size);
        assert_eq!(stated.unwrap(), "Give a whole number from 3 to 64.");
        assert_eq!(range(10.0, 100.0, Some(7.0), size), None);
        assert_eq!(range(0.9, 100.0, None, |it| it <= 1.0).unwrap(), "Give a number from 0 to 1.");
        assert_eq!(range(0.9, 100.0, Some(0.0), |it| it > 0.0 && it <= 1.0), None);
    }
}
