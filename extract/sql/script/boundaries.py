"""Where a statement ends when no semicolon says so."""

from .tokens import Kind, Tokens, at, keywords, match, outermost

# T-SQL reserves these words, so that outside brackets they can only start a statement.
_RESERVED_STARTS = keywords(
    """ALTER BACKUP BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE
    DELETE DENY DROP ELSE END EXEC EXECUTE FETCH GOTO GRANT IF INSERT MERGE OPEN PRINT RAISERROR
    RECONFIGURE RESTORE RETURN REVERT REVOKE ROLLBACK SAVE SELECT SET TRUNCATE UPDATE USE WAITFOR
    WHILE WITH THROW"""
)
_COMMON_STARTS = keywords(
    "ALTER CREATE DELETE DROP GRANT INSERT MERGE SELECT TRUNCATE UPDATE USE WITH COMMENT"
)
_DATA_VERBS = keywords("SELECT INSERT UPDATE DELETE MERGE")
# A statement cannot end with one of these.
_UNFINISHED = keywords("UNION ALL EXCEPT INTERSECT MINUS DISTINCT AS FOR THEN , DO KEY OR BULK")
_CTE = "WITH RECURSIVE? <name> ()? AS NOT? MATERIALIZED? ("


def semicolon(tokens: Tokens, start: int) -> int:
    """Return the index of the next semicolon or end of batch."""
    for index in range(start, len(tokens)):
        if tokens[index].word == ";" or tokens[index].kind is Kind.BATCH:
            return index
    return len(tokens)


def _continues(tokens: Tokens, index: int, start: int, verb: str) -> bool:
    """Whether a word that could start a statement belongs to the one before it."""
    word, before = tokens[index].word, tokens[index - 1].word
    if before in _UNFINISHED and not (
        before in ("ALL", "KEY") and word != "SELECT" and verb != "INSERT"
    ):
        return True
    if word == "WITH":
        return not match(tokens, _CTE, index) and not match(tokens, "WITH XMLNAMESPACES", index)
    if word in ("UPDATE", "DELETE") and before == "ON":
        return verb in ("CREATE", "ALTER")
    if word == "SET":
        return (
            verb in ("UPDATE", "MERGE")
            or before in ("UPDATE", "DELETE")
            or (verb == "ALTER" and not at(tokens, index + 1).word.startswith("@"))
        )
    if word == "IF":
        return bool(match(tokens, "IF NOT? EXISTS <name>", index))
    if word in ("DROP", "ALTER"):
        owns = match(tokens, "_ TABLE|VIEW|PROC|PROCEDURE|FUNCTION|INDEX|SCHEMA|DATABASE", index)
        return verb == "ALTER" and not owns
    if word == "FETCH":
        return before in ("ROW", "ROWS")
    if word == "MERGE":
        return bool(match(tokens, "MERGE JOIN|RANGE", index))
    if word == "UPDATE" and at(tokens, index + 1).word == "(":
        return True  # IF UPDATE(column), in a trigger
    if word in ("THROW", "COMMENT"):
        return tokens[index].line == tokens[index - 1].line
    return index == start + 1 and verb in ("GRANT", "DENY", "REVOKE")


def unmarked_end(tokens: Tokens, start: int, reserved: bool = True) -> int:
    """Return the index after the statement at `start`, going by the words that start one.

    Without `reserved`, only a common verb at the start of a line is taken to start one.
    """
    starts = _RESERVED_STARTS if reserved else _COMMON_STARTS
    verb = tokens[start].word
    for index in outermost(tokens, start):
        token = tokens[index]
        word = token.word
        if index == start:
            continue
        if reserved and token.kind is Kind.WORD and at(tokens, index + 1).word == ":":
            return index  # a label
        if word == "VALUES" and verb == "INSERT":
            verb = "VALUES"
        if word not in starts:
            continue
        if verb == "WITH" and word in _DATA_VERBS:
            verb = word
        elif verb == "INSERT" and word in ("SELECT", "EXEC", "EXECUTE"):
            verb = "SELECT"
        elif verb == "INSERT" and word == "WITH":
            continue
        elif match(tokens, "AS WITH", index - 1) or match(tokens, "FOR WITH", index - 1):
            verb = "WITH"
        elif _continues(tokens, index, start, verb):
            verb = "SET" if (verb, word) == ("UPDATE", "SET") else verb
        elif reserved or token.line > tokens[index - 1].line:
            return index
    return semicolon(tokens, start)
