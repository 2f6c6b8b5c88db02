//! Turns a library's answer into a verdict, or into a fault if it is none.

use std::sync::OnceLock;

use harness::plugin::abi::{self, Bytes};
use harness::runner::fail;
use harness::{Reason, Verdict};

use crate::plugin::MAX_REPLY_BYTES;

/// Keeps a library's first few reasons. Most give the same ones again and again, and checking and
/// copying one costs as much as several events.
#[derive(Default)]
pub struct Verdicts {
    reasons: [OnceLock<String>; 8],
}

impl Verdicts {
    /// The verdict behind any code but that of a plain allow.
    ///
    /// # Safety
    /// `detail` must be null or readable, as `harness.h` requires.
    #[inline(never)]
    pub unsafe fn read(&'static self, code: u32, detail: Bytes) -> Verdict {
        let bytes = || {
            if detail.length > MAX_REPLY_BYTES {
                fail(format!("answered with more than the limit of {} MiB", MAX_REPLY_BYTES >> 20));
            }
            // SAFETY: the caller's promise.
            unsafe { detail.get() }
        };
        let needed = || bytes().unwrap_or_else(|| fail(format!("answered {code} with no detail")));
        let reason = || self.reason(bytes().unwrap_or_default());
        match code {
            abi::DENY => Verdict::Deny(reason()),
            abi::ASK => Verdict::Ask(reason()),
            abi::RELEASE => Verdict::Release(reason()),
            abi::FAULT => Verdict::Fault(reason()),
            abi::REWRITE => Verdict::rewrite(text(needed())),
            abi::FENCE => Verdict::fence(text(needed())),
            abi::SEAL => Verdict::Seal(needed().to_vec()),
            abi::HIDE => Verdict::Hide,
            _ => fail(format!("answered {code}, which is no verdict")),
        }
    }

    fn reason(&'static self, bytes: &[u8]) -> Reason {
        let mut kept = self.reasons.iter().map(|place| place.get_or_init(|| text(bytes)));
        match kept.find(|kept| kept.as_bytes() == bytes) {
            Some(kept) => kept.into(),
            None => text(bytes).into(),
        }
    }
}

fn text(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => fail("answered with text that is not UTF-8".into()),
    }
}
