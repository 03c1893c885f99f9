import re
from dataclasses import fields

import pytest
from click.testing import CliRunner
from konstruct.cli import konstruct
from konstruct.extract.facts import InputError
from konstruct.extract.settings import DIALECTS, DbtSettings, Settings, read_settings
from sqlglot.dialects.dialect import Dialects


def settings(folder, text):
    (folder / "konstruct.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_settings(folder)


def test_no_file_gives_the_defaults(tmp_path):
    assert read_settings(tmp_path) == Settings()


def test_the_dialects_are_sqlglots_that_are_sql():
    others = {"", "dax", "prql", "tableau"}
    assert set(DIALECTS) == {dialect.value for dialect in Dialects} - others


def test_a_file_as_windows_saves_it(tmp_path):
    text = "\ufeffdialect = 'PostgreSQL'\r\nexclude = ['a/']\r\n[checks]\r\nanything = 1\r\n"
    expected = Settings(dialect="postgres", exclude=("a/",), checks={"anything": 1})
    assert settings(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dialekt = 'x'", "unknown key 'dialekt'. Did you mean 'dialect'?"),
        ("[dbt]\ntraget = 'x'", "unknown key 'dbt.traget'. Did you mean 'dbt.target'?"),
        ("[dbt]\nengine = 'auto'", "`engine` must come before the first [table] heading"),
        ("dialect = 'snowflak'", "unknown dialect 'snowflak'. Did you mean 'snowflake'?"),
        ("[dialects]\na = 'bigquer'", "Did you mean 'bigquery'?"),
        ("engine = 'soufle'", "Did you mean 'souffle'?"),
        ("exclude = 'a'", "`exclude` must be a list of strings"),
        ("exclude = 1", "`exclude` must be a list of strings"),
        ("exclude = [1]", "`exclude` must be a list of strings"),
        ("compiled = 'no'", "`compiled` must be true or false"),
        ("dbt.env.A = 1", "`dbt.env` must be a table of strings"),
        ("repositories = ['nowhere']", "'nowhere', which is not a folder"),
        ("dialect = ", "is not valid TOML"),
        ("a = 1".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_bad_file_gets_one_clear_message(tmp_path, text, message):
    with pytest.raises(InputError, match=f"^konstruct.toml.*{re.escape(message)}"):
        settings(tmp_path, text)


def test_init_explains_every_setting_and_changes_none(tmp_path):
    assert CliRunner().invoke(konstruct, ["-C", tmp_path, "init"]).exit_code == 0
    assert read_settings(tmp_path) == Settings()
    text = re.sub("(?m)^# ", "", (tmp_path / "konstruct.toml").read_text())
    for field in (*fields(Settings), *fields(DbtSettings)):
        assert field.name in ("checks", "connect") or re.search(
            rf"(?m)^{field.name} =|{field.name}\]$", text
        )
    assert settings(tmp_path, text).dbt.target == "prod"


def test_init_keeps_a_file_that_exists(tmp_path):
    settings(tmp_path, "compiled = false")
    result = CliRunner().invoke(konstruct, ["-C", tmp_path, "init"])
    assert (result.exit_code, read_settings(tmp_path).compiled) == (2, False)
