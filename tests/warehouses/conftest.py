import pytest

pytest.register_assert_rewrite("warehouse_support")

from warehouse_support import SECRET  # noqa: E402


@pytest.fixture(autouse=True, scope="module")
def environment():
    """No test sees the profiles of whoever runs it, and no client looks for a cloud."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DBT_PROFILES_DIR", raising=False)
        patch.setenv("SHOP_SECRET", SECRET)
        for name in (
            "SNOWFLAKE_DISABLE_PLATFORM_DETECTION",
            "NO_GCE_CHECK",
            "AWS_EC2_METADATA_DISABLED",
        ):
            patch.setenv(name, "true")
        yield
