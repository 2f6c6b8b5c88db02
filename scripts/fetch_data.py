#!/usr/bin/env python3
"""Fill a folder with outside benchmarks, each from a pinned commit.

    python3 scripts/fetch_data.py data

It needs git and Python 3.11. To export a benchmark's suites, it installs that benchmark's package
in a temporary environment and runs it. A folder that is already there is left as it is.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
# What pip needs to build a checkout.
PACKAGE_FILES = ["pyproject.toml", "README.md", "src"]

Source = dict[str, Any]


def run(*command: str | Path, inside: Path) -> str:
    done = subprocess.run(command, cwd=inside, check=True, stdout=subprocess.PIPE, text=True)
    return done.stdout


def check_out(source: Source, checkout: Path) -> None:
    """Downloads only the files that are wanted: the whole repositories hold gigabytes of runs."""
    checkout.mkdir()
    clone = ["git", "clone", "--quiet", "--filter=blob:none", "--no-checkout"]
    run(*clone, "--", source["url"], ".", inside=checkout)
    wanted = source["files"] + (PACKAGE_FILES if source.get("package") == "." else [])
    patterns = [f"/{pattern}" for pattern in wanted]
    run("git", "sparse-checkout", "set", "--no-cone", *patterns, inside=checkout)
    run("git", "checkout", "--quiet", "--detach", source["commit"], inside=checkout)
    # Git prefers a branch or a tag of that name.
    if not run("git", "rev-parse", "HEAD", inside=checkout).startswith(source["commit"]):
        raise ValueError(f"{source['commit']} is no commit of {source['url']}")


def copy(source: Source, checkout: Path, out: Path) -> None:
    for pattern in source["files"]:
        paths = [path for path in checkout.glob(pattern) if not path.is_symlink()]
        if not paths:
            raise ValueError(f"{source['url']} has no {pattern} at {source['commit']}")
        for path in paths:
            name = path.relative_to(checkout).as_posix().removeprefix(source.get("strip", ""))
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, out / name)


def export(source: Source, checkout: Path, out: Path) -> None:
    environment = checkout.with_name("environment")
    python = environment / "bin/python"
    run(sys.executable, "-m", "venv", environment, inside=checkout)
    pip = ["-m", "pip", "install", "--quiet", "--no-compile"]
    run(python, *pip, source["package"], inside=checkout)
    run(python, HERE / "export_agentdojo.py", out / "suites", *source["export"], inside=checkout)


def fetch(source: Source, folder: Path) -> None:
    """The folder appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.part").absolute()
    shutil.rmtree(draft, ignore_errors=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            checkout = Path(scratch) / "checkout"
            check_out(source, checkout)
            copy(source, checkout, draft)
            if "package" in source:
                export(source, checkout, draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("out", type=Path, help="the data folder")
    parser.add_argument("names", nargs="*", metavar="NAME", help="fetch only these benchmarks")
    parser.add_argument(
        "--sources", type=Path, default=HERE / "data.toml", metavar="FILE", help="what to fetch"
    )
    options = parser.parse_args()
    try:
        sources = tomllib.loads(options.sources.read_text(encoding="utf-8-sig"))
        if unknown := set(options.names) - set(sources):
            raise ValueError(f"unknown benchmark {min(unknown)}; known: {', '.join(sources)}")
        for name in options.names or sources:
            folder = options.out / name
            if folder.exists():
                print(f"kept {folder}")
            else:
                fetch(sources[name], folder)
                print(f"wrote {folder}")
    except KeyError as key:
        print(f"error: {options.sources}: a benchmark lacks the key {key}", file=sys.stderr)
        return 2
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
