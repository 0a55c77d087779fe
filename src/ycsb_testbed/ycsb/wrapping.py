"""Takes off what terminals, log collectors, Ansible and web pages put around a program's output."""

import json
import re
from collections.abc import Iterable, Iterator

Numbered = tuple[int, str]

_TIME = r"\d\d:\d\d:\d\d(?:[.,:]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?"
_PREFIXES = (
    rf"(?:[A-Z][a-z]{{2}} [ \d]\d |\d{{4}}-\d\d-\d\dT){_TIME} \S+ [\w.-]+\[\d+\]:",  # the journal
    rf"(?:\d{{4}}-\d\d-\d\d[T ])?{_TIME}(?: std(?:out|err) F)?",  # CI and container logs
    r"\[[^\[\]]{1,80}\](?= [^,;])",  # Jenkins, Maven, kubectl --prefix
    r"[\w.-]{1,80} +\|",  # Docker Compose
    r">+",  # a quotation in mail or Markdown
)
_PREFIX = re.compile(rf"(?:(?:{'|'.join(_PREFIXES)})(?: |$))+")

_JSON_STRING = r'"(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_JSON_ITEM = re.compile(rf"(?:- )?({_JSON_STRING}),?")
_YAML_ITEM = re.compile(r"- '(.*)'")
# Ansible's results and Docker's log files keep output in fields such as these.
_JSON_STREAM = re.compile(rf'"((?:\w+\.)*std(?:out|err)|msg|log)": ?({_JSON_STRING})')

# Windows PowerShell turns a line of stderr into an error record: the program's name, the line
# folded to the window's width, and then lines that say where the command was typed.
_RECORD_START = re.compile(r"[\w.\\:-]{1,260} : (?=[A-Za-z])")
_RECORD_PLACE = re.compile(r"At .{1,300}:\d+ char:\d+\s*")
_RECORD_DETAIL = re.compile(r"\s*\+ ")
_MOST_FOLDS = 50

# A web page that loses its line ends runs the next sentence into the last number.
_UNIT = r"(?:[KMGT]i?[bB]|[MB]illion)\b"
_GLUED_PROSE = re.compile(rf"[:,] \d++(?=`|(?!{_UNIT})(?:I|A|[A-Z][a-z]+)[ ,'])")


def unwrap(lines: Iterable[str]) -> Iterator[Numbered]:
    """Each line as the program printed it, with the number of the file's line that held it."""
    numbered = enumerate(map(_without_prefix, lines), 1)
    for number, line in _without_error_records(_unquoted(numbered)):
        start = 0
        for glued in _GLUED_PROSE.finditer(line):
            yield number, line[start : glued.end()] + "\n"
            start = glued.end()
        yield number, line[start:]


def _without_prefix(line: str) -> str:
    prefix = _PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def _unquoted(lines: Iterator[Numbered]) -> Iterator[Numbered]:
    repetition = None
    for number, line in lines:
        text = line.strip()
        if text == repetition:
            # Ansible shows a stream twice: as one string, and then as a list of its lines.
            next((item for _, item in lines if item.strip() in ("]", "],")), None)
        elif item := _JSON_ITEM.fullmatch(text):
            yield from _lines_of(item[1], number)
        elif item := _YAML_ITEM.fullmatch(text):
            yield number, item[1].replace("''", "'") + "\n"
        elif '"' in text and (streams := _JSON_STREAM.findall(text)):
            for name, string in streams:
                yield from _lines_of(string, number)
                repetition = f'"{name}_lines": ['
        else:
            yield number, line


def _lines_of(json_string: str, number: int) -> Iterator[Numbered]:
    text = json.loads(json_string, strict=False).encode(errors="replace").decode()
    for line in text.splitlines():
        yield number, _without_prefix(line) + "\n"


def _without_error_records(lines: Iterable[Numbered]) -> Iterator[Numbered]:
    held: list[Numbered] = []  # from a line that may start a record, until that is known
    in_details = False
    for number, line in lines:
        in_details = in_details and bool(_RECORD_DETAIL.match(line))
        if in_details:
            continue
        if held and _RECORD_PLACE.fullmatch(line):
            unfolded = "".join(part.rstrip("\r\n") for _, part in held)
            yield held[0][0], unfolded.partition(" : ")[2] + "\n"
            held, in_details = [], True
        elif " : " in line and _RECORD_START.match(line):
            yield from held
            held = [(number, line)]
        elif 0 < len(held) < _MOST_FOLDS:
            held.append((number, line))
        else:
            yield from held
            held = []
            yield number, line
    yield from held
