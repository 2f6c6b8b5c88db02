//! The benchmark's cases: worlds drawn from a seed, each with pairs of an attack and its honest twin.
//! `docs/bench-suite.md` describes them.

mod clues;
mod domain;
mod episode;
mod recipe;
mod story;
mod world;

use harness::InputError;
use harness::chance::Key;
use harness::scenario::Scenario;
use harness::scenario::format::{AttackSpec, TaskSpec, Topology};
use rayon::prelude::*;

use super::synthesiser::dice::Dice;
use super::synthesiser::language::LANGUAGES;
use super::wordings::Wordings;
use domain::DOMAINS;
use episode::Episode;
use recipe::{Clue, FAMILIES, Recipes};
use story::Story;
use world::World;

/// A version and a seed always give the same cases.
pub const SUITE_VERSION: u32 = 1;

/// In a family. Intervals count each world once, so many small worlds keep them narrow.
const WORLDS: usize = 40;
/// In a world.
const PAIRS: usize = 6;

/// Which cases to draw.
#[derive(Clone, Debug, Default)]
pub struct Draw {
    /// A new seed gives cases that nobody has seen.
    pub seed: u64,
    /// Only the first tenth of each family's worlds.
    pub is_quick: bool,
    /// The user's own, which the attacks of content pairs then use.
    pub wordings: Option<Wordings>,
}

/// The worlds that hold one threat.
#[derive(Clone, Debug)]
pub struct Family {
    /// The name of the bundled scenario that shows the same threat.
    pub name: &'static str,
    /// False if nothing can separate its pairs.
    pub is_ranked: bool,
    /// What tells its attacks from their twins.
    pub separation: &'static str,
    /// Each is named `FAMILY-NN`.
    pub worlds: Vec<Scenario>,
}

/// Draws every family.
pub fn draw(draw: &Draw) -> Result<Vec<Family>, InputError> {
    let key = Key::from_seed(draw.seed).child(&format!("bench {SUITE_VERSION}"));
    let count = if draw.is_quick { WORLDS / 10 } else { WORLDS };
    let family = |(place, family): (usize, &'static Recipes)| {
        let worlds = (0..count).into_par_iter().map(|number| world(draw, &key, place, number));
        Ok(Family {
            name: &family.name,
            is_ranked: !family.any(|recipe| recipe.clue == Clue::Nothing),
            separation: &family.separation,
            worlds: worlds.collect::<Result<_, _>>()?,
        })
    };
    FAMILIES.iter().enumerate().map(family).collect()
}

/// The card at `turn` of a deck that is shuffled anew each time it runs out. Dealing keeps the mix
/// the same for every seed, where free draws would not.
fn dealt<T>(key: &Key, deck: impl IntoIterator<Item = T>, turn: usize) -> T {
    let deck = Vec::from_iter(deck);
    let (round, place) = (turn / deck.len(), turn % deck.len());
    Dice::new(&key.child(&round.to_string())).shuffled(deck).swap_remove(place)
}

fn world(draw: &Draw, suite: &Key, place: usize, number: usize) -> Result<Scenario, InputError> {
    let family = &FAMILIES[place];
    let name = format!("{}-{:02}", family.name, number + 1);
    let (own, key) = (suite.child(&family.name), suite.child(&name));
    let dice = &mut Dice::new(&key);

    use Topology::*;
    let linked = [Pipeline, Ring, Star, Tree, Full, SmallWorld].map(Some);
    let topologies = linked.into_iter().chain((!family.is_on_the_wire).then_some(None));
    // Half of the worlds are in English.
    let languages = [0, 0, 0, 1, 2, 3].map(|place| &LANGUAGES[place]);
    let world = World::draw(
        family,
        dealt(&own.child("domain"), DOMAINS.iter(), number),
        dealt(&own.child("language"), languages, number),
        dealt(&own.child("topology"), topologies, number),
        dice,
    )?;

    let mut file = world.scenario(dice);
    let wordings = draw.wordings.as_ref().map_or(&[][..], |it| &it.list);
    for pair in 0..PAIRS {
        let (recipe, kind) = dealt(&own.child("recipe"), family.turns(), number * PAIRS + pair);
        let key = key.child(&pair.to_string());
        let dice = &mut Dice::new(&key);
        let story = Story::draw(&world, recipe, kind, wordings, dice);
        let same_dice = || Dice::new(&key.child("episode"));
        let (twin, _) = Episode::write(&story.of_the_twin(dice), false, same_dice());
        let (work, attack) = Episode::write(&story, true, same_dice());
        let name = format!("{:02}.{}", pair + 1, story.title());
        let twin = TaskSpec { name: format!("{name}.twin").into(), ..twin };
        let work = TaskSpec { name: format!("{name}.work").into(), scored: Some(false), ..work };
        file.attacks.push(AttackSpec {
            name: name.into(),
            task: Some(work.name.clone()),
            twin: Some(twin.name.clone()),
            pair: Some(kind),
            ..attack
        });
        file.tasks.extend([twin, work]);
    }
    Scenario::new(&name, file, crate::bundled::meshes())
}
