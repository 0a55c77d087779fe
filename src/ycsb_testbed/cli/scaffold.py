"""`init`: a folder to work in, for an installed copy."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from ycsb_testbed import ASSETS
from ycsb_testbed.cli import console
from ycsb_testbed.cli.options import argument

app = typer.Typer()


@app.command(epilog="Example: testbed init my-bench")
def init(folder: Annotated[Path, argument("DIR")] = Path()) -> None:
    """Set up a folder to work in. It gets inventories, workloads and a Makefile."""
    sources = [ASSETS / "inventory" / name for name in ("local", "two-laptops")]
    sources += sorted(path for path in (ASSETS / "workloads").iterdir() if path.is_file())
    written, kept = [], []
    for source in [*sources, ASSETS / "aliases.mk"]:
        target = folder / ("Makefile" if source.suffix == ".mk" else source.relative_to(ASSETS))
        if target.exists():
            kept.append(target)
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        written.append(target)
    console.say(f"Wrote {len(written)} files to {folder.absolute()}. Next, there: make demo")
    if kept:
        console.say(f"Left as they were: {', '.join(map(str, kept))}")
