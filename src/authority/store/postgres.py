"""The store for many hosts. Gates share nothing but its primary key, and no table is locked.

Every wait is bounded and no connection outlives a fault, so a database that is down, full or
locked gives a prompt error, and the first call after it is back succeeds.
"""

import re
import selectors
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from authority.errors import AuthorityError, InputError, UnavailableError
from authority.extras import require
from authority.store.streams import ENTRIES_TABLE, SNAPSHOTS_TABLE, Store

if not TYPE_CHECKING:
    require("psycopg", "postgres")
    require("psycopg_pool", "postgres")

import psycopg
from eventsourcing.persistence import IntegrityError, PersistenceError
from eventsourcing.postgres import PostgresAggregateRecorder, PostgresDatastore
from psycopg import errors
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg.types.composite import register_composite

T = TypeVar("T")

MAX_CONNECTIONS = 16
# For a server that has gone silent, and so cannot keep its own time-outs.
SILENCE_SECONDS = 15
_POOL_SECONDS = 3
# The URL's own parameters and options come before these.
_PARAMETERS = {"connect_timeout": "3", "fallback_application_name": "mandate-authority"}
_SETTINGS = """
    SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
        ('lock_timeout', '2s'),
        ('statement_timeout', '10s'),
        ('idle_in_transaction_session_timeout', '10s'),
        ('default_transaction_isolation', 'read committed')
    ) AS ours (name, wanted) USING (name) WHERE source <> 'client'
    UNION ALL
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
# The library's columns. `previous` lets no entry follow one that a restore or a failover has lost.
_TABLES = f"""
    CREATE TYPE stored_event_text AS
        (originator_id text, originator_version bigint, topic text, state bytea);
    CREATE TABLE {SNAPSHOTS_TABLE} (
        originator_id text, originator_version bigint, topic text, state bytea,
        PRIMARY KEY (originator_id, originator_version));
    CREATE TABLE {ENTRIES_TABLE} (
        originator_id text, originator_version bigint, topic text, state bytea,
        previous bigint GENERATED ALWAYS AS (nullif(originator_version - 1, 0)) STORED,
        PRIMARY KEY (originator_id, originator_version),
        FOREIGN KEY (originator_id, previous) REFERENCES {ENTRIES_TABLE});
    CREATE INDEX ON {ENTRIES_TABLE} (originator_id) WHERE originator_version = 1
"""
_FAULTS = (PersistenceError, psycopg.Error)
# libpq does not give the code of an error that it meets while connecting.
_MISCONFIGURED = re.compile(
    "authentication failed|no password|does not exist|pg_hba|invalid .* value|not support SSL"
)


class _Connection(psycopg.Connection[DictRow]):
    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._while_it_answers(gen), *args, **kwargs)

    def _while_it_answers(self, steps: PQGen[T]) -> PQGen[T]:
        heard = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = time.monotonic()
                elif time.monotonic() > heard + SILENCE_SECONDS:
                    raise psycopg.OperationalError("it has stopped answering")
                wanted = steps.send(ready)
        except StopIteration as done:
            result: T = done.value
            return result

    def was_dropped(self) -> bool:
        """A server says nothing on an idle connection, except goodbye."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.fileno(), selectors.EVENT_READ)
            return bool(selector.select(0))


class _Datastore(PostgresDatastore):
    """The library's datastore, but for where its connections come from.

    Its pool connects in the background, so a wrong password or a stopped server shows only as a
    time-out with no cause, which the recorder then waits for ten times over. Here the caller
    connects and errors pass unwrapped. tests/store/test_postgres.py shows both.
    """

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        self._idle: list[_Connection] = []
        self._slots = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self._closed = False
        self._thread = threading.local()
        super().__init__("", "", "", "", "", originator_id_type="text")

    @contextmanager
    def together(self) -> Iterator[None]:
        with self.get_connection() as connection, connection.transaction():
            self._thread.connection = connection
            try:
                yield
            finally:
                del self._thread.connection

    @contextmanager
    def get_connection(self) -> Iterator[_Connection]:
        if hasattr(self._thread, "connection"):
            yield self._thread.connection
            return
        if self._closed:
            raise psycopg.OperationalError("the account has been closed")
        if not self._slots.acquire(timeout=_POOL_SECONDS):
            raise psycopg.OperationalError(f"all {MAX_CONNECTIONS} connections are busy")
        connection, is_sound = None, False
        try:
            connection = self._take_idle() or self._connect()
            for info in self.psycopg_type_adapters.values():
                if not connection.adapters.types.get(info.oid):
                    register_composite(info, connection)
            yield connection
            is_sound = True
        except errors.UniqueViolation as error:
            is_sound = True
            raise IntegrityError from error
        finally:
            if connection and is_sound and not self._closed:
                self._idle.append(connection)
            elif connection:
                connection.close()
            self._slots.release()

    def close(self) -> None:
        self._closed = True
        while connection := self._take_idle():
            connection.close()

    def _take_idle(self) -> _Connection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if self._closed or not connection.was_dropped():
                return connection
            connection.close()

    def _connect(self) -> _Connection:
        connection = _Connection.connect(autocommit=True, row_factory=dict_row, **self._parameters)
        try:
            connection.execute(_SETTINGS)
        except BaseException:
            connection.close()
            raise
        return connection


