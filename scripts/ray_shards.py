"""Runs the shards of one harness command on a Ray cluster, and merges them.

    python3 scripts/ray_shards.py --shards 64 --out grid --file mine.so -- \\
        run --scenario all --plugin mine.so

The nodes need no shared disk: the executable and each --file travel with the work.
"""

import argparse
import ctypes
import hashlib
import io
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import ray

DONE, BAD_INPUT, FAULT = 0, 2, 3
PR_SET_PDEATHSIG = 1


def pack(paths: dict[str, Path]) -> bytes:
    """An archive with each path under its name."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for name, path in paths.items():
            archive.add(path, name)
    return packed.getvalue()


def unpack(packed: bytes, folder: Path) -> None:
    # The archives are this script's own, so even Python before 3.11.4, with no filter, may read them.
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(folder)


def end_with_parent() -> None:
    """Keeps a shard from running on after its worker has died."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def run_shard(bundle: bytes, command: list[str], shard: str, cpus: int) -> bytes | str:
    """The shard's folder, packed, or else why harness refused the command."""
    with tempfile.TemporaryDirectory(prefix="harness-shard-") as scratch:
        root = Path(scratch)
        unpack(bundle, root)
        (root / "files").mkdir(exist_ok=True)
        options = ["--shard", shard, "--threads", str(cpus), "--out", str(root / "out")]
        ran = subprocess.run(
            [str(root / "harness"), command[0], *options, *command[1:]],
            cwd=root / "files",
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            preexec_fn=end_with_parent if sys.platform == "linux" else None,
        )
        if ran.returncode == BAD_INPUT:
            return ran.stderr
        if ran.returncode not in (DONE, FAULT) or not (root / "out/run.json").exists():
            raise RuntimeError(f"shard {shard} ended with {ran.returncode}: {ran.stderr}")
        return pack({".": root / "out"})


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--shards", type=int, required=True, help="how many; a lost worker loses one")
    add("--out", type=Path, required=True, help="the folder of the merged run")
    add("--overwrite", action="store_true", help="replace a different run in it")
    add(
        "--file",
        type=Path,
        action="append",
        default=[],
        help="a file or folder to send along",
    )
    add("--harness", default="harness", help="the executable (default: from PATH)")
    add(
        "--address",
        default="auto",
        help="the cluster (default: RAY_ADDRESS, or a running one)",
    )
    add("--cpus", type=int, default=1, help="cores for each shard (default: 1)")
    add(
        "--retries",
        type=int,
        default=3,
        help="for each shard that is killed (default: 3)",
    )
    add(
        "command",
        nargs="+",
        help="after --: run or replay, without --out, --shard or --threads",
    )
    options = parser.parse_args()
    if min(options.shards, options.cpus) < 1 or options.retries < 0:
        parser.error("--shards and --cpus must be at least 1, and --retries at least 0")
    for path in options.file:
        if path.is_absolute() or ".." in path.parts or not path.exists():
            parser.error(f"--file {path}: give a relative path to something in this folder")
    found = shutil.which(options.harness)
    if found is None:
        parser.error(f"--harness {options.harness}: no such executable")
    options.harness = found
    return options


def main() -> int:
    options = read_options()
    files = {f"files/{path}": path for path in options.file}
    bundle = pack({"harness": Path(options.harness), **files})
    # Named by what was sent, so that the same command goes on and a changed one starts afresh.
    digest = hashlib.sha256(bundle + repr((options.command, options.shards)).encode())
    kept = options.out / f"shards-{digest.hexdigest()[:16]}"
    folders = {f"{n}/{options.shards}": kept / str(n) for n in range(1, options.shards + 1)}

    try:
        ray.init(address=options.address)
    except ConnectionError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    task = ray.remote(run_shard).options(
        num_cpus=options.cpus, max_retries=options.retries, retry_exceptions=True
    )
    sent = ray.put(bundle)
    waiting = {
        task.remote(sent, options.command, shard, options.cpus): shard
        for shard, folder in folders.items()
        if not folder.exists()
    }
    while waiting:
        (ready,), _ = ray.wait(list(waiting))
        shard = waiting.pop(ready)
        try:
            outcome = ray.get(ready)
        except ray.exceptions.RayError as error:
            outcome = str(error)
        if isinstance(outcome, str):
            print(f"shard {shard} failed: {outcome}", file=sys.stderr)
            return BAD_INPUT
        draft = folders[shard].with_suffix(".part")
        unpack(outcome, draft)
        draft.rename(folders[shard])
        print(f"shard {shard} is done", file=sys.stderr)

    merge = [options.harness, "merge", "--out", options.out, *folders.values()]
    status = subprocess.call(merge + ["--overwrite"] * options.overwrite)
    if status != BAD_INPUT:
        shutil.rmtree(kept)
    return status


if __name__ == "__main__":
    sys.exit(main())
