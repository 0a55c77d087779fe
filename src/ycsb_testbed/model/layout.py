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


def is_hyperdex(engine: Mapping[str, object]) -> bool:
    """`engine` is a phase's."""
    return engine.get(LAYOUT) == HYPERDEX


def extra_disk_bytes(engine: Mapping[str, object], records: float, updates: float) -> float:
    """For the longer keys and the acks that stay, in pages that may be half empty."""
    if not is_hyperdex(engine):
        return 0
    return 30 * records + (0 if engine.get(DELETE_ACKS) else 170 * (records + updates))
