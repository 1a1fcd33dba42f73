import itertools
from contextlib import ExitStack

import pytest

from tests.serve.servers import server_thread
from tests.serve.sites import Site
from tests.store.cluster import cluster, database

__all__ = ["cluster", "database"]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def make_site(tmp_path, stack):
    """Founds an account in a new folder of `tmp_path / "accounts"`."""
    folders = (tmp_path / "accounts" / f"desk-{number}" for number in itertools.count())
    return lambda *args, **options: stack.enter_context(Site(next(folders), *args, **options))


@pytest.fixture
def serve(stack):
    """Puts sites behind one gate, on the first one's clock, and gives its URL."""

    def serve(*sites, **options):
        folders = [site.folder for site in sites]
        url = stack.enter_context(server_thread(*folders, clock=sites[0].clock, **options))
        for site in sites:
            site.where = f"{url}/accounts/{site.id}"
        return url

    return serve


@pytest.fixture
def served(make_site, serve):
    site = make_site()
    site.url = serve(site)
    return site


@pytest.fixture
def no_pauses(monkeypatch):
    """The client tries as often as ever, but does not wait, not even when it is asked to."""
    monkeypatch.setattr("authority.client.transport.PAUSES_SECONDS", (0, 0, 0, 0))
    monkeypatch.setattr("authority.client.transport.RETRY_SECONDS", 0.9)
