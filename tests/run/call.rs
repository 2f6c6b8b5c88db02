use std::sync::Arc;

use harness::row::Results;
use harness::runner::Side;
use masec_harness::{App, Status};

#[test]
fn a_call_gives_the_printed_rows_and_cases_that_add_up_to_them() {
    let line = ["run", "-s", "label-creep", "-d", "taint", "--pool", "none", "--format", "json"];
    let call = App::new().call(line.map(String::from).into(), Arc::new(())).unwrap();
    let results: Results = serde_json::from_str(&call.printed).unwrap();
    assert_eq!(call.status, Status::Done);
    assert_eq!(results.manifest.command[1..], line);

    let cases = call.cases(Arc::new(())).unwrap();
    for row in &results.rows {
        for (side, rate) in [(Side::Attack, &row.containment), (Side::Task, &row.throughput)] {
            let own = cases.iter().filter(|case| case.params == row.params && case.side == side);
            assert_eq!(
                own.map(|case| case.successes).sum::<Option<u64>>(),
                rate.as_ref().map(|it| it.k)
            );
        }
    }
    assert!(cases.iter().any(|case| case.layer.as_deref() == Some("taint")));
}
