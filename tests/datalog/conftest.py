import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def crm(tmp_path_factory):
    """A small repository of plain SQL, to be built in."""
    return shutil.copytree(Path(__file__).with_name("crm"), tmp_path_factory.mktemp("q") / "crm")


@pytest.fixture(scope="session")
def store(crm):
    """What opens its build."""
    from konstruct import Project

    return Project(crm)._store