def open_postgres(url: str, *, create: bool = False) -> Store:
    """The tables are those of the first schema in the search path."""
    parameters = _parse(url)
    secrets = [parameters[name] for name in ("password", "sslpassword") if parameters.get(name)]

    def explain(error: Exception) -> AuthorityError:
        cause = " ".join(str(error).partition("\n")[0].split())
        for secret in secrets:
            for spelling in (secret, quote(secret, safe="")):
                cause = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", cause)
        return _explained(error, cause)

    datastore = _Datastore(_PARAMETERS | parameters)

    def accounts() -> list[str]:
        query = f"SELECT originator_id FROM {ENTRIES_TABLE} WHERE originator_version = 1"
        try:
            with datastore.get_connection() as connection:
                return [row["originator_id"] for row in connection.execute(query)]
        except _FAULTS as error:
            raise explain(error) from None

    try:
        datastore.schema = _schema(datastore, create)
        entries = PostgresAggregateRecorder(datastore, events_table_name=ENTRIES_TABLE)
        snapshots = PostgresAggregateRecorder(datastore, events_table_name=SNAPSHOTS_TABLE)
    except _FAULTS as error:
        datastore.close()
        raise explain(error) from None
    return Store(
        entries, snapshots, accounts, datastore.close, explain, _FAULTS, together=datastore.together
    )


def _parse(url: str) -> dict[str, Any]:
    """A password that is not percent-encoded spills into host, port or name, which errors show."""
    try:
        parameters = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        parameters = None
    after_user = re.sub(r"^[^@/]*@", "", url.partition("://")[2]).partition("?")[0]
    if (
        parameters is None
        or "@" in after_user
        or not re.fullmatch("[0-9,]*", str(parameters.get("port", "")))
        or ("@" in url and "user" not in parameters and "password" not in parameters)
    ):
        raise InputError(
            "cannot read the database URL: write postgresql://USER:PASSWORD@HOST:PORT/NAME with"
            " libpq's parameters after a ?, and percent-encode any @, /, ? or % in a value"
        )
    return parameters


def _schema(datastore: _Datastore, create: bool) -> str:
    """The schema that has the tables, made first if need be and asked for."""
    query = (
        "SELECT nspname FROM pg_type JOIN pg_namespace ON typnamespace = pg_namespace.oid"
        " WHERE pg_type.oid = to_regtype('stored_event_text')"
        f" AND to_regclass('{ENTRIES_TABLE}') IS NOT NULL"
    )
    with datastore.get_connection() as connection:
        found = connection.execute(query).fetchone()
        if found is None and create:
            # Whoever comes second waits here, and then finds the tables. The lock is the session's,
            # as a transaction that began earlier could miss them; an error closes the session.
            connection.execute("SELECT pg_advisory_lock(hashtext('mandate-authority'))")
            if connection.execute(query).fetchone() is None:
                connection.execute(_TABLES)
            connection.execute("SELECT pg_advisory_unlock_all()")
            found = connection.execute(query).fetchone()
    if found is None:
        raise errors.UndefinedTable("it has no tables of a log")
    return str(found["nspname"])


def _explained(error: Exception, cause: str) -> AuthorityError:
    if isinstance(error, errors.ForeignKeyViolation):
        return UnavailableError(
            "the database has lost entries that this gate has seen, so nothing was written: restore"
            " them, from a standby or an export"
        )
    if isinstance(error, errors.UndefinedTable):
        return InputError(
            f"cannot use the database ({cause}): check the URL, or make an account in it with"
            " `authority init --store`"
        )
    if isinstance(error, psycopg.ProgrammingError) or _MISCONFIGURED.search(cause):
        return InputError(
            f"cannot use the database ({cause}): check the URL, its password and the user's"
            " privileges"
        )
    return UnavailableError(
        f"the database did not take this ({cause}): check that it runs, has free space and is not"
        " locked, then send the same command id again"
    )
