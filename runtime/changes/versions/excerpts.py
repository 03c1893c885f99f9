"""Builds just enough of an old commit to know one column."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping

from ...extraction import written
from .building import Builder
from .checkouts import Versions
from .git import WORKING, Blob
from .sides import Side

Tree = Mapping[str, Blob]

_WORD = re.compile(r"\w+")
_QUOTED = re.compile(r"""['"](\w+)['"]""")
_MACRO = re.compile(r"\{%[-+]?\s*macro\s+(\w+)")
_IMPORT = re.compile(r"^[ \t]*(?:from|import) (?:\([^)]*\)|.)*", re.MULTILINE)
_FILE_NAME = re.compile(r"\b[\w-]+\.(?:sql|json|ya?ml|toml)\b")
# It starts no process, and so is the quicker on a few models.
_FOR_SMALL_BUILDS = "duckdb"
_VERSION = re.compile(r"_v\d+$")


def stem(path: str) -> str:
    """Return the name by which `ref` finds a model's file."""
    return _VERSION.sub("", posixpath.splitext(posixpath.basename(path))[0]).lower()


def _module(path: str) -> str:
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


class Excerpts:
    """Leaves out the dbt models that are not upstream. Two builds are kept at a time."""

    def __init__(
        self, builder: Builder, versions: Versions, whole: Side, relations: set[str]
    ) -> None:
        self._builder = builder
        self._versions = versions
        self._folders = [builder.checkout() for _ in range(2)]
        for folder in self._folders:
            folder.borrow_warehouses()
        self._held: list[tuple[Tree, Side] | None] = [None, None]
        self._texts: dict[str, str] = {}
        self._words: dict[str, frozenset[str]] = {}
        prefix = versions.repository.prefix
        rows = whole.store.rows("SELECT model, project FROM dbt_model")
        self._model_folders = {"models"} | {
            posixpath.relpath(whole.file(model), posixpath.dirname(file) or ".").partition("/")[0]
            for model, file in rows
        }
        self._prefix = prefix
        made_by_dbt = ("model", "seed", "snapshot", "source")
        # Then nothing outside the dbt projects can bear on the column.
        self.is_all_dbt = all(whole.kinds[id] in made_by_dbt for id in relations)

    def side(self, tree: Tree, wanted: Collection[str], keeping: Side | None) -> Side:
        """Build the models of `tree` whose names are `wanted`, and all that they refer to."""
        slot = int(bool(self._held[0] and self._held[0][1] is keeping))
        models, others = self._sorted(tree)
        names = set(wanted)
        while True:
            files = others | {path: tree[path] for path in self._referred(tree, models, names)}
            if not ((held := self._held[slot]) and held[0] == files):
                self._folders[slot].hold(self._versions, files)
                held = self._held[slot] = (
                    files,
                    self._builder.built(self._folders[slot], _FOR_SMALL_BUILDS),
                )
            # A macro, or a name that Jinja puts together, may refer to more.
            side = held[1]
            missing = {id.rpartition(".")[2] for id in side.kinds if id not in side.places}
            if not (missing := (missing & models.keys()) - names):
                return side
            names |= missing

    def _sorted(self, tree: Tree) -> tuple[dict[str, list[str]], dict[str, Blob]]:
        """Return the models' files by name, and the other files that a build needs."""
        projects = tuple(
            p.removesuffix("dbt_project.yml") for p in tree if p.endswith("dbt_project.yml")
        )
        folders = tuple(f"{project}{name}/" for project in projects for name in self._model_folders)
        models: dict[str, list[str]] = {}
        others = {}
        for path, blob in tree.items():
            if path.startswith(folders) and path.endswith((".sql", ".py")):
                models.setdefault(stem(path), []).append(path)
            elif (
                not (self.is_all_dbt and projects)
                or path.startswith(projects)
                or re.search("profiles|sqlfluff|requirements|macros/", path)
            ):
                others[path] = blob
        return models, others

    def _referred(self, tree: Tree, models: Mapping[str, list[str]], names: set[str]) -> set[str]:
        found: set[str] = set()
        while new := [
            path for name in names & models.keys() for path in models[name] if path not in found
        ]:
            found.update(new)
            names |= {
                word.lower() for text in self.texts(tree, new) for word in _QUOTED.findall(text)
            }
        return found

    def texts(self, tree: Tree, paths: Iterable[str]) -> list[str]:
        repository = self._versions.repository
        blobs = {path: tree[path] for path in paths if path in tree}
        unread = list({b.id for b in blobs.values() if b.id and b.id not in self._texts})
        for id, content in zip(unread, repository.contents(unread), strict=True):
            self._texts[id] = (content or b"").decode(errors="replace")
        return [
            (repository.top / path).read_text("utf-8", errors="replace")
            if blob.mode == WORKING
            else self._texts[blob.id]
            for path, blob in blobs.items()
        ]

    def watched(self, tree: Tree, side: Side, relations: Collection[str]) -> set[str]:
        """Return the files whose change could change how `relations` are made."""
        query = """
            SELECT file FROM declared WHERE relation IN ?
            UNION SELECT file FROM writes w JOIN statement s ON s.id = w.statement
                WHERE relation IN ?
            UNION SELECT file FROM attempted WHERE relation IN ?
            UNION SELECT file FROM runs r JOIN declared_task t ON t.id = r.task
                WHERE relation IN ? AND relation NOT IN (SELECT model FROM dbt_model)
            UNION SELECT file FROM dbt_project"""
        own = [id for id in relations if side.kinds.get(id) != "seed"]
        found = {
            posixpath.normpath(self._prefix + file) for file in side.store.values(query, *[own] * 4)
        }
        _, others = self._sorted(tree)
        found |= self._used_by_python(others, found)
        candidates = [
            path
            for path in others
            if path.endswith((".sql", ".jinja", ".j2")) and path not in found
        ]
        defining = {
            path: ({part for name in names for part in (name, name.partition("__")[2])}, text)
            for path, text in zip(candidates, self.texts(tree, candidates), strict=True)
            if (names := _MACRO.findall(text))
        }
        texts = self.texts(tree, (path for path in found if not path.endswith((".yml", ".yaml"))))
        while words := {word for text in texts for word in _WORD.findall(text)}:
            called = [path for path, (names, _) in defining.items() if not names.isdisjoint(words)]
            found.update(called)
            texts = [defining.pop(path)[1] for path in called]
        return found

    def _used_by_python(self, tree: Tree, files: set[str]) -> set[str]:
        """Return the modules that `files` may import, at any depth, and the files they name."""
        found: set[str] = set()
        pending = [path for path in files if path.endswith(".py")]
        while text := "\n".join(self.texts(tree, pending)):
            modules = set(_WORD.findall(" ".join(_IMPORT.findall(text))))
            named = set(_FILE_NAME.findall(text))
            new = {
                path
                for path in tree.keys() - found
                if posixpath.basename(path) in named
                or (path.endswith(".py") and _module(path) in modules)
            }
            found |= new
            pending = [path for path in new if path.endswith(".py")]
        return found

    def says_the_same(self, tree: Tree, blobs: Mapping[str, str]) -> bool:
        """Say whether these files differ from those of `tree` only in what no formula rests on."""
        for path, id in blobs.items():
            texts = *self.texts(tree, [path]), *self.texts({path: Blob("", id)}, [path])
            said = [written.without_documentation(path, text) for text in texts if text]
            if len(said) < 2 or said[0] != said[1]:
                return False
        return True

    def mention(self, blobs: Mapping[str, str], names: set[str]) -> bool:
        """Say whether any of these files, as they were, had one of `names` in it."""
        ids = [
            id
            for path, id in blobs.items()
            if id.strip("0")
            and path.startswith(self._prefix)
            and path.endswith((".sql", ".py", ".yml", ".yaml"))
        ]
        unread = [id for id in ids if id not in self._words]
        for id, content in zip(unread, self._versions.repository.contents(unread), strict=True):
            self._words[id] = frozenset(
                _WORD.findall((content or b"").decode(errors="replace").lower())
            )
        return any(not names.isdisjoint(self._words[id]) for id in ids)
