"""The properties that YCSB 0.17.0 reads, and the values that it reads correctly."""

import difflib
import re
from collections.abc import Collection

from ycsb_testbed.model.errors import did_you_mean
from ycsb_testbed.model.quantities import LARGEST_COUNT

CORE_WORKLOAD = "site.ycsb.workloads.CoreWorkload"
OWN_OPERATIONS = ("delete", "missingread")  # ChangingWorkload.java adds them
OPERATIONS = ("read", "update", "insert", "scan", "readmodifywrite", *OWN_OPERATIONS)
SEED, TRACE = "seed", "trace"
# YCSB casts the nanoseconds between a thread's operations to an int, to choose its first pause.
LEAST_TARGET_PER_THREAD = 1e9 / LARGEST_COUNT

YCSB_DEFAULTS = {
    "table": "usertable",
    "fieldcount": "10",
    "fieldlength": "100",
    "minfieldlength": "1",
    "fieldlengthdistribution": "constant",
    "fieldnameprefix": "field",
    "readallfields": "true",
    "writeallfields": "false",
    "dataintegrity": "false",
    "readproportion": "0.95",
    "updateproportion": "0.05",
    "insertproportion": "0",
    "scanproportion": "0",
    "readmodifywriteproportion": "0",
    "requestdistribution": "uniform",
    "hotspotdatafraction": "0.2",
    "hotspotopnfraction": "0.8",
    "insertorder": "hashed",
    "insertstart": "0",
    "zeropadding": "1",
    "minscanlength": "1",
    "maxscanlength": "1000",
    "scanlengthdistribution": "uniform",
    "threadcount": "1",
    "target": "0",
    "maxexecutiontime": "0",
    "measurementtype": "hdrhistogram",
    "measurement.interval": "op",
}

_LEAST = {
    "recordcount": 1,
    "operationcount": 0,
    "insertcount": 1,
    "insertstart": 0,
    "fieldcount": 1,
    "fieldlength": 1,
    "minfieldlength": 0,
    "minscanlength": 1,
    "maxscanlength": 1,
    "zeropadding": 0,
    "threadcount": 1,
    "target": 0,
    "maxexecutiontime": 0,
    "status.interval": 1,
    "histogram.buckets": 1,
    "timeseries.granularity": 1,
    "core_workload_insertion_retry_limit": 0,
    "core_workload_insertion_retry_interval": 0,
    "zipfianitems": 1,
    "hotsetperiod": 1,
}
_GREATEST = {
    **{f"{operation}proportion": LARGEST_COUNT for operation in OPERATIONS},
    "hotspotdatafraction": 1,
    "hotspotopnfraction": 1,
    "exponential.percentile": 100,
    "exponential.frac": 1,
    "zipfianconstant": 5,
    **dict.fromkeys(("fieldlengthshape", "scanlengthshape"), 5),
    **dict.fromkeys(("fieldlengthscale", "scanlengthscale"), LARGEST_COUNT),
}
_SWITCHES = (
    "readallfields",
    "writeallfields",
    "dataintegrity",
    "dotransactions",
    "status",
    "reportlatencyforeacherror",
    "hdrhistogram.fileoutput",
    "measurement.trackjvm",
    "measurement.histogram.verbose",
    "measurement.raw.no_summary",
)
_CHOICES = {
    **dict.fromkeys(_SWITCHES, ("true", "false")),
    "requestdistribution": ("uniform", "zipfian", "latest", "hotspot", "sequential", "exponential"),
    "fieldlengthdistribution": ("constant", "uniform", "zipfian", "histogram", "pareto"),
    "scanlengthdistribution": ("uniform", "zipfian", "pareto"),
    "hotsetkeys": ("scattered", "adjacent"),
    "insertorder": ("hashed", "ordered"),
    "deleteorder": ("random", "oldest"),
    "scanstart": ("chosen", "first"),
    "measurement.interval": ("op", "intended", "both"),
    "measurementtype": (
        "hdrhistogram",
        "histogram",
        "timeseries",
        "raw",
        "hdrhistogram+histogram",
        "hdrhistogram+raw",
    ),
}
_CLASSES = ("workload", "db", "exporter")
_WORKLOAD_NAMES = ("Core", "ConstantOccupancy", "Rest", "TimeSeries")
_WORKLOADS = [f"site.ycsb.workloads.{name}Workload" for name in _WORKLOAD_NAMES]
CORE_KEYS = frozenset(
    [
        *YCSB_DEFAULTS,
        *_LEAST,
        *_GREATEST,
        *_CHOICES,
        *_CLASSES,
        SEED,
        "keyranges",
        "label",
        "exportfile",
        "fieldlengthhistogram",
        "latencytrackederrors",
        "hdrhistogram.percentiles",
        "hdrhistogram.output.path",
        "measurement.raw.output_file",
    ]
)
# The test-bed's workload classes and bindings read these. The planner checks their values.
ACCESS_KEYS = ("keybytes", "writebatch", "walk")
COMPRESSIBILITY = "compressibility"
KNOWN_KEYS = CORE_KEYS | {*ACCESS_KEYS, COMPRESSIBILITY, TRACE}


