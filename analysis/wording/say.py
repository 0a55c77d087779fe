"""Turns a finding or a fact into words, by the template of its code.

A template is as for `str.format`, with the further formats below. `{name:?yes|no}` gives one of two
templates, by whether the number is true. Facts within a fact are worded in their place.
"""

import shlex
from collections.abc import Callable, Iterable
from string import Formatter
from typing import Any

from ycsb_testbed.analysis.facts import Fact, Finding
from ycsb_testbed.analysis.wording.comparison_facts import COMPARISON_FACTS
from ycsb_testbed.analysis.wording.findings import FINDINGS
from ycsb_testbed.analysis.wording.phase_facts import PHASE_FACTS
from ycsb_testbed.model.quantities import format_duration
from ycsb_testbed.model.units import format_bytes, format_latency, format_number
from ycsb_testbed.model.wording import listed, named

_FACTS = PHASE_FACTS | COMPARISON_FACTS
_FORMATS: dict[str, Callable[[Any], str]] = {
    "bytes": format_bytes,
    "number": format_number,
    "latency": format_latency,
    "seconds": lambda seconds: format_latency(seconds * 1e6),
    "duration": format_duration,
    "interval": lambda ends: " to ".join(map(format_number, ends)),
    "range": lambda ends: " to ".join(dict.fromkeys(map(format_number, ends))),
    "gains": lambda ends: " to ".join(f"{end:+z.1%}" for end in ends),
    "list": listed,
    "few": lambda names: named(names, "systems"),
    "few_settings": lambda keys: named(keys, "settings"),
    "again": ", and again ".join,
    "and": " and ".join,
    "commas": ", ".join,
    "capital": lambda text: text[0].upper() + text[1:],
    "clause": lambda text: text.rstrip(","),
    "shell": shlex.quote,
    "": lambda value: " ".join(value) if isinstance(value, list) else str(value),
}


def _worded(value: object) -> object:
    if isinstance(value, list):
        return list(map(_worded, value))
    return say(value) if isinstance(value, Fact) else value


def fill(template: str, numbers: dict[str, Any]) -> str:
    text = ""
    for literal, name, spec, _ in Formatter().parse(template):
        text += literal
        if name is None or spec is None:
            continue
        if spec.startswith("?"):
            yes, _, no = spec[1:].partition("|")
            text += fill(yes if numbers[name] else no, numbers)
        else:
            value = _worded(numbers[name])
            text += _FORMATS[spec](value) if spec in _FORMATS else format(value, spec)
    return text


def say(found: Fact | Finding | str) -> str:
    if isinstance(found, str):
        return found
    templates = FINDINGS if isinstance(found, Finding) else _FACTS
    return fill(templates[found.code], found.numbers)


def cautioned(cautions: Iterable[Fact | str]) -> list[str]:
    return [f"Caution: {say(caution)}" for caution in cautions]
