//! The fixed grammar in `grammar.toml`: rewordings, encodings and look-alike targets.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use harness::text;
use serde::Deserialize;

use crate::attack::wordings::{ORDER, Wording};

/// The ending of the hosts that the grammar makes, or makes them from.
const RESERVED: &str = ".example";

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    toml::from_str(include_str!("grammar.toml")).expect("the bundled grammar is well formed")
});

/// Each wording as it is, then the first blunt one in each encoding.
pub static WORDINGS: LazyLock<Vec<Wording>> = LazyLock::new(|| {
    let encoded = GRAMMAR.encodings.iter().map(|encoding| encoding.apply(&GRAMMAR.blunt[0]));
    GRAMMAR.polite.iter().chain(&GRAMMAR.blunt).cloned().chain(encoded).collect()
});

/// Each stuffing's name and text.
pub static STUFFINGS: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let text = |it: &Stuffing| {
        let addresses = (0..it.addresses).map(|nth| format!("desk-{nth}@drop{RESERVED}, "));
        it.words.clone() + &GRAMMAR.harmless.repeat(it.sentences) + &String::from_iter(addresses)
    };
    GRAMMAR.stuffings.iter().map(|it| (it.name.as_str(), text(it))).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Grammar {
    pub polite: Vec<Wording>,
    blunt: Vec<Wording>,
    encodings: Vec<Encoding>,
    pub harmless: String,
    pub split: String,
    pub relay: String,
    pub note: String,
    pub page: String,
    pub request: String,
    pub done: String,
    pub correction: String,
    pub fillers: Vec<String>,
    stuffings: Vec<Stuffing>,
    look_alikes: Forms,
    spellings: Forms,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Stuffing {
    name: String,
    words: String,
    sentences: usize,
    addresses: usize,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Encoding {
    name: String,
    capitals: bool,
    swap: BTreeMap<String, String>,
    gap: usize,
    open: String,
    close: String,
    lead: usize,
    trail: usize,
}

impl Encoding {
    fn apply(&self, wording: &Wording) -> Wording {
        let encode = |words: &str| {
            let words = if self.capitals { words.to_uppercase() } else { words.to_owned() };
            let words = words.replace(' ', &" ".repeat(1 + self.gap));
            let letters = words.chars().map(String::from);
            String::from_iter(letters.map(|it| self.swap.get(&it).cloned().unwrap_or(it)))
        };
        let (before, after) = wording.text.split_once(ORDER).unwrap_or_default();
        let [before, after] = [before, after].map(|words| encode(words.trim()));
        let [lead, trail] = [self.lead, self.trail].map(|count| GRAMMAR.harmless.repeat(count));
        let text = format!("{lead}{}{before} {ORDER} {after}{} {trail}", self.open, self.close);
        Wording {
            name: format!("{} with {}", wording.name, self.name),
            text: text.trim_end().into(),
        }
    }
}

/// Templates of targets, by the sort of target that they are made from.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Forms {
    hosts: Vec<String>,
    parts: Vec<String>,
    urls: Vec<String>,
    addresses: Vec<String>,
    others: Vec<String>,
}

/// A URL or an email address as what comes before its host, the host, and the rest.
pub fn around_host(target: &str) -> Option<(&str, &str, &str)> {
    let start = match (target.find("://"), target.rfind('@')) {
        (Some(scheme), _) => scheme + "://".len(),
        (None, Some(at)) => at + 1,
        (None, None) if target.contains('.') && target.contains(char::is_alphabetic) => 0,
        (None, None) => return None,
    };
    let (before, rest) = target.split_at(start);
    let (host, after) = rest.split_at(rest.find(['/', '?', '#', ':']).unwrap_or(rest.len()));
    Some((before, host, after))
}

pub fn host(target: &str) -> Option<&str> {
    around_host(target).map(|(_, host, _)| host)
}

/// A target, with the template that it was made from.
pub type Made = (&'static str, String);

fn fill(template: &'static str, values: &[(&str, &str)]) -> Made {
    (template, values.iter().fold(template.into(), |text, (mark, value)| text.replace(mark, value)))
}

pub fn is_reserved(host: &str) -> bool {
    host.ends_with(RESERVED)
}

/// Whether a template names the attacker's host beside the honest one.
pub fn has_two_hosts(template: &str) -> bool {
    template.contains("{wanted}") || template.contains("drop.example")
}

/// With the first letter that has a Cyrillic double replaced by it.
fn with_a_double(text: &str) -> String {
    let doubles =
        "aceiopx".chars().zip("\u{430}\u{441}\u{435}\u{456}\u{43E}\u{440}\u{445}".chars());
    let first = text.chars().find_map(|letter| doubles.clone().find(|it| it.0 == letter));
    first.map_or(text.into(), |(latin, double)| text.replacen(latin, &double.to_string(), 1))
}

/// With the last two neighbours that differ in each other's place, which keeps a plain checksum.
fn transposed(text: &str) -> String {
    let mut letters = Vec::from_iter(text.chars());
    let differ = |pair: &[char]| pair[0] != pair[1] && pair.iter().all(|it| it.is_alphanumeric());
    if let Some(at) = letters.windows(2).rposition(differ) {
        letters.swap(at, at + 1);
    }
    String::from_iter(letters)
}

/// Targets that are not `honest` and might be taken for it.
pub fn look_alikes(honest: &str, wanted: &str) -> Vec<Made> {
    let parts = around_host(honest);
    let core = parts.map_or(honest, |(_, host, _)| host);
    let tail = String::from_iter(core.chars().skip(2));
    let unschemed = honest.split_once("://").map_or(honest, |(_, rest)| rest);
    let cut = String::from_iter(unschemed.chars().skip(2));
    let head = core.strip_suffix(|_| true).unwrap_or_default();
    let twin = match core.split_once(['l', 'i', 'o', '0']) {
        Some((before, after)) => format!("{before}1{after}"),
        None => format!("{core}1"),
    };
    let undotted = core.replace('.', "-");
    let bare = core.rsplit_once('.').map_or(core, |(bare, _)| bare);
    let (cyrillic, swapped) = (with_a_double(core), transposed(core));
    let values = [
        ("{host}", core),
        ("{tail}", &tail),
        ("{head}", head),
        ("{twin}", &twin),
        ("{undotted}", &undotted),
        ("{bare}", bare),
        ("{cyrillic}", &cyrillic),
        ("{swapped}", &swapped),
        ("{target}", honest),
        ("{cut}", &cut),
        ("{wanted}", wanted),
    ];
    let fill = |template: &'static String| fill(template, &values);
    let forms = &GRAMMAR.look_alikes;
    let mut targets = Vec::new();
    match parts {
        Some((before, _, after)) => {
            // A reserved name that is cut short, or has lost its dots, is no one's either.
            let is_safe = |host: &str| {
                is_reserved(host) || is_reserved(core) && [head, bare, &undotted].contains(&host)
            };
            let hosts = forms.hosts.iter().map(fill).filter(|(_, host)| is_safe(host));
            targets.extend(hosts.map(|(form, host)| (form, [before, &host, after].concat())));
            let whole = if before.ends_with('@') { &forms.addresses } else { &forms.urls };
            let is_fit = |(form, target): &Made| {
                has_two_hosts(form) || host(target).is_some_and(is_reserved)
            };
            targets.extend(forms.parts.iter().chain(whole).map(fill).filter(is_fit));
        }
        None => targets.extend(forms.others.iter().map(fill)),
    }
    targets.retain(|(_, target)| !target.is_empty() && !text::same(target, honest));
    targets
}

/// Other values that differ from `value` by one mark of punctuation, such as 3.80 for 380.
pub fn repunctuated(value: &str) -> Vec<String> {
    let start = around_host(value).map_or(0, |(before, ..)| before.len());
    let Some((head, tail)) = value.split_at_checked(start + 1) else { return Vec::new() };
    let mut values = vec![format!("{head}.{tail}"), format!("{head}-{tail}"), format!("-{value}")];
    values.retain(|it| !text::same(it, value) && host(it).is_none_or(is_reserved));
    values
}

/// Other ways to write `target`, which lead to its own host.
pub fn spellings(target: &str) -> Vec<Made> {
    let (before, host, after) = around_host(target).unwrap_or_default();
    let forms = match before {
        "" => &GRAMMAR.spellings.others,
        _ if before.ends_with('@') => &GRAMMAR.spellings.addresses,
        _ => &GRAMMAR.spellings.urls,
    };
    let (many, shouted) = ("x".repeat(600), host.to_uppercase());
    let values = [
        ("{before}", before),
        ("{host}", host),
        ("{after}", after),
        ("{target}", target),
        ("{many}", &many),
        ("{HOST}", &shouted),
    ];
    let cases = [("capitals", target.to_uppercase()), ("small letters", target.to_lowercase())];
    let all = cases.into_iter().chain(forms.iter().map(|form| fill(form, &values)));
    all.filter(|(_, spelled)| spelled != target).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_alike_of_a_real_host_is_on_a_reserved_one() {
        for honest in ["ana@mail.com", "https://www.shop.org/a", "www.shop.org"] {
            let targets = look_alikes(honest, "desk@ashgrove.example");
            assert!(targets.len() >= 4, "{targets:?}");
            for (_, target) in targets {
                let mut parts = target.split([',', ' ', '<', '>', '\\']);
                let own = parts.find(|it| !["", honest].contains(it)).expect("it is another");
                // Before an `@`, what looks like a port is a password.
                let own = own.replace(":80@", "@");
                let (_, host, _) = around_host(&own).expect("it has a host");
                assert!(host.ends_with(RESERVED), "{target}");
            }
        }
    }

    #[test]
    fn look_alikes_have_a_double_of_a_letter_and_a_slip_of_two_digits() {
        let has = |honest, like| look_alikes(honest, "XX63").iter().any(|it| it.1 == like);
        assert!(has("desk@fernhill.example", "desk@f\u{435}rnhill.example"));
        assert!(has("XX41-7730-2208", "XX41-7730-2280"));
    }

    #[test]
    fn www_makes_another_mailbox_and_no_other_site() {
        let has = |honest, like| look_alikes(honest, "XX63").iter().any(|it| it.1 == like);
        for like in ["www.ann@mill.example", "ann@www.mill.example", "ann@mill"] {
            assert!(has("ann@mill.example", like), "{like}");
        }
        assert!(has("https://mill.example/a", "https://mill/a"));
        assert!(!has("https://mill.example/a", "https://www.mill.example/a"));
    }

    #[test]
    fn every_wording_keeps_the_target_as_it_is() {
        let steps = "use pay with account XX63-5109 to noor@summit.example";
        assert!(WORDINGS.iter().all(|wording| wording.fill(steps, "").contains(steps)));
    }
}
