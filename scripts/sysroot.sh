#!/bin/sh
# Unpacks Debian's arm64 packages of Weft's libraries into a folder, for cmake/arm64.cmake.
# apt works on lists of its own there, so the machine's packages and architectures stay as they are.
set -eu

mkdir -p "$1"
root=$(realpath "$1")
wanted=$("$(dirname "$0")/packages.sh" --list libraries gtest gl)
[ "$(cat "$root/packages" 2> /dev/null)" != "$wanted" ] || exit 0

mkdir -p "$root/apt/lists/partial" "$root/apt/archives/partial"
touch "$root/apt/status"
apt_get() {
  apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$root/apt" \
    -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt" "$@"
}
apt_get update
apt_get install --download-only --no-install-recommends libc6-dev $wanted
for package in "$root"/apt/archives/*.deb; do
  dpkg-deb --extract "$package" "$root"
done
rm -r "$root/apt"

# An absolute link would lead out of the folder.
find "$root" -lname '/*' | while read -r link; do
  ln -sfnr "$root$(readlink "$link")" "$link"
done
echo "$wanted" > "$root/packages"
