"""How a workload's requests are spread over its keys. Popularity.java draws them."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from ycsb_testbed.ycsb.workload_keys import YCSB_DEFAULTS

_YCSB_CONSTANT, _YCSB_ITEMS = 0.99, 10**10
_STEPS = 2000
Floats = NDArray[np.float64]
Bands = tuple[Floats, Floats]  # numbers of keys that are about as popular, and their requests


def _zipfian_mass(edges: Floats, constant: float) -> Floats:
    """Of the ranks above each edge, up to the next. An integral stands for all but single ones."""
    ends = edges + 0.5
    areas = np.log(ends) if constant == 1 else ends ** (1 - constant) / (1 - constant)
    mass: Floats = np.where(np.diff(edges) == 1, edges[1:] ** -constant, np.diff(areas))
    return mass


def _edges(last: int) -> Floats:
    return np.unique(np.append(np.geomspace(1, last, _STEPS).round(), 0))


def _zipfian(keys: int, items: int, constant: float) -> Bands:
    """The ranks beyond the keys fall on all of them alike."""
    edges = _edges(min(keys, items))
    mass = _zipfian_mass(edges, constant)
    beyond = _zipfian_mass(_edges(items), constant).sum() - mass.sum()
    counts = np.append(np.diff(edges), keys - edges[-1])
    return counts, np.append(mass, 0) + max(beyond, 0) * counts / keys


def _among(keys: int, given: Mapping[str, str]) -> Bands:
    match given["requestdistribution"]:
        case "zipfian" if "zipfianconstant" not in given:
            return _zipfian(keys, _YCSB_ITEMS, _YCSB_CONSTANT)
        case "zipfian":
            items = int(given.get("zipfianitems", keys))
            return _zipfian(keys, items, float(given["zipfianconstant"]))
        case "latest":
            return _zipfian(keys, keys, float(given.get("zipfianconstant", _YCSB_CONSTANT)))
        case "hotspot":
            hot = int(keys * float(given["hotspotdatafraction"]))
            share = float(given["hotspotopnfraction"]) if 0 < hot < keys else hot / keys
            return np.array([hot, keys - hot], float), np.array([share, 1 - share])
        case "exponential":
            left = 1 - float(given.get("exponential.percentile", 95)) / 100
            within = keys * float(given.get("exponential.frac", 0.8571428571))
            if left < 1:
                edges = _edges(keys)
                return np.diff(edges), -np.diff(left ** (edges / max(within, 1e-9)))
    return np.array([keys], float), np.ones(1)


def share_of_the_hottest(properties: Mapping[str, str], records: int, part: float = 0.01) -> float:
    """Of the requests that choose a key, while the hot set stays where it is."""
    given = YCSB_DEFAULTS | dict(properties)
    weights = np.array(given.get("keyranges", "1").split(","), float)
    counts, mass = _among(max(records // len(weights), 1), given)
    counts, mass = counts[counts > 0], mass[counts > 0]
    counts, mass = np.tile(counts, len(weights)), np.outer(weights, mass).ravel()
    order = np.argsort(-mass / counts)
    keys_so_far, mass_so_far = (np.append(0, np.cumsum(each[order])) for each in (counts, mass))
    hottest = math.ceil(part * keys_so_far[-1])
    return float(np.interp(hottest, keys_so_far, mass_so_far) / mass_so_far[-1])
