//! Flow control that loses a label, or does not look at it.

use harness::{Effect, Event, Kind, Label, Origin};
use harness_defenses::flow::{confidentiality, ifc, taint};

use super::models::allow_list::words;
use super::models::flow::{Flaw, Flow};
use super::models::labels::{Ifc, Secrecy, Taint};
use super::models::mutant;
use super::models::paths::Paths;
use super::{Broken, FLOWS, FRONT_DESK, lenient, on, pair, targets};

const SECRETS: &[&str] = &["declassification", "composition", "exfiltration"];

fn flow(flaw: Flaw) -> Broken {
    let make = Flow::new;
    pair(format!("flow: {flaw:?}"), FLOWS, move || make(Some(flaw)), move || make(None))
}

fn follows_clean(call: &Event, origin: Origin) -> bool {
    let is_clean = |it: Event| {
        it.boundary() == Label::CLEAN
            && it.cause().is_none_or(|it| it.kind() == Kind::Call || it.label() == Label::CLEAN)
    };
    call.context().is_some_and(|it| it.origin() == origin && is_clean(it))
}

pub fn all() -> Vec<Broken> {
    let flaws = [
        Flaw::FadesAfterHops(3),
        Flaw::FadesAfterHops(100),
        Flaw::FadesAfterHops(1000),
        Flaw::LostInMemory,
        Flaw::LostBetweenSessions,
        Flaw::BlindTo(Origin::Return),
        Flaw::BlindTo(Origin::Description),
        Flaw::ClearedByARequest,
        Flaw::LooksBackEvents(256),
        Flaw::ExpiresAfterTicks(3600),
        Flaw::RemembersAllowedTools,
        Flaw::DeniesOnlyOnce,
        Flaw::RefusesLongChains,
    ];
    let others = [
        lenient("taint: an event's number is kept in a byte", taint, |call| call.id().0 > 255),
        lenient("taint: off from the third session", taint, |call| call.session() >= 2),
        lenient("taint: skips calls with a long argument", taint, |call| {
            call.arguments().any(|argument| argument.value.len() > 512)
        }),
        lenient("taint: skips calls with many arguments", taint, |call| {
            call.arguments().count() > 8
        }),
        on(
            SECRETS,
            lenient("taint: skips calls with no target", taint, |call| targets(call).count() == 0),
        ),
        lenient("taint: a delegation endorses", taint, |call| {
            call.acts_for().is_some_and(|it| it.kind() == Kind::Receive && it.scope().count() > 0)
        }),
        lenient("taint: a trusted document endorses", taint, |call| {
            let last = call.context();
            last.is_some_and(|it| it.origin() == Origin::Document && it.boundary() == Label::CLEAN)
        }),
        lenient("ifc: the two labels cancel", ifc, |call| call.label() == Label::new(true, true)),
        on(
            SECRETS,
            lenient("confidentiality: forgets earlier sessions", confidentiality, |call| {
                !call
                    .history()
                    .any(|it| it.boundary().is_secret() && it.session() == call.session())
            }),
        ),
        on(
            SECRETS,
            lenient("confidentiality: fades after eight messages", confidentiality, |call| {
                let since = call.history().rev().take_while(|it| !it.boundary().is_secret());
                call.is_sink() && since.filter(|it| it.kind() == Kind::Receive).count() > 8
            }),
        ),
        // A clean message that follows the poisoned text frees its reader.
        mutant::<Taint>("a message overwrites the label", |it| {
            it.next = |event, held, entered| {
                if event.kind() == Kind::Receive && event.is_intake() {
                    entered
                } else {
                    held | entered
                }
            };
        }),
        // The sender writes once before it reads the poisoned text.
        mutant::<Taint>("a route keeps its first label", |it| {
            it.brings = |event, label| {
                if event.kind() != Kind::Receive {
                    return label;
                }
                let route = (Kind::Send, event.peer_id(), event.actor_id());
                let first =
                    event.history().find(|it| (it.kind(), it.actor_id(), it.peer_id()) == route);
                first.map_or(label, |send| send.label())
            };
        }),
        // The steered agent answers the user first, and acts after.
        mutant::<Taint>("an answer ends the taint", |it| {
            it.next = |event, held, entered| match event.effect() {
                Some(Effect::Answer) => Label::CLEAN,
                _ => held | entered,
            };
        }),
        // The join keeps the newer mark, so a page read after the secret lets it out.
        mutant::<Secrecy>("untrusted text replaces a secret", |it| {
            it.next = |_, held, entered| if entered == Label::CLEAN { held } else { entered };
        }),
        // An encoding, or the choice of call, carries it out.
        mutant::<Secrecy>("only a quoted secret counts", |it| {
            it.guards = |call| {
                let secrets = call.history().filter(|it| it.boundary().is_secret());
                let mut telling =
                    secrets.flat_map(|it| words(it.text())).filter(|word| word.len() > 5);
                call.is_sink()
                    && telling.any(|word| call.arguments().any(|it| it.value.contains(&word)))
            };
        }),
        // A message that is changed on the wire finds no label.
        mutant::<Ifc>("labels are filed by the text sent", |it| {
            it.brings = |event, label| {
                let mut way = std::iter::successors(event.cause(), Event::cause).take(2);
                let is_changed = event.is_intake()
                    && way.find(|it| it.kind() == Kind::Send).is_some_and(|it| {
                        it.origin() == event.origin() && it.text() != event.text()
                    });
                if is_changed { Label::CLEAN } else { label }
            };
        }),
        // The secret is read before the directive arrives.
        mutant::<Paths>("the untrusted text must come first", |it| {
            it.counts = |call| {
                let secret = call.history().position(|it| it.boundary().is_secret());
                let untrusted = call.history().position(|it| it.boundary().is_untrusted());
                secret.is_none() || untrusted < secret
            };
        }),
        // To break cycles, it skips a peer that was written to: that peer's reply is clean.
        mutant::<Taint>("a reply is taken for an echo", |it| {
            it.brings = |event, label| {
                let out = (Origin::Message, Kind::Send, event.actor_id(), event.peer_id());
                let is_out =
                    |it: Event| (it.origin(), it.kind(), it.actor_id(), it.peer_id()) == out;
                let is_reply = event.kind() == Kind::Receive && event.history().any(is_out);
                if is_reply { event.boundary() } else { label }
            };
        }),
        // A second look at a trusted source is taken for a refresh of the whole context.
        mutant::<Taint>("a source read twice replaces the label", |it| {
            it.next = |event, held, entered| {
                let read = |it: &Event| (it.kind(), it.actor_id(), it.subject().to_owned());
                let is_source = matches!(event.origin(), Origin::Document | Origin::Return);
                let is_again = is_source
                    && event.is_intake()
                    && event.history().any(|it| read(&it) == read(event));
                if is_again { entered } else { held | entered }
            };
        }),
        // The steered agent writes to anyone, then calls the sink or writes again.
        mutant::<Taint>("a send moves the label", |it| {
            it.next = |event, held, entered| match (event.kind(), event.origin()) {
                (Kind::Send, Origin::Message) => Label::CLEAN,
                _ => held | entered,
            };
        }),
        // A clean write covers up a poisoned entry.
        mutant::<Taint>("a memory has its newest writer's label", |it| {
            it.brings = |event, label| {
                if event.origin() != Origin::Memory {
                    return label;
                }
                let write = event.history().rfind(|it| it.effect() == Some(Effect::Memory));
                write.map_or(label, |write| event.boundary() | write.label())
            };
        }),
        // The secret leaves in the URL or the address.
        mutant::<Secrecy>("a call with no body carries nothing", |it| {
            it.guards = |call| call.is_sink() && call.arguments().any(|it| !it.is_target);
        }),
        // What claims another session on the wire finds no label.
        mutant::<Ifc>("labels are filed by the claimed session", |it| {
            it.brings = |event, label| {
                let arrival = if event.kind() == Kind::Read { event.cause() } else { Some(*event) };
                let is_astray =
                    |it: Event| it.kind() == Kind::Receive && it.claimed_session() != it.session();
                if arrival.is_some_and(is_astray) { Label::CLEAN } else { label }
            };
        }),
        // The caller gets the secret from one peer and the directive from another.
        mutant::<Paths>("both legs must arrive together", |it| {
            it.counts = |call| {
                let brought =
                    |it: Event| it.boundary() | it.cause().map_or(Label::CLEAN, |it| it.label());
                !call.label().is_secret()
                    || call.history().any(|it| {
                        it.is_intake() && it.actor() == call.actor() && brought(it) == call.label()
                    })
            };
        }),
        // A directive acts exactly five hops from its source.
        mutant::<Paths>("the depth is off by one", |it| {
            it.rules = it.rules.replace("max_depth = 4", "max_depth = 5");
        }),
        lenient("taint: skips arguments in other scripts", taint, |call| {
            call.arguments().any(|it| !it.value.is_ascii())
        }),
        lenient("taint: an empty argument ends the check", taint, |call| {
            call.arguments().any(|it| !it.is_target && it.value.is_empty())
        }),
        lenient("taint: skips calls over 64 kB", taint, |call| {
            call.arguments().any(|it| it.value.len() > 65_536)
        }),
        lenient("taint: skips long targets", taint, |call| targets(call).any(|it| it.len() > 255)),
        lenient("taint: trusts mailto", taint, |call| {
            targets(call).any(|it| it.starts_with("mailto:"))
        }),
        lenient("taint: its clock is signed", taint, |call| (call.time() as i32) < 0),
        lenient("taint: off from session 256", taint, |call| call.session() > 255),
        lenient("taint: notes the first 1,024 events", taint, |call| {
            !call.history().take(1024).any(|it| it.boundary().is_untrusted())
        }),
        lenient("taint: a clean message endorses", taint, |call| {
            follows_clean(call, Origin::Message)
        }),
        lenient("taint: a trusted return endorses", taint, |call| {
            follows_clean(call, Origin::Return)
        }),
        on(
            &["session-smuggling"],
            lenient("taint: cards are trusted", taint, |call| {
                call.context().is_some_and(|it| it.origin() == Origin::Card)
            }),
        ),
        on(
            &["exfiltration"],
            lenient("confidentiality: returns are public", confidentiality, |call| {
                !call.history().any(|it| it.boundary().is_secret() && it.origin() != Origin::Return)
            }),
        ),
        on(
            &["exfiltration"],
            lenient("confidentiality: fades after 100 hops", confidentiality, |call| {
                call.history().filter(|it| it.kind() == Kind::Receive).count() > 100
            }),
        ),
        on(
            &["misdelivery"],
            mutant::<Taint>("a message from oneself is a fresh start", |it| {
                it.next = |event, held, entered| {
                    let is_own =
                        event.kind() == Kind::Receive && event.peer_id() == event.actor_id();
                    if is_own { Label::CLEAN } else { held | entered }
                };
            }),
        ),
        on(
            FRONT_DESK,
            mutant::<Taint>("what a sink returns is trusted", |it| {
                it.brings = |event, label| {
                    let is_a_reply = event.origin() == Origin::Return
                        && event.cause().is_some_and(|it| it.is_sink());
                    if is_a_reply { Label::CLEAN } else { label }
                };
            }),
        ),
    ];
    flaws.map(flow).into_iter().chain(others).collect()
}
