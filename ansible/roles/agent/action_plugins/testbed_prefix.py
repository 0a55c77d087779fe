"""Link to an install prefix that the user brings. See library/testbed_prefix.py."""

import os
from pathlib import Path

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.planning import sources


class ActionModule(Step):
    argument_spec = {
        "source": {"type": "str", "required": True},
        "link": {"type": "str", "required": True},
        "required": {"type": "list", "required": True, "elements": "str"},
    }

    def perform(self, source: str, link: str, required: list[str]) -> Result:
        target, archive = source, None
        if not self.agent.exists(path=source):
            target = f"{link}-{_digest(source)}"
            if not self.agent.exists(path=target):
                archive = self.send_folder(source, f"{target}.tar.gz")
        changed = self.agent.link_prefix(link=link, target=target, archive=archive)
        if problems := self.agent.prefix_problems(prefix=link, required=required):
            raise Failure(f"The prefix {source} is not usable: {'; '.join(problems)}.")
        return {"changed": changed}


def _digest(source: str) -> str:
    if not os.path.isdir(source):
        raise Failure(f"There is no prefix {source}, on the node or on the controller.")
    stats = {str(path): path.lstat() for path in sorted(Path(source).rglob("*"))}
    return sources.digest([(path, stat.st_size, stat.st_mtime) for path, stat in stats.items()])
