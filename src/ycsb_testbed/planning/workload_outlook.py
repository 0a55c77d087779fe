"""What a workload will do, worked out from its properties."""

from ycsb_testbed.model.manifest import Manifest, Phase
from ycsb_testbed.planning import shape
from ycsb_testbed.ycsb.field_lengths import Law
from ycsb_testbed.ycsb.popularity import share_of_the_hottest
from ycsb_testbed.ycsb.records import Lengths, Outlook


def _lengths(law: Law | None) -> Lengths | None:
    if not law:
        return None
    median, p99 = map(law.percentile, (50, 99))
    return Lengths(least=law.least, median=median, mean=law.mean, p99=p99, most=law.most)


def outlook(manifest: Manifest, run: Phase) -> Outlook:
    properties, records = run.properties, run.records or 0
    shares, fields = shape.mix(properties), int(properties["fieldcount"])
    law = shape.field_law(manifest, run)
    added = shares["insert"] - shares.get("delete", 0)
    chooses_keys = shares["insert"] < 1 and "walk" not in properties
    return Outlook(
        records=records,
        fields=fields,
        field_bytes=_lengths(law),
        scan_records=_lengths(shape.scan_law(properties)) if shares["scan"] else None,
        hottest_percent_share=share_of_the_hottest(properties, records) if chooses_keys else None,
        hot_set_period=int(properties.get("hotsetperiod", 0)) or None,
        loaded_bytes=round(records * fields * law.mean) if law else None,
        records_added_per_op=added,
        bytes_added_per_op=added * fields * law.mean if law else None,
    )
