"""The committed settings of a dlt project. Its secrets.toml is never opened."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ....python.text import Place
from ... import causes
from ...config.files import ConfigFiles
from ...config.values import is_secret

_FILE = ".dlt/config.toml"


class Settings:
    """The `.dlt/config.toml` that is nearest to a script, in its folder or above."""

    def __init__(self, configs: ConfigFiles, script: str) -> None:
        self._values: dict[str, Any] = {}
        folders = (str(folder) for folder in PurePosixPath(script).parents)
        files = (posixpath.normpath(posixpath.join(folder, _FILE)) for folder in folders)
        if not (file := next((f for f in files if configs.workspace.path(f).is_file()), "")):
            return
        text = configs.text(file)
        try:
            self._values = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            place = Place(file, int(line[1]) if line else 1)
            configs.gap(place, causes.BROKEN, "this is not valid TOML")
        for key, value in _unfollowed(self._values, ""):
            line_number = text.count("\n", 0, max(text.find(key), 0)) + 1
            reason = f"tables and columns are named as by default, though `{key}` is {value}"
            configs.gap(Place(file, line_number), causes.NOT_FOLLOWED, reason)

    def get(self, path: str) -> Any:
        """Return what `dlt.config[path]` gives, or None."""
        value: Any = self._values
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) and not is_secret(key) else None
        return _without_secrets(value)

    def of_pipeline(self, pipeline: str, key: str) -> Any:
        return self._first(key, [f"pipelines.{pipeline}", pipeline, "pipelines"])

    def of_source(self, module: str, name: str, key: str) -> Any:
        """Return the value that dlt gives to an argument of a source or resource."""
        sections = [f"{module}.{name}", module, name]
        return self._first(key, [*(f"sources.{section}" for section in sections), "sources"])

    def _first(self, key: str, sections: list[str]) -> Any:
        found = map(self.get, [*(f"{section}.{key}" for section in sections), key])
        return next((value for value in found if value is not None), None)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item) for key, item in value.items() if not is_secret(key)}
    return list(map(_without_secrets, value)) if isinstance(value, list) else value


def _unfollowed(values: dict[str, Any], section: str) -> Iterator[tuple[str, str]]:
    """Yield the settings that change how dlt names what it loads."""
    for key, value in values.items():
        is_naming = key == "naming_convention" or (section, key) == ("schema", "naming")
        if isinstance(value, dict):
            yield from _unfollowed(value, key)
        elif is_naming and value != "snake_case":
            yield key, str(value)
        elif key == "use_single_dataset" and value is False:
            yield key, "false"
