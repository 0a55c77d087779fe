"""Sample files and their expected readings, shared by the tests of the readers."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent / "samples"
RECORDED = SAMPLES / "recorded" / "ycsb-0.17"


def expected_in(folder):
    return json.loads((SAMPLES / folder / "expected.json").read_text())["files"]


def assert_holds(actual, expected):
    """A reading may have more fields than its sample, but no more operations, databases or runs."""
    if isinstance(expected, dict):
        for key in expected.keys() - {"quirks", "origin", "message"}:
            if key in ("operations", "auxiliary", "databases"):
                assert actual[key].keys() == expected[key].keys()
            assert_holds(actual[key], expected[key])
    elif isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_holds(one, other)
    else:
        inexact = isinstance(expected, float)
        assert actual == (pytest.approx(expected, rel=1e-12) if inexact else expected)


def mangled(text, random):
    """The text with a few characters or lines lost, repeated or replaced."""
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(text) + 1)
        noise = ["", "\n", "-", ",", "9" * 400, "NaN", "E99", "]", "\\", "\\u", '"', "="]
        extra = random.choice([*noise, text[:at][-90:]])
        text = text[:at] + extra + text[at + random.choice([0, 1, 40]) :]
    return text
