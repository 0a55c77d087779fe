"""A load inserts every record, and its clients split the keys between them."""

from ycsb_testbed.planning.kinds.kind import Kind
from ycsb_testbed.planning.shape import shares_of


class Load(Kind):
    ycsb_flag = "-load"
    writes = reads_back = True

    def client_properties(self, client: int) -> dict[str, str]:
        keys = shares_of(self.phase.operations or 0, self.clients)[client]
        key_range = {"insertstart": str(keys.start), "insertcount": str(len(keys))}
        return key_range | {"maxexecutiontime": "0"}
