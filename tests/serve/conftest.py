from tests.serve.cluster import cluster, database

__all__ = ["cluster", "database"]
