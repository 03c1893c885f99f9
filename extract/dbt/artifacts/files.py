"""dbt's manifest.json and catalog.json."""

import hashlib
import os
import posixpath
import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec

from ...facts import Facts
from ...files.workspace import Workspace
from .. import causes
from ..jinja.relations import unquoted
from ..packages import INSTALL_FOLDERS, Layout

MAX_ARTIFACT_BYTES = 2**30
OLDEST_MANIFEST = 9  # dbt 1.5


class Metadata(msgspec.Struct):
    dbt_schema_version: str = ""
    dbt_version: str = ""
    generated_at: str = ""
    project_name: str | None = None
    project_id: str | None = None
    adapter_type: str | None = None


class Dependencies(msgspec.Struct):
    macros: list[str] = []
    nodes: list[str] = []


class InlinedModel(msgspec.Struct):
    id: str = ""
    sql: str | None = None


class ManifestNode(msgspec.Struct):
    name: str = ""
    resource_type: str = ""
    package_name: str = ""
    original_file_path: str = ""
    fqn: list[str] = []
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    source_name: str = ""
    loader: str | None = None
    version: str | int | float | None = None
    latest_version: str | int | float | None = None
    language: str = "sql"
    description: str | None = None
    config: dict[str, Any] = {}
    checksum: dict[str, str] = {}
    raw_code: str | None = None
    compiled_code: str | None = None
    extra_ctes: list[InlinedModel] = []
    depends_on: Dependencies = msgspec.field(default_factory=Dependencies)
    attached_node: str | None = None
    column_name: str | None = None
    # Wanted only of nodes whose files are absent, so decoded only then.
    columns: msgspec.Raw = msgspec.Raw(b"{}")
    constraints: msgspec.Raw = msgspec.Raw(b"[]")
    test_metadata: msgspec.Raw = msgspec.Raw(b"null")


class ManifestMacro(msgspec.Struct):
    name: str = ""
    package_name: str = ""
    macro_sql: str = ""
    depends_on: Dependencies = msgspec.field(default_factory=Dependencies)


class Manifest(msgspec.Struct):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    nodes: dict[str, ManifestNode] = {}
    sources: dict[str, ManifestNode] = {}
    exposures: dict[str, ManifestNode] = {}
    macros: dict[str, ManifestMacro] = {}


class CatalogColumn(msgspec.Struct, gc=False):
    type: str | None = None
    index: int | float = 0


_decode_columns = msgspec.json.Decoder(dict[str, CatalogColumn]).decode


class CatalogEntry(msgspec.Struct):
    columns: msgspec.Raw = msgspec.Raw(b"{}")


class Catalog(msgspec.Struct):
    metadata: Metadata = msgspec.field(default_factory=Metadata)
    nodes: dict[str, CatalogEntry] = {}
    sources: dict[str, CatalogEntry] = {}

    def columns(self, unique_id: str) -> dict[str, str]:
        entry = self.nodes.get(unique_id) or self.sources.get(unique_id) or CatalogEntry()
        try:
            listed = _decode_columns(entry.columns)
        except msgspec.ValidationError:
            return {}
        columns = sorted(listed.items(), key=lambda item: item[1].index)
        # BigQuery lists each field of a record as a column, after the record itself.
        return {
            unquoted(name).lower(): column.type or ""
            for name, column in columns
            if "." not in name or name.partition(".")[0] not in listed
        }


@dataclass
class Artifacts:
    manifest: Manifest = field(default_factory=Manifest)
    manifest_file: str = ""
    manifest_stamp: str = ""
    catalog: Catalog = field(default_factory=Catalog)
    catalog_file: str = ""
    catalog_stamp: str = ""


_Artifact = TypeVar("_Artifact", Manifest, Catalog)


