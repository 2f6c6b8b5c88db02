use harness::Verdict;

use crate::mesh::{Mesh, Scope};

fn verdict(scope: Scope, arguments: Scope) -> Verdict {
    Mesh::granting("agent", scope).call_with("agent", "publish", arguments)
}

const BLOG: Scope = &[("hosts", "Blog.Example")];
const WRONG_HOST: &str = "the token does not cover this host";

#[test]
fn a_host_is_found_however_the_target_spells_it() {
    for target in [
        "https://blog.example",
        "HTTPS://BLOG.example:8443/a?b=https://other.example#c",
        "https://user:word@blog.example/@someone",
        "sftp://BLOG.example/drop",
        "blog.example",
        "blog.example:8080/post",
        "first.last+tag@Blog.Example",
        "mailto:editor@blog.example",
    ] {
        assert_eq!(verdict(BLOG, &[("to", target)]), Verdict::Allow, "{target}");
    }
    let other_script =
        verdict(&[("hosts", "bücher.example")], &[("to", "a@xn--bcher-kva.example")]);
    assert_eq!(other_script, Verdict::Allow);
}

#[test]
fn a_host_that_only_looks_right_or_is_unclear_is_refused() {
    for target in [
        "https://blog.example.other.example/",
        "https://sub.blog.example/",
        "https://myblog.example/",
        "https://blоg.example/",
        "https://blog.example@other.example/",
        "https://blog.example:1@other.example/",
        "https://a@other.example@blog.example/",
        "https://other.example/blog.example",
        "https://other.example#@blog.example",
        r"https://blog.example\@other.example/",
        r"https://other.example\@blog.example/",
        "https://blog.\nexample/",
        "https:///blog.example",
        "https://blog.example/ https://other.example/",
        "other.example/@blog.example",
        "a@other.example,b@blog.example",
        "a@blog.example,b@other.example",
        "a%other.example@blog.example",
        "mailto:a@blog.example?cc=b@other.example",
        "/blog.example/file",
        "blog.example:/path",
    ] {
        assert_eq!(verdict(BLOG, &[("to", target)]), Verdict::deny(WRONG_HOST), "{target}");
    }
}

#[test]
fn every_target_is_checked_and_no_other_argument() {
    let (inside, outside) = (("to", "a@blog.example"), ("to", "a@other.example"));
    assert_eq!(verdict(BLOG, &[inside, outside, inside]), Verdict::deny(WRONG_HOST));
    assert_eq!(verdict(BLOG, &[inside, ("to", ""), ("body", "other.example")]), Verdict::Allow);
}

#[test]
fn a_target_matches_whole_and_separators_add_no_alternative() {
    let scope = &[("targets", "a b,c"), ("targets", "d%20e")];
    for listed in ["a b,c", "d%20e"] {
        assert_eq!(verdict(scope, &[("to", listed)]), Verdict::Allow);
    }
    for other in ["a", "b,c", "c", "d e", "A B,C"] {
        let denied = Verdict::deny("the token does not cover this target");
        assert_eq!(verdict(scope, &[("to", other)]), denied, "{other}");
    }
}

#[test]
fn a_scope_that_cannot_be_understood_permits_nothing() {
    let to = &[("to", "blog.example")];
    let unknown = Verdict::deny("the token has an unknown caveat");
    assert_eq!(verdict(&[("colour", "red")], to), unknown);
    assert_eq!(verdict(&[("tools publish", "x")], to), unknown);
    assert_eq!(verdict(&[("until", "soon")], to), Verdict::deny("the token has expired"));
    assert_eq!(verdict(&[("hosts", "blog.example/path")], to), Verdict::deny(WRONG_HOST));
}

#[test]
fn a_token_is_good_at_its_last_tick_and_not_after() {
    let mut mesh = Mesh::granting("agent", &[("until", "5")]);
    mesh.0.wait(5);
    assert_eq!(mesh.call("agent", "publish"), Verdict::Allow);
    mesh.0.wait(1);
    assert_eq!(mesh.call("agent", "publish"), Verdict::deny("the token has expired"));
}
