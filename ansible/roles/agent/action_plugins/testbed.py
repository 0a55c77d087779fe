from ycsb_testbed.ansible_steps.step import Testbed


class ActionModule(Testbed):
    pass
