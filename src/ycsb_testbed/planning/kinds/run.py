"""A run works on its load's records, so it must agree with that load, and is warmed up first."""

from collections.abc import Iterator, Mapping

from ycsb_testbed.collect.conditions import CONDITIONS
from ycsb_testbed.model import layout
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.settings import located
from ycsb_testbed.planning import (
    access,
    compression,
    contents,
    key_changes,
    shape,
    stored_files,
    volatile,
)
from ycsb_testbed.planning.kinds.kind import Kind
from ycsb_testbed.planning.warmup import plan_warmup


class Run(Kind):
    ycsb_flag = "-t"

    @property
    def writes(self) -> bool:
        return shape.writes(self.phase.properties)

    @property
    def reads_back(self) -> bool:
        return self.phase.checks_load or self.refills

    @property
    def refills(self) -> bool:
        return volatile.is_volatile(self.manifest, self.phase)

    @property
    def keeps_journal(self) -> bool:
        is_sealed = not contents.why_unchecked(self.phase)
        return (self.writes and is_sealed) or key_changes.deletes(self.phase)

    def client_properties(self, client: int) -> dict[str, str]:
        is_sequential = self.phase.properties.get("requestdistribution") == "sequential"
        if not is_sequential or key_changes.deletes(self.phase):  # which sets the clients apart
            return {}
        # Otherwise every client would read what another has just brought into the cache.
        walk = shape.shares_of(self.phase.records or 0, self.clients)[client]
        return {"insertstart": str(walk.start), "insertcount": str(len(walk))}

    def fit_to_workload(self) -> list[str]:
        phase = self.phase
        if phase.until and self.writes and not phase.restores:  # every round meets the same data
            phase.restores = True
            phase.until = phase.until.model_copy(update={"needs_copies": True})
        return []

    def refuse_what_cannot_run(self, where: Mapping[str, str]) -> None:
        name, mix = self.phase.system, shape.mix(self.phase.properties)
        if self.phase.restores and not self.placement.is_managed:
            why = "the test-bed does not hold this server's data"
            remedy = " Rounds need equal data, so use a workload that only reads."
            raise Refusal(
                f"{name}: {why}, so it cannot restore it.{remedy * bool(self.phase.until)}"
            )
        if mix["scan"] and not self.system.scans:
            why = " with layout=hyperdex" * layout.is_hyperdex(self.phase.engine)
            raise Refusal(f"{name}: it cannot scan{why}. Choose a workload without scans.")
        for earlier in self.manifest.runs_on(self.phase.load) if self.phase.needs_the_load else []:
            if (
                earlier.state == "planned"
                and not earlier.restores
                and shape.writes(earlier.properties)
            ):
                raise Refusal(
                    f"{self.phase.title} is to start from the load, but {earlier.title} "
                    "changes that first. Put it before that run, or restore for both."
                )
        for key, loaded, asked in self._fixed_by_the_load():
            if str(loaded) != str(asked):
                raise self._unlike_the_load(where, key, loaded, asked, "Leave it out")
        self._refuse_other_files(where)

    def _unlike_the_load(
        self, where: Mapping[str, str], key: str, loaded: object, asked: object, remedy: str
    ) -> Refusal:
        place = located(where, f"{self.phase.system}.{key}") or located(where, key)
        run, load = (f"no {key}" if each is None else f"{key}={each}" for each in (asked, loaded))
        return Refusal(
            f"{place}The run has {run}, but the load had {load}. {remedy}, or load again."
        )

    def _refuse_other_files(self, where: Mapping[str, str]) -> None:
        """An engine writes when it opens, so this holds for a run that only reads too."""
        manifest, run = self.manifest, self.phase
        # A study knows all the runs on a load, and then discards it.
        spoils_no_load = run.restores or manifest.is_a_study
        for key, loaded, asked, is_fixed in stored_files.changes(
            manifest, manifest.phase(run.load), run
        ):
            if is_fixed or not spoils_no_load:
                remedy = "It shapes the stored files. Leave it out, add --restore"
                remedy = "Leave it out" if is_fixed else remedy
                raise self._unlike_the_load(where, key, loaded, asked, remedy)
        for earlier in manifest.runs_on(run.load) if manifest.is_a_study else []:
            for key in stored_files.reshaped_by(manifest, earlier, run):
                raise Refusal(
                    f"{earlier.title} would leave files that its own {key} shaped for "
                    f"{run.title}. Give both the same, or give the first `restore: true`."
                )

    def _fixed_by_the_load(self) -> Iterator[tuple[str, object, object]]:
        """Each key, with the load's value and the run's."""
        load, run = self.manifest.phase(self.phase.load), self.phase
        for key in shape.KEY_SETTINGS:
            yield key, load.properties[key], run.properties[key]
        for key in shape.PARETO_KEYS:
            yield key, float(load.properties.get(key, 0)), float(run.properties.get(key, 0))
        key_bytes = [each.properties.get(access.KEY_BYTES, "none") for each in (load, run)]
        yield access.KEY_BYTES, key_bytes[0], key_bytes[1]
        sealed = [str(bool(each.settings.check_contents)).lower() for each in (load, run)]
        yield "check_contents", sealed[0], sealed[1]
        ratios = [compression.compressibility(each.properties) for each in (load, run)]
        yield compression.KEY, ratios[0], ratios[1]
        for key in (condition.name for condition in CONDITIONS if condition.fixed_by_load):
            yield key, getattr(load.settings, key), getattr(run.settings, key)

    def fit_to_memory(self, memory: int, hard_disk: bool) -> None:
        if self.phase.settings.warmup != 0:
            record_bytes = shape.template_values(self.manifest, self.phase)["record_bytes"]
            plan_warmup(self.phase, (self.phase.records or 0) * record_bytes, memory, hard_disk)
