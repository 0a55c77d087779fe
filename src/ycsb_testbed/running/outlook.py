"""Says how long a plan will take and why, and how much of that is left."""

from collections.abc import Iterator

from ycsb_testbed.model.manifest import Expected, Manifest, Phase
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.wording import listed
from ycsb_testbed.planning.durations import Pace, total_s
from ycsb_testbed.running.watch import BEFORE_YCSB, Progress

_LIKE_SIZE = 2  # a rate holds for a database up to so many times larger or smaller


def estimate_in_words(paces: list[tuple[Phase, Pace]]) -> Iterator[str]:
    """The whole and its parts, then each rate that it rests on."""
    parts = dict.fromkeys(("loading", "running", "settling", "warming up and setting up"), 0.0)
    rates: dict[tuple[str, str, str], list[Pace]] = {}
    for phase, pace in paces:
        expected = phase.expected or Expected()
        parts["loading" if phase.creates_database else "running"] += expected.measuring_s
        parts["settling"] += expected.settling_s
        parts["warming up and setting up"] += expected.preparing_s
        rates.setdefault((phase.system, phase.started_as, pace.source), []).append(pace)
    sizes = ((pace.records or 0) / (phase.records or 1) for phase, pace in paces)
    is_known = all(1 / _LIKE_SIZE <= size <= _LIKE_SIZE for size in sizes)
    error = "" if is_known else ", give or take a factor of three"
    shares = listed(f"{format_duration(took)} {part}" for part, took in parts.items() if took)
    yield f"Rough duration: {format_duration(sum(parts.values()))}{error}: {shares}."
    for (system, kind, source), alike in rates.items():
        ends = (end(pace.rate_ops_s for pace in alike) for end in (min, max))
        rate = " to ".join(dict.fromkeys(f"{each:,.0f}" for each in ends))
        share = max(pace.settling_share for pace in alike)
        settling = f" Settling adds {share:.0%}." * (share >= 0.01)
        yield f"  {system} {kind}: {rate} ops/s, {source}.{settling}"


def rest_in_words(manifest: Manifest) -> Iterator[str]:
    """Of a plan that is taken up again."""
    if left_s := total_s(manifest.in_state("planned")):
        yield f"The phases that have not begun will take about {format_duration(left_s)}."
    removed = {phase.system for phase in manifest.phases if phase.discard}
    for load in manifest.in_state("planned"):
        if load.displaces and load.displaces not in removed:
            yield (
                f"This plan's database of {load.displaces} will be removed after its runs, "
                f"to make room for {load.system}."
            )


def plan_left_s(manifest: Manifest, phase: Phase, progress: Progress) -> float | None:
    """`phase` is under way. It goes by its own pace, and the later ones by their estimates."""
    later_s = total_s(other for other in manifest.in_state("planned") if other.id != phase.id)
    if later_s is None or not (expected := phase.expected):
        return None
    stage, left_s, settling = progress["stage"], progress["left_s"], progress["settling"]
    if stage in BEFORE_YCSB:
        warmup = progress["warmup"]
        warmed = warmup["done"] / max(warmup["reads"], 1) if warmup else 0
        return later_s + expected.total_s - warmed * expected.preparing_s
    if stage == "measuring":
        return later_s + (expected.measuring_s if left_s is None else left_s) + expected.settling_s
    return later_s + (max(expected.settling_s - settling["elapsed_s"], 0) if settling else 0)
