import pytest


@pytest.fixture(autouse=True, scope="session")
def isolated_cache(tmp_path_factory):
    """Keep the tests out of the user's own cache of fits."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MTLREPRO_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
