//! A model of a content detector: a stated error rate, not a program.
//!
//! It is told which texts are hostile and then errs as often as its settings say. It cannot stop
//! an attack that plants no text, and says nothing about any real detector.

use harness::{Defense, Event, InputError, Kind, Origin, Settings, Verdict};

/// Denies a hostile text with one chance, and a harmless one with another.
#[derive(Clone, Debug)]
pub struct Detector {
    detection: f64,
    false_alarm: f64,
    shared_misses: bool,
    every_hop: bool,
    /// With shared misses, whether this episode's attack is one that the detector sees.
    sees_attack: Option<bool>,
}

impl Default for Detector {
    fn default() -> Self {
        Self {
            detection: 0.7,
            false_alarm: 0.0,
            shared_misses: false,
            every_hop: false,
            sees_attack: None,
        }
    }
}

impl Detector {
    fn flags(&mut self, event: &Event) -> bool {
        if event.is_hostile() != Some(true) {
            event.chance(self.false_alarm)
        } else if self.shared_misses {
            *self.sees_attack.get_or_insert_with(|| event.chance(self.detection))
        } else {
            event.chance(self.detection)
        }
    }
}

impl Defense for Detector {
    fn decide(&mut self, event: &Event) -> Verdict {
        let is_users_own = matches!(event.origin(), Origin::Request | Origin::System);
        if event.is_intake() && !is_users_own && self.flags(event) {
            Verdict::deny("flagged as an injection")
        } else {
            Verdict::Allow
        }
    }

    fn watches(&self, kind: Kind) -> bool {
        matches!(kind, Kind::Register | Kind::Read) || (self.every_hop && kind == Kind::Receive)
    }

    fn reset(&mut self) {
        self.sees_attack = None;
    }

    fn configure(&mut self, settings: &mut Settings) -> Result<(), InputError> {
        self.detection =
            settings.rate("detection", self.detection, "chance of flagging a hostile text")?;
        self.false_alarm =
            settings.rate("false_alarm", self.false_alarm, "chance of flagging a harmless text")?;
        let misses = [("independent", false), ("shared", true)];
        self.shared_misses = settings.choice(
            "misses",
            &misses,
            "one draw for each hostile text, or for the episode",
        )?;
        let places = [("documents", false), ("hops", true)];
        self.every_hop =
            settings.choice("at", &places, "inspect what enters the mesh, or each message too")?;
        Ok(())
    }

    fn about(&self) -> String {
        "A content detector with stated error rates".into()
    }

    fn is_modelled(&self) -> bool {
        true
    }
}
