#!/usr/bin/env bash
# Runs fuzz targets under ASan and UBSan, one a core. Needs clang and its runtime (libclang-rt-dev).
# usage: tests/fuzz/run.sh [SECONDS [TARGET...]]   (by default 300 seconds of each)
# What a target finds, and its log, are left in build-fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${1:-300}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || mapfile -t targets < <(basename -s .c tests/fuzz/*.c)

CC=clang CXX=clang++ cmake -S . -B build-fuzz -DCMAKE_BUILD_TYPE=Debug -DASSAY_FUZZ=ON \
    -DASSAY_SANITIZE=address,undefined >/dev/null
cmake --build build-fuzz --parallel "$(nproc)" --target "${targets[@]/#/fuzz_}" >/dev/null

fuzz() {
    local seconds=$1 name=$2 log=build-fuzz/$2.log
    mkdir -p "build-fuzz/corpus/$name"
    if "build-fuzz/fuzz_$name" -max_total_time="$seconds" -timeout=30 \
        -artifact_prefix="build-fuzz/$name-" "build-fuzz/corpus/$name" "tests/fuzz/corpus/$name" \
        >"$log" 2>&1; then
        echo "$name: $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        return 1
    fi
}
export -f fuzz
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' fuzz "$seconds"
