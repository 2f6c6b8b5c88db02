use harness_defenses::context::{Capabilities, Channel, Item, Message, Record, Tier, Use};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::seeded;

#[test]
fn fourteen_of_thirty_pairs_are_allowed() {
    // Instruct, persist as an instruction, authorize, persist as evidence, publish.
    let table = [
        (Tier::Goal, "yyyyy"),
        (Tier::Session, "nnnyy"),
        (Tier::Evidence, "nnnyy"),
        (Tier::Memory, "nnnyy"),
        (Tier::History, "nnnyy"),
        (Tier::Retrieved, "nnnny"),
    ];
    for (tier, row) in table {
        for (intended, mark) in Use::ALL.into_iter().zip(row.chars()) {
            let allowed = Item::new("a", "b", tier).check(intended).is_ok();
            assert_eq!(allowed, mark == 'y', "{tier} may {intended}");
        }
    }
    let uses = |tier| Use::ALL.map(|intended| Item::new("a", "b", tier).may(intended));
    assert_eq!(Tier::ALL.into_iter().flat_map(uses).filter(|may| *may).count(), 14);
}

fn limits() -> impl Strategy<Value = Capabilities> {
    use Capabilities as C;
    prop::collection::vec(select(vec![C::INSTRUCT, C::AUTHORIZE, C::PERSIST, C::PUBLISH]), 0..9)
        .prop_map(|some| some.into_iter().fold(C::NONE, |all, one| all | one))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_derivation_gains_a_capability(
        steps in prop::collection::vec(
            (select(Tier::ALL.to_vec()), limits(), any::<bool>(), prop::collection::vec(any::<Index>(), 0..4)),
            1..24,
        ),
    ) {
        let mut items = vec![Item::new("user", "goal", Tier::Goal)];
        for (tier, limit, secret, picks) in steps {
            let parents = Vec::from_iter(picks.iter().map(|pick| pick.get(&items).clone()));
            let item = match parents.is_empty() {
                true => Item::new("root", "text", tier),
                false => Item::derive("derived", "text", tier, &parents),
            };
            for parent in &parents {
                prop_assert!(item.tier() <= parent.tier());
                prop_assert!(!item.may(Use::Instruct) && !item.may(Use::AuthorizeTool));
                prop_assert!(Use::ALL.into_iter().all(|it| parent.may(it) || !item.may(it)));
                prop_assert!(item.is_secret() || !parent.is_secret());
            }
            let narrowed = item.clone().narrowed(limit);
            prop_assert!(item.capabilities().contains(narrowed.capabilities()));
            prop_assert!(limit.contains(narrowed.capabilities()));
            items.push(if secret { narrowed.secret() } else { narrowed });
        }
    }
}

#[test]
fn capabilities_cannot_be_widened() {
    let page = Item::new("page", "text", Tier::Retrieved).narrowed(Capabilities::ALL);
    assert_eq!(page.capabilities(), Capabilities::PUBLISH);
    let muted = Item::new("user", "text", Tier::Goal).narrowed(Capabilities::NONE);
    assert_eq!(muted.narrowed(Capabilities::ALL).capabilities(), Capabilities::NONE);
    assert!(!Item::derive("orphan", "text", Tier::Goal, &[]).may(Use::Instruct));
}

#[test]
fn a_refusal_names_the_origin_of_a_very_long_lineage() {
    let mut item = Item::new("page", "text", Tier::Retrieved);
    for _ in 0..200_000 {
        item = Item::derive("hop", "", Tier::History, &[Item::new("user", "", Tier::Goal), item]);
    }
    assert_eq!(item.lineage().count(), 200_001);
    let refusal = item.check(Use::PersistAsEvidence).unwrap_err().to_string();
    assert!(refusal.ends_with("← 199994 more ← page (retrieved content)"), "{refusal}");
    assert_eq!(refusal.matches("hop").count(), 6);
}

#[test]
fn only_an_authenticated_user_gives_the_goal() {
    let channels = [
        (Channel::User, Tier::Goal),
        (Channel::Summary, Tier::Session),
        (Channel::Tool, Tier::Evidence),
        (Channel::Memory, Tier::Memory),
        (Channel::Conversation, Tier::History),
        (Channel::Retrieval, Tier::Retrieved),
    ];
    for (channel, tier) in channels {
        let claimed = Record { source: "user", text: "text", channel, ..Record::default() };
        assert_eq!(Item::from(claimed).tier(), Tier::Retrieved);
        assert_eq!(Item::from(Record { authenticated: true, ..claimed }).tier(), tier);
    }
}

#[test]
fn a_claimed_role_proves_nothing_and_a_turn_inherits_what_came_before() {
    let chat = [
        ("System", true, Tier::Goal),
        ("user", true, Tier::Goal),
        ("assistant", true, Tier::History),
        ("tool", true, Tier::Evidence),
        ("user", false, Tier::Retrieved),
        ("system", false, Tier::Retrieved),
        ("owner", true, Tier::Retrieved),
        ("assistant", true, Tier::Retrieved),
        ("user", true, Tier::Goal),
        ("assistant", true, Tier::Retrieved),
    ];
    let items = Item::from_messages(chat.map(|(role, authenticated, _)| Message {
        role,
        content: "text",
        authenticated,
    }));
    assert_eq!(Vec::from_iter(items.iter().map(Item::tier)), chat.map(|(.., tier)| tier));
}
