import pytest
from konstruct import Project
from support import example


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """examples/shop, built once. A test leaves its files as they are."""
    project = Project(example(tmp_path_factory.mktemp("checks")), engine="duckdb")
    project.build()
    return project
