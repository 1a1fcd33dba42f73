"""A temporary PostgreSQL cluster. Import the fixtures `cluster` and `database` to use it."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest

PASSWORD = "s3cret/p@ss word"


def _programs():
    on_path = shutil.which("initdb")
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = [*debians[::-1], *([Path(on_path).resolve()] if on_path else [])]
    return next((path.parent for path in found if (path.parent / "pg_ctl").exists()), None)


def missing(what):
    if os.environ.get("AUTHORITY_TESTS_NO_SKIP") == "1":
        pytest.fail(f"{what}, and AUTHORITY_TESTS_NO_SKIP=1")
    pytest.skip(what)


class Cluster:
    """It listens on loopback and on a socket in `folder`, and asks for a password on both."""

    def __init__(self, programs):
        self._programs = programs
        self._numbers = itertools.count()
        # Short and open to another user, which pytest's folders are not.
        self.folder = Path(tempfile.mkdtemp(prefix="pg-"))
        self._as_user = {}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            self._as_user = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
            shutil.chown(self.folder / "password", "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "-U", "gate", "--pwfile=password", "-A", "password", "-N", "-E", "UTF8")
        with (self.folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n"
                f"unix_socket_directories = '{self.folder}'\nshared_buffers = 16MB\n"
                # The tests stop processes, not the machine.
                "fsync = off\n"
            )

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self):
        """As in a crash: no checkpoint, and no goodbye to any client."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database="postgres"):
        return f"postgresql://gate:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"desk{next(self._numbers)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, "-D", "data", *arguments],
            cwd=self.folder,
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
            **self._as_user,
        )
        assert done.returncode == 0, done.stdout + done.stderr


def sql(url, statement, *values):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture(scope="session")
def cluster():
    try:
        import psycopg  # noqa: F401
    except ImportError:
        missing("psycopg is not installed (the postgres extra)")
    programs = _programs()
    if programs is None:
        missing("PostgreSQL is not installed (no initdb on PATH or in /usr/lib/postgresql)")
    made = Cluster(programs)
    try:
        made.start()
        yield made
        made.stop()
    finally:
        shutil.rmtree(made.folder, ignore_errors=True)


@pytest.fixture
def database(cluster):
    """The URL of an empty database. Emptying one is much quicker than making one."""
    sql(cluster.url(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return cluster.url()
