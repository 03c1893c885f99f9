"""Walks the blocks and control flow of a script, and yields the plain statements in them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from . import sqlmesh
from .boundaries import semicolon, unmarked_end
from .dynamic import bound_variables, executed
from .families import family
from .lexer import lex
from .results import FUNCTION_BODY, PAST_LIMIT, Unparsed, known_at_run_time
from .routines import Routine, id_if_reading, read_header, sole_value, unused_parameters, writes
from .tokens import (
    Kind,
    Token,
    Tokens,
    at,
    find,
    holds,
    keywords,
    match,
    name_at,
    skip,
    sql,
    string_value,
    variable_at,
)
from .variables import Piece, Variables, is_query

MAX_BLOCK_NESTING = 400

_BARE_CONTROL = keywords("ELSE LOOP REPEAT THEN EXCEPTION")
_TRANSACTION = (
    "BEGIN ;|$|TRAN|TRANSACTION|WORK|DISTRIBUTED|ISOLATION|READ|DEFERRED|IMMEDIATE|EXCLUSIVE"
    "|DIALOG|CONVERSATION"
)
_PLAIN_START = "SELECT|INSERT|UPDATE|DELETE|MERGE|CREATE|WITH|SET|DROP|IF"
# What follows these would not fail to parse, and so be lost unseen, if a semicolon is missing.
_MAY_HIDE_ANOTHER = keywords(
    "ALTER ANALYZE CALL COMMENT COMMIT CREATE DROP GRANT OPTIMIZE REFRESH SET SHOW TRUNCATE USE"
)
_LOOP_END = "END IF|LOOP|WHILE|FOR|REPEAT"
_DECLARATION_SECTIONS = ("postgres", "oracle", "snowflake", "")
_TRIGGER_ROWS = ("new", "old", "tg_op", "tg_table_name", "tg_table_schema", "tg_name", "tg_argv")
_PLPGSQL_NAMES = ("found", "sqlstate", "sqlerrm")


@dataclass(frozen=True)
class Statement:
    piece: Piece
    variables: frozenset[str]
    routine: Routine
    # It was held as text, so a placeholder in it may stand for anything.
    is_dynamic: bool = False


@dataclass
class _Block:
    routine: Routine
    names: set[str] = field(default_factory=set)
    # Between DECLARE, or a routine's IS, and BEGIN.
    declaring: bool = False
    # Whether END closes it. Otherwise it lasts for one statement or, in T-SQL, for the batch.
    begun: bool = False


Found = Iterator[Statement | Unparsed]


def _own_names(routine: Routine, kin: str) -> set[str]:
    """Return the names that a routine's header brings into scope."""
    if kin == "snowflake" and routine.kind == "PROCEDURE":
        return set()  # its statements write them as :name
    names = set(routine.parameters)
    if kin in ("postgres", "oracle"):  # where the routine's name can qualify a parameter
        names.add(routine.name.rpartition(".")[2])
    if routine.kind in ("TRIGGER", "RULE") or routine.returns_trigger:
        names.update(_TRIGGER_ROWS)
    if routine.language == "plpgsql":
        names.update(_PLPGSQL_NAMES)
    return names


def _changed_row_column(tokens: Tokens) -> str:
    """Return `new.total` for `NEW.total := ...`, unless the value comes from no column."""
    end = match(tokens, "SET? NEW|:NEW . _ :=|=")
    if end and holds(tokens[end:], ("NEW", "OLD", ":NEW", ":OLD", "SELECT")):
        return variable_at(tokens, end - 4)
    return ""


