"""End what still runs, and remove what is no longer needed. See library/testbed_teardown.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import Manifest, read_manifest
from ycsb_testbed.model.quantities import split_names
from ycsb_testbed.running.databases import databases_on


class ActionModule(Step):
    argument_spec = {
        "remove": {"type": "raw"},
    }

    def perform(self, remove: object) -> Result:
        systems = _systems_to_remove(remove)
        removes, named = systems != [], bool(self.host.text("testbed_results"))
        manifest = None
        if (self.results / "manifest.json").exists() or (named and removes):
            manifest = read_manifest(self.results)
        collected, discarded = _finished_with(manifest) if manifest else ([], [])
        cache, workdir, experiment = self.host.cache, self.host.workdir, None
        if manifest and named:
            experiment = manifest.id
            for host in manifest.hosts:
                if host.name == self.host.name:
                    cache, workdir = host.cache, host.workdir

        changed = self.agent.end_jobs(cache=cache, experiment=experiment, collected=collected)
        if discarded or removes:
            for database in databases_on(self.host.name, self.agent, workdir):
                if database.load in discarded or database.belongs_to(systems, experiment):
                    self.agent.remove(home=database.path)
                    changed = True
        return {"changed": changed}


def _finished_with(manifest: Manifest) -> tuple[list[str], list[str]]:
    """The jobs that have been collected, and the loads whose last run is over."""
    over = manifest.in_state("collected", "skipped")
    collected = [manifest.job_id(phase.id) for phase in manifest.in_state("collected")]
    return collected, [manifest.job_id(phase.load) for phase in over if phase.discard]


def _systems_to_remove(remove: object) -> list[str] | None:
    """None stands for all, and only the word `all` does."""
    if not remove:
        return []
    names = split_names(",".join(map(str, remove)) if isinstance(remove, list) else str(remove))
    if not names:
        remedy = "Give names with commas between, or all."
        raise Refusal(f"testbed_remove={remove!r} names no system. {remedy}")
    return None if names == ["all"] else names
