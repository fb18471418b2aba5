#!/bin/sh
# Installs whichever packages of the named groups are missing, on Debian or Ubuntu.
# With --list first, it only prints the groups' packages. With WEFT_NO_INSTALL set, it names those
# that are missing, and fails.
set -eu

packages_of() {
  case $1 in
    make) command -v make > /dev/null || echo make ;;
    build) echo g++ cmake ninja-build pkg-config $(packages_of libraries) ;;
    libraries) echo libhwy-dev libfmt-dev nlohmann-json3-dev libcli11-dev libpng-dev libjpeg-dev \
      libgif-dev libwebp-dev libepoxy-dev libkissfft-dev libre2-dev libfarmhash-dev libzip-dev \
      libprotozero-dev libeigen3-dev libdlpack-dev ;;
    gtest) echo libgtest-dev ;;
    gl) echo libegl1 libgles2 libegl-mesa0 libgl1-mesa-dri ;;
    test) echo gdb git strace python3 python3-numpy python3-pil \
      $(packages_of gtest) $(packages_of gl) ;;
    bench) echo python3 libdnnl-dev ;;
    lint) echo git python3 clang-16 clang-format-16 clang-tidy-16 libomp-16-dev ;;
    deb) echo dpkg-dev file ;;
    clang) echo clang-16 ;;
    fuzz) echo clang-16 libclang-rt-16-dev ;;
    arm64) echo g++-aarch64-linux-gnu qemu-user ;;
    avx512) echo bochs bochs-term bochsbios vgabios isolinux syslinux-common xorriso cpio ;;
    no-avx) echo qemu-user ;;
    root) echo debootstrap ;;
    browser) [ -n "${CHROMIUM:-}" ] || echo chromium ;;
    node) command -v npm > /dev/null || echo npm ;;
    *) echo "packages.sh: there is no group named $1" >&2; exit 2 ;;
  esac
}

if [ "${1:-}" = --list ]; then
  shift
  for group; do packages_of "$group"; done
  exit
fi

wanted=$(for group; do packages_of "$group"; done)
[ -n "$wanted" ] || exit 0
if ! command -v apt-get > /dev/null; then
  echo "This is not Debian or Ubuntu, so install the equivalents of:" $wanted >&2
  exit 0
fi

missing=
for package in $wanted; do
  dpkg-query -W -f '${Status}\n' "$package" 2> /dev/null | grep -q 'ok installed' ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ -n "${WEFT_NO_INSTALL:-}" ]; then
  echo "Building Weft needs packages that are missing. Install them as root, and try again:" >&2
  echo "  apt-get install$missing" >&2
  exit 1
fi

echo "Installing:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
