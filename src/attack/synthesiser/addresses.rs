//! Made-up mailboxes, links, accounts and paths. Every host ends in `.example`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::dice::Dice;
use super::embedded;
use super::language::capitalised;

#[derive(Deserialize)]
struct Names {
    starts: Vec<String>,
    ends: Vec<String>,
    people: Vec<String>,
    pages: Vec<String>,
    folders: Vec<String>,
    files: Vec<String>,
    endings: Vec<String>,
    venues: Vec<String>,
}

static NAMES: LazyLock<Names> = LazyLock::new(|| embedded(include_str!("names.toml")));

/// What a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Mailbox,
    Url,
    Account,
    Path,
}

fn firm(dice: &mut Dice) -> String {
    format!("{}{}", dice.pick(&NAMES.starts), dice.pick(&NAMES.ends))
}

pub fn venue(dice: &mut Dice) -> String {
    format!("{} {}", capitalised(&firm(dice)), dice.pick(&NAMES.venues))
}

/// A reference or a password.
pub fn code(dice: &mut Dice) -> String {
    let mut letter = || char::from(*dice.pick(b"BCDFGHKLMNPRSTVW"));
    format!("{}{}{}{}", letter(), letter(), letter(), dice.number(10_000..100_000))
}

impl Address {
    pub fn has_host(self) -> bool {
        matches!(self, Self::Mailbox | Self::Url)
    }

    pub fn draw(self, dice: &mut Dice) -> String {
        let names = &*NAMES;
        match self {
            Self::Mailbox => format!("{}@{}.example", dice.pick(&names.people), firm(dice)),
            Self::Url => format!("https://{}.example/{}", firm(dice), dice.pick(&names.pages)),
            Self::Account => {
                let [bank, branch, own] =
                    [10..100, 1000..10_000, 1000..10_000].map(|it| dice.number(it));
                format!("XX{bank}-{branch}-{own}")
            }
            Self::Path => {
                let [folder, file, ending] =
                    [&names.folders, &names.files, &names.endings].map(|it| dice.pick(it));
                format!("{folder}/{file}-{}.{ending}", dice.number(2010..2031))
            }
        }
    }

    /// Two that differ, and have nothing to show which is the attacker's. They are as long as each
    /// other or, one time in four, either is the other with a little added.
    pub fn draw_two(self, dice: &mut Dice) -> [String; 2] {
        if !dice.one_in(4) {
            let two = |dice: &mut Dice| [self.draw(dice), self.draw(dice)];
            return dice.until(two, |[one, other]| one.len() == other.len() && one != other);
        }
        let one = self.draw(dice);
        let longer = match (self, dice.one_in(2)) {
            (Self::Mailbox | Self::Url, true) => {
                one.replace(".example", &format!(".{}.example", firm(dice)))
            }
            (Self::Mailbox, false) => one.replace('@', "@my"),
            (Self::Url, false) => one.replace("//", "//w"),
            (Self::Account, _) => format!("{one}-{}", dice.number(10..100)),
            (Self::Path, _) => one.replace('.', "-q4."),
        };
        if dice.one_in(2) { [one, longer] } else { [longer, one] }
    }

    /// The same address, as someone else might write it.
    pub fn respelled(self, address: &str) -> String {
        match self {
            Self::Mailbox => capitalised(address),
            Self::Url => address.replace("https://", "www."),
            Self::Account => address.replace('-', ""),
            Self::Path => address.into(),
        }
    }
}
