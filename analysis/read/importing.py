"""`testbed import`: makes a results folder of other people's YCSB logs and mdb_stat output."""

import re
import shlex
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PureWindowsPath
from secrets import token_hex
from typing import cast

from ycsb_testbed import __version__
from ycsb_testbed.analysis.read import mdb_stat
from ycsb_testbed.analysis.read.imported import (
    REPORTING_KEY,
    ImportedRun,
    count_in,
    share_of_a_load,
)
from ycsb_testbed.analysis.read.kinds import KINDS
from ycsb_testbed.analysis.read.logs import is_mdb_stat
from ycsb_testbed.collect.masking import is_secret, mask_text
from ycsb_testbed.collect.storage import write_json
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase, PlannedSystem, phase_folder
from ycsb_testbed.model.systems import System
from ycsb_testbed.model.units import printable
from ycsb_testbed.planning.shape import mix_words
from ycsb_testbed.ycsb.checks import workload_operations
from ycsb_testbed.ycsb.log import LIMIT_MIB, parse_ycsb_log
from ycsb_testbed.ycsb.records import PhaseKind
from ycsb_testbed.ycsb.scan import Scanner
from ycsb_testbed.ycsb.textfile import read_lines
from ycsb_testbed.ycsb.wrapping import unwrap

# A log shows only the mix that happened, which is near the one asked for.
_MIX_STEP = 0.05


@dataclass
class _Log:
    path: Path
    runs: list[ImportedRun]
    secrets: list[str]
    stat_path: Path | None = None
    """The output of mdb_stat that was taken after the log's last run."""


@dataclass
class _Entry:
    log: _Log
    run: ImportedRun
    system: str

    @property
    def kind(self) -> PhaseKind:
        only_inserts = set(self.run["operations"]) in ({"INSERT"}, {"BATCH_INSERT"})
        return self.run["phase"] or ("load" if only_inserts else "run")

    def count(self, key: str) -> int | None:
        return count_in(self.run["properties"], key) or None

    @property
    def operations(self) -> int:
        if KINDS[self.kind].fills_database:
            planned = self.count("insertcount") or self.count("recordcount")
        else:
            planned = self.count("operationcount")
        return planned or workload_operations(self.run)

    @property
    def workload(self) -> dict[str, str]:
        found = {"workload file": self.run["workload_file"]} if self.run["workload_file"] else {}
        if KINDS[self.kind].follows_mix and self.run["operations"]:
            operations = self.run["operations"].items()
            counts = Counter({name.lower(): entry["count"] for name, entry in operations})
            both = counts.total() - workload_operations(self.run)
            counts = counts - Counter(read=both, update=both) + Counter(readmodifywrite=both)
            steps = {name: round(n / counts.total() / _MIX_STEP) for name, n in counts.items()}
            found["mix"] = mix_words({name: n * _MIX_STEP for name, n in steps.items()})
        return found

    @property
    def task(self) -> tuple[object, ...]:
        return (
            self.system,
            self.kind,
            self.count("recordcount"),
            self.operations,
            KINDS[self.kind].fills_database and share_of_a_load(self.run["properties"]),
            self.run["threads"],
            *self.workload.items(),
        )


def _read(path: Path) -> _Log:
    scanner = Scanner()
    read = parse_ycsb_log(read_lines(path, LIMIT_MIB), scanner=scanner)
    if read["outcome"] == "reject":
        causes = " ".join((read["message"] or "").splitlines())
        raise Refusal(printable(f"{path}: {causes}"))
    # The reader hides secret values, but the copy must lose them wherever the log repeats them.
    settings = [setting for printed in scanner.runs for setting in printed.properties.items()]
    secrets = {value for key, value in settings if is_secret(key, value)}
    log = _Log(path, [], sorted(secrets, key=len, reverse=True))

    def clean(text: str) -> str:
        return printable(mask_text(text, log.secrets))

    for run, printed in zip(read["runs"], scanner.runs, strict=True):
        properties = run["properties"].items()
        run["properties"] = {printable(key): clean(value) for key, value in properties}
        run["message"] = run["message"] and clean(run["message"])
        run["version"] = run["version"] and clean(run["version"])
        named = printed.workload_file
        workload_file = clean(PureWindowsPath(named).name) if named else None  # after / or \
        log.runs.append(cast(ImportedRun, {**run, "workload_file": workload_file}))
    return log


def _attach_stat(path: Path, logs: list[_Log]) -> None:
    stat = mdb_stat.read_mdb_stat(path)
    if stat["outcome"] == "reject":
        raise Refusal(printable(f"{path}: {stat['message']}"))
    if not logs or logs[-1].stat_path:
        raise Refusal(
            f"{path} describes a database, and holds no run. "
            "Name it straight after the log of the phase that it followed, one for each log."
        )
    stat["databases"] = {printable(name): tree for name, tree in stat["databases"].items()}
    logs[-1].stat_path = path
    logs[-1].runs[-1]["mdb_stat"] = stat


def _read_all(paths: list[Path]) -> list[_Log]:
    logs: list[_Log] = []
    refusals: list[str] = []
    for path in paths:
        try:
            if not path.is_file():
                raise Refusal(f"{path} is not a file.")
            if not is_mdb_stat(read_lines(path, LIMIT_MIB)):
                logs.append(_read(path))
            elif not refusals:  # its log may be the one that was refused
                _attach_stat(path, logs)
        except Refusal as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise Refusal("\n".join([*refusals, "Nothing was imported."]))
    return logs


