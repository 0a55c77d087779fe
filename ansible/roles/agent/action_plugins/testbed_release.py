"""Link to a release build of an engine's library. See library/testbed_release.py."""

from typing import Any

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.hosts import releases
from ycsb_testbed.model.releases import Release
from ycsb_testbed.planning import sources


class ActionModule(Step):
    argument_spec = {
        "release": {"type": "dict", "required": True},
        "link": {"type": "str", "required": True},
    }

    def perform(self, release: dict[str, Any], link: str) -> Result:
        wanted, archive = Release(**release), None
        target = sources.release(self.agent.absolute(path=self.host.cache), wanted.folder)
        if not self.agent.exists(path=target):
            prefix = releases.download(wanted)
            if not self.agent.exists(path=target):  # the node may be the controller
                archive = self.send_folder(str(prefix), f"{target}.tar.gz")
        moved = self.agent.link_prefix(link=link, target=target, archive=archive)
        return {"changed": moved or bool(archive)}
