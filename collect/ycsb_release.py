"""Finds a binding by its name in an unpacked YCSB release, as the release's own launchers do."""

from __future__ import annotations

import difflib
import re
import zipfile
from pathlib import Path

from .errors import Problem
from .protocol import ReleaseBinding

# A few bindings are listed in only one of the two.
_LISTS = {
    "bin/ycsb": r"""^\s*"(?!main")([\w.-]+)"\s*:\s*"(\w+(?:\.\w+)+)",?\s*$""",
    "bin/bindings.properties": r"^[ \t]*([\w.-]+)[ \t]*[:=][ \t]*([\w.$]+)\s*$",
}
_OF_YCSB_ITSELF = {"site/ycsb/Client.class", "org/HdrHistogram/Histogram.class"}
_OLD_PACKAGE = "com.yahoo.ycsb."


def _why_no_release(home: Path) -> str | None:
    if home.is_file():
        return "is a file. Unpack it, and name the folder that comes out"
    if not home.is_dir():
        return "does not exist. Unpack a YCSB release there, on every client node"
    if (home / "pom.xml").exists():
        return "holds YCSB's source. Unpack a release, or the archive that `mvn package` makes"
    if (home / "site/ycsb").is_dir():
        return "holds loose classes, as memcached's own archive does. Use the whole release"
    if not (home / "bin/bindings.properties").is_file():
        near = [*home.glob("*/bin/bindings.properties"), *home.glob("../bin/bindings.properties")]
        hint = f". Try {near[0].parents[1].resolve()}" if near else ""
        return f"is not a YCSB release: it has no bin/bindings.properties{hint}"
    return None


def _classes_by_name(home: Path) -> dict[str, str]:
    classes: dict[str, str] = {}
    for name, pattern in _LISTS.items():
        if (home / name).is_file():
            text = (home / name).read_text("utf-8-sig", errors="replace")
            classes.update(re.findall(pattern, text, re.MULTILINE))
    return classes


def _jars(folder: Path) -> dict[Path, set[str]]:
    """With the names of the files in each."""
    jars = {}
    for path in sorted(folder.glob("lib/[!.]*.jar")):
        try:
            with zipfile.ZipFile(path) as jar:
                jars[path] = set(jar.namelist())
        except zipfile.BadZipFile as error:
            raise Problem(f"{path} is damaged. Unpack the release again") from error
    return jars


def _folders_for(home: Path, name: str) -> list[Path]:
    """`cassandra-cql` is in cassandra-binding, and so is its alias `cassandra2-cql`.

    The archive of a single binding has it at the top.
    """
    stem = name.partition("-")[0]
    if (home / f"{stem}-binding").is_dir():
        return [home / f"{stem}-binding"]
    return [home, *sorted(home.glob(f"{stem.rstrip('0123456789.')}*-binding"))]


def _class_named(home: Path, name: str) -> str:
    classes = _classes_by_name(home)
    if name not in classes:
        close = difflib.get_close_matches(name.lower(), classes, n=1)
        close = [each for each in classes if classes[each] == name] or close
        hint = f" Did you mean {close[0]}?" if close else ""
        raise Problem(
            f"{home} has no binding '{name}'.{hint} It lists {', '.join(sorted(classes))}"
        )
    if classes[name].startswith(_OLD_PACKAGE):
        raise Problem(f"{home} is older than YCSB 0.17.0, so its bindings do not fit. Use 0.17.0")
    if classes[name].startswith("site.ycsb.Basic"):
        raise Problem(f"the binding {name} stores nothing, so there is nothing to measure")
    return classes[name]


def find_binding(ycsb_home: str, name: str) -> ReleaseBinding:
    """The class path leaves out the release's YCSB and HdrHistogram: the test-bed has its own."""
    home = Path(ycsb_home)
    if why := _why_no_release(home):
        raise Problem(f"ycsb_home {home} {why}")
    class_name, shared = _class_named(home, name), _jars(home)
    class_file = class_name.replace(".", "/") + ".class"
    for folder in _folders_for(home, name):
        jars = shared if folder == home else {**shared, **_jars(folder)}
        if any(class_file in files for files in jars.values()):
            confs = dict.fromkeys(each / "conf" for each in (folder, home))
            needed = (
                jar
                for jar, files in jars.items()
                if class_file in files or files.isdisjoint(_OF_YCSB_ITSELF)
            )
            return ReleaseBinding(
                class_name=class_name,
                folders=[str(conf) for conf in confs if conf.is_dir()],
                jars=list(map(str, needed)),
            )
    raise Problem(
        f"{home} lists the binding {name}, but none of its jars has {class_name}. "
        f"Unpack the whole release, or ycsb-{name.partition('-')[0]}-binding"
    )
