from tests.store.cluster import cluster, database

__all__ = ["cluster", "database"]
