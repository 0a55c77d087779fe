"""An engine's release builds, which come ready-built from conda-forge."""

import hashlib
import re
from typing import Annotated

from pydantic import BaseModel, Field

from ycsb_testbed.model.errors import Refusal
from ycsb_testbed.model.yamlfile import Strict

DISTRIBUTIONS = "system"  # in place of a version
_NUMBER = r"[0-9]+(\.[0-9]+)*"
# These become file names, and a manifest may be a stranger's.
Name = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
Version = Annotated[str, Field(pattern=f"^{_NUMBER}$")]


class Releases(Strict):
    """What a description says of them."""

    package: Name
    default: Version
    oldest: Version = "0"


class Package(BaseModel):
    name: Name
    version: str
    build: str
    sha256: str


class Release(BaseModel):
    """One exact build, with the libraries that it needs. It holds no address to download from."""

    package: Name
    version: Version
    build: str
    platform: Name
    packages: list[Package]

    @property
    def folder(self) -> str:
        """Named after its content."""
        content = " ".join(sorted(package.sha256 for package in self.packages))
        return f"{self.package}-{self.version}-{hashlib.sha256(content.encode()).hexdigest()[:12]}"

    def __str__(self) -> str:
        return f"{self.package} {self.version} (conda-forge's {self.build} for {self.platform})"


def split_version(word: str) -> tuple[str, str]:
    """Of `SYSTEM@VERSION`. The version may be absent, and a description's path may hold an @."""
    system, has_version, version = word.strip().rpartition("@")
    if not has_version or "/" in version or version.endswith((".yml", ".yaml")):
        return word, ""
    if not re.fullmatch(f"{_NUMBER}|{DISTRIBUTIONS}", version := version.strip().lower()):
        raise Refusal(
            f"{word}: after @ comes a version, such as 11 or 9.9.3, "
            f"or `{DISTRIBUTIONS}` for the distribution's library."
        )
    return system.strip(), version


def with_version(word: str, version: str) -> str:
    return f"{word}@{version}" if version else word


def is_within(version: str, series: str) -> bool:
    """9.1.1 is within 9 and 9.1, but 9.10.0 is not within 9.1."""
    return f"{version}.".startswith(f"{series}.")
