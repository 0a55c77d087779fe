"""Find out what this host needs installed. See library/testbed_needs.py."""

from ycsb_testbed.ansible_step import Result, Step
from ycsb_testbed.hosts import provisioning
from ycsb_testbed.model.settings import general_settings
from ycsb_testbed.planning.new_experiment import choose_systems


class ActionModule(Step):
    def perform(self) -> Result:
        host, defaults = self.host, self.host.defaults
        cache = self.agent.absolute(path=host.cache)
        systems = choose_systems(defaults.systems, defaults.prefixes)
        settings = [general_settings(defaults.settings)]
        needs = provisioning.needs(host, cache, systems, defaults.build_file or None, settings)
        missing = self.agent.missing_packages(packages=needs["packages"])
        return {**needs, "missing_packages": missing}
