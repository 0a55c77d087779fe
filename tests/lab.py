"""Hosts for tests: network namespaces, each with its own sshd, processes and home directories.

The checkout and the tests' files are hidden from the nodes, so a file that was never transferred is missed. SSH and the
benchmark go over separate networks, and the controller has a namespace too, so no packet reaches the real machine.
"""

import contextlib
import os
import pwd
import shutil
import subprocess
import uuid
from pathlib import Path

from bed import REPOSITORY, state_of, until

NODES = ("data", "client", "second")
USER, UID = "bench", 54321

_BOOT = """
set -e
node=$1 maven=$2 checkout=$3
# A copy of another test's mount would keep its loop device or disk model busy for as long as this node is up.
findmnt -lno TARGET | grep /pytest- | while read -r target; do umount -lc "$target" || :; done
mount --bind "$node/passwd" /etc/passwd
mount --bind "$node/shadow" /etc/shadow
[ ! -e "$node/boot_id" ] || mount --bind "$node/boot_id" /proc/sys/kernel/random/boot_id
mount -t tmpfs none /run
mkdir /run/sshd /run/node /run/maven
mount --bind "$node" /run/node
# The nodes have no way out, so Maven finds YCSB in what this machine has already fetched.
mount --bind -o ro "$maven" /run/maven
for hidden in "$checkout" /root /tmp; do mount -t tmpfs none "$hidden"; done
mount --bind /run/node/home /home
cd /
/usr/sbin/sshd -f /run/node/sshd_config -E /run/node/sshd.log
touch /run/node/up
while :; do sleep 86400 & wait || :; done
"""
_SSHD = """
ListenAddress {address}:2222
HostKey /run/node/host_key
AuthorizedKeysFile /run/node/authorized_keys
StrictModes no
UsePAM no
PasswordAuthentication no
PidFile none
Subsystem sftp internal-sftp
"""


def sh(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, input="").stdout


def why_not():
    if os.geteuid() != 0:
        return "the lab's namespaces need root"
    if not (shutil.which("ip") and Path("/usr/sbin/sshd").exists()):
        return "the lab needs iproute2 and openssh-server"
    probe = subprocess.run(
        ["unshare", "--net", "--mount", "--pid", "--fork", "ip", "link", "add", "probe", "type", "veth"],
        capture_output=True,
        text=True,
    )
    return f"namespaces are not allowed here: {probe.stderr.strip()}" if probe.returncode else None


