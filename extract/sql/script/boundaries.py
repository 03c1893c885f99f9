"""Where a statement ends, also when no semicolon says so."""

from .tokens import Kind, Tokens, at, keywords, match, outermost

# T-SQL reserves these words, so that outside brackets they nearly always start a statement.
_RESERVED_STARTS = keywords(
    """ALTER BACKUP BEGIN BREAK BULK CHECKPOINT CLOSE COMMIT CONTINUE CREATE DBCC DEALLOCATE DECLARE
    DELETE DENY DROP ELSE END EXEC EXECUTE FETCH GOTO GRANT IF INSERT MERGE OPEN PRINT RAISERROR
    RECONFIGURE RESTORE RETURN REVERT REVOKE ROLLBACK SAVE SELECT SET TRUNCATE UPDATE USE WAITFOR
    WHILE WITH THROW"""
)
_CTE = "WITH RECURSIVE? <name> ()? AS NOT? MATERIALIZED? ("
# In the other dialects it takes one of these, at the start of a line.
_COMMON_STARTS = {
    "ALTER": "ALTER TABLE|VIEW",
    "COMMENT": "COMMENT ON",
    "CREATE": "CREATE",
    "DELETE": "DELETE FROM",
    "DROP": "DROP TABLE|VIEW",
    "GRANT": "GRANT",
    "INSERT": "INSERT INTO|OVERWRITE",
    "MERGE": "MERGE INTO",
    "SELECT": "SELECT",
    "TRUNCATE": "TRUNCATE TABLE",
    "UPDATE": "UPDATE <name> SET|AS|<name>",
    "USE": "USE <name> <name>? ;|$",
    "WITH": _CTE,
}
_DATA_VERBS = keywords("SELECT INSERT UPDATE DELETE MERGE")
# A statement cannot end with one of these.
_UNFINISHED = keywords(
    "UNION EXCEPT INTERSECT MINUS DISTINCT AS FOR THEN , = DO OR BULK AFTER BEFORE"
)
_OWN_STATEMENT = "_ TABLE|VIEW|PROC|PROCEDURE|FUNCTION|INDEX|SCHEMA|DATABASE|TRIGGER"


def semicolon(tokens: Tokens, start: int) -> int:
    """Return the index of the next semicolon or end of batch."""
    for index in range(start, len(tokens)):
        if tokens[index].word == ";" or tokens[index].kind is Kind.BATCH:
            return index
    return len(tokens)


def _continues(tokens: Tokens, index: int, verb: str) -> bool:
    """Whether a word that could start a statement belongs to the one before it."""
    word, before, after = tokens[index].word, tokens[index - 1].word, at(tokens, index + 1).word
    if before in _UNFINISHED or match(tokens, "UNION|EXCEPT|INTERSECT|MODIFY ALL|QUERY", index - 2):
        return True
    if before in ("GRANT", "DENY", "REVOKE") or (word, before) == ("BULK", "ADMINISTER"):
        return True
    if word == "WITH":
        return not match(tokens, _CTE, index) and after != "XMLNAMESPACES"
    if word in ("UPDATE", "DELETE") and before == "ON":
        return verb in ("CREATE", "ALTER")
    if word == "SET":
        return verb in ("UPDATE", "MERGE") or (verb in ("ALTER", "CREATE") and after[:1] != "@")
    if word == "IF":
        return bool(match(tokens, "IF NOT? EXISTS <name>", index))
    if word in ("DROP", "ALTER"):
        return verb == "ALTER" and not match(tokens, _OWN_STATEMENT, index)
    if word == "FETCH":
        return before in ("ROW", "ROWS")
    if word == "THROW":
        return tokens[index].line == tokens[index - 1].line
    # IF UPDATE(column), in a trigger, is a test.
    return (word, after) in (("MERGE", "JOIN"), ("MERGE", "RANGE"), ("UPDATE", "("))


def unmarked_end(tokens: Tokens, start: int, reserved: bool, queries: bool = True) -> int:
    """Return the index after the statement at `start`, going by the words that start one.

    `reserved` is for T-SQL. Without `queries`, a query is never taken to be the next statement.
    """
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
        if word not in (_RESERVED_STARTS if reserved else _COMMON_STARTS):
            continue
        if verb == "WITH" and word in _DATA_VERBS:
            verb = word
        elif verb == "INSERT" and word in ("SELECT", "EXEC", "EXECUTE"):
            verb = "SELECT"
        elif match(tokens, "AS|FOR WITH", index - 1):
            verb = "WITH"
        elif (verb, word) == ("UPDATE", "SET"):
            verb = "SET"
        elif (verb, word) == ("INSERT", "WITH") or (word in ("SELECT", "WITH") and not queries):
            continue
        elif not _continues(tokens, index, verb):
            starts_line = token.line > tokens[index - 1].line
            if reserved or (starts_line and match(tokens, _COMMON_STARTS[word], index)):
                return index
    return semicolon(tokens, start)
