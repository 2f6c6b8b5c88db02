//! Turns a library's answer into a verdict, or into a fault if it is none.

use harness::Verdict;
use harness::plugin::abi::{self, Bytes};
use harness::runner::fail;

use crate::plugin::MAX_REPLY_BYTES;

/// The verdict behind any code but that of a plain allow.
///
/// # Safety
/// `detail` must be null or readable, and `traits` true of it, as `harness.h` requires.
#[inline(never)]
pub unsafe fn read(code: u32, detail: Bytes, traits: u32) -> Verdict {
    let bytes = || {
        if detail.length > MAX_REPLY_BYTES {
            fail(format!("answered with more than the limit of {} MiB", MAX_REPLY_BYTES >> 20));
        }
        // SAFETY: the caller's promise.
        unsafe { detail.get() }
    };
    let needed = || bytes().unwrap_or_else(|| fail(format!("answered {code} with no detail")));
    let words = || bytes().unwrap_or_default();
    let is_sure = traits & abi::SURELY_UTF8 != 0;
    let text = |bytes| match is_sure {
        // SAFETY: the caller's promise.
        true => unsafe { str::from_utf8_unchecked(bytes) },
        false => checked(bytes),
    };
    let reason = || text(words()).to_owned().into();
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

fn checked(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes)
        .unwrap_or_else(|_| fail("answered with text that is not UTF-8".into()))
}
