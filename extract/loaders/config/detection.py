"""Which files are a loader's, told from their first bytes without parsing."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress

from ...files.workspace import Workspace

HEAD_BYTES = 2**18
TERRAFORM = (".tf", ".tf.json")

_DATA = (".yml", ".yaml", ".json", ".tpl", ".tftpl", ".template")
_TEST = re.compile(r"(?:^|/)(?:(?:\w+_)?tests/|test_[^/]*\.py$|[^/]*_test\.py$|conftest\.py$)")
_KEY = rb"""["']?[ \t]*:"""
# A file is of the first kind whose word it has, if it also has each of the patterns.
_DATA_SIGNS = (
    ("octavia", b"definition_type", [rb"(?m)^definition_type:", rb"(?m)^resource_name:"]),
    ("airbyte", b"destinationId", [rb"(?:sourceId|destinationType|destinationName)" + _KEY]),
    ("airbyte", b"sourceId", [rb"(?:sourceType|sourceDefinitionId)" + _KEY]),
    ("dms", b"object-locator", [rb"rule-type\\?" + _KEY]),
    ("lakeflow", b"ingestion_definition", [rb"ingestion_definition" + _KEY]),
    ("dlt_schema", b"_dlt_loads", [rb"engine_version" + _KEY, rb"tables" + _KEY]),
    (
        "sling",
        b"streams",
        [rb'(?m)(?:^|")%s%s' % (k, _KEY) for k in (b"source", b"target", b"streams")],
    ),
)
_CODE_SIGNS = (
    ("dlt", b"dlt", [rb"\bdlt\.(?:pipeline|run)\(|from dlt import[^\n]*\bpipeline\b"]),
    ("sling_code", b"sling_assets", [rb"@(?:\w+\.)?sling_assets\("]),
)
_TERRAFORM_SIGNS = (
    (
        "terraform",
        b"resource",
        [
            rb'(?:resource\s+"?|"(?=\w+"\s*:))'
            rb"(?:airbyte_conn|fivetran_conn|aws_dms_replication_[tc]|databricks_pipeline)"
        ],
    ),
)


def find_files(workspace: Workspace, claimed: set[str]) -> dict[str, list[str]]:
    """Return the files of each kind."""
    found = defaultdict(list)
    for file in workspace.files:
        if file in claimed or not (file.lower().endswith(_DATA) or file.endswith((".tf", ".py"))):
            continue
        if posixpath.basename(file) == "meltano.yml":
            found["meltano"].append(file)
        elif not (file.endswith(".py") and _TEST.search(file)):
            for kind in _kinds(file, head(workspace, file)):
                found[kind].append(file)
    return dict(found)


def head(workspace: Workspace, file: str) -> bytes:
    with suppress(OSError), workspace.path(file).open("rb") as stream:
        # Without its zero bytes, UTF-16 reads like ASCII.
        return stream.read(HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return b""


def _kinds(file: str, data: bytes) -> list[str]:
    is_code = file.endswith(".py")
    signs = (
        _CODE_SIGNS if is_code else _TERRAFORM_SIGNS if file.endswith(TERRAFORM) else _DATA_SIGNS
    )
    kinds = [
        kind
        for kind, word, patterns in signs
        if word in data and all(re.search(p, data.replace(b"\r", b"\n")) for p in patterns)
    ]
    return kinds if is_code else kinds[:1]
