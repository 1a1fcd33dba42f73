import pytest

from tests.audit.format1 import generate
from tests.cli.program import run
from tests.serve.console.conftest import browser

__all__ = ["browser", "run"]


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """A folder with `desk/`, `log.jsonl` and `checkpoint.json`, as this release writes them."""
    folder = tmp_path_factory.mktemp("story")
    generate.write(folder)
    return folder


@pytest.fixture
def log(story):
    return story / "log.jsonl"
