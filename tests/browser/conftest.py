import pytest

from tests.support.browser import chromium_tab


@pytest.fixture(scope="module")
def shared_tab(tmp_path_factory):
    with chromium_tab(tmp_path_factory.mktemp("pages")) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab):
    """A tab in the module's one browser. The test fails if a page logs anything, or asks for more than itself."""
    shared_tab.complaints.clear()
    yield shared_tab
    assert not shared_tab.complaints
