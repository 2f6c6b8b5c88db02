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

/// Starts a cluster, and runs the command in its arguments against it.
const WITH_CLUSTER: &str = r#"import os, subprocess, sys, ray
cluster = ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=1 << 29)
address = cluster.address_info["gcs_address"]
assert address.startswith("127.0.0.1:"), address
sys.exit(subprocess.call([sys.executable, *sys.argv[1:]], env={**os.environ, "RAY_ADDRESS": address}))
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

    // Without this file, Ray asks the metadata addresses of three clouds where it is running.
    desk.write("ray_bootstrap_config.yaml", "provider: {type: local}\n");
    let mut python = desk.command("python3", "-c");
    python.args([WITH_CLUSTER, &format!("{ROOT}/scripts/ray_shards.py"), "--harness", HARNESS]);
    let options = "--shards 3 --out spread --file mine.so --file coin.py --file harness_defense.py";
    python.args(shlex::split(&format!("{options} -- {line}")).unwrap());
    python.env("HOME", desk.path("")).env("RAY_USAGE_STATS_ENABLED", "0");
    // Off, it makes Ray listen on loopback alone.
    python.env("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0");
    let [stdout, _] = printed(0, &mut python);
    assert!(killed.exists());
    assert!(stdout.contains(&expected), "{stdout}");
    assert_eq!(desk.files_but_the_report("spread"), desk.files_but_the_report("single"));
}
