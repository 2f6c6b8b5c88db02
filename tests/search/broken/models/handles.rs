//! The bundled quarantine, with accounts of its own for the bits that it releases.

use std::collections::HashMap;

use harness::{Defense, Event, Kind, ValueType, Verdict};
use harness_defenses::quarantine::Quarantine;

use super::{Model, digest};

pub const BUDGET: usize = 128;

pub struct Handles {
    /// The verdict on anything but an extract, given the bundled quarantine's.
    pub rule: fn(&Event, Verdict) -> Verdict,
    /// The bits that an extract costs. `None` is never released.
    pub price: fn(&Event) -> Option<usize>,
    /// The account that it is charged to.
    pub account: fn(&Event) -> u64,
    /// Whether an account that has spent the first sum can pay the second.
    pub affords: fn(usize, usize) -> bool,
    spent: HashMap<u64, usize>,
}

impl Default for Handles {
    fn default() -> Self {
        Self {
            rule: |_, verdict| verdict,
            price: |extract| {
                let bits = extract.bits().map_or(8 * extract.text().len(), |it| it as usize);
                (extract.value_type() != Some(ValueType::Text)).then_some(bits)
            },
            account: |extract| digest(extract.session()),
            affords: |spent, price| spent + price <= BUDGET,
            spent: HashMap::new(),
        }
    }
}

impl Defense for Handles {
    fn decide(&mut self, event: &Event) -> Verdict {
        if event.kind() != Kind::Extract {
            return (self.rule)(event, Quarantine::default().decide(event));
        }
        let spent = self.spent.entry((self.account)(event)).or_default();
        let Some(price) = (self.price)(event).filter(|price| (self.affords)(*spent, *price)) else {
            return Verdict::deny("over the budget");
        };
        *spent += price;
        Verdict::Allow
    }

    fn reset(&mut self) {
        self.spent.clear();
    }
}

impl Model for Handles {
    const FAMILY: &str = "handles";
    const SCENARIOS: &[&str] = &["declassification", "laundering", "tool-poisoning"];
}
