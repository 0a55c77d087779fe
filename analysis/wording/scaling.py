"""What a smaller scale changes besides the size, with the figures that can be worked out."""

import math
from collections.abc import Iterator

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.zipfian import first_touch_share
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.units import format_bytes
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.shape import has_ycsbs_zipfian

# LevelDB's own, at full size.
_FIRST_LEVEL_BYTES, _TABLE_CACHE_BYTES, _OTHER_FILES = 10 << 20, 990 * (2 << 20), 10


def scales_in_words(manifest: Manifest) -> str:
    """Such as "1/32 of the study's size". Empty at full size."""
    experiments: dict[int, dict[str, None]] = {}
    for phase in manifest.phases:
        experiments.setdefault(phase.scale, {})[phase.experiment or ""] = None
    if experiments.keys() <= {1}:
        return ""
    if len(experiments) == 1:
        return f"1/{max(experiments)} of the " + ("study's size" if manifest.study else "full size")
    each = [f"1/{scale} ({', '.join(names)})" for scale, names in experiments.items()]
    return f"{listed(each)} of the study's size"


def _of_a_run(run: Phase) -> Iterator[str]:
    records, operations = run.records or 0, run.operations or 0
    original = run.full_operations
    if operations < original // run.scale:
        yield (
            f"Operations: {run.experiment} runs {operations:,}, where its scale calls for "
            f"{original // run.scale:,}, to save time. So it updates fewer of its records."
        )
    inserts = float(run.properties.get("insertproportion", 0))
    if (
        has_ycsbs_zipfian(run.properties)
        and not run.is_true_to_scale
        and run.warmup_keys != "sequential"
        and not (inserts or run.time_limit_s)
    ):
        here = first_touch_share(records, operations, run.warmup_reads)
        whole = first_touch_share(records * run.scale, original)
        yield (
            f"First touches: {here:.0%} of the operations of {run.experiment} are the first on "
            f"their key, against {whole:.0%} at full size with no warm-up. Caches help those less."
        )


def _levels(data_bytes: int) -> int:
    """Below level 0. Each holds ten times the last."""
    return math.ceil(math.log10(9 * data_bytes / _FIRST_LEVEL_BYTES + 1))


def _of_leveldb(load: Measurement) -> Iterator[str]:
    phase, data_bytes = load.phase, load.summary.payload_stored_bytes
    files, file_bytes = phase.engine.get("max_open_files"), phase.engine.get("file_size", 2 << 20)
    readers = load.manifest.systems[phase.system].engine_readers  # which tell it from its forks
    if readers == ["leveldb"] and data_bytes and files:
        whole_bytes = data_bytes * phase.scale
        here = min((int(files) - _OTHER_FILES) * int(file_bytes) / data_bytes, 1)
        whole = min(_TABLE_CACHE_BYTES / whole_bytes, 1)
        yield (
            f"Shape of {phase.system} in {phase.experiment}: {_levels(data_bytes)} levels, against "
            f"{_levels(whole_bytes)} at full size. Its table cache covers {here:.1%} of the data, "
            f"against {whole:.1%}."
        )


def _of_the_write_buffer(load: Measurement) -> Iterator[str]:
    phase, setting = load.phase, load.system.settings.get("write_buffer")
    if not (setting and setting.scales) or "{" in setting.default or not setting.default:
        return
    buffer, whole = int(phase.engine["write_buffer"]), int(setting.parse(setting.default))
    subject = f"in {phase.experiment}, {phase.system}"
    if buffer != whole // phase.scale:
        yield (
            f"Write buffer: {subject} has {format_bytes(buffer)}, "
            f"where its default would be scaled to {format_bytes(whole // phase.scale)}."
        )
    if phase.settings.disk_model and 0 < buffer < whole:
        yield (
            f"Flushes: {subject} flushes {whole / buffer:.0f} times as often for each byte as with "
            f"a write buffer of {format_bytes(whole)}. Seeks are not scaled, so its load is slower."
        )


def of_a_scaled_phase(measured: Measurement) -> Iterator[str]:
    if not (phase := measured.phase).creates_database:
        yield from _of_a_run(phase)
        return
    yield from _of_leveldb(measured)
    yield from _of_the_write_buffer(measured)
    if phase.memory and measured.servers[0].setup.get("cgroup_version") == 1:
        yield (
            "Dirty pages: cgroup v1 does not scale the kernel's limit on them. They may fill the "
            "whole memory limit, where Linux's default is 20% of memory."
        )
