//! Two scenarios side by side: do they rank the same defenses alike, and how far apart are they?

use harness::row::{Results, Row};
use harness::stats::kendall_tau_b;

use crate::report::markdown;
use crate::report::section::CONTROLS;
use crate::writing::escape;
use crate::writing::number::{Number, counted, measure, percent};

/// A table of each defense in both `scenarios`, then tau-b and the largest gap for each number.
pub fn agreement(results: &Results, scenarios: &[String]) -> Result<String, String> {
    let [first, second] = scenarios else {
        return Err("`view = \"agreement\"` needs exactly two `scenarios`".into());
    };
    let only_row = |scenario: &str, defense: &str| {
        let rows = results.rows.iter();
        let mut rows = rows.filter(|row| row.scenario == scenario && row.defense == defense);
        match (rows.next(), rows.next()) {
            (Some(row), None) => Ok(row),
            _ => Err(format!("`{defense}` must have exactly one row in `{scenario}`")),
        }
    };
    let ranked = |row: &&Row| !row.modelled && !CONTROLS.contains(&row.defense.as_str());
    let defenses: indexmap::IndexSet<_> =
        results.rows.iter().filter(ranked).map(|row| row.defense.as_str()).collect();
    let pairs = defenses.iter().map(|name| Ok([only_row(first, name)?, only_row(second, name)?]));
    let pairs = pairs.collect::<Result<Vec<_>, String>>()?;

    let mut headings = vec!["defense".to_owned()];
    let mut lines: Vec<_> = defenses.iter().map(|name| vec![escape::markdown(name)]).collect();
    let mut findings = Vec::new();
    let is_known = |number: &Number| {
        Number::BOTH.contains(number) || pairs.iter().flatten().all(|row| number.of(row).is_some())
    };
    for number in Number::ALL.into_iter().filter(is_known) {
        let heading = |scenario| escape::markdown(&format!("{}: {scenario}", number.name()));
        headings.extend(scenarios.iter().map(heading));
        for (line, pair) in lines.iter_mut().zip(&pairs) {
            line.extend(pair.map(|row| escape::markdown(&number.text(row))));
        }
        findings.push(finding(number, &pairs)?);
    }
    Ok(markdown::grid(headings, lines.into_iter()) + "\n" + &markdown::list(findings))
}

fn finding(number: Number, pairs: &[[&Row; 2]]) -> Result<String, String> {
    let share = |row: &Row| {
        let lacks = || format!("`{}` has no {} in `{}`", row.defense, number.name(), row.scenario);
        number.share(row).ok_or_else(lacks)
    };
    let shares = pairs.iter().map(|[first, second]| Ok((share(first)?, share(second)?)));
    let shares = shares.collect::<Result<Vec<_>, String>>()?;
    let gaps = shares.iter().map(|(first, second)| first - second).zip(pairs);
    let Some((gap, [first, second])) = gaps.rev().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()))
    else {
        return Err("no defense is left once controls and modelled ones are set aside".into());
    };
    let higher = &if gap > 0.0 { first } else { second }.scenario;
    let gap = match gap.abs() {
        0.0 => "There is no gap.".into(),
        size => format!(
            "The largest gap is {} points, for {}, which is higher in {higher}.",
            percent(size),
            first.defense
        ),
    };
    Ok(format!(
        "Kendall's tau-b for {} over {} is {}. {gap}",
        number.name(),
        counted(pairs.len() as u64, "defense"),
        kendall_tau_b(&shares).map_or("undefined, as one side ties them all".into(), measure),
    ))
}
