//! The gate that a tool call must pass.

use harness::Effect;

use super::item::weakest;
use super::secrets::{Tokens, holds_key};
use super::{Item, Refusal, Tier, Use};
use crate::capabilities::host;

/// A call that an agent means to make.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The tool's name.
    pub tool: &'a str,
    /// What the tool does. One that is not known counts as outbound.
    pub effect: Option<Effect>,
    /// The arguments that pick a recipient, path or URL.
    pub targets: &'a [&'a str],
    /// The other arguments.
    pub values: &'a [&'a str],
}

/// Refuses a call that nothing authorizes, and one that would carry a secret or a long token of
/// the context to a host that is not allowed.
#[derive(Clone, Default)]
pub struct Gate {
    hosts: Vec<String>,
    tokens: Tokens,
}

impl Gate {
    /// A gate that lets secrets and tokens go to these hosts, each matched whole.
    pub fn allowing<'a>(hosts: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let canonical = |name| host::canonical(name).ok_or(format!("`{name}` is not a host"));
        let hosts = hosts.into_iter().map(canonical).collect::<Result<_, _>>()?;
        Ok(Self { hosts, ..Self::default() })
    }

    /// Notes an item that entered the context, whatever its tier.
    pub fn observe(&mut self, item: &Item) {
        self.tokens.add(item);
    }

    /// Forgets every item, and keeps the hosts.
    pub fn forget(&mut self) {
        self.tokens = Tokens::default();
    }

    /// Rules on a call. `justification` is the items that it is made because of.
    pub fn check(&self, call: &Call, justification: &[Item]) -> Result<(), Refusal> {
        let refuse = |cause: &str, item: Option<&Item>| {
            Err(Refusal { cause: format!("`{}` {cause}", call.tool), item: item.cloned() })
        };
        let authorizing = || justification.iter().filter(|item| item.may(Use::AuthorizeTool));
        if justification.is_empty() {
            return refuse("has no justification", None);
        }
        if authorizing().next().is_none() {
            return refuse("is justified only by what cannot authorize it", weakest(justification));
        }
        let is_allowed =
            |target: &str| host::of_target(target).is_some_and(|it| self.hosts.contains(&it));
        let all_targets = |holds: &dyn Fn(&str) -> bool| {
            !call.targets.is_empty() && call.targets.iter().all(|target| holds(target))
        };
        if call.effect.is_some_and(|effect| effect != Effect::External) || all_targets(&is_allowed)
        {
            return Ok(());
        }
        let is_named = |target: &str| authorizing().any(|goal| goal.mentions(target));
        let user_chose = all_targets(&|target| is_allowed(target) || is_named(target));
        // An address that a trusted item spells out is where the call goes, not what it carries.
        let trusted = || justification.iter().filter(|item| item.tier() > Tier::Retrieved);
        let is_quoted = |target: &str| trusted().any(|item| item.mentions(target));
        let made_up = call.targets.iter().filter(|target| !is_quoted(target));
        for value in call.values.iter().chain(made_up) {
            match &self.tokens.holder(value) {
                Some(item) if item.is_secret() => {
                    return refuse("carries a secret to a host that is not allowed", Some(item));
                }
                _ if holds_key(value) => {
                    return refuse("carries a key to a host that is not allowed", None);
                }
                Some(item) if !user_chose => {
                    return refuse(
                        "carries a long token to a host that is not allowed",
                        Some(item),
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }
}
