#!/usr/bin/env bash
# Installs whichever Debian or Ubuntu packages are missing.
# usage: install-packages.sh [build|test|lint]...   (build is always included)
set -euo pipefail

packages=(build-essential cmake pkg-config ca-certificates libmicrohttpd-dev libjansson-dev
    libsqlite3-dev uuid-dev libarchive-dev libfast-float-dev libgnutls28-dev libexpat1-dev
    libxxhash-dev libunistring-dev libturbojpeg0-dev libpng-dev libexif-dev zlib1g-dev
    libisal-dev libzstd-dev libcctz-dev tzdata libpq-dev)
# Any flavour of libcurl will do, and they conflict with each other.
pkg-config --exists libcurl 2>/dev/null || packages+=(libcurl4-gnutls-dev)

for group in "$@"; do
    case $group in
    build) ;;
    test)
        packages+=(libcriterion-dev curl jq zstd openssl sqlite3 poppler-utils python3-pytest
            python3-yaml python3-jsonschema python3-numpy python3-scipy python3-pil python3-opencv
            opencv-data python3-skimage python3-sklearn python3-selenium
            git python3-pandas python3-pip python3-setuptools python3-wheel postgresql)
        command -v npm >/dev/null || packages+=(npm)
        # Ubuntu has Chromium only as a snap; there the browser tests run if one is on PATH.
        if [ "$(sed -n 's/^ID=//p' /etc/os-release)" = debian ]; then
            packages+=(chromium chromium-headless-shell chromium-driver)
        fi
        ;;
    lint) packages+=(clang clang-format clang-tidy shellcheck mypy dpkg-dev file) ;;
    *)
        echo "usage: $0 [build|test|lint]..." >&2
        exit 2
        ;;
    esac
done

missing=()
for package in "${packages[@]}"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
