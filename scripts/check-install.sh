#!/usr/bin/env bash
# Installs the last commit as a user would, deletes the source, and uses what was installed:
# `harness run`, then `harness new` and the steps that it prints, in each language.
#
#   scripts/check-install.sh git|package [options of cargo install, such as --debug]
set -euo pipefail

way=${1:?give `git` or `package`}
shift
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# In a folder that it has used before, cargo takes an older commit's libraries for this one's.
export CARGO_BUILD_BUILD_DIR=$work/build
unset CARGO_TARGET_DIR

mkdir "$work/source"
cd "$work/source"
git clone --quiet "$root" checkout

case $way in
git)
    cargo install --locked --root "$work/installed" --git "file://$PWD/checkout" "$@"
    ;;
package)
    (cd checkout && CARGO_BUILD_BUILD_DIR=$work/source/packing cargo package --workspace --no-verify)
    for archive in checkout/target/package/*.crate; do tar -xmzf "$archive"; done
    rm -rf checkout
    # The libraries are on no registry, so cargo is told where their archives were unpacked.
    patches=()
    for library in masec-harness-core masec-harness-defenses; do
        patches+=(--config "patch.crates-io.$library.path='$(echo "$PWD/$library"-[0-9]*)'")
    done
    cargo install --root "$work/installed" --path masec-harness-[0-9]* "${patches[@]}" "$@"
    ;;
*)
    echo "unknown way \`$way\`; give \`git\` or \`package\`" >&2
    exit 2
    ;;
esac

cd "$work"
rm -rf source
export PATH=$work/installed/bin:$PATH

harness run --scenario poc1 | grep taint
for language in rust c python; do
    harness new "gate-$language" --lang "$language" | sed -n 's/^    //p' >steps.sh
    bash -eux steps.sh >output.txt
    grep "^ok .*gate-$language is repeatable" output.txt
    grep "gate-$language.*/" output.txt
done
echo "installed from $way: all steps work"
