"""Find out what this host needs installed. See library/testbed_needs.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.hosts import provisioning, releases
from ycsb_testbed.model.manifest import PlannedSystem
from ycsb_testbed.model.settings import general_settings
from ycsb_testbed.planning.variants import choose_systems


class ActionModule(Step):
    def perform(self) -> Result:
        host, defaults = self.host, self.host.defaults
        cache = self.agent.absolute(path=host.cache)
        planned = host.table("testbed_planned_systems")  # from the testbed command
        systems = {
            label: PlannedSystem.model_validate_json(text) for label, text in planned.items()
        }
        if not systems:
            systems = choose_systems(defaults.systems, defaults.prefixes, defaults.build_file)
            releases.pin(provisioning.served_by(host, systems), self.agent)
        settings = [general_settings(defaults.settings)]
        needs = provisioning.needs(host, cache, systems, defaults.build_file or None, settings)
        missing = self.agent.missing_packages(packages=needs["packages"])
        return {**needs, "missing_packages": missing}
