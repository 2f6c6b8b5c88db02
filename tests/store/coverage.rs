use harness::row::{Params, Value};
use harness::runner::Job;
use masec_harness::{App, bundled};

#[test]
#[ignore = "plays one and a half million episodes"]
fn over_a_thousand_seeds_the_intervals_cover_the_true_rate() {
    let poc1 = bundled::scenarios("poc1").unwrap().remove(0);
    let detector = App::new().catalog.stack("detector").unwrap();
    for agents in [1, 5, 10] {
        let params = Params::from([("agents".into(), Value::Integer(agents.into()))]);
        let cell = poc1.cell(&params).unwrap();
        let covers = |seed: &u64| {
            let row = Job::new("poc1", &cell, &detector, &params, *seed).run(500, &()).unwrap().row;
            let rate = row.containment.unwrap();
            (rate.low.unwrap()..=rate.high.unwrap()).contains(&0.7f64.powi(agents))
        };
        let covered = (0..1000).filter(covers).count();
        println!("{agents} agents: {covered} of 1000");
        assert!((930..=970).contains(&covered), "{agents} agents: {covered} of 1000");
    }
}