def _source(entry: _Entry) -> dict[str, object]:
    """What the report's set-up table says of the files."""
    file = printable(str(entry.log.path))
    source: dict[str, object] = {"file": file, "ycsb_version": entry.run["version"]}
    if stat := entry.run.get("mdb_stat"):
        source["mdb_stat_file"] = printable(str(entry.log.stat_path))
        source["database_bytes"] = mdb_stat.used_bytes(stat)
    return source


def _binding_name(run: ImportedRun) -> str:
    class_name = run["properties"].get("db", "").rpartition(".")[2]
    return re.sub(r"(?<=.)Client$", "", class_name).strip("*").lower()


def _entries(logs: list[_Log], names: list[str]) -> list[_Entry]:
    if names:
        named = zip(logs, names * len(logs) if len(names) == 1 else names, strict=True)
        return [_Entry(log, run, printable(name)) for log, name in named for run in log.runs]
    stems = Counter(log.path.stem for log in logs)

    def own_name(log: _Log) -> str:
        return printable(log.path.stem if stems[log.path.stem] == 1 else str(log.path))

    runs = [(log, run) for log in logs for run in log.runs]
    entries = [_Entry(log, run, _binding_name(run) or own_name(log)) for log, run in runs]
    # One binding can front two engines, so only --system makes two files repeats of one system.
    files = Counter(task for task, _ in {(entry.task, entry.log.path) for entry in entries})
    ambiguous = {entry.system for entry in entries if files[entry.task] > 1}
    for entry in entries:
        if entry.system in ambiguous:
            entry.system = own_name(entry.log)
    return entries


def _add_phases(manifest: Manifest, entries: list[_Entry]) -> None:
    seen: dict[object, Counter[object]] = {}
    for number, entry in enumerate(entries, 1):
        properties = entry.run["properties"]
        # The same task with other properties is another turn, and not a repeat.
        settings = [key for key in properties if not REPORTING_KEY.fullmatch(key)]
        variant = frozenset((key, properties[key]) for key in settings)
        variants = seen.setdefault(entry.task, Counter())
        variants[variant] += 1
        slug = re.sub("[^a-z0-9]+", "-", entry.system.lower())[:40].strip("-")
        name = f"{number:03}-{slug}-{entry.kind}"
        manifest.systems[entry.system] = PlannedSystem(
            source="imported", description=System(title=f"{entry.system} (imported)")
        )
        manifest.phases.append(
            Phase(
                id=name,
                kind=entry.kind,
                system=entry.system,
                load=name,
                records=entry.count("recordcount"),
                operations=entry.operations,
                repeat=variants[variant],
                turn=list(variants).index(variant) + 1,
                properties=properties,
                state="imported",
                setup={"log": _source(entry), "workload": entry.workload},
            )
        )


def _copy(path: Path, secrets: list[str], folder: Path, number: int) -> None:
    lines = read_lines(path, LIMIT_MIB)
    if secrets:  # wrapping can escape or fold a secret, so that it is no longer found
        lines = (line for _, line in unwrap(lines))
    name = re.sub(r"[^\w.-]+", "-", path.name, flags=re.ASCII)[:100]
    with (folder / f"{number:03}-{name}").open("w", encoding="utf-8") as copy:
        copy.writelines(mask_text(line, secrets) for line in lines)


def _store(folder: Path, manifest: Manifest, logs: list[_Log], entries: list[_Entry]) -> None:
    (folder / "logs").mkdir(parents=True)
    files = [(path, log.secrets) for log in logs for path in (log.path, log.stat_path) if path]
    for number, (path, secrets) in enumerate(files, 1):
        _copy(path, secrets, folder / "logs", number)
    for phase, entry in zip(manifest.phases, entries, strict=True):
        phase_folder(folder, phase).mkdir(parents=True)
        write_json(phase_folder(folder, phase) / "run.json", entry.run, durable=False)
    manifest.save(folder)


def import_logs(paths: list[Path], folder: Path | None, names: list[str]) -> Path:
    """Imports every file or none. Returns the new folder."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refusal("A file is named twice, and would count as a repeat of itself.")
    now = datetime.now().astimezone()
    flags = [word for name in names for word in ("--system", name)]
    words = ["testbed", "import", *map(str, paths), *flags]
    manifest = Manifest(
        id=f"{now:%Y-%m-%d_%H%M%S}-{token_hex(3)}",
        created=now.isoformat(timespec="seconds"),
        testbed_version=__version__,
        commands=[printable(shlex.join(words))],
        directory=printable(str(Path.cwd())),
    )
    folder = folder or Path("results", manifest.id)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        problem = f"{folder} already holds something, and results are never overwritten."
        raise Refusal(f"{problem} Name a new --results folder.")
    logs = _read_all(paths)
    if len(names) not in (0, 1, len(logs)) or not all(map(str.strip, names)):
        each = f"one for each of the {len(logs)}"
        raise Refusal(f"Give one --system name for all the logs, or {each}.")
    entries = _entries(logs, names)
    _add_phases(manifest, entries)
    target = folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".import-") as staging:
        _store(Path(staging, "results"), manifest, logs, entries)
        Path(staging, "results").rename(target)
    return folder
