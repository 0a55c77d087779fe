"""Brings a finished phase's files into the results folder, resumably and with checksums."""

import errno
from pathlib import Path

from ycsb_testbed.collect.errors import was_stopped
from ycsb_testbed.collect.facts import sha256
from ycsb_testbed.collect.storage import read_json
from ycsb_testbed.hosts.remote import Node, on_each
from ycsb_testbed.model.errors import Failure
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedHost, phase_folder
from ycsb_testbed.planning.job_spec import job_folder


def fetch_file(node: Node, source: str, target: Path, size: int, checksum: str) -> None:
    for mode in ("ab", "wb"):  # go on from what is there, and if that does not add up, start again
        with target.open(mode) as file:
            if file.tell() < size:
                file.writelines(node.read(source, file.tell(), size))
        if sha256(target) == checksum:
            return
    raise Failure(f"{source} from {node.host.name} does not match its checksum.")


def _fetch_job(node: Node, folder: str, target: Path) -> None:
    files = node.agent.files(folder=folder)
    if files is None:
        return
    partial = target.with_name(f".{target.name}.partial")
    partial.mkdir(parents=True, exist_ok=True)
    for file in files:
        if file["size"]:
            name = Path(file["name"]).name
            fetch_file(node, f"{folder}/out/{name}", partial / name, file["size"], file["sha256"])
    partial.rename(target)


def _note_collection(folder: Path, manifest: Manifest, phase: Phase) -> None:
    for host in manifest.hosts:
        if setup := read_json(folder / host.name / "setup.json"):
            phase.setup[host.name] = setup
        files = sorted((folder / host.name).glob("*"))
        phase.checksums[host.name] = {path.name: sha256(path) for path in files}
    some_host_began = folder.exists()
    phase.state = "collected" if some_host_began else "planned"
    stopped = any(was_stopped(read_json(record)) for record in folder.glob("*/record.json"))
    if stopped and _is_repeated(folder, manifest, phase):
        manifest.plan_again(phase)


def _is_repeated(folder: Path, manifest: Manifest, stopped: Phase) -> bool:
    if stopped.capacity or stopped.until:  # these plan their own next step
        return False
    if not manifest.then_run or stopped.branch:  # the latter was added by `testbed run`
        return manifest.is_a_study
    # A load that has all its records may have taken days. Its run settles and checks it.
    record = read_json(folder / manifest.hosts[0].name / "record.json") or {}
    is_whole = record.get("stage") in ("settling", "verifying", "stopping")
    return not (stopped.creates_database and is_whole)


def collect(results: Path, manifest: Manifest, phase: Phase, nodes: list[Node]) -> None:
    folder, by_name = phase_folder(results, phase), {node.host.name: node for node in nodes}

    def fetch(host: PlannedHost) -> None:
        _fetch_job(by_name[host.name], job_folder(manifest, phase, host), folder / host.name)

    try:
        on_each(fetch, [host for host in manifest.hosts if not (folder / host.name).exists()])
        _note_collection(folder, manifest, phase)
        manifest.save(results)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise Failure(
            f"The disk under {results} is full. The nodes still hold {phase.id}: "
            "free some space, then `testbed resume`."
        ) from error
