"""The commands that ask more of the last load than its speed: `capacity` and `crash`."""

from typing import Annotated, Literal

import typer

from ycsb_testbed.cli.measure import Detach, measure, parsed
from ycsb_testbed.cli.options import with_options
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.limits import Limit
from ycsb_testbed.model.quantities import parse_duration
from ycsb_testbed.planning.request import Options, RunRequest

app = typer.Typer()


@app.command(epilog="Example: testbed capacity --limit READ.p99=2ms --limit UPDATE.p99.9=20ms")
@with_options()
def capacity(
    options: Options,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="OPERATION.pN=TIME", help="A limit on latency, like READ.p99=2ms."),
    ] = None,
    step: Annotated[str, typer.Option(metavar="TIME", help="How long to try each rate.")] = "10s",
    detached: Detach = False,
) -> int:
    """Find the highest rate that each system of the last load holds within latency limits."""
    from ycsb_testbed.model.capacity_and_crash import Capacity

    if not limit:
        raise Refusal("Say which latency is acceptable, as in --limit READ.p99=2ms.")
    if options.properties.get("target", "0") != "0":
        raise Refusal("The search sets the target rate itself. Leave -p target out.")
    limits = dict.fromkeys(str(parsed(Limit.parse, text)) for text in limit)
    search = Capacity(limits=tuple(limits), step_s=parsed(parse_duration, step))
    return measure(RunRequest(options, None, queues=detached, capacity=search))


@app.command(epilog="Example: testbed crash --kind power --times 20 --set durability=flush")
@with_options()
def crash(
    options: Options,
    kind: Annotated[
        Literal["kill", "power"],
        typer.Option(case_sensitive=False, help="SIGKILL, or also drop all that is not flushed."),
    ] = "kill",
    times: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="Crash each system this often.")
    ] = 1,
    within: Annotated[
        str, typer.Option(metavar="TIME", help="The latest moment, from the first write.")
    ] = "5s",
    detached: Detach = False,
) -> int:
    """Crash each system while it writes to a copy of the last load, and count what it lost."""
    from ycsb_testbed.model.capacity_and_crash import LONGEST_WITHIN_S, Crash

    if (within_s := parsed(parse_duration, within)) > LONGEST_WITHIN_S:
        raise Refusal(f"--within can be at most {LONGEST_WITHIN_S}s: every write is read back.")
    how = Crash(kind=kind, within_s=within_s)
    return measure(RunRequest(options, None, None, times, True, queues=detached, crash=how))
