"""Builds the guest's disk, and keeps it for later runs. All that can be is done here, at native speed."""

import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from ycsb_testbed.planning import sources

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "ycsb-testbed-guest")
_SETUP = Path(__file__).with_name("setup.sh")
_PACKAGES = [
    *("linux-image-amd64", "systemd-sysv", "systemd-oomd", "libpam-systemd", "dbus", "dbus-user-session", "polkitd"),
    *("openssh-server", "sudo", "python3", "python3-apt", "procps", "lvm2", "btrfs-progs", "e2fsprogs", "xfsprogs"),
    *("default-jdk-headless", "maven", "g++", "make", "pkg-config", "liblmdb-dev", "lmdb-utils", "libfuse3-dev"),
]
# These are left for the tests to install, from a repository on the guest's own disk.
_OFFER = """
apt-get install -qy --download-only --no-install-recommends postgresql redis-server
mkdir /srv/packages && mv /var/cache/apt/archives/*.deb /srv/packages && cd /srv/packages
for deb in *.deb; do
  dpkg-deb --field "$deb"
  echo "Filename: ./$deb"; echo "Size: $(stat -c %s "$deb")"; echo "SHA256: $(sha256sum < "$deb" | cut -c-64)"; echo
done > Packages
"""

run = functools.partial(subprocess.run, check=True, stdin=subprocess.DEVNULL)


def _apt(*command):
    return run(command, capture_output=True, text=True).stdout.splitlines()


def _mirror():
    mirrors = _apt("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
    assert mirrors, "The guest comes from this machine's Debian mirror, and apt knows of none. Run `apt-get update`."
    return mirrors[0]


def _make_system(archive):
    how_to_fetch = [line for line in _apt("apt-config", "dump") if re.match(r"Acquire::(https?::|Check-)", line)]
    run(
        [
            *("unshare", "--mount", "mmdebstrap", "--variant=apt", "--format=tar", "--architectures=amd64"),
            *(f"--aptopt={line}" for line in how_to_fetch),
            *("--dpkgopt=force-unsafe-io", "--dpkgopt=path-exclude=/usr/share/doc/*"),
            # The emulated machine needs few drivers, and would be slow to unpack them all.
            "--essential-hook=mkdir -p $1/etc/initramfs-tools/conf.d",
            "--essential-hook=echo MODULES=list > $1/etc/initramfs-tools/conf.d/guest",
            "--essential-hook=mkdir -p $1/usr/share/initramfs-tools/modules.d",
            r"--essential-hook=printf '%s\n' virtio_pci virtio_blk ext4 > $1/usr/share/initramfs-tools/modules.d/guest",
            f"--include={','.join(_PACKAGES)}",
            '--customize-hook=chroot "$1" apt-get clean',
            '--customize-hook=chroot "$1" sh -ec "$OFFER"',
            *("trixie", archive, f"deb {_mirror()} trixie main"),
        ],
        env={**os.environ, "OFFER": _OFFER},
    )


def _build_programs(root):
    """Into the cache that each user starts with. The test-bed finds them there, and does not build them again."""
    cache = "/etc/skel/.cache/ycsb-testbed"
    folders = {name: sources.folder_of(cache, name) for name in ("kvnode", "diskmodel", "bindings")}
    for name, folder in folders.items():
        for path, text in sources.files_of(name).items():
            file = Path(f"{root}{folder}", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
    make = ["chroot", root, "env", "-i", "PATH=/usr/bin", "make", "-s", "-C"]
    run([*make, folders["kvnode"], "OUT=build/lmdb", "ENGINE=lmdb"])
    run([*make, folders["diskmodel"]])
    for profile in ("", "postgresql"):  # with this machine's Maven, which knows where to fetch from
        out = Path(f"{root}{sources.ycsb_build(cache, profile)}")
        profiles = ["-P", profile] if profile else []
        run(["mvn", "-B", "-q", "package", f"-Dtestbed.out={out}", *profiles], cwd=f"{root}{folders['bindings']}")
        (out / "built").touch()


def _make_image(folder, system):
    root = folder.with_name("root")
    root.mkdir()
    folder.mkdir()
    run(["tar", "--numeric-owner", "--xattrs", "-xf", system, "-C", root])
    _build_programs(root)
    run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "guest", "-f", folder / "key"])
    run(["chroot", root, "sh", "-ec", _SETUP.read_text(), "setup", (folder / "key.pub").read_text()])
    shutil.copy(root / "etc/ssh/ssh_host_ed25519_key.pub", folder / "host_key.pub")
    for name in ("vmlinuz", "initrd.img"):
        shutil.copy(next(root.glob(f"boot/{name}-*")), folder / name)
    run(["mke2fs", "-q", "-t", "ext4", "-E", "lazy_itable_init=0", "-d", root, folder / "disk.img", "12G"])


def _cached(kind, inputs, make):
    """Named after what it is made from. It replaces the older ones of its kind."""
    path = CACHE / f"{kind}-{sources.digest(inputs)}"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        run(["rm", "-rf", "--one-file-system", *CACHE.glob(f"{kind}-*")])
        with tempfile.TemporaryDirectory(dir=CACHE) as staging:
            make(Path(staging, kind))
            Path(staging, kind).rename(path)
    return path


def build():
    """Returns a folder with the disk, the kernel and the SSH key."""
    system = _cached("system", [_PACKAGES, _OFFER], _make_system)
    inputs = [system.name, _SETUP.read_text(), *map(sources.files_of, ("kvnode", "diskmodel", "bindings"))]
    return _cached("image", inputs, functools.partial(_make_image, system=system))


if __name__ == "__main__":
    print(f"The guest's image is in {build()}")
