"""`init`: a folder to work in, for an installed copy."""

import shutil
from pathlib import Path

from ycsb_testbed import ASSETS


def init(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files written, and those left alone because they exist."""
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
    return written, kept
