"""Logs in with the keys that OpenSSH would offer: IdentityFile, IdentityAgent, IdentitiesOnly."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

import paramiko
from paramiko.agent import AgentSSH
from paramiko.pkey import UnknownKeyType


def agent_socket(identity_agent: str) -> str | None:
    """The socket that this value of IdentityAgent stands for."""
    if identity_agent == "none":
        return None
    if identity_agent == "SSH_AUTH_SOCK" or identity_agent.startswith("$"):
        return os.environ.get(identity_agent.removeprefix("$"))
    return identity_agent


class _Agent(AgentSSH):
    """paramiko's own class knows only the socket in SSH_AUTH_SOCK."""

    def __init__(self, connection: socket.socket, path: str | None) -> None:
        super().__init__()
        if path:
            # Like ssh, go on to the key files when the agent does not answer.
            with contextlib.suppress(OSError, paramiko.SSHException):
                connection.connect(path)
                self._connect(connection)  # type: ignore[attr-defined]


def _fingerprints(key_files: list[str]) -> set[str]:
    """ssh-keygen reads them without the passphrase, and from the public half alone."""
    halves = [half for path in key_files for half in (path, f"{path}.pub") if os.path.exists(half)]
    words: set[str] = set()
    for half in halves:
        command = ["ssh-keygen", "-l", "-E", "sha256", "-f", half]
        listed = subprocess.run(command, input="", capture_output=True, text=True)
        words.update(listed.stdout.split())
    return {word for word in words if word.startswith("SHA256:")}


@dataclass
class Login:
    """An `auth_strategy` for paramiko."""

    user: str
    password: str | None
    key_files: list[str]
    agent: str | None
    identities_only: bool

    def authenticate(self, transport: paramiko.Transport) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            for key in self._keys(_Agent(connection, self.agent).get_keys()):
                with contextlib.suppress(paramiko.SSHException):
                    transport.auth_publickey(self.user, key)
                    break  # accepted, though the server may want the password too
        if self.password and not transport.is_authenticated():
            transport.auth_password(self.user, self.password)
        if not transport.is_authenticated():
            files = ", ".join(filter(os.path.exists, self.key_files)) or "none"
            raise paramiko.AuthenticationException(
                f"no key was accepted for {self.user} (key files: {files}; "
                f"agent: {self.agent or 'none'}). A key with a passphrase must be in the agent"
            )

    def _keys(self, in_agent: tuple[paramiko.AgentKey, ...]) -> Iterator[paramiko.PKey]:
        """The named keys come first, because a server hangs up after a few wrong ones."""
        named = _fingerprints(self.key_files) if in_agent else set()
        yield from (key for key in in_agent if key.fingerprint in named)
        for path in self.key_files:
            if key := self._read(path):
                yield key
        if not self.identities_only:
            yield from (key for key in in_agent if key.fingerprint not in named)

    def _read(self, path: str) -> paramiko.PKey | None:
        """None for a file that is absent, locked, or only the public half."""
        unusable = (OSError, TypeError, ValueError, paramiko.SSHException, UnknownKeyType)
        for passphrase in {None, self.password.encode() if self.password else None}:
            with contextlib.suppress(*unusable):
                return paramiko.PKey.from_path(path, passphrase)  # type: ignore[arg-type]
        return None
