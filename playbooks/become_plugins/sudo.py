"""Ansible's sudo plugin, taught the words of sudo-rs, which is `sudo` on Ubuntu 25.10 and later.

sudo-rs wraps the prompt that it is given: `[sudo: PROMPT] Password:`. Ansible waits for a line
that starts with PROMPT, and times out (https://github.com/ansible/ansible/issues/85837).
"""

import sys

from ansible.plugins.loader import become_loader

# Not imported, because Ansible loads this file under the name of the module that it replaces.
_Sudo = become_loader.get("ansible.builtin.sudo", class_only=True)
DOCUMENTATION = sys.modules[_Sudo.__module__].DOCUMENTATION  # which declares the options


class BecomeModule(_Sudo):  # type: ignore[misc,valid-type]
    fail = (*_Sudo.fail, "Authentication failed, try again.")
    missing = (*_Sudo.missing, "interactive authentication is required")

    def check_password_prompt(self, b_output: bytes) -> bool:
        return bool(super().check_password_prompt(b_output.replace(b"[sudo: ", b"")))
