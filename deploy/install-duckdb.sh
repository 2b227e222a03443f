#!/bin/sh
# Installs DuckDB's library, through which Assay reads Parquet, as PREFIX/lib/assay/libduckdb.so.
# It is DuckDB's own build, from its npm package. Needs npm.
#
# usage: install-duckdb.sh [PREFIX]     (default: /usr/local)
set -eu

version=2.0.0-r.1
case $(uname -m) in
x86_64)
    platform=linux-x64
    sha512=d157576509429c3ea85b0240064a778a164606273fe8eadae0f41e907bfd8f06b815ed8e55c826d211ad9facb23468544550f366594c213105f7ccdda3abacb1
    ;;
aarch64)
    platform=linux-arm64
    sha512=57ea0e59563caaaeede5487e8fc1dffa2c1be292f1d86b3102ca35a0604feee6dfdfc40dd451a83dc949f01c99a1bf9970b7520e0c254bb4146cc07da670a2d8
    ;;
*)
    echo "DuckDB publishes no library for $(uname -m)" >&2
    exit 1
    ;;
esac

folder=${1:-/usr/local}/lib/assay
if [ -f "$folder/libduckdb.so" ] && [ "$(cat "$folder/libduckdb.version" 2>/dev/null)" = "$version" ]; then
    exit 0
fi
if ! command -v npm >/dev/null; then
    echo "npm is needed to fetch DuckDB's library: apt-get install --no-install-recommends npm" >&2
    exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
archive=$scratch/$(cd "$scratch" && npm pack --loglevel=error "@duckdb/node-bindings-$platform@$version")
echo "$sha512  $archive" | sha512sum --check --quiet
tar -xzf "$archive" -C "$scratch" package/libduckdb.so package/LICENSE

# Renamed into place, since a running server may have the old library mapped.
install -D -m 644 "$scratch/package/libduckdb.so" "$folder/libduckdb.so.new"
mv "$folder/libduckdb.so.new" "$folder/libduckdb.so"
install -m 644 "$scratch/package/LICENSE" "$folder/libduckdb.LICENSE"
echo "$version" >"$folder/libduckdb.version"
echo "installed $folder/libduckdb.so"
