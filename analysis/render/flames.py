"""The flame graphs of profiled phases."""

import base64
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from ycsb_testbed.analysis.compare.groups import label_of, typical
from ycsb_testbed.analysis.render.document import Block, Items, Picture, Section
from ycsb_testbed.analysis.results import Results
from ycsb_testbed.collect.probes.profile import GRAPH

_SVG = "http://www.w3.org/2000/svg"
_BYTES_IN_ALL, _NARROWEST_PIXELS = 1_500_000, 2
_HOW_TO_READ = (
    "Each box is a function, above its caller. Its width is its share of the server's CPU time "
    "while YCSB ran; waiting does not show. Of repeats, the one with the median throughput is "
    "drawn. Open a graph's file to zoom in and see every frame."
)


def _still(graph: Path) -> str:
    """As a data URL, without what a picture cannot use: the script, tooltips and slivers."""
    root = ElementTree.parse(graph).getroot()
    for part in list(root):
        box = part.find("{*}rect")  # a frame is a group of a box, its label and its tooltip
        is_sliver = box is not None and float(box.get("width", 0)) < _NARROWEST_PIXELS
        if is_sliver or part.tag == f"{{{_SVG}}}script":
            root.remove(part)
        elif box is not None:
            part.attrib.clear()
            part[:] = [box, *(label for label in part.findall("{*}text") if label.text)]
    ElementTree.register_namespace("", _SVG)
    return "data:image/svg+xml;base64," + base64.b64encode(ElementTree.tostring(root)).decode()


def flame_graphs(results: Results) -> Iterator[Section]:
    shown: list[Block] = []
    left_out, room = [], _BYTES_IN_ALL
    for group in results.groups:
        for measured in map(typical, group.usable.values()):
            for files in measured.servers if measured.summary.profiled else []:
                title, graph = f"{label_of([measured])}: {group.title}", files.folder / GRAPH
                path = str(graph.relative_to(results.folder))
                if files.is_damaged(GRAPH):
                    left_out.append(f"{title}: none on {files.host.name}. See its warnings.")
                elif room > 0 and len(source := _still(graph)) <= room:
                    room -= len(source)
                    shown.append(Picture(title, source, path))
                else:
                    room = 0
                    left_out.append(f"{title}: not shown, to keep this page small. Open {path}.")
    if shown or left_out:
        yield Section("Flame graphs", [_HOW_TO_READ, *shown, *[Items(left_out)] * bool(left_out)])
