from typing import Any

import pytest

from saved_results import facts
from ycsb_testbed.analysis.judge.provenance import provenance
from ycsb_testbed.analysis.wording.say import say

ON_LMDB = "8af7e0180d8dce857b6d0ac7977ee51bc14fd456"
LMDB = "2cc2574d84686d2e2556e86f78a962bd593af19c"


def record(**commits: str) -> dict[str, Any]:
    return {"components": [{"name": name, "commit": commit, "patches": []} for name, commit in commits.items()]}


def test_other_systems_have_no_provenance() -> None:
    assert provenance("lmdb", record(engine=LMDB)) is None


def test_commits_match_whatever_the_components_are_called() -> None:
    result = provenance("hyperdex-lmdb", record(engine=LMDB, extra="1" * 40, server=ON_LMDB))
    assert result and result.status == "matches"
    assert say(result.message) == "Built from the study's revisions: HyperDex 8af7e01, LMDB 2cc2574."


def test_another_engine_revision_differs() -> None:
    result = provenance("hyperdex-lmdb", record(engine="1" * 40, server=ON_LMDB))
    assert result and result.status == "differs"
    assert say(result.message) == "The build lacks the study's LMDB 2cc2574. It holds engine 1111111, server 8af7e01."


def test_the_other_systems_build_differs() -> None:
    result = provenance("hyperdex-hyperleveldb", record(engine=LMDB, server=ON_LMDB))
    assert result and result.status == "differs"
    assert facts(result.message)["build-differs"]["lacking"] == ["HyperDex 968c7cc", "HyperLevelDB 0e44462"]


def test_patches_are_named() -> None:
    build = record(engine=LMDB, server=ON_LMDB)
    build["components"][1]["patches"] = [{"name": "a.patch", "sha256": "0"}, {"name": "b.patch", "sha256": "1"}]
    result = provenance("hyperdex-lmdb", build)
    assert result and facts(result.message)["patched"] == {"name": "server", "patches": ["a.patch", "b.patch"]}


@pytest.mark.parametrize("build", [None, {}, {"components": []}, {"components": [{"name": "server"}]}])
def test_no_usable_record_is_unknown(build: dict[str, Any] | None) -> None:
    result = provenance("hyperdex-lmdb", build)
    assert result and result.status == "unknown"
