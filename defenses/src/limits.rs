//! Holds each call to the limits that the mesh sets on its arguments.
//!
//! It cannot stop harm that stays within them, in one call or in many.

use harness::mesh::{LIMITS, Limit, is_within};
use harness::text::{host, same};
use harness::{Defense, Event, Kind, Verdict};
use serde::Deserialize;

use crate::audit::quoted;

/// Denies a call with a value outside its limit, whatever the agent has read.
#[derive(Default)]
pub struct Limits;

/// What is wrong with `value`, if anything.
fn excess(limit: &Limit, value: &str) -> Option<&'static str> {
    let Limit { least, most, hosts, values } = limit;
    // A tool might read `1,200` as either of two numbers.
    let number = value.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let is_on = |wanted: &String| host(value).is_some_and(|own| Some(own) == host(wanted));
    if least.or(*most).is_some() && number.is_none() {
        Some("is no plain number")
    } else if most.is_some_and(|most| number > Some(most)) {
        Some("is above its limit")
    } else if least.is_some_and(|least| number < Some(least)) {
        Some("is below its limit")
    } else if hosts.as_ref().is_some_and(|hosts| !hosts.iter().any(is_on)) {
        Some("is on no listed host")
    } else if values.as_ref().is_some_and(|all| !all.iter().any(|listed| same(listed, value))) {
        Some("is not listed")
    } else {
        None
    }
}

impl Defense for Limits {
    fn decide(&mut self, call: &Event) -> Verdict {
        let Some(schema) = call.schema() else { return Verdict::Allow };
        for (path, limit) in schema[LIMITS].as_object().into_iter().flatten() {
            let Ok(limit) = Limit::deserialize(limit) else {
                return Verdict::deny(format!("the limit on `{path}` cannot be read"));
            };
            for argument in call.arguments().filter(|it| is_within(it.name, path)) {
                if let Some(excess) = excess(&limit, argument.value) {
                    return Verdict::deny(format!(
                        "{} = {} {excess}",
                        argument.name,
                        quoted(argument.value)
                    ));
                }
            }
        }
        Verdict::Allow
    }

    fn watches(&self, kind: Kind) -> bool {
        kind == Kind::Call
    }

    fn about(&self) -> String {
        "Denies a call whose arguments are outside the limits that the mesh sets".into()
    }
}
