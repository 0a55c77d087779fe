"""Whether a database's values are self-checking, and what the Java programs are told of that."""

from collections.abc import Mapping

from ycsb_testbed.collect.protocol import JOURNAL
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning.compression import compressibility

SHORTEST_SEALED_BYTES = 16  # as in Seal.java
_WRITERS = 4096


def random_bytes(properties: Mapping[str, str]) -> float:
    """Of the longest value, the part that is not repeated."""
    return int(properties["fieldlength"]) / compressibility(properties)


def why_unchecked(phase: Phase) -> str | None:
    """A clause, unless its values are sealed."""
    if phase.settings.check_contents is None:
        return "an earlier release loaded them"
    if not phase.settings.check_contents:
        return "check_contents is false"
    if phase.properties["dataintegrity"] == "true":
        return "dataintegrity=true makes every write of a key the same"
    if random_bytes(phase.properties) <= SHORTEST_SEALED_BYTES - 1:
        return f"the values have under {SHORTEST_SEALED_BYTES} random bytes"
    return None


def properties(
    manifest: Manifest, phase: Phase, client: int, keeps_journal: bool
) -> dict[str, str]:
    """Each client of each phase signs its values with a number of its own."""
    clients = len(manifest.ycsb_hosts(phase))
    first = [each.id for each in manifest.phases].index(phase.id) * clients
    writers = [str((first + number) % _WRITERS) for number in range(clients)]
    found = {"contents.journal": f"../{JOURNAL}"} if keeps_journal else {}
    if not why_unchecked(phase):
        own = writers.pop(client)
        found |= {"contents.sealed": "true", "contents.writer": own}
        found |= {"contents.salt": str(salt)} if (salt := manifest.phase(phase.load).salt) else {}
        found |= {"contents.others": ",".join(writers)} if writers else {}
    return found
