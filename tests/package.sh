#!/usr/bin/env bash
# Builds the last commit from a fresh clone, and shows that the example runs, away from any checkout,
# after `cmake --install` and from the Debian package's files. It changes nothing on this machine.
# usage: tests/package.sh   (needs dpkg-dev and file)
set -euo pipefail

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

expect_the_fog_to_fail() {
    local prefix=$1 code=0
    "$prefix/bin/assay" run "$prefix/share/assay/examples/helmet/job.json" \
        --report report.html >table.txt || code=$?
    if [ "$code" != 1 ] || ! grep -q 'under fog-3' table.txt || ! grep -q fog-3 report.html; then
        cat table.txt
        echo "$prefix: expected exit code 1 and a report on fog-3, but the code was $code" >&2
        exit 1
    fi
}

git clone --quiet "$repository" clone
# The image is built from only what .dockerignore lets through, so this build is too.
sed -n 's|^!|/|p' clone/.dockerignore | git -C clone sparse-checkout set --no-cone --stdin
cmake -S clone -B clone/build >/dev/null
cmake --build clone/build --parallel "$(nproc)" --target package >/dev/null
cmake --install clone/build --prefix "$scratch/installed" >/dev/null
mv clone/build/assay_*.deb assay.deb
rm -rf clone

dpkg-deb --field assay.deb Depends | grep -q libmicrohttpd
dpkg-deb --extract assay.deb unpacked
test -s unpacked/usr/lib/assay/libduckdb.so
expect_the_fog_to_fail installed
expect_the_fog_to_fail unpacked/usr
echo "The example runs when installed, and from the package."
