"""Words a value that failed validation for users: what would have been right."""

from pydantic_core import ErrorDetails

_WANTED = {
    "a whole number": ("int_parsing", "int_type", "int_from_float"),
    "a number": ("float_parsing", "float_type", "finite_number"),
    "true or false": ("bool_parsing", "bool_type"),
    "a single value": ("string_type", "path_type"),
    "a list, such as [a, b]": ("list_type", "tuple_type"),
    "keys and values": ("dict_type", "model_type"),
    "{expected}": ("literal_error", "enum"),
    "more than {gt:,.10g}": ("greater_than",),
    "at least {ge:,.10g}": ("greater_than_equal",),
    "at most {le:,.10g}": ("less_than_equal",),
    "a multiple of {multiple_of}": ("multiple_of",),
    "a list of at least {min_length}": ("too_short",),
    "a list of at most {max_length}": ("too_long",),
    "text that matches {pattern}": ("string_pattern_mismatch",),
}


def in_plain_words(problem: ErrorDetails) -> str:
    context = problem.get("ctx", {})
    if "error" in context:  # from a check of our own
        return str(context["error"])
    if problem["type"] == "missing":
        return "it is missing."
    for wanted, kinds in _WANTED.items():
        if problem["type"] in kinds:
            return f"it must be {wanted.format(**context)}."
    return problem["msg"]
