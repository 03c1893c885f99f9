"""Finds the semantic models and reports of a repository."""

import posixpath
import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import PurePosixPath

from ..bi.output import Output, hand_over, job
from ..files.workspace import Workspace
from ..inputs import Inputs
from . import causes, tmdl, tmsl
from .model import Model, relation_id
from .reports import model_reference, write_report
from .writer import write_model

# The folders that the serialiser puts under a model's root.
_PARTS = ("tables", "roles", "cultures", "perspectives")
# A report's definition.pbir, with the text of each of its JSON files.
Reports = dict[str, dict[str, str]]


def read_files(files: list[str], workspace: Workspace, inputs: Inputs) -> None:
    def read(wanted: list[str]) -> dict[str, str]:
        texts = {file: workspace.read(file, inputs.facts) for file in wanted}
        return {file: text for file, text in texts.items() if text is not None}

    models: defaultdict[str, list[str]] = defaultdict(list)
    for file in files:
        folders = PurePosixPath(file.lower()).parts[:-1]
        # Scripts of the TMDL view are drafts, and translations say nothing of lineage.
        if file.lower().endswith(".tmdl") and not {"tmdlscripts", "cultures"} & set(folders[-1:]):
            models[_root(file)].append(file)
    for file in files:
        if file.lower().endswith(".bim"):
            # A model that is also there as TMDL is read from that.
            is_named = _stem(file).lower() not in ("model", "database")
            models.setdefault(file if is_named else posixpath.dirname(file), [file])
    names = _names(list(models))
    _refuse_binaries(files, {_stem(root).lower() for root in models}, inputs)
    reports: defaultdict[str, Reports] = defaultdict(dict)
    for entry, text in read([file for file in files if file.lower().endswith(".pbir")]).items():
        if (root := _model_of(entry, text, list(models), inputs)) is not None:
            pattern = re.escape(posixpath.join(posixpath.dirname(entry), ""))
            own = re.compile(pattern + r"(?i:(report|definition/.*)\.json)")
            reports[root][entry] = read([file for file in workspace.files if own.fullmatch(file)])
    texts = {root: read(own_files) for root, own_files in models.items()}
    others = sorted(name.lower() for name in names.values())
    jobs = []
    for root, own_texts in texts.items():
        given = names[root], reports[root], others
        jobs.append(job("powerbi", own_texts, partial(_read, own_texts, *given), *given))
    hand_over(jobs, {file: text for own in texts.values() for file, text in own.items()}, inputs)


def _read(texts: dict[str, str], name: str, reports: Reports, others: list[str]) -> Output:
    output, documents = Output(), []
    for file, text in texts.items():
        document, problems = (tmsl if file.lower().endswith(".bim") else tmdl).parse(text, file)
        documents.append(document)
        table = document.first("table")
        for line, reason in problems[:1]:
            output.gap(
                file, line, causes.SYNTAX, reason, relation_id(name, table.name) if table else ""
            )
    model = Model(name, documents, others)
    write_model(model, output)
    for entry, files in reports.items():
        write_report(_stem(posixpath.dirname(entry)), entry, files, model, output)
    return output


def _root(file: str) -> str:
    """Return the folder of the model that a TMDL file is a part of."""
    if found := re.match(r"(?i)(.*\.(?:semanticmodel|dataset))/", file):
        return found[1]
    folder = posixpath.dirname(file)
    for names in (_PARTS, ("definition",)):
        if posixpath.basename(folder).lower() in names:
            folder = posixpath.dirname(folder)
    return folder


def _stem(path: str) -> str:
    suffix = r"(?i)\.(semanticmodel|dataset|report|pbi[xt]|bim)$"
    return re.sub(suffix, "", posixpath.basename(path)) or "model"


def _names(roots: list[str]) -> dict[str, str]:
    """Models of one name are told apart by their folders."""
    uses = Counter(_stem(root).lower() for root in roots)
    return {
        root: _stem(root)
        if uses[_stem(root).lower()] == 1
        else re.sub(r"\W+", "_", posixpath.join(posixpath.dirname(root), _stem(root)))
        for root in roots
    }


def _refuse_binaries(files: list[str], projects: set[str], inputs: Inputs) -> None:
    for file in files:
        if file.lower().endswith((".pbix", ".pbit")) and _stem(file).lower() not in projects:
            reason = "this format is not read: save the file as a Power BI project (.pbip)"
            inputs.facts.gap(file, 1, causes.NOT_A_PROJECT, reason)


def _model_of(entry: str, text: str, roots: list[str], inputs: Inputs) -> str | None:
    try:
        path, name = model_reference(text)
    except (ValueError, RecursionError) as error:
        inputs.facts.gap(
            entry, getattr(error, "lineno", 1), causes.SYNTAX, "this is not valid JSON"
        )
        return None
    folder = posixpath.normpath(posixpath.join(posixpath.dirname(entry), path.replace("\\", "/")))
    found = [root for root in roots if root == folder or _stem(root).lower() == name.lower()]
    if len(found) != 1:
        reason = f"its semantic model {name or _stem(folder)} is not in the repository"
        inputs.facts.gap(entry, 1, causes.OTHER_MODEL, reason)
    return found[0] if len(found) == 1 else None
