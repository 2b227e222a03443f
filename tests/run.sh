#!/usr/bin/env bash
# Installs what the tests need, then runs them all under AddressSanitizer and UBSan.
# Arguments go to pytest, as in `tests/run.sh -k parquet`.
set -euo pipefail
cd "$(dirname "$0")/.."

deploy/install-packages.sh test
deploy/install-duckdb.sh build
npm ci --silent --prefix tests/http/server/webhooks
npm ci --silent --prefix examples/client

build() {
    local folder=$1
    shift
    cmake -S . -B "$folder" "$@" >/dev/null
    cmake --build "$folder" --parallel "$(nproc)" >/dev/null
}
build build
build build-asan -DCMAKE_BUILD_TYPE=Debug -DASSAY_SANITIZE=address,undefined -DASSAY_TESTS=ON

export ASSAY_DUCKDB_LIBRARY=$PWD/build/lib/assay/libduckdb.so
# Without this, Criterion counts a test that leaks as passing.
export ASAN_OPTIONS=abort_on_error=1

# Criterion also exits with 0 when it finds no test.
build-asan/unit_tests 2>&1 | tee build-asan/unit_tests.log
grep -q 'Tested: [1-9]' build-asan/unit_tests.log

# The sanitizers' build is barely optimised, so the values are checked in the release build too.
ASSAY_BINARY=build/assay /usr/bin/python3 -m pytest -q tests/http/test_{cases,examples}.py

# A sanitizer keeps freed memory, so this one test needs the plain build.
ASSAY_BINARY=build/assay /usr/bin/python3 -m pytest -q tests -k memory_is_flat
ASSAY_BINARY=build-asan/assay /usr/bin/python3 -m pytest -q -rs tests "$@"

# The server behaves the same on either store.
ASSAY_TEST_STORE=postgres ASSAY_BINARY=build-asan/assay /usr/bin/python3 -m pytest -q \
    tests/http/server tests/http/access