class _Walker:
    def __init__(self, tokens: Tokens, dialect: str, outer: list[_Block]) -> None:
        self.tokens = tokens
        self.dialect = dialect
        self.kin = family(dialect)
        self.blocks = list(outer)
        self.floor = len(outer)
        self.index = 0
        self.variables = Variables(dialect)

    def walk(self) -> Found:
        while self.index < len(self.tokens):
            token = self.tokens[self.index]
            if len(self.blocks) > MAX_BLOCK_NESTING:
                reason = f"blocks are nested deeper than the limit of {MAX_BLOCK_NESTING} levels"
                yield Unparsed(token.line, PAST_LIMIT, reason)
                return
            if token.kind is Kind.BATCH:
                del self.blocks[self.floor :]
                self.index += 1
            elif token.word == ";":
                self.index += 1
            elif routine := self._header():
                yield from self._routine(routine)
            elif match(self.tokens, "FOR|FOREACH <name>", self.index):
                yield from self._loop()
            elif body := self._anonymous_body():
                yield from self._quoted(body, _Block(self.blocks[-1].routine))
            elif end := self._control():
                self.index = end
            else:
                yield from self._statement()

    def _header(self) -> Routine | None:
        word = self.tokens[self.index].word
        nested = self.blocks[-1].declaring and word in ("PROCEDURE", "FUNCTION")
        if nested or word in ("CREATE", "ALTER", "REPLACE"):
            return read_header(self.tokens, self.index, self.kin)
        return None

    def _routine(self, routine: Routine) -> Found:
        tokens, outer = self.tokens, self.blocks[-1].routine
        if self.kin == "tsql":
            del self.blocks[self.floor :]
        elif outer.kind in ("PACKAGE", "TYPE"):
            routine.name = f"{outer.name}.{routine.name}"
        self.index = routine.end
        self.variables.texts.forget()
        block = _Block(routine, _own_names(routine, self.kin))
        if not routine.is_sql:
            reason = f"{routine.name} is not written in SQL (its language is {routine.language})"
            yield Unparsed(routine.line, FUNCTION_BODY, reason)
            self.index = self.index if routine.quoted_body else semicolon(tokens, self.index)
            return
        if routine.returns_value and (routine.has_body or routine.quoted_body):
            quoted = routine.quoted_body
            body = lex(string_value(quoted), self.dialect, quoted.line)[0] if quoted else tokens
            start = 0 if quoted else self.index
            if found := sole_value(routine, body, start, self.kin):
                self.index = self.index if quoted else found[1]
                yield from self._scalar_function(block, found[0])
                return
            reason = f"the value that {routine.name} returns is not traced through its body"
            yield Unparsed(routine.line, FUNCTION_BODY, reason, id_if_reading(routine, body, start))
        if routine.quoted_body:
            yield from self._quoted(routine.quoted_body, block)
        elif routine.has_body:
            yield from self._open_body(block)
        else:
            self.index = semicolon(tokens, self.index)

    def _scalar_function(self, block: _Block, query: Tokens) -> Found:
        routine = block.routine
        if unused := unused_parameters(routine, query):
            reason = f"{routine.name} does not use {unused[0]}, but its calls are traced to it"
            yield Unparsed(routine.line, FUNCTION_BODY, reason)
        self.blocks.append(block)
        yield self._place(Piece(query, returns=True))
        self.blocks.pop()

    def _open_body(self, block: _Block) -> Found:
        routine, tokens = block.routine, self.tokens
        after_is = tokens[self.index - 1].word in ("IS", "AS") and routine.kind != "TASK"
        block.declaring = after_is and (
            self.kin == "oracle" or (self.kin == "" and tokens[self.index - 1].word == "IS")
        )
        block.begun = routine.listed_body
        self.blocks.append(block)
        if routine.result_table:
            variable, _, *columns = routine.result_table
            yield self._place(Piece(sql("CREATE TABLE % %", [variable], columns)))

    def _anonymous_body(self) -> Token | None:
        end = match(self.tokens, "DO LANGUAGE? PLPGSQL? <text>", self.index)
        if not end and self.kin == "snowflake":
            end = match(self.tokens, "EXECUTE IMMEDIATE <text> ;|$", self.index) and self.index + 3
            end = end if self.tokens[end - 1].text.startswith("$$") else 0
        if not end:
            return None
        self.index = skip(self.tokens, "LANGUAGE _", end)
        return self.tokens[end - 1]

    def _quoted(self, body: Token, block: _Block) -> Found:
        tokens, gaps = lex(string_value(body), self.dialect, body.line)
        yield from gaps
        routine = block.routine
        is_block = match(tokens, "BEGIN|DECLARE|<") or routine.language == "plpgsql"
        if routine.returns_value and not is_block and not writes(tokens):
            return
        block.begun = True
        found = list(_Walker(tokens, self.dialect, [*self.blocks, block]).walk())
        last = found[-1] if found else None
        if routine.returns_rows and not is_block and isinstance(last, Statement):
            last.piece.returns = is_query(last.piece.tokens)
        yield from found

    def _loop(self) -> Found:
        tokens, start = self.tokens, self.index
        body = find(tokens, "LOOP|DO", start)
        source = find(tokens, "IN|AS", start)
        if body is None or source is None or source > body:
            self.index = semicolon(tokens, start)
            return
        names = tuple(variable_at(tokens, i) for i in range(start + 1, source, 2))
        self.blocks[-1].names.update(names)
        source = skip(tokens, "_ CURSOR FOR", source + 1)
        for piece in self.variables.loop(names, tokens[source:body]):
            yield from self._run(piece)
        self.index = body + 1

    def _control(self) -> int:
        """Pass over control flow, and return the index after it, or 0 if there is none."""
        tokens, index = self.tokens, self.index
        word, block = tokens[index].word, self.blocks[-1]
        if end := match(tokens, "< < _ > >", index) or match(tokens, "<name> :", index):
            block.names.add(name_at(tokens, index + 2 * (word == "<")))
            return end
        if word == "BEGIN":
            return self._begin()
        if word == "END" or (word == ")" and block.routine.listed_body):
            return self._end()
        if word == "DECLARE" and self._opens_declarations():
            if not block.declaring:
                self._open().declaring = True
            return index + 1
        if word in _BARE_CONTROL:
            return index + 1
        if word in ("IF", "WHILE") and self.kin == "tsql":
            return unmarked_end(tokens, index, reserved=True)
        if word in ("IF", "ELSIF", "ELSEIF", "WHEN", "WHILE", "CASE"):
            if word == "CASE":
                self._open().begun = True
            mark = find(tokens, "THEN|LOOP|DO", index + 1)
            return unmarked_end(tokens, index, reserved=True) if mark is None else mark + 1
        if word == "UNTIL":
            return find(tokens, "END", index) or semicolon(tokens, index)
        if word == "FORALL":
            return find(tokens, "INSERT|UPDATE|DELETE|MERGE|EXECUTE", index) or 0
        if match(tokens, "DECLARE _ HANDLER", index):
            return find(tokens, "BEGIN|SET|INSERT|UPDATE|ROLLBACK", index) or 0
        # dbt's {{ config(...) }} renders as nothing.
        return index + 1 if tokens[index].text.startswith("{config_") else 0

    def _opens_declarations(self) -> bool:
        """Whether DECLARE heads a section that BEGIN ends, and is not a statement itself."""
        tokens, index = self.tokens, self.index
        if self.kin not in _DECLARATION_SECTIONS or at(tokens, index + 1).word[:1] == "@":
            return False
        if self.kin in ("oracle", "snowflake") or (self.kin and len(self.blocks) > 1):
            return True
        cursor = match(tokens, "DECLARE _ BINARY|INSENSITIVE|NO|SCROLL* CURSOR", index)
        return not cursor and not self.blocks[-1].begun and self._begin_follows()

    def _begin_follows(self) -> bool:
        """Whether a BEGIN comes before any plain statement does."""
        index = self.index
        while index < len(self.tokens) and not match(self.tokens, _PLAIN_START, index):
            if match(self.tokens, "DECLARE? BEGIN", index):
                return True
            index = semicolon(self.tokens, index) + 1
            if at(self.tokens, index).word == "DECLARE":
                break
        return False

    def _open(self) -> _Block:
        """Return the block that a routine's header left waiting, or else a new one."""
        block = self.blocks[-1]
        if len(self.blocks) == self.floor or block.begun or self.kin == "tsql":
            block = _Block(block.routine)
            self.blocks.append(block)
        return block

    def _begin(self) -> int:
        tokens, index = self.tokens, self.index
        if not self.blocks[-1].declaring and match(tokens, _TRANSACTION, index):
            return 0
        block = self._open()
        block.declaring, block.begun = False, True
        end = skip(tokens, "BEGIN TRY|CATCH? NOT? ATOMIC?", index)
        return skip(tokens, "WITH ()", end) if tokens[end - 1].word == "ATOMIC" else end

    def _end(self) -> int:
        tokens, index = self.tokens, self.index
        if self.kin != "tsql" and match(tokens, _LOOP_END, index):
            return skip(tokens, "<name> ;", index + 2)
        block = self.blocks[-1]
        if len(self.blocks) > self.floor and (block.begun or block.declaring):
            self.blocks.pop()
        if self.kin == "tsql":
            return skip(tokens, "TRY|CATCH", index + 1)
        return match(tokens, "END CASE? <name>? ;|$", index) or skip(tokens, "CASE", index + 1)

    def _statement_end(self) -> int:
        tokens, start = self.tokens, self.index
        word = tokens[start].word
        if self.kin == "tsql":
            return unmarked_end(tokens, start, reserved=True)
        if word in _MAY_HIDE_ANOTHER:
            end = unmarked_end(tokens, start, reserved=False, queries=word != "CREATE")
        else:
            end = semicolon(tokens, start)
        # The last statement of a block may lack its semicolon.
        if self.blocks[-1].begun and tokens[end - 1].word == "END":
            return find(tokens, "END ;|$", start + 1) or end
        return end

    def _statement(self) -> Found:
        start, self.index = self.index, self._statement_end()
        tokens, block = self.tokens[start : self.index], self.blocks[-1]
        routine = block.routine
        whole_body = len(self.blocks) > self.floor and not (block.begun or block.declaring)
        if tokens[0].word == "RETURN" and routine.result_table:
            pieces = [Piece(sql("SELECT * FROM %", routine.result_table[:1]), returns=True)]
        elif whole_body and routine.returns_value:
            pieces = []
        else:
            pieces = list(self.variables.read(tokens, block.declaring, len(self.blocks) > 1))
        declared = self.variables.take_declared()
        if self.kin != "snowflake":  # where a statement must write a variable as :name
            block.names.update(declared)
        # The last query of a body in BEGIN ATOMIC is its result too.
        last = match(self.tokens, "; END", self.index) and routine.language != "plpgsql"
        is_result = whole_body or tokens[0].word == "RETURN" or (last and self.kin == "postgres")
        for piece in pieces:
            only_reads = is_query(piece.tokens) and not piece.sets and not writes(piece.tokens)
            piece.returns |= bool(only_reads and routine.returns_rows and is_result)
            if not (only_reads and routine.returns_value):
                yield from self._run(piece)
        if routine.kind != "PROCEDURE" and (change := _changed_row_column(tokens)):
            reason = f"the value that a trigger gives to {change} is not followed"
            yield Unparsed(tokens[0].line, FUNCTION_BODY, reason, name_at(routine.subject, 0))
        if whole_body and self.kin != "tsql":
            self.blocks.pop()

    def _run(self, piece: Piece) -> Found:
        """Yield a statement or, if it runs a text that is spelled out, the statements in that."""
        tokens, routine = piece.tokens, self.blocks[-1].routine
        value = executed(tokens, self.kin)
        texts = self.variables.texts.run(value) if value else []
        if not texts or not all(text.line for text in texts):
            yield self._place(piece)
        if not texts:
            return
        sets, inputs = bound_variables(tokens)
        takes_data = self.variables.texts.holds_data(inputs)
        for text in (text for text in texts if text.line):
            if text.holds_data or takes_data:
                yield known_at_run_time(text.line, "a value that a query gives to this SQL")
            inner, gaps = lex(text.within(routine.name), self.dialect, text.line)
            yield from gaps
            # The text sees none of the routine's variables.
            for found in _Walker(inner, self.dialect, [_Block(routine)]).walk():
                if isinstance(found, Unparsed):
                    yield found
                    continue
                if is_query(found.piece.tokens):
                    found.piece.sets = found.piece.sets or piece.sets or sets
                    found.piece.returns |= piece.returns
                yield replace(found, is_dynamic=True)
        self.variables.fill(sets)

    def _place(self, piece: Piece) -> Statement:
        names = frozenset(name for block in self.blocks for name in block.names)
        bare = frozenset() if self.kin == "tsql" else names - {""}
        return Statement(piece, bare, self.blocks[-1].routine)


def statements(text: str, dialect: str) -> Found:
    tokens, gaps = lex(text, dialect)
    yield from gaps
    if sqlmesh.is_sqlmesh(tokens):
        tokens, gaps = sqlmesh.plain_script(text, dialect)
        yield from gaps
    yield from _Walker(tokens, dialect, [_Block(Routine())]).walk()
