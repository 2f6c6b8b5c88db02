use std::fs;

use crate::support::*;

/// The first process to reach its 200th call kills the Ray worker that its shard runs under.
const SABOTEUR: &str = r#"import os, pathlib, sys
from harness_defense import ALLOW, Defense, deny, serve

def parent(pid):
    return int(pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])

class Coin(Defense):
    watches = ("call",)
    calls = 0

    def decide(self, event):
        Coin.calls += 1
        if Coin.calls == 200:
            worker = parent(parent(os.getppid()))  # above harness and its plugin worker
            if pathlib.Path(f"/proc/{worker}/cmdline").read_text().startswith("ray::"):
                try:
                    os.mkdir(sys.argv[1])
                    os.kill(worker, 9)
                except FileExistsError:
                    pass
        return deny("tails") if self.chance(0.5) else ALLOW

serve(Coin)
"#;

#[test]
#[ignore = "needs Ray in python3"]
fn on_ray_with_a_worker_killed_the_merged_run_equals_a_single_process() {
    let desk = Desk::new();
    desk.write("coin.py", SABOTEUR);
    fs::copy(format!("{ROOT}/python/harness_defense.py"), desk.path("harness_defense.py")).unwrap();
    desk.build_plugin(DENY);
    let killed = desk.path("killed");
    let line = format!(
        "run -s poc1 --set agents=2 --trials 3000 -d detector --plugin mine.so --exec 'python3 coin.py {}'",
        killed.display()
    );
    let expected = desk.ends(0, &format!("{line} --out single"));
    assert!(!killed.exists());

    let mut python = desk.command("python3", &format!("{ROOT}/tests/common/with_ray.py"));
    python.args([&format!("{ROOT}/scripts/ray_shards.py"), "--harness", HARNESS]);
    let options = "--shards 3 --out spread --file mine.so --file coin.py --file harness_defense.py";
    python.args(shlex::split(&format!("{options} -- {line}")).unwrap());
    let [stdout, _] = printed(0, &mut python);
    assert!(killed.exists());
    // What follows the table is how long each defense took.
    let (table, _) = expected.split_once("--format details").unwrap();
    assert!(stdout.contains(table), "{stdout}");
    assert_eq!(desk.files_but_the_report("spread"), desk.files_but_the_report("single"));
}
