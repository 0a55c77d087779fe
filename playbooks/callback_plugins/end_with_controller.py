"""Ends ansible-playbook when the `testbed` command that started it is gone, even by SIGKILL.

ansible-runner gives it a session of its own and has it ignore SIGHUP, so nothing else would.
"""

import os
import signal
import threading
import time

from ansible.plugins.callback import CallbackBase


def _watch(controller: int) -> None:
    while os.getppid() == controller:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)  # on which Ansible ends its workers and their modules


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "end_with_controller"

    def __init__(self) -> None:
        super().__init__()
        # Unset for a playbook that is run by hand, which may outlive its shell.
        if controller := os.environ.pop("TESTBED_CONTROLLER_PID", None):
            threading.Thread(target=_watch, args=[int(controller)], daemon=True).start()