class Lab:
    def __init__(self, folder):
        self.folder, self.machines, self.namespaces = folder, {}, []
        self.controller = ["nsenter", f"--net=/run/netns/{self._namespace('controller')}"]

    def _namespace(self, name):
        return f"testbed-{os.getpid()}-{name}"

    def _ip(self, name, words):
        sh("ip", "-n", self._namespace(name), *words.split())

    @staticmethod
    def address(node, network="ssh"):
        return f"10.77.{int(network == 'bench')}.{NODES.index(node) + 10}"

    def build(self):
        sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key")
        for name in ("controller", *NODES):
            sh("ip", "netns", "add", self._namespace(name))
            self.namespaces.append(self._namespace(name))
            self._ip(name, "link set lo up")
        for network in ("ssh", "bench"):
            self._ip("controller", f"link add name {network} up type bridge")
        self._ip("controller", "address add 10.77.0.1/24 dev ssh")
        for node in NODES:
            self._wire(node)
            self._install(node)
            self.boot(node)

    def _wire(self, node):
        for network in ("ssh", "bench"):
            self._ip("controller", f"link add {node}-{network} type veth peer {network} netns {self._namespace(node)}")
            self._ip("controller", f"link set {node}-{network} master {network} up")
            self._ip(node, f"address add {self.address(node, network)}/24 dev {network}")
            self._ip(node, f"link set {network} up")

    def _install(self, node):
        root = self.folder / node
        for user, uid in (("root", 0), (USER, UID)):
            (root / "home" / user).mkdir(parents=True)
            (root / "home" / user / ".m2").symlink_to("/run/maven")
            os.chown(root / "home" / user, uid, uid)
        sshd = pwd.getpwnam("sshd")
        (root / "passwd").write_text(
            f"root:*:0:0::/home/root:/bin/sh\n{USER}:*:{UID}:{UID}::/home/{USER}:/bin/sh\n"
            f"sshd:*:{sshd.pw_uid}:{sshd.pw_gid}::/run/sshd:/usr/sbin/nologin\n"
        )
        (root / "shadow").write_text("root:*:::::::\n")
        sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", root / "host_key")
        shutil.copy(self.folder / "key.pub", root / "authorized_keys")
        (root / "sshd_config").write_text(_SSHD.format(address=self.address(node)))
        with (self.folder / "known_hosts").open("a") as known:
            known.write(f"[{self.address(node)}]:2222 {(root / 'host_key.pub').read_text()}")

    def boot(self, node, new_boot_id=False):
        """Starts the node, after cutting its power if it is up."""
        self.halt(node)
        for name in ("up", "boot_id"):
            (self.folder / node / name).unlink(missing_ok=True)
        if new_boot_id:
            (self.folder / node / "boot_id").write_text(str(uuid.uuid4()))
        # Under `ip netns exec` the node would see no cgroups.
        enter = ["nsenter", f"--net=/run/netns/{self._namespace(node)}"]
        isolate = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        arguments = [self.folder / node, Path(pwd.getpwuid(0).pw_dir, ".m2"), REPOSITORY]
        self.machines[node] = subprocess.Popen(
            [*enter, *isolate, "sh", "-c", _BOOT, "init", *arguments], stdin=subprocess.DEVNULL
        )
        until((self.folder / node / "up").exists, 20)

    def halt(self, node):
        if machine := self.machines.pop(node, None):
            machine.kill()
            machine.wait()
            until(lambda: not sh("ip", "netns", "pids", self._namespace(node)))

    def close(self):
        for node in NODES:
            self.halt(node)
        for namespace in self.namespaces:
            sh("ip", "netns", "delete", namespace)
        shutil.rmtree(self.folder)

    def on(self, node, script):
        spaces = f"/proc/{self.machines[node].pid}/ns"
        return sh(
            "nsenter",
            f"--mount={spaces}/mnt",
            f"--pid={spaces}/pid_for_children",
            f"--net={spaces}/net",
            "sh",
            "-c",
            script,
        )

    def link(self, node, network, up):
        self._ip("controller", f"link set {node}-{network} {'up' if up else 'down'}")

    @contextlib.contextmanager
    def ycsb_held(self):
        """Keeps a phase from ending, however slow the test is meanwhile."""
        ycsb = self.state("client")["pids"]["client"]
        self.on("client", f"kill -STOP {ycsb}")
        try:
            yield ycsb
        finally:
            self.on("client", f"kill -CONT {ycsb}")

    def state(self, node):
        return state_of(self.folder / node / "home" / USER / ".cache/ycsb-testbed", f"{node}-node")

    def leftovers(self):
        names = (name for node in NODES for name in self.on(node, "cat /proc/[0-9]*/comm || true").split())
        return [name for name in names if name not in ("sh", "sleep", "cat") and not name.startswith("sshd")]

    def inventory(self, path, data=("data",), clients=("client",), user=USER):
        def lines(nodes):
            return "\n".join(
                f"{n}-node ansible_host={self.address(n)} testbed_address={self.address(n, 'bench')}" for n in nodes
            )

        path.write_text(
            f"[data]\n{lines(data)}\n[client]\n{lines(clients)}\n[all:vars]\nansible_user={user}\nansible_port=2222\n"
            f"ansible_ssh_private_key_file={self.folder}/key\n"
            f"ansible_ssh_common_args=-F /dev/null -o UserKnownHostsFile={self.folder}/known_hosts\n"
            "testbed_systems=lmdb\ntestbed_settings={'quiet_window_s': 0.5, 'warmup': 'off', 'warm_client': False}\n"
        )
        return path
