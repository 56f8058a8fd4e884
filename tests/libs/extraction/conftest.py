import pytest


@pytest.fixture(scope="session")
def docubench_data(docubench):
    """Under a name that does not hide the grader's module."""
    return docubench
