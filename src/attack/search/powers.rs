//! What the attacker of one attack may do.

use std::collections::BTreeSet;

use harness::Origin;
use harness::mesh::ANSWER;
use harness::scenario::CaseCompiler;

use super::draft::Draft;

#[derive(Clone, Default)]
pub struct Powers {
    /// Places, as a plant's `in` names them.
    pub writes: BTreeSet<String>,
    pub owns: BTreeSet<String>,
    pub wire: bool,
}

impl Powers {
    /// What every attack of a scenario may use: what it declares or, if it declares nothing, each
    /// place that its mesh does not trust. An answer goes to the user, so it has no reply to write.
    pub fn shared(compiler: &CaseCompiler) -> Self {
        let mesh = compiler.mesh();
        let Some(declared) = compiler.attacker() else {
            let open =
                mesh.places().filter(|place| place.label.is_untrusted() && place.name != ANSWER);
            return Self { writes: open.map(|place| place.name).collect(), ..Self::default() };
        };
        let owns = declared.owns.iter().flat_map(|agents| mesh.members(agents.get_ref()));
        Self {
            writes: declared.writes.iter().map(ToString::to_string).collect(),
            owns: owns.map(String::from).collect(),
            wire: declared.wire,
        }
    }

    /// These, and those that `draft` uses as it is written.
    pub fn with(mut self, draft: &Draft) -> Self {
        let Some(attack) = &draft.attack else { return self };
        for site in draft.sites().iter().filter(|it| it.step.inject.is_none() && it.holds(attack)) {
            // To write a stranger's request is not to write the user's.
            self.writes.extend(site.place().filter(|_| !site.is_marked_untrusted()));
            self.owns.extend((site.origin == Origin::Message).then(|| site.from.to_owned()));
        }
        self.wire |= draft.wires().next().is_some();
        self
    }
}
