"""Notice that a project uses a database server, which the fence keeps its tests away from."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class DatabaseKind:
    """A kind of server, and the signs by which a project shows that it uses one."""

    name: str
    port: int
    schemes: str
    """A regex of its URLs' schemes."""
    drivers: str
    """A regex of the packages that talk to it."""


@dataclass(frozen=True)
class Database:
    """A server that a project seems to use."""

    kind: DatabaseKind
    sign: str
    """Where it was noticed."""
    variable: str | None = None
    """The variable that holds its URL."""
    server: str | None = None
    """`HOST:PORT`, if a URL names it."""

    @property
    def address(self) -> str:
        return self.server or f"localhost:{self.kind.port}"


KINDS = (
    DatabaseKind(
        "PostgreSQL", 5432, "postgres(ql)?|postgis", r"psycopg\S*|asyncpg|pg8000|pg|pgx|lib/pq|tokio-postgres"
    ),
    DatabaseKind("MySQL", 3306, "mysql2?|mariadb", r"mysqlclient|pymysql|aiomysql|mysql2|go-sql-driver/mysql"),
    DatabaseKind("MongoDB", 27017, "mongodb", r"pymongo|mongoose|mongodb|mongo-driver"),
    DatabaseKind("Redis", 6379, "rediss?|valkey", r"redis|ioredis|go-redis"),
)
DEPENDENCY_FILE = re.compile(
    r"(^|/)(pyproject\.toml|requirements[^/]*\.txt|package\.json|go\.mod|Cargo\.toml|Gemfile)$"
)


def in_variables(variables: Mapping[str, str | None], where: str) -> Iterator[Database]:
    """Find the URLs of databases among variables. The credentials in them are never kept."""
    for name, value in variables.items():
        for kind in KINDS:
            url = rf"(?:jdbc:)?(?:{kind.schemes})(?:\+\w+)?://(?:.*@)?(?P<host>[\w.-]+)?(?::(?P<port>\d+))?"
            if found := re.match(url, value or ""):
                server = f"{found['host'] or 'localhost'}:{found['port'] or kind.port}"
                yield Database(kind, f"{name} in {where}", name, server)


def in_dependencies(text: str, file: str) -> Iterator[Database]:
    """Find the drivers of databases in a file that lists a project's packages."""
    for kind in KINDS:
        if found := re.search(rf"""(?im)(?:^|["'/])({kind.drivers})(?=["'\[<>=~ /;]|$)""", text):
            driver = re.split(r"""["'\[<>=~;]""", found[1])[0]
            yield Database(kind, f"{driver} in {file}")
