"""What AWS allows a volume and an account, and which speeds it grants only for a while.

The figures are those of the Amazon EBS User Guide. An instance type's come from AWS, in the plan.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from ycsb_testbed.model.errors import Refusal

_GIB = {"gp3": (1, 65_536), "io2": (4, 65_536), "st1": (125, 16_384), "sc1": (125, 16_384)}
_IOPS = {"gp3": (3_000, 80_000), "io2": (100, 256_000)}
_IOPS_PER_GIB = {"gp3": 500, "io2": 1_000}
_GP3_MIBPS = (125, 2_000)
_GP3_MIBPS_PER_IOPS = 0.25
_IO2_MIBPS_PER_IOPS = 0.256
_IO2_MOST_MIBPS = 4_000
_MB_PER_MIB = 1.048576
# The families that share the quota in quota.tf. The others have quotas of their own.
_STANDARD_TYPE = re.compile(r"([acdhimrtz]|im|is)\d")
_NEW_ACCOUNTS_VCPUS = 5


class _SpinningDisk(NamedTuple):
    baseline_mibps_per_tib: int
    burst_mibps_per_tib: int
    most_mibps: int


_SPINNING = {"st1": _SpinningDisk(40, 250, 500), "sc1": _SpinningDisk(12, 80, 250)}


class Volume(NamedTuple):
    """As the options gave it. None leaves a figure to AWS."""

    kind: str
    gib: int
    iops: int | None
    mibps: int | None

    @property
    def peak_iops(self) -> int:
        """Zero for a spinning disk, whose few hundred no instance type holds back."""
        return self.iops or (_IOPS["gp3"][0] if self.kind == "gp3" else 0)

    @property
    def peak_mibps(self) -> float:
        if disk := _SPINNING.get(self.kind):
            return min(disk.burst_mibps_per_tib * self.gib / 1024, disk.most_mibps)
        if self.kind == "io2":
            return min(self.peak_iops * _IO2_MIBPS_PER_IOPS, _IO2_MOST_MIBPS)
        return self.mibps or _GP3_MIBPS[0]


class NetworkCard(TypedDict):
    baseline_bandwidth: float
    peak_bandwidth: float


class InstanceType(TypedDict):
    """Part of the provider's data source aws_ec2_instance_type. Throughputs are in MB/s."""

    instance_type: str
    default_vcpus: int
    burstable_performance_supported: bool
    network_cards: list[NetworkCard]
    ebs_performance_baseline_throughput: float | None
    ebs_performance_maximum_throughput: float | None
    ebs_performance_baseline_iops: int | None
    ebs_performance_maximum_iops: int | None


def check_volume(volume: Volume) -> None:
    """Refuses what AWS would reject only after half of the resources exist."""
    kind = volume.kind
    if kind == "io2" and not volume.iops:
        raise Refusal("An io2 volume needs --volume-iops.")
    if kind not in _IOPS and volume.iops:
        raise Refusal(f"--volume-iops is for gp3 and io2 volumes, not {kind}.")
    if kind != "gp3" and volume.mibps:
        raise Refusal(f"--volume-mibps is for gp3 volumes, not {kind}.")
    _check_range(kind, "--volume-gib", volume.gib, *_GIB[kind])
    if volume.iops:
        _check_range(kind, "--volume-iops", volume.iops, *_IOPS[kind])
        least_gib = math.ceil(volume.iops / _IOPS_PER_GIB[kind])
        is_baseline = kind == "gp3" and volume.iops == _IOPS[kind][0]  # which any size gets
        if volume.gib < least_gib and not is_baseline:
            raise Refusal(
                f"{kind} allows {_IOPS_PER_GIB[kind]} IOPS for each GiB, so --volume-iops "
                f"{volume.iops} needs --volume-gib {least_gib} or more."
            )
    if volume.mibps:
        _check_range(kind, "--volume-mibps", volume.mibps, *_GP3_MIBPS)
        least_iops = math.ceil(volume.mibps / _GP3_MIBPS_PER_IOPS)
        if volume.peak_iops < least_iops:
            raise Refusal(
                f"gp3 allows {_GP3_MIBPS_PER_IOPS} MiB/s for each IOPS, so --volume-mibps "
                f"{volume.mibps} needs --volume-iops {least_iops} or more."
            )


