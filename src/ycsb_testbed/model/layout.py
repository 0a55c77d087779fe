"""`--set layout=hyperdex`, with which a kvnode engine stores what HyperDex stored in its own."""

from collections.abc import Mapping

from ycsb_testbed.model.settings import EngineSetting

LAYOUT, DELETE_ACKS = "layout", "delete_acks"
PLAIN, HYPERDEX = "plain", "hyperdex"
SETTINGS = {
    LAYOUT: EngineSetting(choices=[PLAIN, HYPERDEX], fixed_by_load=True),
    DELETE_ACKS: EngineSetting(kind="flag", fixed_by_load=True),
}
UNSET: dict[str, bool | str] = {LAYOUT: PLAIN, DELETE_ACKS: False}

# As in kvnode/hyperdex_layout.cc.
HEADER_BYTES, FIELD_HEADER_BYTES, ACK_KEY_BYTES = 10, 4, 25
DISK_BYTES_PER_WRITE = 200  # an ack and the longer key, in half-empty pages


def is_hyperdex(engine: Mapping[str, object]) -> bool:
    """`engine` is a phase's."""
    return engine.get(LAYOUT) == HYPERDEX
