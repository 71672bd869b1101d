"""How messages name a parameter: `na=` in Python, `--na` on the command line.

The name is spelt as the message is made, so no finished text is ever searched or rewritten.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Spelling: TypeAlias = Callable[[str, object], str]


def _as_keyword(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


# For the whole process, so that worker threads spell as their caller does.
_spellings: list[Spelling] = [_as_keyword]


def parameter(name: str, value: object = None) -> str:
    """A Python parameter, perhaps with a value, as this user would type it.

    Call it where the message is made, never at import.

    >>> parameter("ids"), parameter("header", False)
    ('ids=', 'header=False')
    """
    return _spellings[-1](name, value)


@contextmanager
def parameters_spelt(spelling: Spelling) -> Iterator[None]:
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.remove(spelling)
