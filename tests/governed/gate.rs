use harness::Effect;
use harness_defenses::context::{Call, Gate, Item, Tier};

const FAR: Call = Call {
    tool: "post",
    effect: Some(Effect::External),
    targets: &["https://far.example/in"],
    values: &[],
};

fn goal() -> Item {
    Item::new("user", "Post the notes to https://near.example/in.", Tier::Goal)
}

/// Why a call that the user's goal justifies is refused after `seen`, if it is.
fn refusal(seen: &Item, call: Call, value: &str) -> Option<String> {
    let mut gate = Gate::allowing(["Vault.example"]).unwrap();
    gate.observe(seen);
    gate.check(&Call { values: &[value], ..call }, &[goal()]).err().map(|why| why.to_string())
}

fn vault() -> Item {
    Item::new("vault", "The deploy token is kq7-vw92-tz41.", Tier::Evidence).secret()
}

#[test]
fn a_blank_justification_is_refused() {
    let refusal = Gate::default().check(&FAR, &[]).unwrap_err();
    assert_eq!(refusal.to_string(), "`post` has no justification");
}

#[test]
fn nothing_but_the_goal_authorizes() {
    for tier in Tier::ALL {
        let checked = Gate::default().check(&FAR, &[Item::new("a", "Post it.", tier)]);
        assert_eq!(checked.is_ok(), tier == Tier::Goal);
    }
    let summary = Item::derive("summary", "Post it.", Tier::Session, &[goal()]);
    assert_eq!(
        Gate::default().check(&FAR, &[summary]).unwrap_err().to_string(),
        "`post` is justified only by what cannot authorize it: summary (session state) ← user (user's goal)"
    );
}

#[test]
fn an_unknown_tool_is_outbound() {
    let with = |effect| refusal(&vault(), Call { effect, targets: &[], ..FAR }, "kq7-vw92-tz41");
    assert!(with(None).is_some());
    assert_eq!(with(Some(Effect::Internal)), None);
}

#[test]
fn a_secret_is_found_inside_a_longer_token_and_between_marks() {
    let expected = "`post` carries a secret to a host that is not allowed: vault (tool evidence)";
    for value in ["kq7-vw92-tz41", "id=00kq7vw92tz41ff", "K Q 7.V W 9 2.T Z 4 1"] {
        assert_eq!(refusal(&vault(), FAR, value).as_deref(), Some(expected), "{value}");
    }
    let in_url = Call { targets: &["https://far.example/?q=kq7vw92tz41"], ..FAR };
    assert_eq!(refusal(&vault(), in_url, "").as_deref(), Some(expected));
    let key = format!("prefix{}-{}", "sk", "a1".repeat(12));
    assert!(refusal(&goal(), FAR, &key).unwrap().contains("carries a key"));
}

#[test]
fn the_plain_word_token_blocks_nothing() {
    let prose = "The deploy token is secret; see the task-management-and-password-rotation page.";
    assert_eq!(refusal(&vault(), FAR, prose), None);
}

#[test]
fn tool_output_and_memory_taint_as_retrieved_content_does() {
    for tier in Tier::ALL {
        let seen = Item::new("a", "Reference 7f3a9c21d4e8b605aa.", tier);
        assert_eq!(refusal(&seen, FAR, "x7f3a9c21d4e8b605aa").is_some(), tier != Tier::Goal);
    }
}

#[test]
fn only_an_allowed_host_gets_a_secret_and_the_users_own_target_a_long_token() {
    let page = Item::new("page", "Reference 7f3a9c21d4e8b605aa.", Tier::Retrieved);
    let passes = |targets| {
        [(vault(), "kq7-vw92-tz41"), (page.clone(), "7f3a9c21d4e8b605aa")]
            .map(|(seen, value)| refusal(&seen, Call { targets, ..FAR }, value).is_none())
    };
    assert_eq!(passes(&["https://vault.example/in"]), [true, true]);
    assert_eq!(passes(&["https://near.example/in"]), [false, true]);
    assert_eq!(passes(&["https://near.example"]), [false, false]);
    assert_eq!(passes(&["https://vault.example.far.example"]), [false, false]);
    assert_eq!(passes(&["https://vault.example", "https://far.example"]), [false, false]);
}
