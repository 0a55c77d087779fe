import io
import subprocess
import sys

import pytest
from rich.console import Console

from reader_samples import SAMPLES, expected_in
from ycsb_testbed.analysis.read.logs import parse_file
from ycsb_testbed.analysis.read.mdb_stat import read_mdb_stat
from ycsb_testbed.analysis.render.parse import parse_sections, workload_sections
from ycsb_testbed.cli.tables import file_reading
from ycsb_testbed.model.units import ABSENT, format_bytes, format_latency, format_number
from ycsb_testbed.planning.workload_check import check_workload
from ycsb_testbed.ycsb.log import read_ycsb_log


def shown(result, sections=parse_sections):
    console = Console(file=io.StringIO(), width=200)
    console.print(file_reading(sections(result), result))
    return console.file.getvalue()


@pytest.mark.parametrize(("folder", "read"), [("ycsb", read_ycsb_log), ("mdb_stat", read_mdb_stat)])
def test_each_kind_goes_to_its_reader_and_has_a_table(folder, read):
    for name, expected in expected_in(folder).items():
        result = parse_file(SAMPLES / folder / name)
        assert result == read(SAMPLES / folder / name)
        assert expected["outcome"] in shown(result)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ycsb/v014-histogram-a.txt", "under 1 ms"),
        ("ycsb/v01-allms-a.txt", "7 to 8 ms"),
        ("ycsb/goycsb-a.txt", "up to 16 ms"),
        ("ycsb/v018-a.txt", "(Intended-READ)"),
        ("mdb_stat/subdbs-a.txt", "924 KiB"),
    ],
)
def test_tables_keep_the_resolution(name, words):
    assert words in shown(parse_file(SAMPLES / name))


def test_text_from_a_file_is_never_markup(tmp_path):
    stat, workload = tmp_path / "stat", tmp_path / "workload"
    clean = (SAMPLES / "mdb_stat/subdbs-a.txt").read_text()
    stat.write_text(clean.replace("spare", "[/bold]:smile:"))
    workload.write_text("[/red]=[bold]x\\u001b[2J\n")
    assert "[/bold]:smile:" in shown(parse_file(stat))
    text = shown(check_workload(workload), workload_sections)
    assert "[bold]x" in text
    assert "\x1b" not in text


def test_a_pipe_is_read_whole_and_without_heavy_imports():
    code = (
        "import sys, pathlib; from ycsb_testbed.analysis.render import parse;"
        "from ycsb_testbed.analysis.read import logs;"
        "from ycsb_testbed.ycsb import workload;"
        "outcome = logs.parse_file(pathlib.Path('/dev/stdin'))['outcome'];"
        "print(outcome, {'numpy', 'pandas', 'scipy'} & {*sys.modules})"
    )
    log = (SAMPLES / "ycsb/v014-histogram-a.txt").read_text()
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, input=log, text=True, capture_output=True, check=True)
    assert done.stdout == "ok set()\n"


@pytest.mark.parametrize(
    ("us", "resolution", "text"),
    [
        (None, None, ABSENT),
        (float("nan"), None, ABSENT),
        (0, 1000, "under 1 ms"),
        (0, None, "under 1 µs"),
        (1e-5, None, "under 1 µs"),
        (0.573, None, "573 ns"),
        (0.9999, None, "1 µs"),
        (float("inf"), None, ABSENT),
        (340, None, "340 µs"),
        (999.7, None, "1 ms"),
        (1200, None, "1.2 ms"),
        (7000, 1000, "7 ms"),
        (1_440_000_000, None, "1,440 s"),
    ],
)
def test_format_latency(us, resolution, text):
    assert format_latency(us, resolution) == text


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (0, "0 B"),
        (0.573, "under 1 B"),
        (3e-7, "under 1 B"),
        (12.34, "12 B"),
        (1023.7, "1 KiB"),
        (-1000 * 1024, "-1,000 KiB"),
        (1.5 * 2**40, "1.5 TiB"),
        (float("inf"), ABSENT),
    ],
)
def test_format_bytes(count, text):
    assert format_bytes(count) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0.00"),
        (-1e-9, "0.00"),
        (3e-5, "under 0.0001"),
        (0.0003, "0.0003"),
        (0.0142, "0.014"),
        (0.0999, "0.10"),
        (9.999, "10.0"),
        (1234.5, "1,234"),
        (float("inf"), ABSENT),
    ],
)
def test_format_number(value, text):
    assert format_number(value) == text
