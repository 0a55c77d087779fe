"""How well a workload's values compress, and a warning when an engine compresses random ones."""

import re
from collections.abc import Iterator, Mapping

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.model.settings import located
from ycsb_testbed.planning.caveats import title_of
from ycsb_testbed.planning.options_file import measured_options
from ycsb_testbed.ycsb.workload_keys import COMPRESSIBILITY

KEY = COMPRESSIBILITY
_MOST = 100
_CHOOSES_A_CODEC = re.compile(r"(compression(_per_level|_type)?|compressor)$")
_NO_CODEC = re.compile(r"|false|off|none|(knocompression:?)+|kdisablecompressionoption")


def compressibility(properties: Mapping[str, str]) -> float:
    return float(properties.get(KEY, 1))


def refuse_a_bad_ratio(properties: Mapping[str, str], where: Mapping[str, str]) -> None:
    text, place = properties.get(KEY, "1"), located(where, KEY)
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?", text) or not 1 <= float(text) <= _MOST:
        meaning = "2 means that values compress to half their size"
        raise Refusal(f"{place}{KEY}={text} must be a number from 1 to {_MOST}: {meaning}.")
    if float(text) > 1 and properties.get("dataintegrity") == "true":
        raise Refusal(f"{place}{KEY} would change the values that dataintegrity=true checks.")


def _compresses(manifest: Manifest, phase: Phase) -> bool:
    chosen = measured_options(manifest, phase)
    chosen |= {key.rpartition(".")[2]: str(value) for key, value in phase.engine.items()}
    if chosen.get("compression_per_level"):  # RocksDB then ignores the other
        chosen.pop("compression", None)
    codecs = [value for key, value in chosen.items() if _CHOOSES_A_CODEC.search(key)]
    return not all(_NO_CODEC.fullmatch(codec.lower()) for codec in codecs)


def warnings(manifest: Manifest, phase: Phase) -> Iterator[str]:
    if KEY not in phase.properties and _compresses(manifest, phase):
        title = title_of(manifest, phase)
        yield (
            f"{title} compresses, and YCSB's values are random, so it pays for that and gains "
            f"little. Load with -p {KEY}=2 for values that compress to half their size."
        )
