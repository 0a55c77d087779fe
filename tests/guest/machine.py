"""An emulated machine like a user's laptop. It reaches no network, and forgets all changes when it is closed."""

import contextlib
import json
import socket
import subprocess
import time

import paramiko

from bed import until

LVM, BTRFS = "/data/lvm", "/data/btrfs"
DISKS = {LVM: "vdb", BTRFS: "vdc"}
_KERNEL_OPTIONS = "root=/dev/vda rw console=ttyS0 quiet mitigations=off"
_LAY_OUT_DISKS = f"""
vgcreate -q laptop /dev/vdb
lvcreate -q -n swap -L 1G laptop
lvcreate -q -n data -l 100%FREE laptop
mkswap -q /dev/laptop/swap
mkfs.ext4 -q -E lazy_itable_init=0 /dev/laptop/data
mkfs.btrfs -q /dev/vdc
cat >> /etc/fstab <<END
/dev/laptop/swap none swap sw 0 0
/dev/laptop/data {LVM} ext4 defaults 0 0
/dev/vdc {BTRFS} btrfs defaults 0 0
END
mkdir -p {LVM} {BTRFS} && mount -a && swapon -a && chmod 1777 {LVM} {BTRFS} && sync
"""


class Machine:
    def __init__(self, image, folder):
        self._image, self._root = image, paramiko.SSHClient()
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        self._known_hosts = folder / "known_hosts"
        self._known_hosts.write_text(f"[127.0.0.1]:{self._port} {(image / 'host_key.pub').read_text()}")
        self._root.load_host_keys(self._known_hosts)
        drives = ["-drive", f"file={image}/disk.img,format=raw,if=virtio,snapshot=on"]
        for name in DISKS.values():
            with (folder / name).open("w") as disk:
                disk.truncate(8 << 30)
            drives += ["-drive", f"file={folder / name},format=raw,if=virtio,snapshot=on"]
        self._qemu = subprocess.Popen(
            [
                *("setpriv", "--pdeathsig", "KILL", "qemu-system-x86_64", "-accel", "tcg", "-m", "2G", "-nodefaults"),
                *("-display", "none", "-serial", f"file:{folder}/console.log", "-monitor", "stdio", *drives),
                *("-kernel", image / "vmlinuz", "-initrd", image / "initrd.img", "-append", _KERNEL_OPTIONS),
                *("-nic", f"user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:{self._port}-:22"),
                *("-device", "virtio-rng-pci"),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
        )

    def set_up(self):
        self._await_boot(after=None)
        self.sh(_LAY_OUT_DISKS)

    def close(self):
        self._root.close()
        self._qemu.kill()
        self._qemu.communicate()

    def sh(self, script):
        """As root, whose login logind leaves alone."""
        _, output, errors = self._root.exec_command(f"set -e\n{script}", timeout=300)
        printed, complaints = output.read().decode(), errors.read().decode()
        assert output.channel.recv_exit_status() == 0, script + printed + complaints
        return printed.strip()

    def _boot_id(self):
        return self.sh("cat /proc/sys/kernel/random/boot_id")

    def _await_boot(self, after):
        def is_up():
            assert self._qemu.poll() is None, "QEMU has ended"
            time.sleep(2)
            self._root.close()
            with contextlib.suppress(OSError, EOFError, paramiko.SSHException):
                self._root.connect(
                    *("127.0.0.1", self._port, "root"),
                    key_filename=str(self._image / "key"),
                    allow_agent=False,
                    look_for_keys=False,
                )
                return self._boot_id() != after
            return False

        until(is_up, 400)
        self.sh("systemctl is-system-running --wait || systemctl --failed")

    def reboot(self):
        before = self._boot_id()
        self.sh("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1 systemctl reboot")
        until(lambda: not self._root.get_transport().is_active(), 200)
        self._await_boot(before)

    def reset(self):
        """As by the button: what was not flushed is lost."""
        before = self._boot_id()
        self._qemu.stdin.write(b"system_reset\n")
        self._await_boot(before)

    def inventory(self, path, user, workdir):
        variables = {
            "ansible_host": "127.0.0.1",
            "ansible_port": self._port,
            "ansible_user": user,
            "ansible_ssh_private_key_file": str(self._image / "key"),
            "ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={self._known_hosts}",
            "ansible_timeout": 60,
            "testbed_workdir": workdir,
            "testbed_systems": "lmdb",
            "testbed_settings": {
                **{"quiet_window_s": 1, "warmup": "off", "warm_client": False, "verify_count": 10},
                "java_options": "-XX:TieredStopAtLevel=1",  # compiling well costs more here than it saves
            },
        }
        groups = {group: {"hosts": {"guest": None}} for group in ("data", "client")}
        path.write_text(json.dumps({"all": {"vars": variables, "children": groups}}))
        return path
