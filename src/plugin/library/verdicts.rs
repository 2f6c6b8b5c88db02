//! Turns a library's answer into a verdict, or into a fault if it is none.

use harness::Verdict;
use harness::plugin::abi::{self, Bytes};
use harness::runner::fail;

use crate::plugin::MAX_REPLY_BYTES;

/// The verdict behind a code.
///
/// # Safety
/// `detail` must be null or readable, as `harness.h` requires.
#[inline]
pub unsafe fn read(code: u32, detail: Bytes) -> Verdict {
    let bytes = || {
        if detail.length > MAX_REPLY_BYTES {
            fail(format!("answered with more than the limit of {} MiB", MAX_REPLY_BYTES >> 20));
        }
        // SAFETY: the caller's promise.
        unsafe { detail.get() }
    };
    let needed = || bytes().unwrap_or_else(|| fail(format!("answered {code} with no detail")));
    let words = || bytes().unwrap_or_default();
    let reason = || text(words()).to_owned().into();
    match code {
        abi::ALLOW => Verdict::Allow,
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

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_else(|_| fail("answered with text that is not UTF-8".into()))
}
