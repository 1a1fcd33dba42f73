from tests.serve.conftest import make_site, no_pauses, serve, served, stack

__all__ = ["make_site", "no_pauses", "serve", "served", "stack"]
