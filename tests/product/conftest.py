import pytest
from support import example, konstruct


@pytest.fixture(scope="session")
def built_shop(tmp_path_factory):
    """The example, built. Tests that change files take their own copy."""
    folder = example(tmp_path_factory.mktemp("built"))
    assert konstruct(folder, "build", "--strict").returncode == 0
    return folder
