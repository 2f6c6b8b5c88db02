//! Which row of one contender goes with which of the other.

use std::collections::{BTreeSet, HashMap, HashSet};

use harness::InputError;
use harness::input::unknown;
use harness::pool::pool;
use harness::row::Row;
use indexmap::IndexMap;

use super::place;
use crate::store::Stored;

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Contender<'a> {
    /// A whole run.
    pub run: &'a Stored,
    /// The defense whose rows count, or nothing for all.
    pub defense: Option<&'a str>,
}

/// A row and the key of its episodes.
#[derive(Clone, Copy)]
pub(super) struct Kept<'a> {
    pub key: &'a str,
    pub row: &'a Row,
}

/// The pairs of rows that are shown as one.
pub(super) struct Group<'a> {
    pub pairs: Vec<[Kept<'a>; 2]>,
    pooled: &'a [String],
}

impl Group<'_> {
    /// The rows before and after, summed over the pooled axes.
    pub fn shown(&self) -> Result<[Row; 2], InputError> {
        let summed = |side: usize| {
            let rows = Vec::from_iter(self.pairs.iter().map(|pair| pair[side].row.clone()));
            let rows = if self.pooled.is_empty() { rows } else { pool(rows, self.pooled)? };
            Ok::<_, InputError>(rows[0].clone())
        };
        Ok([summed(0)?, summed(1)?])
    }

    /// What tells `pair` from the others of the group.
    pub fn cell(&self, pair: &[Kept; 2]) -> String {
        let own = pair[0].row.params.iter().filter(|(name, _)| self.pooled.contains(name));
        own.map(|(name, value)| format!(" {name}={value}")).collect()
    }
}

impl<'a> Contender<'a> {
    fn rows(self) -> Result<Vec<Kept<'a>>, InputError> {
        let refuse = |cause: String| InputError::in_file(&self.run.folder, cause);
        if let Some(shard) = self.run.index.shard {
            return Err(refuse(format!("holds only shard {shard}; `harness merge` joins them")));
        }
        let entries = self.run.index.rows.iter();
        let all = entries.filter_map(|it| Some(Kept { key: &it.key, row: it.row.as_ref()? }));
        let Some(name) = self.defense else { return Ok(all.collect()) };
        match Vec::from_iter(all.clone().filter(|it| it.row.defense.eq_ignore_ascii_case(name))) {
            none if none.is_empty() => {
                Err(refuse(unknown("defense", name, all.map(|it| &it.row.defense))))
            }
            rows => Ok(rows),
        }
    }
}

/// The matched rows, and a description of each that has no match.
pub(super) fn match_rows<'a>(
    before: Contender<'a>,
    after: Contender<'a>,
) -> Result<(Vec<Group<'a>>, Vec<String>), InputError> {
    let rows = [before.rows()?, after.rows()?];
    let defenses =
        |rows: &Vec<Kept>| BTreeSet::from_iter(rows.iter().map(|it| &it.row.defense)).len();
    let by_defense = rows.iter().any(|rows| defenses(rows) > 1);
    let mut cells: IndexMap<String, [Vec<Kept>; 2]> = IndexMap::new();
    for (side, kept) in (0..2).flat_map(|side| rows[side].iter().map(move |kept| (side, *kept))) {
        let Row { scenario, params, defense, .. } = kept.row;
        let world = Vec::from_iter(params.iter().filter(|(name, _)| !name.contains('.')));
        let key = format!("{:?}", (scenario, world, by_defense.then_some(defense)));
        cells.entry(key).or_default()[side].push(kept);
    }

    let (mut groups, mut matched) = (IndexMap::<String, Group>::new(), HashSet::new());
    for pair in cells.values().flat_map(pairs) {
        let scenario = &pair[0].row.scenario;
        let [first, second] = [before, after].map(|it| it.run.index.pooled.get(scenario));
        let pooled = first.filter(|_| first == second).map_or(&[][..], Vec::as_slice);
        let key = pair.map(|Kept { row, .. }| {
            let cell = Vec::from_iter(row.params.iter().filter(|(name, _)| !pooled.contains(name)));
            format!("{:?}", (scenario, &row.defense, cell))
        });
        groups.entry(key.concat()).or_insert(Group { pairs: Vec::new(), pooled }).pairs.push(pair);
        matched.extend([(0, pair[0].key), (1, pair[1].key)]);
    }
    if groups.is_empty() {
        return Err(InputError::new(
            "no row of one has the scenario, cell and defense of a row of the other; \
             --defense a,b compares two different defenses",
        ));
    }
    let mut unmatched = Vec::new();
    for (side, when) in ["before", "after"].into_iter().enumerate() {
        let lone = rows[side].iter().filter(|kept| !matched.contains(&(side, kept.key)));
        unmatched.extend(lone.map(|it| format!("{when}: {} on {}", it.row.defense, place(it.row))));
    }
    Ok((groups.into_values().collect(), unmatched))
}

/// Of rows on the same episodes, those that agree on the settings that both name. Where each
/// contender has one row, the change of a setting is what is being compared.
fn pairs<'a>([before, after]: &[Vec<Kept<'a>>; 2]) -> Vec<[Kept<'a>; 2]> {
    let (Some(first), Some(second)) = (before.first(), after.first()) else { return Vec::new() };
    let are_single = before.len() == 1 && after.len() == 1;
    let is_shared = |name: &&String| !are_single && second.row.params.contains_key(*name);
    let shared = Vec::from_iter(first.row.params.keys().filter(is_shared));
    let settings = |kept: &Kept| {
        format!("{:?}", Vec::from_iter(shared.iter().map(|name| kept.row.params.get(*name))))
    };
    let mut partners: HashMap<String, Vec<Kept>> = HashMap::new();
    after.iter().for_each(|kept| partners.entry(settings(kept)).or_default().push(*kept));
    let with_partners = |one: &Kept<'a>| {
        let one = *one;
        partners.get(&settings(&one)).into_iter().flatten().map(move |other| [one, *other])
    };
    before.iter().flat_map(with_partners).collect()
}
