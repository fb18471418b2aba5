#!/bin/sh
# avx512.sh PROGRAM ARGUMENT...: runs a program on an emulated Ice Lake CPU, which has AVX-512 and
# VNNI. qemu has neither, so Bochs starts Debian's kernel for the program alone. That is a few
# hundred times slower than a real CPU, and the program has no files but its libraries.
set -euf

cache=${XDG_CACHE_HOME:-$HOME/.cache}/weft/kernel
if [ ! -f "$cache/vmlinuz" ]; then
  mkdir -p "$cache"
  package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends/ { print $2 }')
  (cd "$cache" && apt-get download -qq "$package" &&
    find . -name '*.deb' -exec dpkg-deb --fsys-tarfile {} ';' -delete |
    tar -xO --wildcards './boot/vmlinuz-*' > vmlinuz.part && mv vmlinuz.part vmlinuz)
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/root" "$work/disc"
strip -o "$work/root/program" "$1"
{ ldd "$1" | grep -o '/[^ ]*'; echo /bin/sh /bin/stty; } | xargs cp -L --parents -t "$work/root"
shift
# stty waits until the output has left the serial port.
printf '#!/bin/sh
/program "$@"
status=$?
/bin/stty sane
exit $status
' > "$work/root/init"
chmod +x "$work/root/init"

cd "$work"
(cd root && find . | cpio --quiet -o -H newc > ../disc/initrd)
cp "$cache/vmlinuz" /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 disc
# When the program ends, the kernel prints its status and resets the machine, which ends Bochs.
# Bochs gives wrong sizes for the compact forms of the saved registers, so they are turned off.
cat > disc/isolinux.cfg << END
default vmlinuz initrd=initrd console=ttyS0,115200 quiet mitigations=off cryptomgr.notests \
clearcpuid=xsaves,xsavec,pku,fsrm panic=-1 reboot=t -- $*
END
xorriso -as mkisofs -quiet -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table \
  -o disc.iso disc 2> /dev/null
cat > bochsrc << END
megs: 512
cpu: model=corei7_icelake_u, ips=200000000, reset_on_triple_fault=0
ata0-master: type=cdrom, path=disc.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.txt
display_library: term
sound: driver=dummy
panic: action=fatal
log: /dev/null
END
printf 'continue\nquit\n' > commands
TERM=dumb bochs -q -f bochsrc -rc commands < /dev/null > bochs.txt 2>&1 || true
[ -s serial.txt ] || cat bochs.txt >&2
grep -av '^\[ *[0-9]*\.[0-9]*\]' serial.txt || true
grep -aq 'kill init! exitcode=0x00000000' serial.txt
