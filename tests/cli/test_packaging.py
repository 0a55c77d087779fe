"""An installed copy, away from the checkout."""

import sys
import zipfile

import pytest

from bed import REPOSITORY, believed
from lab import sh


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.thorough)])
def test_an_installed_copy_measures(bed, tmp_path, source):
    sh(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", REPOSITORY)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info" not in name} == {"ycsb_testbed"}

    environment = tmp_path / "an environment"
    sh(sys.executable, "-m", "venv", environment)
    bed.program, pip = environment / "bin/testbed", [environment / "bin/python", "-m", "pip", "install", "-q"]
    bed.environment["PATH"] = bed.environment["PATH"].partition(":")[2]
    sh(*pip, "--no-compile", wheel if source == "wheel" else f"git+file://{REPOSITORY}")
    bed.run("load", "10k")
    bed.run("run", "10k")
    assert [believed(phase) for phase in bed.phases()] == [True, True]

    (bed.folder / "Makefile").write_text("mine")
    assert "Left as they were: Makefile" in bed.run("init").stderr
    bed.run("init", "new")
    bed.environment["PATH"] = f"{environment}/bin:{bed.environment['PATH']}"
    made = bed.finish(
        bed.spawn("make", "-C", "new", "load-1k", "INVENTORY=inventory/local", "ARGS=--dry-run -P workloads/workloada")
    )
    assert "001-lmdb-load" in made.stdout
