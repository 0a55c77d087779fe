"""Errors that users see. A message gives the cause and, where there is one, the remedy."""

import contextlib
import difflib
from collections.abc import Iterable, Iterator


class Failure(Exception):
    """Work began and went wrong."""

    exit_status = 1


class Refusal(Failure):
    """Nothing was changed."""

    exit_status = 2


@contextlib.contextmanager
def refusing() -> Iterator[None]:
    """Within this, nothing has changed yet, so whatever goes wrong is a refusal."""
    try:
        yield
    except Failure as failure:
        raise Refusal(str(failure)) from failure


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing when no choice is close."""
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]}?" if close else ""


def unknown(kind: str, word: str, choices: Iterable[str]) -> str:
    names = sorted(choices)
    return f"Unknown {kind} '{word}'.{did_you_mean(word, names)} Choose from: {', '.join(names)}."