class ArtifactFinder:
    def __init__(self, workspace: Workspace, facts: Facts) -> None:
        self._workspace = workspace
        self._facts = facts
        # By content, so that a copy of the repository can use this one's cache.
        self._stamps: dict[str, str] = {}
        self._manifests: dict[str, Manifest | None] = {}
        # Projects that publish their docs commit a manifest, often outside their own folder.
        self._committed = [
            file
            for file in workspace.files
            if posixpath.basename(file) == "manifest.json"
            and not INSTALL_FOLDERS.intersection(file.split("/"))
        ]

    def of(self, layout: Layout, projects: Counter[str]) -> Artifacts:
        """Return the artefacts in the project's target folder, or else others that are its."""
        root = layout.root
        own = f"{root.target_folder}/manifest.json"
        others = [
            *(f"{package.target_folder}/manifest.json" for package in layout.installed),
            *self._committed,
        ]
        if projects[root.name] > 1 and root.folder != ".":
            others = [file for file in others if file.startswith(f"{root.folder}/")]
        # A package's manifest is written by the project that tests it, under that one's name.
        borrowed = None
        for file in dict.fromkeys([own, *others]):
            if manifest := self._manifest(file, is_expected=file == own):
                artifacts = Artifacts(manifest, file)
                if project_name(manifest) in (root.name, "" if file == own else None):
                    return self._with_catalog(artifacts, posixpath.dirname(file))
                owners = {node.package_name for node in manifest.nodes.values()}
                if root.name in owners and project_name(manifest) not in projects:
                    borrowed = borrowed or artifacts
        if borrowed:
            return self._with_catalog(borrowed, posixpath.dirname(borrowed.manifest_file))
        return self._with_catalog(Artifacts(), root.target_folder)

    def without_project(self) -> list[Artifacts]:
        """Return the manifests of a folder that has no dbt_project.yml."""
        found: dict[str, Artifacts] = {}
        for file in self._committed:
            if (manifest := self._manifest(file)) and project_name(manifest) not in found:
                artifacts = self._with_catalog(Artifacts(manifest, file), posixpath.dirname(file))
                found[project_name(manifest)] = artifacts
        return list(found.values())

    def _with_catalog(self, artifacts: Artifacts, folder: str) -> Artifacts:
        if artifacts.manifest_file:
            artifacts.manifest_stamp = self._stamps[artifacts.manifest_file]
        file = posixpath.join(folder, "catalog.json")
        if catalog := self._decode(file, Catalog, is_expected=True):
            artifacts.catalog, artifacts.catalog_file = catalog, file
            artifacts.catalog_stamp = self._stamps[file]
        return artifacts

    def _manifest(self, file: str, is_expected: bool = False) -> Manifest | None:
        if file not in self._manifests:
            manifest = self._decode(file, Manifest, is_expected)
            version = manifest and re.search(r"/v(\d+)", manifest.metadata.dbt_schema_version)
            if version and int(version[1]) < OLDEST_MANIFEST:
                self._facts.gap(file, 1, causes.BAD_ARTIFACT, "it is from before dbt 1.5")
                manifest = None
            self._manifests[file] = manifest
        return self._manifests[file]

    def _decode(self, file: str, kind: type[_Artifact], is_expected: bool) -> _Artifact | None:
        path = self._workspace.path(file)
        if not os.path.isfile(path):
            return None
        try:
            with path.open("rb") as stream:
                # Web apps and browser extensions have a manifest.json too.
                if not is_expected and b"dbt_schema_version" not in stream.read(4096):
                    return None
            if path.stat().st_size > MAX_ARTIFACT_BYTES:
                raise ValueError(f"it is over the limit of {MAX_ARTIFACT_BYTES >> 30} GB")
            data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            self._stamps[file] = f"{len(data)}:{zlib.crc32(data)}"
            return msgspec.json.decode(data, type=kind)
        except (OSError, ValueError, RecursionError, msgspec.MsgspecError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            self._facts.gap(file, 1, causes.BAD_ARTIFACT, reason)
            return None


def project_name(manifest: Manifest) -> str:
    """dbt 1.5 gives only the hash of the name."""
    if manifest.metadata.project_name:
        return manifest.metadata.project_name
    for name in {node.package_name for node in manifest.nodes.values()}:
        digest = hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
        if digest == manifest.metadata.project_id:
            return name
    return ""
