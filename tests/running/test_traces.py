"""A trace and a preset, through the real command."""

import random

import pytest

pytestmark = pytest.mark.thorough


@pytest.mark.parametrize("embedded", ["false", "true"])
def test_a_trace_is_loaded_replayed_and_crashed(bed, embedded):
    chance, held, rows = random.Random(1), {}, ["op,key,size"]
    for number in range(500):
        held[f"cart:{number}"] = 100
        rows.append(f"get,cart:{number},100")
    for _ in range(5000):
        operation, key = chance.choice(["get", "set", "delete", "scan"]), f"cart:{chance.randrange(500)}"
        rows.append(f"{operation},{key},{(size := chance.randint(1, 200))}")
        held[key] = {"set": size, "delete": 0}.get(operation, held[key])
    (bed.folder / "carts.csv").write_text("\n".join(rows))
    bed.environment["XDG_CACHE_HOME"] = str(bed.folder / "cache")
    settings = ["--set", f"embedded={embedded}", "--set", "warm_client=true", "--set", "warmup=200"]
    bed.run("load", "all", "--then-run", "all", "-p", "trace=carts.csv", *settings)
    load, run = bed.phases()
    assert "invalid" not in (load["verdict"], run["verdict"]) and (load["operations"], run["operations"]) == (500, 5500)
    assert (load["payload_stored_bytes"], run["payload_stored_bytes"]) == (50_000, sum(held.values()))
    assert run["payload_written_bytes"] == sum(int(row.split(",")[2]) for row in rows if row.startswith("set"))
    bed.run("crash", "--within", "1s")
    assert "invalid" not in [phase["verdict"] for phase in bed.phases()]
    assert bed.summary()["crashes"][0]["lost"] == 0
