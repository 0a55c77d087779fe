"""The `testbed` command: words in, a typed request out, and all the printing.

Each command imports its own work, so that none waits for the libraries of the others.
"""

import gc
import signal
import sys
from typing import Annotated

import typer

from ycsb_testbed import __version__
from ycsb_testbed.cli import catalogue, cloud, console, hosts, measure, offline, questions, scaffold
from ycsb_testbed.model.errors import Failure

# Plain help, because the boxed kind names the Python type of every option.
app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for family in (measure, questions, hosts, scaffold, offline, catalogue):
    app.add_typer(family.app)
app.add_typer(cloud.app, name="cloud")


@app.callback(invoke_without_command=True)
def _top(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Measure what storage engines cost under YCSB."""
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    gc.set_threshold(100_000)  # at the default, looking for garbage takes a sixth of all imports
    # A shell's background job ignores SIGINT, and `stop` sends it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        app(prog_name="testbed")
    except Failure as failure:
        console.say(str(failure), "red")
        sys.exit(failure.exit_status)
    except OSError as error:
        console.say(f"{error.filename}: {error.strerror}." if error.filename else str(error), "red")
        sys.exit(Failure.exit_status)
    finally:
        gc.freeze()  # or Python spends a third of a second on collecting garbage as it exits
