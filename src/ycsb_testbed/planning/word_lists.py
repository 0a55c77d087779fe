"""Lists in a study file, which may also be typed as one text with separators."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from ycsb_testbed.model.quantities import split_names


def as_names(value: object) -> object:
    return split_names(value) if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(as_names)]
SystemNames = Annotated[Names, AfterValidator(lambda names: [name.lower() for name in names])]