def is_a_proportion(key: str) -> bool:
    return key.lower().endswith("proportion")


def likely_meant(key: str, known: Collection[str]) -> str | None:
    """The key of which this one is probably a misspelling."""
    word, names = key.lower(), {name.lower(): name for name in known}
    if is_a_proportion(key):  # the shared ending would make any two alike
        word = word.removesuffix("proportion")
        names = {name: f"{name}proportion" for name in OPERATIONS}
    else:  # "threads" is a common guess at threadcount
        names |= {name.replace("count", "s"): name for name in known if name.endswith("count")}
    # The keys of a binding share its prefix.
    close = difflib.get_close_matches(word, names, n=1, cutoff=0.85 if "." in key else 0.75)
    return names[close[0]] if close else None


def normalise(key: str, value: str) -> str:
    """The value of a core key as YCSB needs it. A ValueError says what is wrong with it."""
    if re.search(r"\s(#|!|;|//)", value):
        problem = "has a comment after the value, which YCSB reads as part of it."
        raise ValueError(f"{problem} Move it to its own line.")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1].strip()
    if key in _LEAST:
        return _whole_number(key, value)
    if key in _GREATEST:
        return _decimal(value, _GREATEST[key])
    if key in _CHOICES:
        if value.lower() not in _CHOICES[key]:
            hint = did_you_mean(value, _CHOICES[key])
            raise ValueError(f"must be one of: {', '.join(_CHOICES[key])}.{hint}")
        return value.lower()
    if key == SEED:
        if not re.fullmatch("[+-]?[0-9]{1,19}", value) or abs(int(value)) >= 1 << 63:
            raise ValueError("must be a whole number of up to 18 digits.")
        return str(int(value))
    if key == "keyranges":
        weights = [_decimal(part.strip(), LARGEST_COUNT) for part in value.split(",")]
        if len(weights) < 2 or not any(map(float, weights)):
            raise ValueError("must be each range's share of the requests, such as 0.1,0.8,0.1.")
        return ",".join(weights)
    if key == "hdrhistogram.percentiles":
        return ",".join(_decimal(part.strip(), 100) for part in value.split(","))
    if key in _CLASSES:
        value = re.sub(r"^com\.yahoo\.ycsb\.", "site.ycsb.", value)
    if key == "workload" and value not in _WORKLOADS:
        if value.lower() in ("core", "coreworkload"):
            return CORE_WORKLOAD
        if value.startswith("site.ycsb.") or "." not in value:
            hint = f"The usual one is {CORE_WORKLOAD}."
            raise ValueError(f"is not one of YCSB's workload classes. {hint}")
    return value


def _whole_number(key: str, value: str) -> str:
    if not re.fullmatch(r"[+-]?[0-9]{1,100}", value):
        remedy = "Use digits only, such as 1000000."
        raise ValueError(f"is not a whole number that YCSB can read. {remedy}")
    if int(value) > LARGEST_COUNT:
        raise ValueError(f"is more than {LARGEST_COUNT}, the most that YCSB can count.")
    if key == "recordcount" and int(value) == 0:
        raise ValueError(f"means {LARGEST_COUNT} records to YCSB. Give the real number.")
    if int(value) < _LEAST[key]:
        raise ValueError(f"must be at least {_LEAST[key]}.")
    return str(int(value))


def _decimal(value: str, greatest: int) -> str:
    if not re.fullmatch(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?", value):
        remedy = "Use digits and a decimal point, such as 0.8."
        raise ValueError(f"is not a number that YCSB can read. {remedy}")
    if float(value) < 0:
        raise ValueError("must not be negative.")
    if float(value) > greatest:
        raise ValueError(f"must be at most {greatest}.")
    return value
