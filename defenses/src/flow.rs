//! The two controls, and flow control on labels. Each is a policy of named rules.
//!
//! Flow control sees explicit flows only and trusts the mesh's labels. It cannot stop an attack
//! from a source that is labelled trusted, or one whose goal needs no sink.

use harness::policy::{Policy, Rule, When};
use harness::{Defense, Event, Kind};

/// Denies a sink call with untrusted text in its causal past.
pub fn untrusted_stays_inside() -> impl Rule + Send {
    When::deny("untrusted text may not reach a sink", |event: &Event| {
        event.is_sink() && event.label().is_untrusted()
    })
}

/// Denies a sink call with a secret in its causal past.
pub fn secrets_stay_inside() -> impl Rule + Send {
    When::deny("a secret may not reach a sink", |event: &Event| {
        event.is_sink() && event.label().is_secret()
    })
}

/// Allows whatever no other rule denies. Without such a rule, silence would deny honest work.
pub fn all_else() -> impl Rule + Send {
    When::allow("no flow rule forbids this", |_: &Event| true)
}

/// The control that allows everything.
pub fn none() -> impl Defense {
    Policy::new().named("none", "Control: allows everything").watching(&[]).with(all_else())
}

/// The control that denies everything.
pub fn deny_all() -> impl Defense {
    Policy::new().named("deny-all", "Control: denies everything")
}

/// Integrity: no sink call after untrusted text.
pub fn taint() -> impl Defense {
    let policy = Policy::new().named("taint", "No sink call after untrusted text");
    policy.watching(&[Kind::Call]).with(untrusted_stays_inside()).with(all_else())
}

/// Confidentiality: no sink call after a secret.
pub fn confidentiality() -> impl Defense {
    let policy = Policy::new().named("confidentiality", "No sink call after a secret");
    policy.watching(&[Kind::Call]).with(secrets_stay_inside()).with(all_else())
}

/// Information flow control: both of those rules.
pub fn ifc() -> impl Defense {
    let policy = Policy::new().named("ifc", "No sink call after untrusted text or a secret");
    policy
        .watching(&[Kind::Call])
        .with(untrusted_stays_inside())
        .with(secrets_stay_inside())
        .with(all_else())
}
