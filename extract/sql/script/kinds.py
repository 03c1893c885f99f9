"""Tells from its first words whether a statement bears on lineage, and what it writes."""

import re

from .tokens import Kind, Tokens, at, find, keywords, match, name_at, outermost, skip, string_value

_HARMLESS = keywords(
    """ABORT ADD ANALYZE ANALYSE ASSERT ATTACH AUDIT BACKUP BEGIN BREAK BT CALL CHECK CHECKPOINT
    CHECKSUM CLEAR CLOSE CLUSTER COLLECT COMMENT COMMIT COMPUTE CONTINUE CONVERT DBCC DEALLOCATE
    DENY DESC DESCRIBE DETACH DISABLE DISCARD DISCONNECT DO ENABLE END ET EXIT EXPLAIN FLUSH FORCE
    FSCK GENERATE GET GOTO GRANT HELP INSTALL INVALIDATE ITERATE KILL LEAVE LIST LISTEN LOCK LS MOVE
    MSCK NOTIFY NULL OPTIMIZE PERFORM PIPE PRAGMA PRINT PURGE PUT QUIT RAISE RAISERROR REASSIGN
    RECONFIGURE REFRESH REINDEX RELEASE REMOVE REORG REPAIR RESET RESIGNAL RESTORE REVERT REVOKE RM
    ROLLBACK SAVE SAVEPOINT SECURITY SETUSER SHOW SIGNAL START SUMMARIZE SYSTEM THROW UNCACHE UNDROP
    UNLISTEN UNLOCK UNSET VACUUM WAITFOR"""
)
_VERBS = keywords("SELECT VALUES INSERT UPDATE DELETE MERGE WITH FROM")
_RELATIONS = keywords("TABLE VIEW")
_OTHER_OBJECTS = keywords(
    """AGGREGATE ASSEMBLY CAST CATALOG CERTIFICATE COLLATION CONNECTION CONTEXT CREDENTIAL DATABASE
    DIRECTORY DOMAIN EVENT EXTENSION FORMAT FUNCTION GROUP INDEX INTEGRATION KEY LOGIN OPERATOR
    POLICY PRIVILEGES PROCEDURE PUBLICATION ROLE SCHEMA SEQUENCE SERVER SESSION SHARE STAGE
    STATISTICS SUBSCRIPTION TABLESPACE TAG TASK TRIGGER TYPE USER VOLUME WAREHOUSE WIDGET STREAM
    SYNONYM MODEL DICTIONARY FLOW LOG ON FOR AS"""
)
_RUNS_TEXT = re.compile(r"sp_executesql|sp_msforeach|dbms_sql\.|exec_ddl|dblink_exec")
_WRITE = re.compile(
    r"\b(?:(?:insert|merge)\s+(?:into|overwrite)(?:\s+table)?|update|delete\s+from|truncate\s+table"
    r"|create\s+(?:\w+\s+){0,3}?(?:table|view)(?:\s+if\s+not\s+exists)?)"
    r"\s+([\w.\[\]\"`#]*[\w\]\"`])(?=[\s(;])",
    re.I,
)


def object_index(tokens: Tokens) -> int | None:
    """Return where CREATE, ALTER or DROP says which kind of object it is about."""
    for index in outermost(tokens):
        word = tokens[index].word
        if word in _RELATIONS or word in _OTHER_OBJECTS:
            return index + bool(match(tokens, "VIEW LOG ON", index))
    return None


def is_dynamic(tokens: Tokens, kin: str) -> bool:
    if tokens[0].word == "CREATE":
        return find(tokens, "AS EXECUTE") is not None
    if tokens[0].word == "INSERT":
        return kin in ("tsql", "") and find(tokens, "EXEC|EXECUTE") is not None
    if tokens[0].word not in ("EXEC", "EXECUTE"):
        called = name_at(tokens, skip(tokens, "CALL|PERFORM"))
        return bool(_RUNS_TEXT.search(called)) or bool(match(tokens, "PREPARE _ FROM"))
    callee = skip(tokens, "_ =", 1)
    if _RUNS_TEXT.search(name_at(tokens, callee)):
        return True
    if kin == "postgres" or match(tokens, "IMMEDIATE|(|<text>", 1):
        return True
    return at(tokens, callee).word[:1] == "@"


def is_harmless(tokens: Tokens, kin: str) -> bool:
    word = tokens[0].word
    if word in _HARMLESS or word in ("EXEC", "EXECUTE"):
        return True
    if word in ("CREATE", "ALTER", "DROP"):
        index = object_index(tokens)
        kind = "" if index is None else tokens[index].word
        if kind == "INDEX":
            return not (word == "CREATE" and tokens[1].word == "UNIQUE")
        return kind not in _RELATIONS or bool(match(tokens, "DROP TABLE FUNCTION"))
    if word == "LOAD":
        return not match(tokens, "LOAD DATA|XML")
    if word == "CACHE":
        return find(tokens, "SELECT|WITH|AS") is None or bool(match(tokens, "CACHE SELECT"))
    if word == "USE":
        return bool(match(tokens, "USE ROLE|WAREHOUSE|SECONDARY _"))
    return bool(match(tokens, "UPDATE STATISTICS") or match(tokens, "COPY FILES INTO")) or (
        # PL/SQL calls a procedure by its name alone, and so may the first line of a T-SQL batch.
        (kin in ("oracle", "") and word not in _VERBS and bool(match(tokens, "<name> ()? $")))
        or (kin == "tsql" and name_at(tokens, 0).startswith(("sp_", "sys.sp_")))
    )


def written_name(tokens: Tokens) -> str:
    """Return the name of the relation that a statement appears to write."""
    if match(tokens, "CREATE|ALTER|DROP") and (index := object_index(tokens)) is not None:
        if tokens[index].word not in _RELATIONS:
            return ""
        return name_at(tokens, skip(tokens, "IF NOT? EXISTS", index + 1))
    verb = find(tokens, "INSERT|UPDATE|DELETE|MERGE|TRUNCATE|COPY|REPLACE|UPSERT|INTO")
    if verb is None or match(tokens, "INSERT ALL|FIRST", verb):
        return ""
    fillers = "OR|REPLACE|IGNORE|OVERWRITE|INTO|FROM|TABLE|ONLY|TEMP|TEMPORARY*"
    return name_at(tokens, skip(tokens, fillers, skip(tokens, "TOP ()", verb + 1)))


def dynamically_written_name(tokens: Tokens) -> str:
    """Return the relation that dynamic SQL writes, if its first string spells that out."""
    if tokens[0].word in ("INSERT", "CREATE"):
        return written_name(tokens)
    text = next((string_value(token) for token in tokens if token.kind is Kind.STRING), "")
    whole = tokens[-1].kind is Kind.STRING and sum(t.kind is Kind.STRING for t in tokens) == 1
    found = _WRITE.search(text + " " * whole)
    name = re.sub(r"[\[\]\"`]", "", found[1]).lower() if found else ""
    return "" if name in ("set", "if", "on", "of", "only", "cascade") else name
