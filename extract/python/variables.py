"""What a deployment gives the code: environment variables, Airflow Variables, widgets, options."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from .text import Place, is_known_text
from .values import Unknown, named, unless_secret


class Defaults(NamedTuple):
    """Where a variable was first taken at a default, and each default that it was taken at."""

    place: Place
    values: list[Any]


class Variables:
    """The real environment is never read."""

    def __init__(self, stated: Mapping[str, str], withheld: Collection[str] = ()) -> None:
        self.stated = stated
        # These count as unknown even where the code has a default.
        self._withheld = withheld
        self.defaults: dict[str, Defaults] = {}

    def get(self, name: Any, default: Any, place: Place) -> Any:
        name = str(name) if is_known_text(name) else "value"
        if name in self.stated:
            return unless_secret(name, self.stated[name])
        if default in (None, "") or name in self._withheld:
            return named(name)
        value = unless_secret(name, default)
        if type(value) is not Unknown:
            taken = self.defaults.setdefault(name, Defaults(place, [])).values
            taken += [value] * (value not in taken)
        return value
