"""The files of `.input` and `.output`, in Soufflé's formats."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import DatalogError, NeedsSouffle
from ..language.syntax import FLOAT, NUMBER, Attribute, Declaration, Directive, Row, Value
from .answers import Table

MAX_FACT_BYTES = 200_000_000
_INPUT_OPTIONS = {"IO", "filename", "delimiter", "headers", "rfc4180", "columns"}
_OUTPUT_OPTIONS = _INPUT_OPTIONS - {"columns"}
_NUMBERS = {
    NUMBER: re.compile(r"\s*[-+]?[0-9]{1,19}"),
    FLOAT: re.compile(r"\s*[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf)", re.IGNORECASE),
}


class Given(NamedTuple):
    """A row from outside the program, and where it was read."""

    row: Row
    file: str | None = None
    line: int | None = None


def refuse_foreign_options(inputs: list[Directive], outputs: list[Directive]) -> None:
    for directives, known, stream in (
        (inputs, _INPUT_OPTIONS, "stdin"),
        (outputs, _OUTPUT_OPTIONS, "stdout"),
    ):
        for each in directives:
            if unknown := sorted(each.options.keys() - known):
                raise NeedsSouffle(f"the option `{unknown[0]}`", each.place)
            if each.options.get("IO", "file") not in ("file", stream):
                raise NeedsSouffle(f"`IO={each.options['IO']}`", each.place)
            delimiter = _delimiter(each.options)
            if not delimiter or (_is_on(each.options, "rfc4180") and len(delimiter) > 1):
                raise NeedsSouffle("this delimiter", each.place)
            if not re.fullmatch(r"[0-9]{1,4}(:[0-9]{1,4})*", each.options.get("columns", "0")):
                raise DatalogError('Write positions from 0, as in `columns="0:2"`.', each.place)


def _is_on(options: dict[str, str], name: str) -> bool:
    return options.get(name) == "true"


def _delimiter(options: dict[str, str]) -> str:
    return options.get("delimiter", "," if _is_on(options, "rfc4180") else "\t")


def read_input(
    directive: Directive, declaration: Declaration, folder: Path, notes: list[str]
) -> list[Given]:
    """The rows as Soufflé reads them. Where that may not be what was meant, `notes` gets one."""
    options, arity = directive.options, len(declaration.attributes)
    file, text = _text_of(directive, folder)
    picked = options["columns"].split(":") if "columns" in options else range(arity)
    positions = [int(each) for each in picked][:arity]
    if len(positions) < arity:
        raise DatalogError(f"`columns` must name {arity} positions.", directive.place)
    needed = max(positions, default=-1) + 1
    is_all_text = not any(each.kind in _NUMBERS for each in declaration.attributes)
    given = []
    records = _records(text, options, file)
    if _is_on(options, "headers"):
        _, header = next(records, (1, []))
        notes += _misordered(header, positions, declaration, file)
    for line, fields in records:
        is_complete = len(fields) >= needed
        if not (is_complete and is_all_text) and not "".join(fields).strip():
            continue
        if not is_complete:
            raise DatalogError(f"{file}:{line}: {_too_few(fields, needed, directive)}")
        pairs = zip(positions, declaration.attributes, strict=True)
        row = tuple(_value(fields[index], attribute, file, line) for index, attribute in pairs)
        given.append(Given(row, file, line))
    notes += islice(_padded(given), 1)
    return given


def _misordered(
    header: list[str], positions: list[int], declaration: Declaration, file: str
) -> Iterator[str]:
    names, wanted = [each.strip().lower() for each in header], declaration.columns
    if all(names.count(name.lower()) == 1 for name in wanted):
        named = [names.index(name.lower()) for name in wanted]
        if named != positions:
            yield (
                f"{file} is read by position, and its header has another order. To follow the "
                f'header, add `columns="{":".join(map(str, named))}"` to the `.input`.'
            )


def _padded(given: list[Given]) -> Iterator[str]:
    for each in given:
        for value in each.row:
            if isinstance(value, str) and value != value.strip():
                place = f"{each.file}:{each.line}"
                yield f"{place}: The spaces around {value!r} are kept, unless it is a name."


def _too_few(fields: list[str], needed: int, directive: Directive) -> str:
    delimiter = _delimiter(directive.options)
    between = "tabs" if delimiter == "\t" else f"`{delimiter}`"
    options = {",": "rfc4180=true", ";": 'delimiter=";"', "\t": 'delimiter="\\t"'}
    likely = [v for k, v in options.items() if k != delimiter and fields[0].count(k) >= needed - 1]
    return (
        f"`{directive.relation}` needs {needed} values separated by {between}, and this line has "
        f"{len(fields)}." + (f" Try `{likely[-1]}` in its `.input`." if likely else "")
    )


def _text_of(directive: Directive, folder: Path) -> tuple[str, str]:
    path = folder / directive.options.get("filename", f"{directive.relation}.facts")
    is_piped = directive.options.get("IO") == "stdin"
    file = "<stdin>" if is_piped else str(path)
    try:
        if is_piped:
            content = sys.stdin.buffer.read(MAX_FACT_BYTES + 1)
        else:
            with path.open("rb") as opened:
                content = opened.read(MAX_FACT_BYTES + 1)
        if len(content) > MAX_FACT_BYTES:
            cause = f"{file} is over the limit of {MAX_FACT_BYTES // 10**6} MB for an input."
        else:
            return file, content.decode("utf-8-sig")
    except OSError as error:
        cause = f"Cannot read {file}: {error.strerror}. -F names the folder of input files."
    except UnicodeDecodeError:
        cause = f"{file} is not UTF-8 text. Save it as UTF-8."
    raise DatalogError(cause, directive.place)


def _records(text: str, options: dict[str, str], file: str) -> Iterator[tuple[int, list[str]]]:
    """The fields of each record, with the line it starts on."""
    delimiter = _delimiter(options)
    if _is_on(options, "rfc4180"):
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        start = 1
        try:
            for fields in reader:
                yield start, fields or [""]
                start = reader.line_num + 1
        except csv.Error as error:
            raise DatalogError(f"{file}:{start}: This is not valid CSV: {error}.") from None
        return
    if "\r" in text and "\n" not in text:
        raise DatalogError(f"{file} has old Mac line endings. Save it with LF or CRLF.")
    lines = text.removesuffix("\n").split("\n") if text else []
    for number, line in enumerate(lines, 1):
        fields = line.removesuffix("\r").split(delimiter)
        yield number, _keep_brackets(fields, delimiter) if "," in delimiter else fields


def _keep_brackets(fields: list[str], delimiter: str) -> list[str]:
    """Soufflé does not split at a comma inside square brackets."""
    joined: list[str] = []
    for field in fields:
        if joined and joined[-1].count("[") > joined[-1].count("]"):
            joined[-1] += delimiter + field
        else:
            joined.append(field)
    return joined


def _value(text: str, attribute: Attribute, file: str, line: int) -> Value:
    if attribute.kind not in _NUMBERS:
        return text
    if _NUMBERS[attribute.kind].fullmatch(text):
        if attribute.kind == FLOAT:
            return float(text)
        if -(2**63) <= int(text) < 2**63:
            return int(text)
    hint = " If this is a header, add `(headers=true)` to the `.input`." if line == 1 else ""
    raise DatalogError(
        f"{file}:{line}: `{attribute.name}` is a 64-bit {attribute.kind}, and {text!r} is not."
        + hint
    )


def as_souffle_writes(table: Table, options: dict[str, str]) -> str:
    """`table` as Soufflé writes it, except that `rfc4180` quotes as that standard says."""
    delimiter, quoting = _delimiter(options), _is_on(options, "rfc4180")

    def cell(value: Value) -> str:
        if isinstance(value, str):
            return '"' + value.replace('"', '""') + '"' if quoting else value
        return f"{value:.17g}" if isinstance(value, float) else str(value)

    lines = [delimiter.join(table.columns)] if _is_on(options, "headers") else []
    lines += [delimiter.join(map(cell, row)) if row else "()" for row in table.rows]
    return "".join(f"{line}\n" for line in lines)


def write_output(table: Table, options: dict[str, str], folder: Path) -> list[str]:
    """Write `table` under `folder`. Returns a note if the format cannot hold its values."""
    path = folder / options.get("filename", f"{table.name}.csv")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_souffle_writes(table, options).encode())
    except OSError as error:
        raise DatalogError(f"Cannot write {path}: {error.strerror}.") from None
    breaks = re.compile(rf"[\r\n]|{re.escape(_delimiter(options))}")
    texts = (value for row in table.rows for value in row if isinstance(value, str))
    if not _is_on(options, "rfc4180") and any(map(breaks.search, texts)):
        return [
            f"{path} has values with a line break or the delimiter in them. "
            f"`.output {table.name}(rfc4180=true)` would quote them."
        ]
    return []
