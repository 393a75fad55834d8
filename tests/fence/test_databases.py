"""The manual's recipe for PostgreSQL, against a real server, and what `init` and `doctor` say of a database."""

import glob
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from fence.servers import listening

from project import CHECKOUT, lacking, replace, wait_for

RECIPE = re.search(r"^```yaml\n(version: 1\n[^`]*PGDATABASE[^`]*)^```", (CHECKOUT / "docs/fence.md").read_text(), re.M)[
    1
]
SHOP = {
    "shop/orders.py": """
        import subprocess

        def sql(statement):
            return subprocess.run(["psql", "-Atqc", statement], check=True, capture_output=True, text=True).stdout

        def cancel(owner):
            sql(f"DELETE FROM orders WHERE owner = {owner}")
    """,
    "test_orders.py": """
        from shop.orders import cancel, sql

        def test_cancels_only_the_owners_orders():
            sql("CREATE TABLE IF NOT EXISTS orders (owner int); INSERT INTO orders VALUES (1), (2)")
            cancel(1)
            assert sql("SELECT DISTINCT owner FROM orders") == "2\\n"
    """,
}


@pytest.fixture
def postgres(project):
    """A server with a development database `shop`, and the manual's account. Gives a way to ask it as its owner."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
    if found is None:
        lacking("PostgreSQL's server")
    programs, data = Path(found).resolve().parent, Path(tempfile.mkdtemp())
    as_owner = {"user": "nobody", "cwd": "/"} if os.geteuid() == 0 else {}  # It refuses to run as root.
    if as_owner:
        shutil.chown(data, "nobody")
    with listening() as free:
        port = str(free.getsockname()[1])
    subprocess.run([programs / "initdb", "-NU", "owner", data], check=True, capture_output=True, **as_owner)
    argv = [programs / "postgres", "-D", data, "-F", "-h", "127.0.0.1", "-p", port, "-k", data]
    project.env |= {"PATH": f"{programs}:{project.env['PATH']}", "PGHOST": "127.0.0.1", "PGPORT": port}
    project.env |= {"PGUSER": "owner", "PGDATABASE": "shop"}

    def ask(statement, database="shop"):
        return project.run("psql", "-Atqc", statement, database).stdout

    with subprocess.Popen(argv, stderr=subprocess.DEVNULL, **as_owner) as server:
        try:
            wait_for(lambda: ask("SELECT 1", "postgres"))
            ask("CREATE DATABASE shop", "postgres")
            ask("CREATE TABLE orders (owner int); INSERT INTO orders VALUES (7); CREATE ROLE twinhook LOGIN CREATEDB")
            yield ask
        finally:
            server.terminate()
    shutil.rmtree(data)


@pytest.mark.parametrize("by_socket_file", [False, True])
def test_the_development_database_is_out_of_reach_by_default(project, postgres, by_socket_file):
    if by_socket_file:
        project.env["PGHOST"] = postgres("SHOW unix_socket_directories").strip()
    project.commit(SHOP)
    project.control(["python", "-m", "pytest"], replace("shop/orders.py", " WHERE owner = {owner}", ""))
    assert re.search(rf"allow: .*connect.*{project.env['PGPORT']}", project.twinhook("run", exit=3).text)
    assert postgres("SELECT * FROM orders") == "7\n"


def test_the_recipe_gives_each_job_a_database_of_its_own(project, postgres):
    project.commit({**SHOP, "twinhook.yaml": RECIPE.replace("5432", project.env["PGPORT"])})
    assert project.verdicts("--jobs", "2") == ["caught"] * 2
    assert (
        postgres("SELECT datname FROM pg_database WHERE datname LIKE 'twinhook%' ORDER BY 1")
        == "twinhook_1\ntwinhook_2\n"
    )
    assert postgres("SELECT * FROM orders") == "7\n"


@pytest.mark.parametrize(
    ("files", "offer"),
    [
        ({".env": "DB=postgresql://me:made-up-password@db.local:5433/shop\n", ".gitignore": ".env\n"}, "db.local:5433"),
        ({"api/requirements.txt": "Django\npsycopg[binary]>=3\n"}, "localhost:5432"),
        ({"package.json": '{"dependencies": {"mysql2": "3"}}'}, "localhost:3306"),
    ],
)
def test_init_and_doctor_notice_a_database_until_it_is_allowed(project, files, offer):
    project.commit(files)
    said = project.twinhook("init", writes=True).text + project.twinhook("doctor").text
    assert said.count(f'allow: {{connect: ["{offer}"]}}') == 2 and "made-up-password" not in said
    project.registry({}, allow={"connect": [offer]})
    assert "seems to use" not in project.twinhook("doctor").text


def test_a_project_without_one_hears_nothing_of_it(project):
    project.commit({"requirements.txt": "gpg\nredistribute\n"})
    assert "seems to use" not in project.twinhook("init", writes=True).text
