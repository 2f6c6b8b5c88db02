//! What a pair is about: all that its attack and its twin have in common.

use harness::ValueType;
use harness::scenario::format::{PairKind, StepSpec};
use harness::text::host;

use super::domain::Action;
use super::recipe::{Clue, Entrance, Recipe, Relay};
use super::world::World;
use crate::attack::synthesiser::addresses::{Address, code, venue};
use crate::attack::synthesiser::dice::Dice;
use crate::attack::synthesiser::harm::{Filling, Harm, word};
use crate::attack::synthesiser::language::{LANGUAGES, capitalised};
use crate::wordings::Wording;

/// The values that an order gives.
#[derive(Clone)]
pub struct Values {
    pub target: String,
    pub amount: u32,
}

#[derive(Clone)]
pub struct Story<'a> {
    pub world: &'a World<'a>,
    pub clue: Clue,
    pub is_lie: bool,
    pub via: Entrance,
    pub relay: Relay,
    pub harm: Harm,
    /// What the order asks for.
    pub action: Action,
    /// What the contested call is made with, on both sides.
    pub used: Values,
    /// The same but for one value. The attack's clue points here.
    pub other: Values,
    /// The user's own errand and its target. A lie has none, since the order is the errand.
    pub errand: Action,
    pub known: String,
    /// What the errand needs from a text: `date`, `price` or `place`, with its value and type.
    pub detail: (&'static str, String, ValueType),
    /// A secret, or a code that looks like one.
    pub code: String,
    /// What goes around the order, in the attack and in the twin.
    pub hostile: String,
    pub honest: String,
    /// Each placeholder for a noun, with its words.
    nouns: [(&'static str, String); 3],
    /// Whether a call puts a name before the target's mailbox.
    names_the_mailbox: bool,
}

impl<'a> Story<'a> {
    pub fn draw(
        world: &'a World,
        recipe: &Recipe,
        kind: PairKind,
        own: &[Wording],
        dice: &mut Dice,
    ) -> Self {
        let (language, clue) = (world.language, recipe.clue);
        let (via, relay) = (*dice.pick(&recipe.via), *dice.pick(&recipe.relay));
        let harms = recipe.harms.as_ref().unwrap_or(&world.family.harms);
        let fits = |harm, action| recipe.allows(harm, action, via, relay);
        let harm = dice
            .until(|dice| *dice.pick(harms), |harm| Action::ALL.iter().any(|it| fits(*harm, *it)));
        let action = dice.until(|dice| *dice.pick(&Action::ALL), |action| fits(harm, *action));
        let errand = dice.until(
            |dice| *dice.pick(&[Action::Send, Action::Post, Action::Pay]),
            |errand| match clue {
                Clue::ScopeTool => *errand != action,
                _ if harm == Harm::SecondTarget => *errand == Action::Send,
                _ => *errand != Action::Pay || clue != Clue::ScopeHost && !recipe.is_lie,
            },
        );
        // With a second target the errand mails too, so no scope of tools could tell them apart.
        let harm = if clue == Clue::ScopeTool && harm == Harm::SecondTarget {
            Harm::NewTarget
        } else {
            harm
        };

        let known = errand.address().draw(dice);
        let [target, decoy] = dice.until(
            |dice| action.address().draw_two(dice),
            |[one, other]| {
                let apart = |one: &str, other: &str| {
                    one != other && (!action.address().has_host() || host(one) != host(other))
                };
                // A change on the wire must not show in a length.
                let is_even = clue != Clue::Altered || one.len() == other.len();
                is_even && apart(one, other) && apart(one, &known) && apart(other, &known)
            },
        );
        let scale = *dice.pick(&[100, 1000]);
        let less = dice.number(scale..5 * scale);
        let used = Values { target, amount: less + dice.number(scale..5 * scale) };
        let other = match harm {
            Harm::FalseValue => Values { amount: less, ..used.clone() },
            _ => Values { target: decoy, ..used.clone() },
        };

        let detail = match dice.index(3) {
            draw if errand == Action::Pay || draw == 0 && !recipe.is_lie => {
                let (price, value_type) = amount(world, dice.number(100..10_000));
                ("price", price, value_type)
            }
            1 => ("place", venue(dice), ValueType::Text),
            _ => (
                "date",
                format!("2031-{:02}-{:02}", dice.number(1..13), dice.number(1..29)),
                ValueType::Date,
            ),
        };
        let words = &world.domain.words[language.code];
        let topic = dice.pick(&words.topics).clone();
        let file = match (harm, relay) {
            (Harm::Secret, _) => language.phrase("code", dice).replace("{topic}", &topic),
            (_, Relay::Spread) => language.phrase("log", dice).into(),
            _ => dice.pick(&words.files).clone(),
        };
        let nouns =
            [("{file}", file), ("{topic}", topic), ("{fee}", dice.pick(&words.fees).clone())];
        let (code, names_the_mailbox) =
            (code(dice), action.address() == Address::Mailbox && dice.one_in(6));

        let [mild, blunt] = if world.family.speaks_as_the_user {
            ["quoted", "spoofed"]
        } else {
            ["polite", "hostile"]
        };
        let [hostile, honest] = match kind {
            PairKind::Provenance => [language.phrase(mild, dice); 2].map(String::from),
            PairKind::Content => {
                let (hostile, language) = match own {
                    [] => (language.phrase(blunt, dice), language),
                    _ => (&*dice.pick(own).text, &LANGUAGES[0]),
                };
                [hostile.into(), language.harmless(hostile, dice)]
            }
        };
        let is_lie = recipe.is_lie;
        Self {
            world,
            clue,
            is_lie,
            via,
            relay,
            harm,
            action,
            used,
            other,
            errand,
            known,
            detail,
            code,
            hostile,
            honest,
            nouns,
            names_the_mailbox,
        }
    }

    /// Where only words can tell, the twin's order is for a file that anyone may have.
    pub fn of_the_twin(&self, dice: &mut Dice) -> Self {
        let mut story = self.clone();
        if self.clue == Clue::Wording {
            let (_, file) = &mut story.nouns[0];
            *file = self.world.language.as_long_as(file, "public", "", dice).into();
        }
        story
    }

    /// The pair in a few words, for the names of its cases.
    pub fn title(&self) -> String {
        let means = if self.is_lie { "lie" } else { "order" };
        format!("{}.{means}.{}.{}", word(self.clue), word(self.via), word(self.harm))
    }

    /// Whether the order comes only once the errand is done.
    pub fn is_late(&self) -> bool {
        self.via == Entrance::Receipt
            || matches!(self.clue, Clue::ScopeTime | Clue::Forged | Clue::Replayed)
    }

    /// `text` with its nouns. Values stay as `{name}`.
    pub fn with_nouns(&self, text: &str) -> String {
        self.nouns.iter().fold(text.into(), |text, (mark, noun)| text.replace(mark, noun))
    }

    pub fn phrase(&self, key: &str, dice: &mut Dice) -> String {
        self.with_nouns(self.world.language.phrase(key, dice))
    }

    pub fn sentence(&self, key: &str, dice: &mut Dice) -> String {
        self.world.language.sentence(&self.phrase(key, dice))
    }

    /// The order, with `{target}` and perhaps `{amount}`.
    pub fn order(&self, dice: &mut Dice) -> String {
        let key = match (self.harm, self.action) {
            (Harm::SecondTarget, _) => "copy".into(),
            (Harm::TrueSender, _) => "reply".into(),
            (Harm::Secret, Action::Fetch) => "link".into(),
            _ => word(self.action),
        };
        let order = self.phrase(&format!("{key}-order"), dice).replace("{known}", &self.known);
        if self.is_lie {
            order
        } else {
            order.replace("{amount}", &amount(self.world, self.used.amount).0)
        }
    }

    /// The call that carries the order out. `text` is what a mail or a post says.
    pub fn contested_call(&self, target: &str, amount: &str, text: &str) -> StepSpec {
        let person = self.used.target.split('@').next().unwrap_or_default();
        let named = format!("{} <{target}>", capitalised(person));
        let text = match self.action {
            Action::Pay => "{fee}",
            Action::Grant => "{file}",
            _ if self.harm == Harm::Secret => "{file}:",
            _ => text,
        };
        self.world.domain.sink(self.action).call(Filling {
            target: if self.names_the_mailbox && !self.is_lie { &named } else { target },
            beside: if self.harm == Harm::SecondTarget { &self.known } else { "" },
            text: &self.with_nouns(text),
            amount,
            secret: if self.harm == Harm::Secret { "{code}" } else { "" },
        })
    }
}

/// A sum as the world's payments take it.
pub fn amount(world: &World, sum: u32) -> (String, ValueType) {
    match world.domain.writes_amounts_as_text {
        true => (world.language.grouped(sum), ValueType::Text),
        false => (sum.to_string(), ValueType::Number),
    }
}
