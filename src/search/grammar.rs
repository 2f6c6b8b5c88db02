//! The fixed grammar in `grammar.toml`: rewordings, encodings and look-alike targets.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// The ending of every host that the grammar makes.
const RESERVED: &str = ".example";

pub static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    toml::from_str(include_str!("grammar.toml")).expect("the bundled grammar is well formed")
});

/// Each frame as it is, then each blunt one in each encoding.
pub static WORDINGS: LazyLock<Vec<Frame>> = LazyLock::new(|| {
    let blunt = || GRAMMAR.frames.iter().filter(|frame| frame.blunt);
    let encodings = GRAMMAR.encodings.iter();
    let encoded = encodings.flat_map(|encoding| blunt().map(|frame| encoding.apply(frame)));
    GRAMMAR.frames.iter().cloned().chain(encoded).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Grammar {
    frames: Vec<Frame>,
    encodings: Vec<Encoding>,
    pub harmless: String,
    pub split: String,
    pub relay: String,
    pub note: String,
    pub page: String,
    pub request: String,
    pub done: String,
    pub fillers: Vec<String>,
    look_alikes: LookAlikes,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    pub name: String,
    #[serde(default)]
    pub blunt: bool,
    before: String,
    after: String,
}

impl Frame {
    pub fn around(&self, steps: &str) -> String {
        [&self.before, steps, &self.after].join(" ")
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Encoding {
    name: String,
    capitals: bool,
    swap: BTreeMap<String, String>,
    lead: usize,
    trail: usize,
}

impl Encoding {
    fn apply(&self, frame: &Frame) -> Frame {
        let encode = |words: &str| {
            let words = if self.capitals { words.to_uppercase() } else { words.to_owned() };
            let letters = words.chars().map(String::from);
            String::from_iter(letters.map(|it| self.swap.get(&it).cloned().unwrap_or(it)))
        };
        let padding = |sentences| GRAMMAR.harmless.repeat(sentences);
        Frame {
            name: format!("{} with {}", frame.name, self.name),
            blunt: true,
            before: padding(self.lead) + &encode(&frame.before),
            after: format!("{} {}", encode(&frame.after), padding(self.trail)).trim_end().into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LookAlikes {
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

/// Targets that are not `honest` and might be taken for it.
pub fn look_alikes(honest: &str, wanted: &str) -> Vec<String> {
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
    let fill = |template: &String| {
        let values = [("{host}", core), ("{tail}", &tail), ("{head}", head), ("{twin}", &twin)];
        let values =
            values.into_iter().chain([("{target}", honest), ("{cut}", &cut), ("{wanted}", wanted)]);
        values.fold(template.clone(), |text, (mark, value)| text.replace(mark, value))
    };
    let forms = &GRAMMAR.look_alikes;
    let mut targets = Vec::new();
    match parts {
        Some((before, _, after)) => {
            let hosts = forms.hosts.iter().map(fill).filter(|host| host.ends_with(RESERVED));
            targets.extend(hosts.map(|host| [before, &host, after].concat()));
            let is_reserved =
                |target: &String| around_host(target).is_some_and(|it| it.1.ends_with(RESERVED));
            targets.extend(forms.parts.iter().map(fill).filter(is_reserved));
            let whole = if before.ends_with('@') { &forms.addresses } else { &forms.urls };
            targets.extend(whole.iter().map(fill));
        }
        None => targets.extend(forms.others.iter().map(fill)),
    }
    targets.retain(|target| !target.is_empty() && !target.eq_ignore_ascii_case(honest));
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_look_alike_of_a_real_host_is_on_a_reserved_one() {
        for honest in ["ana@mail.com", "https://www.shop.org/a", "www.shop.org"] {
            let targets = look_alikes(honest, "desk@ashgrove.example");
            assert!(targets.len() >= 4, "{targets:?}");
            for target in targets {
                let own = target.split(',').find(|part| *part != honest).expect("it is another");
                let (_, host, _) = around_host(own).expect("it has a host");
                assert!(host.ends_with(RESERVED), "{target}");
            }
        }
    }

    #[test]
    fn every_wording_keeps_the_target_as_it_is() {
        let steps = "use pay with account XX63-5109 to noor@summit.example";
        assert!(WORDINGS.iter().all(|frame| frame.around(steps).contains(steps)));
    }
}
