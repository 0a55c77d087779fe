"""Reads a user's YAML file into a model, naming the key and line of each mistake."""

import copy
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from ycsb_testbed.model.errors import Refusal, unknown
from ycsb_testbed.model.mistakes import in_plain_words

MAX_BYTES = 1 << 20


class Mistake(ValueError):
    """Lets a model's validator point at the key within the model that is wrong."""

    def __init__(self, message: str, *location: str | int) -> None:
        super().__init__(message)
        self.location = location


class Strict(BaseModel):
    """A model that refuses keys it does not know. Its own keys may be typed in any letter case."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields: dict[str, Any] = {}
        for key, value in data.items():
            name = key.lower().replace("-", "_")
            if name not in cls.model_fields:
                raise Mistake(unknown("key", key, cls.model_fields), key)
            if name in fields:
                raise ValueError(f"'{name}' is given twice")
            fields[name] = value
        return fields


Model = TypeVar("Model", bound=BaseModel)


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as typed, so that a commit id of digits or the word `off` is not
    converted.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _line_of(node: yaml.Node, location: Sequence[str | int]) -> int:
    line = node.start_mark.line
    for part in location:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value.lower().replace("-", "_") == str(part).lower().replace("-", "_"):
                    line, node = key.start_mark.line, value
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = node.start_mark.line
    return line + 1


def places_in(path: Path) -> Callable[..., str]:
    """For a file that has been read: a function from the keys and indexes that lead to an entry, to
    its place.
    """
    root = yaml.compose(path.read_bytes(), _TextLoader)
    assert root is not None
    return lambda *location: f"{path}, line {_line_of(root, location)}"


@functools.lru_cache(64)
def _parsed(content: bytes) -> Any:
    """Planning asks for the same descriptions again and again."""
    return yaml.load(content, _TextLoader)


def read_model(path: Path, model: type[Model]) -> Model:
    """Validators find the file's folder in their context, under `folder`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(f"{path} is larger than the limit of 1 MiB.")
        data = copy.deepcopy(_parsed(path.read_bytes()))
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise Refusal(f"{path}, line {line}: {error.problem}.") from error
    except yaml.YAMLError as error:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if not isinstance(data, dict):
        raise Refusal(
            f"{path} should hold keys and values, such as `{next(iter(model.model_fields))}: ...`."
        )
    try:
        return model.model_validate(data, context={"folder": path.parent})
    except ValidationError as error:
        place, problems = places_in(path), []
        for problem in error.errors():
            cause = problem.get("ctx", {}).get("error")
            location = [part for part in problem["loc"] if part != "[key]"]
            location += cause.location if isinstance(cause, Mistake) else ()
            key = ".".join(map(str, location))
            problems.append(
                f"{place(*location)}: {key + ': ' if key else ''}{in_plain_words(problem)}"
            )
        raise Refusal("\n".join(problems)) from error
