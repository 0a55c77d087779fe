"""The build file: pinned components, and the variants made of them. See docs/adding-a-system.md."""

import re
import subprocess
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ycsb_testbed.model.errors import unknown
from ycsb_testbed.model.yamlfile import Mistake, Strict, read_model

FORMAT_VERSION = 1


def is_url(source: str) -> bool:
    """Git's own rule: a colon before the first slash, as in `https://host/x` and `user@host:x`."""
    return ":" in source.partition("/")[0]


def _matching(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"'{text}' is not {rule}.")
        return text

    return AfterValidator(check)


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [value] if value else []
    return value


def _beside_the_file(path: str | Path, info: ValidationInfo) -> Path:
    assert info.context is not None
    return Path(info.context["folder"], Path(path).expanduser()).resolve()


def _patch(path: Path, info: ValidationInfo) -> Path:
    path = _beside_the_file(path, info)
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    return path


def _command(value: Any) -> Any:
    if not isinstance(value, str) or not value.strip():
        remedy = "Put it in quotes if it holds ': ' or starts with a bracket."
        raise ValueError(f"Expected a command. {remedy}")
    return value


Name = Annotated[
    str,
    _matching(
        r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}", "a name of up to 64 letters, digits and . _ + -"
    ),
]
Commit = Annotated[
    str,
    _matching(
        r"[0-9a-fA-F]{40}",
        "a full commit id of 40 digits. A branch or tag can move: pin what `git rev-parse "
        "'NAME^{commit}'` prints",
    ),
    AfterValidator(str.lower),
]
Patch = Annotated[Path, AfterValidator(_patch)]
Command = Annotated[str, BeforeValidator(_command)]
Package = Annotated[str, _matching(r"[a-z0-9][a-z0-9.+-]+", "the name of one Debian package")]
Packages = Annotated[list[Package], BeforeValidator(_as_list)]
Variable = Annotated[
    str,
    _matching(r"(?!PREFIX$)[A-Za-z_][A-Za-z0-9_]*", "a variable that a build file can set"),
]
Environment = Annotated[dict[Variable, str], BeforeValidator(lambda value: value or {})]


class Component(Strict):
    name: Name
    source: str = Field(min_length=1)
    commit: Commit
    patches: Annotated[list[Patch], BeforeValidator(_as_list)] = Field(default=[])
    packages: Packages = Field(default=[])
    env: Environment = Field(default={})
    commands: Annotated[list[Command], BeforeValidator(_as_list), Field(min_length=1)]

    @field_validator("source")
    @classmethod
    def _locate(cls, source: str, info: ValidationInfo) -> str:
        if is_url(source):
            return source
        folder = _beside_the_file(source, info)
        if not folder.is_dir():
            raise ValueError(f"There is no folder {folder}. Give a git URL or a local repository.")
        return str(folder)

    @model_validator(mode="after")
    def _commit_exists(self) -> Self:
        if is_url(self.source):
            return self
        ask_kind = ["git", "-C", self.source, "cat-file", "-t", self.commit]
        try:
            kind = subprocess.run(ask_kind, capture_output=True)
        except FileNotFoundError:
            raise Mistake("Install git to build from a local repository.", "source") from None
        if kind.stdout.strip() != b"commit":
            complaint = kind.stderr.decode(errors="replace").strip()
            answer = complaint or f"it is a {kind.stdout.decode().strip()}"
            raise Mistake(f"{self.source} has no commit {self.commit} ({answer}).", "commit")
        return self


class Variant(Strict):
    components: Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
    env: Environment = Field(default={})


def _as_variant(value: Any) -> Any:
    return value if isinstance(value, dict) else {"components": value}


class BuildFile(Strict):
    components: list[Component] = Field(min_length=1)
    variants: dict[Name, Annotated[Variant, BeforeValidator(_as_variant)]] = Field(min_length=1)
    packages: Packages = Field(default=[])
    env: Environment = Field(default={})
    format_version: int = FORMAT_VERSION

    @model_validator(mode="before")
    @classmethod
    def _known_version(cls, data: dict[str, Any]) -> dict[str, Any]:
        # Before the check for unknown keys, which a newer format would fail for the wrong reason.
        version = data.get("format_version", str(FORMAT_VERSION))
        if version != str(FORMAT_VERSION):
            message = f"This release reads format {FORMAT_VERSION}, not '{version}'."
            raise Mistake(f"{message} Upgrade ycsb-testbed.", "format_version")
        return data

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [component.name for component in self.components]
        for index, name in enumerate(names):
            if name in names[:index]:
                raise Mistake(f"Two components are named '{name}'.", "components", index, "name")
        for variant_name, variant in self.variants.items():
            for index, name in enumerate(variant.components):
                if name not in names:
                    place = ("variants", variant_name, "components", index)
                    raise Mistake(unknown("component", name, names), *place)
        return self

    @property
    def variant_names(self) -> list[str]:
        return list(self.variants)

    def components_of(self, variant: str) -> list[Component]:
        """In the order of the file, which is the order of building."""
        chosen = self.variants[variant].components
        return [component for component in self.components if component.name in chosen]


def read_build_file(path: Path) -> BuildFile:
    return read_model(path, BuildFile)
