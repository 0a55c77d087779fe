"""Chooses the scale of each experiment of a study."""

from collections.abc import Callable

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.wording import with_verb
from ycsb_testbed.planning.study import Experiment, Miniature


def sizes_of(
    experiments: list[Experiment], scale: int | None, miniature: bool
) -> dict[str, Miniature]:
    """By experiment. `--scale` replaces a miniature's scale, and leaves the rest of it."""
    if not miniature:
        return {experiment.name: Miniature(scale=scale or 1) for experiment in experiments}
    sizes = {each.name: each.miniature for each in experiments if each.miniature}
    if lacking := [each.name for each in experiments if each.name not in sizes]:
        raise Refusal(
            f"--miniature: {with_verb(lacking, 'has', 'have')} no miniature in the study file. "
            "Give each experiment one, as in `miniature: {scale: 32}`, or use --scale instead."
        )
    replaced = {"scale": scale} if scale else {}
    return {name: size.model_copy(update=replaced) for name, size in sizes.items()}


def largest_scale(rehearse: Callable[[int], None], below: int) -> int | None:
    """At which `rehearse` is not refused. None if the scale is not what is wrong."""

    def works(scale: int) -> bool:
        try:
            rehearse(scale)
        except Refusal:
            return False
        return True

    if below == 1 or not works(1):
        return None
    good, bad = 1, below
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if works(middle) else (good, middle)
    return good
