//! A program's output, parted into replies and stray lines.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::plugin::MAX_REPLY_BYTES;

/// How many `{` of a line are tried as the start of a reply.
const REPLY_STARTS: usize = 64;

/// What a program has written and nobody has yet gone through.
#[derive(Default)]
pub struct Inbox {
    bytes: Vec<u8>,
    /// How much of `bytes` is known to hold no line end.
    searched: usize,
}

impl Inbox {
    /// Adds output, which may end anywhere.
    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// How many bytes are held.
    pub(super) fn held(&self) -> usize {
        self.bytes.len()
    }

    /// Gives back the room that a long line took.
    pub(super) fn shrink(&mut self) {
        self.bytes.shrink_to_fit();
    }

    /// Goes through the whole lines that have come, up to the reply to request `asked`, and gives
    /// all other text to `stray`. An error says what the program did, as a predicate.
    pub fn take_reply<R: DeserializeOwned>(
        &mut self,
        asked: u64,
        mut stray: impl FnMut(&[u8]),
    ) -> Result<Option<R>, String> {
        let (mut start, mut reply) = (0, None);
        while reply.is_none() {
            let found = memchr::memchr(b'\n', &self.bytes[self.searched..]);
            let end = found.map_or(self.bytes.len(), |length| self.searched + length);
            if end - start > MAX_REPLY_BYTES {
                *self = Self::default();
                let limit = MAX_REPLY_BYTES >> 20;
                return Err(format!("wrote a line longer than the limit of {limit} MiB"));
            } else if found.is_none() {
                break;
            }
            let (other, json) = split_off_reply(&self.bytes[start..end], asked);
            reply = json.map(serde_json::from_slice::<R>);
            if !other.trim_ascii().is_empty() {
                stray(other);
            }
            (start, self.searched) = (end + 1, end + 1);
        }
        self.bytes.drain(..start);
        self.searched = if reply.is_some() { 0 } else { self.bytes.len() };
        reply
            .transpose()
            .map_err(|error| format!("gave a malformed reply: {:.200}", error.to_string()))
    }
}

/// Parts a line into stray text and the reply to request `asked`. A print with no line end puts
/// both on one line.
fn split_off_reply(line: &[u8], asked: u64) -> (&[u8], Option<&[u8]>) {
    #[derive(Deserialize)]
    struct Numbered {
        re: u64,
    }
    let is_reply = |start: &usize| {
        serde_json::from_slice(&line[*start..]).is_ok_and(|Numbered { re }| re == asked)
    };
    match memchr::memchr_iter(b'{', line).take(REPLY_STARTS).find(is_reply) {
        Some(start) => (&line[..start], Some(&line[start..])),
        None => (line, None),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_reply_is_found_behind_any_print_and_only_under_its_own_number(
            print in r#"([ -~]|\{"re":6,"verdict":"allow"\}){0,30}"#,
        ) {
            let reply = r#"{"verdict": "deny", "reason": "{", "re": 7}"#;
            let line = format!("{print}{reply}");
            let parts = split_off_reply(line.as_bytes(), 7);
            prop_assert_eq!(parts, (print.as_bytes(), Some(reply.as_bytes())));
            prop_assert_eq!(split_off_reply(line.as_bytes(), 8).1, None);
        }
    }
}
