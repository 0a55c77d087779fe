"""What a workload will do, worked out from its properties."""

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning import shape
from ycsb_testbed.ycsb.popularity import share_of_the_hottest
from ycsb_testbed.ycsb.records import Outlook
from ycsb_testbed.ycsb.trace_files import TraceSummary


def _of_a_trace(trace: TraceSummary) -> Outlook:
    return Outlook(
        records=trace.loaded_records,
        trace_requests=trace.rows,
        fields=1,
        field_bytes=trace.field_bytes,
        scan_records=trace.scan_records,
        hottest_percent_share=trace.hottest_percent_share,
        hot_set_period=None,
        loaded_bytes=trace.loaded_bytes,
        records_added_per_op=(trace.final_records - trace.loaded_records) / trace.rows,
        bytes_added_per_op=(trace.final_bytes - trace.loaded_bytes) / trace.rows,
    )


def outlook(manifest: Manifest, run: Phase, records: int) -> Outlook:
    if trace := shape.trace_of(manifest, run):
        return _of_a_trace(trace)
    properties = run.properties
    shares, fields = shape.mix(properties), int(properties["fieldcount"])
    law = shape.field_law(manifest, run)
    added = shares["insert"] - shares["delete"]
    chooses_keys = any(shares[name] for name in ("read", "update", "readmodifywrite"))
    chooses_keys |= (
        bool(shares["scan"]) and "walk" not in properties and properties.get("scanstart") != "first"
    )
    return Outlook(
        records=records,
        trace_requests=None,
        fields=fields,
        field_bytes=law.summary() if law else None,
        scan_records=shape.scan_law(properties).summary() if shares["scan"] else None,
        hottest_percent_share=share_of_the_hottest(properties, records) if chooses_keys else None,
        hot_set_period=int(properties.get("hotsetperiod", 0)) or None,
        loaded_bytes=round(records * fields * law.mean) if law else None,
        records_added_per_op=added,
        bytes_added_per_op=added * fields * law.mean if law else None,
    )
