"""What the controller keeps outside the results: secrets, and which experiment was last."""

import hmac
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from ycsb_testbed.collect.masking import MASK
from ycsb_testbed.collect.storage import read_json, write_json
from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.manifest import AGAIN, Manifest, Phase
from ycsb_testbed.planning.sources import digest


def _folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "ycsb-testbed")


def _write(name: str, value: object) -> None:
    _folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    write_json(_folder() / name, value)


def keep_secrets(manifest: Manifest, by_phase: dict[str, dict[str, str]]) -> None:
    if any(by_phase.values()):
        name = f"{manifest.id}.secrets"
        _write(name, (read_json(_folder() / name) or {}) | by_phase)


def secrets_of(manifest: Manifest, phase: Phase) -> dict[str, str]:
    kept = read_json(_folder() / f"{manifest.id}.secrets") or {}
    secrets: dict[str, str] = kept.get(phase.planned_as.replace(AGAIN, ""), {})
    masked = [key for key, value in phase.properties.items() if value == MASK]
    if lost := ", ".join(key for key in masked if key not in secrets):
        raise Refusal(f"The secret {lost} is not kept on this machine, or was cleaned. Load again.")
    return secrets


def experiment_secret(manifest: Manifest) -> str:
    """What its servers and agents ask of each connection. No database depends on it."""
    key = _folder() / "key"
    if not key.exists():
        _folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        # Each host's job is planned by a process of its own, and all must get the same key.
        with tempfile.NamedTemporaryFile(dir=_folder()) as new, suppress(FileExistsError):
            new.write(os.urandom(32))
            new.flush()
            os.fsync(new.fileno())
            os.link(new.name, key)
    return hmac.digest(key.read_bytes(), manifest.id.encode(), "sha256").hex()[:32]


def drop_secrets(experiment: str) -> None:
    (_folder() / f"{experiment}.secrets").unlink(missing_ok=True)


def keep_description(name: str, text: str) -> Path:
    """Provisioning reads a description from a file, as long as an experiment may be resumed."""
    path = _folder() / "descriptions" / digest(text) / f"{name}.yml"
    _folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def remember(results: Path) -> None:
    _write("last", str(results))


def last_results() -> Path | None:
    path = read_json(_folder() / "last")
    return Path(path) if path and Path(path, "manifest.json").exists() else None
