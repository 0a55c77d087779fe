from ycsb_testbed.actions import Testbed


class ActionModule(Testbed):
    pass
