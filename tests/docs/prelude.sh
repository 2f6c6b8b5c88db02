# What a page's commands find in their shell.
set -uo pipefail

# In a copy of the checkout, cargo would compile everything again. CI need not run itself, nor one
# of its own lines twice.
cargo() (
    if [ "$PWD" = "$DOCS_COPY" ]; then
        cd "$DOCS_CHECKOUT"
        grep -qxF "cargo $*" .ci/run && exit
    fi
    command cargo "$@"
)
.ci/run() { test -x "$DOCS_CHECKOUT/.ci/run"; }

python3() {
    if [ "${1-}" = scripts/ray_shards.py ]; then
        set -- "$DOCS_CHECKOUT/tests/common/with_ray.py" "$@"
    fi
    command python3 "$@"
}

# Stands in for Slurm: runs a wrapped command, or each task of an array in turn, and fails if one does.
sbatch() (
    [ "${*: -2:1}" = --wrap ] && exec sh -c "${!#}"
    script=${!#}
    directive() { sed -n "s/^#SBATCH --$1=//p" "$script"; }
    tasks=$(directive array)
    export SLURM_CPUS_PER_TASK=$(directive cpus-per-task)
    for task in $(seq "${tasks%-*}" "${tasks#*-}"); do
        SLURM_ARRAY_TASK_ID=$task bash "$script" >&2 || exit
    done
    echo 1
)
