#!/bin/bash
# Runs the `sh` blocks of the README and the tutorial, as if in the root of a clone. A section that
# needs a missing toolkit or library is left out.
# shellcheck source=tests/commands/support.sh
source "$(dirname "$0")/support.sh"
ln -s "$build" build
ln -s "$root"/{traces,workloads,examples,include} .
# PyTorch runs on the stand-ins too.
[[ -d $build/lib/gsim ]] || unset TORCH_PYTHON
# Only Python, since its folder may have another nvcc.
if [[ -n ${TORCH_PYTHON:-} ]]; then
    mkdir bin
    # shellcheck disable=SC2016 # for that script
    printf '#!/bin/sh\nexec "$TORCH_PYTHON" "$@"\n' >bin/python
    chmod +x bin/python
    PATH=$PWD/bin:$PATH
fi

for page in README.md docs/tutorial.md; do
    rm -f section.*
    awk '/^## / { count++ } /^```$/ { file = "" } file { print >file } /^```sh$/ { file = sprintf("section.%02d", count) }' "$root/$page"
    for section in section.*; do
        ! grep -q nvcc "$section" || [[ -d $build/lib/gsim ]] || continue
        ! grep -q python "$section" || [[ -n ${TORCH_PYTHON:-} ]] || continue
        expect 0 bash -euo pipefail "$section"
    done
done
has study/results.csv '^traces/jacobi.gtrace,'
[[ ! -e tiled.html ]] || has tiled.json bank_conflicts
[[ -z ${TORCH_PYTHON:-} ]] || has model.json '"perceptron"' small_grid
