"""Refuses slips in an inventory that Ansible would accept, and then act on in the wrong place."""

import re
from collections.abc import Iterable, Mapping

from ycsb_testbed.model.errors import Refusal, did_you_mean

_VARIABLES = (
    "ansible_become_password",
    "ansible_connection",
    "ansible_host",
    "ansible_password",
    "ansible_port",
    "ansible_private_key_file",
    "ansible_python_interpreter",
    "ansible_ssh_common_args",
    "ansible_ssh_extra_args",
    "ansible_ssh_host",
    "ansible_ssh_port",
    "ansible_ssh_private_key_file",
    "ansible_ssh_user",
    "ansible_user",
    "testbed_address",
    "testbed_build_file",
    "testbed_cache",
    "testbed_labels",
    "testbed_prefixes",
    "testbed_settings",
    "testbed_study",
    "testbed_system",
    "testbed_systems",
    "testbed_volume_device",
    "testbed_volume_fstype",
    "testbed_workdir",
)
# With or without a collection's name before it.
_CONNECTION = re.compile(r"(\w+\.\w+\.)?(local|ssh|smart|paramiko|libssh|\w+_ssh)")
_COMMENT = re.compile(r"\s[#;]\s")
_FREE_TEXT = re.compile(r"\w+_(password|args)")


def _less_one_letter(name: str) -> set[str]:
    """Two names share one of these if a letter was dropped, added, changed or moved."""
    return {name, *(name[:index] + name[index + 1 :] for index in range(len(name)))}


_MEANT = {slip: name for name in _VARIABLES for slip in _less_one_letter(name)}


def check_names(names: Iterable[str]) -> None:
    """A name that is far from all of ours is the user's own, as is `testbed_workdir2`."""
    for name in names:
        if name in _VARIABLES or name[-1:].isdigit():
            continue
        if shared := _less_one_letter(name.lower().replace("-", "_")) & _MEANT.keys():
            meant = {_MEANT[slip] for slip in shared}
            raise Refusal(
                f"The inventory sets {name}, which nothing reads.{did_you_mean(name, meant)} "
                "If it is a variable of your own, give it a less similar name."
            )


def check_values(host: str, variables: Mapping[str, object]) -> None:
    for name in _VARIABLES:
        value = variables.get(name)
        if isinstance(value, str) and _COMMENT.search(value) and not _FREE_TEXT.fullmatch(name):
            raise Refusal(
                f"The inventory's {name} for {host} is '{value}'. Ansible takes a comment after "
                "a value in a [GROUP:vars] section as part of it. Put it on a line of its own."
            )
    connection = str(variables.get("ansible_connection") or "ssh")
    if not _CONNECTION.fullmatch(connection):
        raise Refusal(
            f"The inventory's ansible_connection for {host} is '{connection}'."
            f"{did_you_mean(connection, ['local', 'ssh'])} "
            "The test-bed reaches a host by ssh, or by local if it is this machine."
        )
