"""What a phase cost its hosts in CPU, disk I/O and space."""

from ycsb_testbed.analysis.figures.measure import Measurement
from ycsb_testbed.analysis.figures.phase_summary import PhaseSummary
from ycsb_testbed.analysis.unknowns import over, total, whole
from ycsb_testbed.collect.procfs import IN_MEMORY
from ycsb_testbed.collect.protocol import Counter, Mark
from ycsb_testbed.planning.shape import mean_field_bytes


def _of_servers(measured: Measurement, counter: Counter, until: Mark = "end") -> float | None:
    return total(files.change(counter, until) for files in measured.servers)


def _add_disk_traffic(measured: Measurement, summary: PhaseSummary) -> None:
    summary.read_bytes = whole(_of_servers(measured, "server_read_bytes", "settled"))
    summary.read_bytes_per_op = over(_of_servers(measured, "server_read_bytes"), summary.operations)
    written = total(files.write_bytes for files in measured.servers)
    if written is not None:
        until_settled = _of_servers(measured, "server_write_bytes", "settled") or 0
        until_end = _of_servers(measured, "server_write_bytes") or 0
        summary.write_bytes = int(written)
        summary.settle_write_bytes = int(min(until_settled - until_end, written))


def add_totals(measured: Measurement, summary: PhaseSummary) -> None:
    servers = measured.servers
    summary.server_cpu_s = _of_servers(measured, "server_cpu_s")
    summary.cpu_includes_client = measured.placement.shares_ycsbs_jvm
    summary.client_cpu_s = total(files.change("client_cpu_s") for files in measured.clients)
    with_settling_s = total([summary.server_cpu_s, summary.settle_cpu_s])
    summary.cpu_us_per_op = over(with_settling_s, summary.operations, unit=1e6)
    # In memory there is no disk I/O to count, and a zero would read as a result.
    if all(files.file_system not in IN_MEMORY for files in servers):
        _add_disk_traffic(measured, summary)
    read_requests = total(files.read_requests for files in servers)
    summary.disk_reads_per_op = over(read_requests, summary.operations)
    summary.disk_bytes = whole(total(files.record.get("disk_bytes") for files in servers))


def _fields_written(measured: Measurement) -> int:
    properties = measured.phase.properties
    fields = int(properties["fieldcount"])
    fields_per_update = fields if properties.get("writeallfields") == "true" else 1
    return measured.inserts * fields + measured.updates * fields_per_update


def _written(measured: Measurement) -> float | None:
    """The clients count the bytes if lengths vary. Earlier releases did not."""
    counted = total(files.payload.get("written_bytes") for files in measured.clients)
    if counted is not None:
        return counted
    field_bytes = mean_field_bytes(measured.manifest, measured.phase)
    return field_bytes and field_bytes * _fields_written(measured)


def _stored(measured: Measurement) -> float | None:
    """An update or a delete takes a value of unknown length away, so it goes by the mean."""
    history = [*map(measured.sibling, measured.on_its_database_before), measured]
    grown = (files.payload.get("grown_bytes") for each in history for files in each.clients)
    if (of_a_trace := total(grown)) is not None:  # which knows them all
        return of_a_trace
    inserters = [each for each in history if each.inserts]
    means = [over(_written(each), _fields_written(each)) for each in inserters]
    inserted = total(m and m * each.inserts for m, each in zip(means, inserters, strict=True))
    field_bytes = over(inserted, sum(each.inserts for each in inserters))
    field_bytes = field_bytes or mean_field_bytes(measured.manifest, measured.phase)
    fields = measured.records_after * int(measured.phase.properties["fieldcount"])
    return field_bytes and fields * field_bytes


def add_amplification(measured: Measurement, summary: PhaseSummary) -> None:
    """Against the payload: the bytes of field values that were written, and are now held."""
    if not measured.runtime_s or (written := _written(measured)) is None:
        return
    summary.payload_written_bytes = round(written)
    if summary.settled:
        summary.write_amplification = over(summary.write_bytes, written)
    if not measured.runs_from_elsewhere and (stored := _stored(measured)) is not None:
        summary.payload_stored_bytes = round(stored)
        summary.space_amplification = over(summary.disk_bytes, stored)
