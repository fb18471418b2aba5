#!/bin/bash
# clean_root.sh CHECK...: runs each check in a fresh root of this machine's Debian release.
# It needs to be root. The checks are `deb FILE`, `npm TARBALL_OR_GIT_URL` and `readme`.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d /var/tmp/weft.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root

# What is mounted and started there ends with the command.
inside() {
  unshare --mount --pid --fork chroot "$root" env HOME=/root DEBIAN_FRONTEND=noninteractive \
    PATH=/usr/sbin:/usr/bin:/sbin:/bin sh -ec "mount -t proc proc /proc; cd /root; $1"
}

install_inside() {
  inside "apt-get update -qq; apt-get install -qq --no-install-recommends $1 > /dev/null"
}

expect() {
  diff <(printf '%b' "$2") <(inside "$1")
}

check_deb() {
  cp "$1" "$root/root/weft.deb"
  cp "$checkout/examples/data/cat.png" "$root/root"
  install_inside ./weft.deb
  expect "weft eval 'round(mean(a, [0, 1]))' a=cat.png" 'Tensor\n    [148, 111, 87]\n'
}

check_npm() {
  npm install --prefix "$root/root" --no-audit --no-fund --allow-git=all @tensorflow/tfjs "$1"
  megabytes=$(du -sm --apparent-size "$root/root/node_modules/weft-node" | cut -f1)
  echo "Installed, weft-node takes $megabytes MB."
  [ "$megabytes" -lt 15 ]
  cp "$checkout/examples/data/cat.png" "$root/root"
  cat > "$root/root/use.js" << 'END'
const tf = require('weft-node');
tf.node.decodeImage(require('fs').readFileSync('cat.png')).mean([0, 1]).round().print();
END
  install_inside nodejs
  expect 'node use.js' 'Tensor\n    [148, 111, 87]\n'
}

check_readme() {
  git -C "$checkout" archive --prefix=weft/ HEAD | tar -xC "$root/root"
  inside 'cd weft; ./run demo; test -s build/portrait.png; ./run test'
}

release="$(. /etc/os-release && echo "$VERSION_CODENAME")"
unshare --mount debootstrap --variant=minbase "$release" "$work/clean" > /dev/null
# The roots download through this machine's network, so they trust the certificates that it does.
cp -a --parents /usr/local/share/ca-certificates "$work/clean"
while [ $# -gt 0 ]; do
  rm -rf --one-file-system "$root"
  cp -a "$work/clean" "$root"
  case $1 in
    deb | npm) "check_$1" "$2"; echo "$1: passed"; shift 2 ;;
    readme) check_readme; echo "$1: passed"; shift ;;
    *) echo "clean_root.sh: there is no check named $1" >&2; exit 2 ;;
  esac
done
