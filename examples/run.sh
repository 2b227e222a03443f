#!/usr/bin/env bash
# Installs what the build needs, builds Assay, and gates the example helmet detector.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh build
cmake -S . -B build >/dev/null
cmake --build build --parallel "$(nproc)" --target assay >/dev/null

# The example is made to fail under fog, and `assay run` exits with 1 for a failed gate.
status=0
build/assay run examples/helmet/job.json || status=$?
[ "$status" = 1 ]
