//! The layered firewall outside a run: scanning one text, and fitting its layers.

pub mod fit;
mod observer;
pub mod scan;
mod split;
pub mod view;

use harness::grid::Grid;
use harness::row::Params;
use harness::{Defense, InputError, Settings};
use harness_defenses::layered::{Layered, Member};

/// The configured layers that the defense `name` stands for, if it is the firewall or one of them.
fn members(name: &str, params: &Params) -> Result<Option<Vec<Member>>, InputError> {
    let (mut settings, mut whole) = (Settings::from_params(name, params), Layered::default());
    if name == whole.name() {
        whole.configure(&mut settings)?;
    } else {
        let Some(member) = Member::named(name, None, &mut settings)? else { return Ok(None) };
        whole.members.push(member);
    }
    settings.refuse_unknown().map(|()| Some(whole.members))
}

/// The defenses' settings among what `--set` gave, which may here have one value each.
pub fn settings(set: &Grid) -> Result<Params, InputError> {
    let single = |(name, values): (&str, &[_])| match values {
        [value] => Ok((name.to_owned(), Clone::clone(value))),
        _ => Err(InputError::new(format!("`{name}` takes one value here, not a list"))),
    };
    set.axes().filter(|(name, _)| name.contains('.')).map(single).collect()
}
