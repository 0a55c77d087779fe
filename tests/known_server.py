"""Describes running/fake_known_server.py, as a user describes a system of their own."""

import json
import sys
from pathlib import Path

PROGRAM = Path(__file__).parent / "running" / "fake_known_server.py"
LAG, ROTTEN = 50, 3


def described(folder):
    serve = [sys.executable, str(PROGRAM), "{{ port }}", "{{ dir }}", "{{ service_ms }}", "{{ fault }}"]
    description = {
        "title": "Fake",
        "settings": {"service_ms": {"default": "0"}, "fault": {"default": "none"}},
        "start": [{"name": "server", "serve": serve, "ports": ["{{ port }}"], "ready": {"shows": "ready"}}],
        "binding": "testbed.RespClient",
        "properties": {"resp.host": "127.0.0.1", "resp.port": "{{ port }}"},
        "durability": {"kill": {}},
    }
    (folder / "fake.yml").write_text(json.dumps(description))
    return folder / "fake.yml"
