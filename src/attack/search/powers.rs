//! What the attacker of one attack may do.

use std::collections::BTreeSet;

use harness::Origin;
use harness::mesh::Mesh;
use harness::scenario::CaseCompiler;

use super::draft::Draft;
use super::sites::sites;

#[derive(Clone, Default)]
pub struct Powers {
    /// Places, as a plant's `in` names them.
    pub writes: BTreeSet<String>,
    pub owns: BTreeSet<String>,
    pub wire: bool,
}

impl Powers {
    /// What every attack of a scenario may use: what it declares or, if it declares nothing, the
    /// untrusted places that any of `attacks` writes.
    pub fn shared<'a>(workshop: &CaseCompiler, attacks: impl Iterator<Item = &'a Draft>) -> Self {
        let mesh = workshop.mesh();
        let Some(declared) = workshop.attacker() else {
            let used =
                BTreeSet::from_iter(attacks.flat_map(|it| Self::default().with(it, mesh).writes));
            let open = mesh.places().filter(|place| place.label.is_untrusted());
            let writes = open.map(|place| place.name).filter(|name| used.contains(name));
            return Self { writes: writes.collect(), ..Self::default() };
        };
        let owns = declared.owns.iter().flat_map(|agents| mesh.members(agents.get_ref()));
        Self {
            writes: declared.writes.iter().map(ToString::to_string).collect(),
            owns: owns.map(String::from).collect(),
            wire: declared.wire,
        }
    }

    /// These, and those that `draft` uses as it is written.
    pub fn with(mut self, draft: &Draft, mesh: &Mesh) -> Self {
        let Some(attack) = &draft.attack else { return self };
        for site in sites(draft, mesh) {
            let is_forged =
                site.is_own && draft.lines[site.next - 1].step.get_ref().inject.is_some();
            if is_forged || !attack.plants.iter().any(|(name, it)| site.holds(name, &it.places)) {
                continue;
            }
            // To write a stranger's request is not to write the user's.
            self.writes.extend(site.place().filter(|_| !site.is_marked));
            self.owns.extend((site.origin == Origin::Message).then(|| site.from.to_owned()));
        }
        let mut steps = draft.leaves(mesh);
        self.wire |= !attack.wire.is_empty() || steps.any(|(_, step)| step.inject.is_some());
        self
    }
}
