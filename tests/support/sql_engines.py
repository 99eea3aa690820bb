"""Real SQL engines behind one call: run(query, table) gives the result as lists by column name.

`table` is an Arrow table, which the query sees under the name `data`.
"""

import datetime as dt
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from glob import glob
from pathlib import Path

import duckdb
import psycopg
import pyarrow as pa
from psycopg import sql

from support.tools import require_program

_POSTGRES_TYPES = {
    "double": "float8",
    "float": "real",
    "int64": "bigint",
    "bool": "boolean",
    "date32[day]": "date",
    "time64[us]": "time",
    "duration[us]": "interval",
}
# A session in this zone shows any query that depends on its zone.
_SESSION_ZONE = "Asia/Kathmandu"


def run_duckdb(query, table):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{_SESSION_ZONE}'")
        connection.register("data", table)
        return _by_name(connection.execute(query))


def run_sqlite(query, table):
    def stored(value):
        if isinstance(value, dt.timedelta):
            return value // dt.timedelta(microseconds=1)
        return str(value) if isinstance(value, dt.date | dt.time) else value

    names = ", ".join(sql.Identifier(name).as_string() for name in table.column_names)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE data ({names})")
        connection.executemany(
            f"INSERT INTO data VALUES ({', '.join('?' * table.num_columns)})",
            [list(map(stored, row)) for row in _rows(table)],
        )
        return _by_name(connection.execute(query))


@contextmanager
def postgres_runner():
    """Starts a server of its own, which listens only on a socket in a private folder."""
    search_path = os.pathsep.join([*glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])
    server = Path(require_program("postgres", search_path)).resolve()
    initdb, pg_ctl = server.with_name("initdb"), server.with_name("pg_ctl")
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(*command):
            subprocess.run([*command, "-D", "db"], cwd=folder, user=user, check=True)

        call(initdb, "--no-sync", "--no-locale", "-E", "UTF8", "-U", "tests", "-A", "trust")
        options = f"-k {folder} -h '' -F -c jit=off -c timezone={_SESSION_ZONE}"
        call(pg_ctl, "start", "--wait", "-l", "log", "-o", options)
        try:
            with psycopg.connect(host=folder, user="tests", dbname="postgres") as connection:
                yield lambda query, table: _run_postgres(connection, query, table)
        finally:
            call(pg_ctl, "stop", "-m", "immediate")


def _run_postgres(connection, query, table):
    columns = ", ".join(
        f"{sql.Identifier(field.name).as_string()} {_postgres_type(field.type)}"
        for field in table.schema
    )
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE data ({columns})")
        with cursor.copy("COPY data FROM STDIN") as copy:
            for row in _rows(table):
                copy.write_row(row)
        return _by_name(cursor.execute(query))


def _postgres_type(arrow_type):
    if pa.types.is_timestamp(arrow_type):
        return "timestamptz" if arrow_type.tz else "timestamp"
    return _POSTGRES_TYPES.get(str(arrow_type), "text")


def _rows(table):
    return zip(*table.to_pydict().values(), strict=True)


def _by_name(cursor):
    names = [column[0] for column in cursor.description]
    return dict(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))
