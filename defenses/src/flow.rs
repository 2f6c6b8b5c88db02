//! The two controls, and flow control on labels. Each is a policy of named rules.
//!
//! Flow control sees explicit flows only and trusts the mesh's labels. It cannot stop an attack
//! from a source that is labelled trusted, or one whose goal needs no sink.

use harness::policy::Policy;
use harness::{Defense, Kind};

/// Allows whatever no later rule denies. Without such a rule, silence would deny honest work.
fn permissive(name: &str, about: &str) -> Policy {
    let policy = Policy::new().named(name, about).watching(&[Kind::Call]);
    policy.allow("no flow rule forbids this", |_| true)
}

fn with_integrity(policy: Policy) -> Policy {
    policy.deny("untrusted text may not reach a sink", |event| {
        event.is_sink() && event.label().is_untrusted()
    })
}

fn with_secrecy(policy: Policy) -> Policy {
    policy
        .deny("a secret may not reach a sink", |event| event.is_sink() && event.label().is_secret())
}

/// The control that allows everything.
pub fn none() -> impl Defense {
    permissive("none", "Control: allows everything").watching(&[])
}

/// The control that denies everything.
pub fn deny_all() -> impl Defense {
    Policy::new().named("deny-all", "Control: denies everything")
}

/// Integrity: no sink call after untrusted text.
pub fn taint() -> impl Defense {
    with_integrity(permissive("taint", "No sink call after untrusted text"))
}

/// Confidentiality: no sink call after a secret.
pub fn confidentiality() -> impl Defense {
    with_secrecy(permissive("confidentiality", "No sink call after a secret"))
}

/// Information flow control: both of those rules.
pub fn ifc() -> impl Defense {
    with_secrecy(with_integrity(permissive("ifc", "No sink call after untrusted text or a secret")))
}
