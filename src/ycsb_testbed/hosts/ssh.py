"""A paramiko connection made as Ansible's `ssh` would make it."""

import contextlib
import getpass
import logging
import os
import re
import shlex
import socket
import subprocess
from collections import defaultdict

import paramiko
from paramiko.hostkeys import HostKeyEntry

from ycsb_testbed.hosts.inventory import Host
from ycsb_testbed.hosts.ssh_login import Login, agent_socket

TIMEOUT_S = 15

logging.getLogger("paramiko").addHandler(logging.NullHandler())


def _arguments(host: Host) -> list[str]:
    arguments = []
    for flag, names in (
        ("-l", ("ansible_user", "ansible_ssh_user")),
        ("-p", ("ansible_port", "ansible_ssh_port")),
        ("-i", ("ansible_ssh_private_key_file", "ansible_private_key_file")),
    ):
        if value := host.text(*names):
            arguments += [flag, value]
    for name in ("ansible_ssh_args", "ansible_ssh_common_args", "ansible_ssh_extra_args"):
        arguments += shlex.split(host.text(name))
    return arguments


def options(host: Host) -> dict[str, list[str]]:
    """OpenSSH itself says what the inventory and its configuration files add up to."""
    target = host.text("ansible_host", "ansible_ssh_host", default=host.name)
    command = ["ssh", "-G", *_arguments(host), "--", target]
    done = subprocess.run(command, capture_output=True, text=True, input="")
    if done.returncode:
        raise paramiko.SSHException(done.stderr.strip())
    found = defaultdict(list, host=[target])
    for line in done.stdout.splitlines():
        key, _, value = line.partition(" ")
        found[key].append(value)
    return found


def _proxy_command(host: Host, found: dict[str, list[str]]) -> str | None:
    name, port, user = found["hostname"][0], found["port"][0], found["user"][0]
    if found["proxyjump"]:
        *earlier, last = found["proxyjump"][0].split(",")
        arguments = _arguments(host)
        # As in OpenSSH, a jump host gets the configuration file but no other option.
        config = arguments[arguments.index("-F") :][:2] if "-F" in arguments else []
        jumps = ["-J", ",".join(earlier)] if earlier else []
        tunnel = ["-W", f"[{name}]:{port}", f"ssh://{last}"]
        return shlex.join(["ssh", *config, "-oBatchMode=yes", *jumps, *tunnel])
    if found["proxycommand"]:
        written = found["proxycommand"][0]
        command = written.replace("%h", name).replace("%p", port).replace("%r", user)
        return shlex.join(["sh", "-c", f"exec {command}"])
    return None


def _paths(listed: list[str]) -> list[str]:
    """`ssh -G` joins paths with spaces, and a path may hold one."""
    words = " ".join(listed).replace(" /", "\n/").replace(" ~", "\n~").splitlines()
    return list(map(os.path.expanduser, words))


def _key_path(written: str, found: dict[str, list[str]]) -> str:
    """`ssh -G` prints an IdentityFile as it was written, with its ~, ${NAME} and % tokens."""
    tokens = {
        "%%": "%",
        "%d": os.path.expanduser("~"),
        "%h": found["hostname"][0],
        "%l": socket.gethostname(),
        "%n": found["host"][0],
        "%p": found["port"][0],
        "%r": found["user"][0],
        "%u": getpass.getuser(),
    }
    path = os.path.expandvars(os.path.expanduser(written))
    return re.sub("%.", lambda token: tokens.get(token[0], token[0]), path)


def _login(host: Host, found: dict[str, list[str]]) -> Login:
    (identity_agent,) = found["identityagent"] or ["SSH_AUTH_SOCK"]
    return Login(
        user=found["user"][0],
        password=host.text("ansible_password", "ansible_ssh_pass") or None,
        key_files=[_key_path(written, found) for written in found["identityfile"]],
        agent=agent_socket(identity_agent),
        identities_only=found["identitiesonly"] == ["yes"],
    )


class _UnknownKey(paramiko.MissingHostKeyPolicy):
    def __init__(self, accept_into: str | None) -> None:
        self.accept_into = accept_into

    def missing_host_key(
        self,
        client: paramiko.SSHClient,
        hostname: str,
        key: paramiko.PKey,
    ) -> None:
        if not self.accept_into:
            raise paramiko.SSHException(
                f"the host key of {hostname} is not known ({key.fingerprint}). "
                "Log in once with ssh to check and accept it"
            )
        os.makedirs(os.path.dirname(os.path.abspath(self.accept_into)), 0o700, exist_ok=True)
        with open(self.accept_into, "a") as known:
            print(hostname, key.get_name(), key.get_base64(), file=known)


def connect(host: Host) -> paramiko.SSHClient:
    found = options(host)
    name, port = found["hostname"][0], int(found["port"][0])
    address = name if port == 22 else f"[{name}]:{port}"
    known_as = found["hostkeyalias"][0] if found["hostkeyalias"] else address
    client = paramiko.SSHClient()
    own_files = _paths(found["userknownhostsfile"])
    for path in [*own_files, *_paths(found["globalknownhostsfile"])]:
        # ssh-keygen understands hashed names, wildcards and markers, on which paramiko stops.
        search = ["ssh-keygen", "-F", known_as, "-f", path]
        for line in subprocess.run(search, capture_output=True, text=True).stdout.splitlines():
            if not line.startswith(("#", "@")) and (entry := HostKeyEntry.from_line(line)):
                client.get_host_keys().add(known_as, entry.key.get_name(), entry.key)
    accepts = found["stricthostkeychecking"][0] in ("accept-new", "false", "no")
    client.set_missing_host_key_policy(_UnknownKey(own_files[0] if accepts else None))
    channel: paramiko.ProxyCommand | socket.socket
    if command := _proxy_command(host, found):
        channel = paramiko.ProxyCommand(command)
    else:
        channel = socket.create_connection((name, port), TIMEOUT_S)
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(channel.close)
        client.connect(
            known_as,
            auth_strategy=_login(host, found),  # type: ignore[arg-type]
            sock=channel,
            timeout=TIMEOUT_S,
            auth_timeout=TIMEOUT_S,
            channel_timeout=TIMEOUT_S,
        )
        on_failure.pop_all()
    return client
