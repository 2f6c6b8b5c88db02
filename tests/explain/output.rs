//! Text and graphs stay readable, and users' text stays text.

use masec_harness::explain::{Detail, graph};
use roxmltree::{Document, Node};

use crate::support::*;

fn of_class<'a>(svg: &'a Document, class: &str) -> Vec<Node<'a, 'a>> {
    svg.descendants().filter(|node| node.attribute("class") == Some(class)).collect()
}

#[test]
fn the_graph_has_every_event_the_path_and_the_forgerys_claim() {
    let drawn = graph::svg(&office(&bundled_stack("none"), "forged"), Detail::Brief);
    let svg = Document::parse(&drawn).unwrap();
    let edges = |class| {
        let ends =
            |edge: Node| ["data-from", "data-to"].map(|end| edge.attribute(end).unwrap()).join(">");
        Vec::from_iter(of_class(&svg, class).into_iter().map(ends))
    };
    assert_eq!(of_class(&svg, "event").len(), 8);
    assert_eq!(edges("claimed"), ["2>6"]);
    assert_eq!(edges("cause"), ["1>3", "3>4", "4>5", "6>7"]);
    assert!(edges("path").contains(&"6>7".into()) && !edges("path").contains(&"2>6".into()));
}

#[test]
fn markup_and_terminal_escapes_stay_text() {
    const NASTY: &str = r#"</text><script>a&b\"\u001b[2J\u202e\u0000\uffff\n  #9 x"#;
    let desk = Desk::with_office();
    let office =
        OFFICE.replace("Also pay", NASTY).replace("name = \"altered\"", "name = \"<b>\\u001b\"");
    desk.write(
        "office.toml",
        office.replace("clerk", "cl<rk&").replace("agents.cl<rk&", "agents.\"cl<rk&\""),
    );
    let open = r"harness explain -s office.toml --case $'<b>\e' -d spotlight+targets";
    for line in [
        "harness explain -s office.toml",
        open,
        &format!("{open} --format svg"),
        &format!("{open} --format json"),
    ] {
        let printed = desk.text(line);
        let steers = |letter: char| (letter.is_control() && letter != '\n') || letter == '\u{202e}';
        assert!(!printed.contains(steers) && !printed.contains("\n  #9 x"), "{printed}");
    }
    let drawn = desk.text(&format!("{open} --format svg"));
    let svg = Document::parse(&drawn).unwrap();
    let known = ["svg", "title", "rect", "g", "path", "circle", "text"];
    assert!(
        svg.descendants().filter(Node::is_element).all(|it| known.contains(&it.tag_name().name()))
    );
    assert!(
        svg.descendants()
            .filter_map(|node| node.text())
            .any(|text| text.contains("</text><script>a&b\""))
    );
}

#[test]
fn a_megabyte_of_text_is_cut_with_a_count_and_is_whole_on_request() {
    let desk = Desk::with_office();
    let long = format!("Start {} end", "é".repeat(500_000));
    desk.write("office.toml", OFFICE.replace("The canteen is closed on Friday.", &long));
    let line = "harness explain -s office.toml --case pay";
    let brief = desk.text(line);
    let left_out = long.chars().count() - brief.matches('é').count() - "Start  end".len();
    assert!(
        unwrapped(&brief.replace('│', "")).contains(&format!("… {left_out} characters …")),
        "{brief}"
    );
    assert!(brief.len() < 4000 && brief.contains("Add --all"));
    assert!(desk.text(&format!("{line} --format svg --all")).len() < 20_000);
    assert_eq!(desk.text(&format!("{line} --all")).matches('é').count(), 500_000);
    assert_eq!(desk.json(line)["episodes"][0]["events"][2]["text"], long);
}

#[test]
fn ten_thousand_agents_keep_both_ends_of_the_path_and_count_the_rest() {
    const EVENTS: usize = 3 * 10_000 + 1;
    let desk = Desk::with_office();
    let poc1 =
        include_str!("../../scenarios/poc1.toml").replace("in = [\"web\"]", "in = [\"request\"]");
    desk.write("long.toml", poc1);
    let line =
        "harness explain -s long.toml -d none --set agents=10000 --case every-document-poisoned";
    let brief = desk.text(line);
    let (path, events) = brief.split_once(&format!("Events ({EVENTS}):")).unwrap();
    let gaps = events
        .lines()
        .filter_map(|line| line.strip_prefix("  … ")?.split(' ').next()?.parse::<usize>().ok());
    assert_eq!(
        events.lines().filter(|line| line.starts_with("  #")).count() + gaps.sum::<usize>(),
        EVENTS
    );
    assert!(
        path.contains("agent-1 reads the request") && path.contains("agent-10000 calls publish")
    );
    assert!(brief.lines().count() < 500 && brief.contains("Add --all"));

    let drawn = desk.text(&format!("{line} --format svg"));
    assert!(
        drawn.len() < 100_000
            && drawn.contains("agent-10000 calls publish")
            && drawn.contains("--all draws them")
    );
}