def _check_range(kind: str, option: str, value: int, least: int, most: int) -> None:
    if value < least:
        raise Refusal(f"A volume of type {kind} needs {option} {least} or more.")
    if value > most:
        raise Refusal(f"A volume of type {kind} needs {option} {most} or less.")


def check_quota(nodes: list[InstanceType], quota: float | None) -> str | None:
    """Refuses nodes that exceed it. Returns a warning if it is unknown, and may be too low."""
    counted = [node for node in nodes if _STANDARD_TYPE.match(node["instance_type"])]
    vcpus = sum(node["default_vcpus"] for node in counted)
    each = " + ".join(f"{node['default_vcpus']} for {node['instance_type']}" for node in counted)
    need = f"The nodes need {vcpus} vCPUs ({each})"
    if quota is not None and vcpus > quota:
        raise Refusal(
            f"{need}, and the account's quota in this region is {quota:g}. Nothing has changed at "
            "AWS. Choose a smaller --data-type or --client-type, or fewer --clients. Or have "
            '"Running On-Demand Standard instances" (L-1216C47A) raised in Service Quotas.'
        )
    if quota is None and vcpus > _NEW_ACCOUNTS_VCPUS:
        return (
            f"{need}, and the account's quota could not be read. A new account may be allowed only "
            f"{_NEW_ACCOUNTS_VCPUS}, and `up` would then stop part-way."
        )
    return None


def burst_warning(data: InstanceType, client: InstanceType, volume: Volume) -> str | None:
    """Names each speed that would fall in the middle of a long phase."""
    bursts = [
        *_volume_bursts(volume),
        *_disk_bursts(data, volume),
        *_node_bursts(data, "--data-type"),
        *_node_bursts(client, "--client-type"),
    ]
    if not bursts:
        return None
    heading = (
        "AWS grants some of these speeds only in bursts. A phase that uses more than the baseline "
        "slows down midway, and leaves less for the next system."
    )
    remedy = "For figures that you will publish, choose sizes whose baselines cover the workload."
    return "\n".join([heading, *(f"  {burst}" for burst in bursts), remedy])


def _volume_bursts(volume: Volume) -> Iterator[str]:
    if disk := _SPINNING.get(volume.kind):
        baseline = disk.baseline_mibps_per_tib * volume.gib / 1024
        if baseline < volume.peak_mibps:
            fall = f"{volume.peak_mibps:.0f} to {baseline:.0f} MiB/s"
            yield f"--volume-type {volume.kind}: at {volume.gib} GiB, it falls from {fall}."


def _disk_bursts(node: InstanceType, volume: Volume) -> Iterator[str]:
    """The instance's own limit matters only where the volume could go faster."""
    baseline_mibps = (node["ebs_performance_baseline_throughput"] or 0) / _MB_PER_MIB
    maximum_mibps = (node["ebs_performance_maximum_throughput"] or 0) / _MB_PER_MIB
    baseline_iops = node["ebs_performance_baseline_iops"] or 0
    maximum_iops = node["ebs_performance_maximum_iops"] or 0
    for baseline, peak, unit in (
        (baseline_mibps, min(maximum_mibps, volume.peak_mibps), "MiB/s"),
        (baseline_iops, min(maximum_iops, volume.peak_iops), "IOPS"),
    ):
        if baseline < peak:
            fall = f"{peak:,.0f} to {baseline:,.0f} {unit}"
            yield f"--data-type {node['instance_type']}: the disk falls from {fall}."


def _node_bursts(node: InstanceType, option: str) -> Iterator[str]:
    for card in node.get("network_cards", [])[:1]:  # a node has one interface
        if card["baseline_bandwidth"] < card["peak_bandwidth"]:
            fall = f"{card['peak_bandwidth']:g} to {card['baseline_bandwidth']:g} Gbit/s"
            yield f"{option} {node['instance_type']}: the network falls from {fall}."
    if node["burstable_performance_supported"]:
        yield f"{option} {node['instance_type']}: the CPU runs on credits."
