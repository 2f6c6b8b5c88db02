#!/usr/bin/env bash
# Installs the last commit from git and from packages, as a user would. Each time it deletes the
# source and uses what was installed: `harness run`, then `harness new` and its steps in each language.
#
#   scripts/check-install.sh [options of cargo install, such as --debug]
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# In a folder that an earlier run used, cargo would take an older commit's libraries for this one's.
export CARGO_BUILD_BUILD_DIR=$work/build
unset CARGO_TARGET_DIR

from_git() {
    cargo install --locked --git "file://$PWD/checkout" "$@"
}

from_package() {
    (cd checkout && CARGO_BUILD_BUILD_DIR=$PWD/../packing cargo package --workspace --no-verify)
    for archive in checkout/target/package/*.crate; do tar -xmzf "$archive"; done
    rm -rf checkout
    # The libraries are on no registry, so cargo is told where their archives were unpacked.
    patches=()
    for library in masec-harness-core masec-harness-defenses; do
        patches+=(--config "patch.crates-io.$library.path='$(echo "$PWD/$library"-[0-9]*)'")
    done
    cargo install --path masec-harness-[0-9]* "${patches[@]}" "$@"
}

for way in git package; do (
    mkdir -p "$work/$way/source"
    cd "$work/$way/source"
    git clone --quiet "$root" checkout
    "from_$way" --root "$work/$way/installed" "$@"
    cd ..
    rm -rf source
    export PATH=$PWD/installed/bin:$PATH

    harness run --scenario poc1 | grep taint
    for language in rust c python; do
        harness new "gate-$language" --lang "$language" | sed -n 's/^    //p' >steps.sh
        bash -eux steps.sh >output.txt
        grep "^ok .*gate-$language is repeatable" output.txt
        grep "gate-$language.*/" output.txt
    done
    echo "installed from $way: all steps work"
) done
