"""Commands run in the container that the registry names, and never on this machine in its place."""

import os
import re
import socket
import sys
from pathlib import Path

import pytest

from twinhook.tools.containers import container_call

from project import replace, require, wait_for

SHOP = {"image": "shop", "path": "/app"}
BUGGY = "def is_free(total):\n    return total > 10\n"
FIX = {
    "shop.py": BUGGY.replace(">", ">="),
    "test_shop.py": "from shop import is_free\ndef test_ten():\n    assert is_free(10)\n",
}


@pytest.fixture
def engine(project):
    """Put the stand-in on PATH, and give its log."""
    require(os.environ.get("REAL_ENGINE", "bwrap"))
    program = project.outside / "bin/docker"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable} -I\n" + Path(__file__).with_name("docker.py").read_text())
    program.chmod(0o755)
    project.env["PATH"] = f"{program.parent}:{project.env['PATH']}"
    (project.outside / "docker.log").touch()
    return project.outside / "docker.log"


def test_a_fix_is_proved_in_an_image_that_imports_the_project_from_its_own_path(project, engine):
    tests = "{run: python -P -m pytest, env: {PYTHONPATH: /app}, container: {image: shop, path: /app}}"
    project.commit({"shop.py": BUGGY, "twinhook.yaml": f"version: 1\ncontrols:\n  tests: {tests}\n"})
    project.stage(FIX)
    (test,) = project.json("check", "--attempts", "1")["tests"]
    assert (test["id"], test["verdict"]) == ("test_shop.py::test_ten", "caught")
    assert "--network=none" in engine.read_text()


def test_a_container_reaches_neither_a_server_nor_the_users_files(project, engine):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        script = f"! touch '{project.root}/lost' && ! echo > /dev/tcp/127.0.0.1/{port} && grep -q 5 /app/app.conf"
        project.write({"app.conf": "5\n"})
        project.control(script, replace("app.conf", "5", "9", exit=1), container=SHOP)
        assert project.verdicts() == ["caught"]


def test_a_container_with_a_network_is_a_waiver(project):
    project.registry({"tests": {"run": "true", "container": SHOP}})
    project.commit()
    project.registry({"tests": {"run": "true", "container": SHOP | {"network": True}}})
    assert [each["kind"] for each in project.json("review", "HEAD")["waivers"]] == ["allow"]


COMPOSE = """
    services:
      web:
        image: shop
        environment: {PYTHONPATH: /app, PRICE: $$5}
        ports: ["8000:8000"]
        volumes: [".:/app", "../data:/data"]
        depends_on: [db]
      db:
        image: shop
        container_name: shop-db
        command: python -m http.server 5432
        volumes: ["rows:/rows"]
      other: {image: absent}
    volumes:
      rows: {external: true}
"""


def test_a_compose_service_runs_the_copy_and_shares_nothing_with_the_users_project(project, engine):
    require(os.environ.get("REAL_ENGINE", "docker-compose"))
    test = "test:\n\tdocker compose run --rm web python -P -m pytest\n"
    guard = "import os\nassert os.environ['PRICE'] == '$5' and not os.access('/data', os.W_OK)\n"
    guard += "assert '/app' in os.environ['PYTHONPATH'].split(':')\n"
    (project.outside / "data").mkdir()
    project.commit({"shop.py": BUGGY, "compose.yaml": COMPOSE, "Makefile": test.encode(), "conftest.py": guard})
    project.commit(FIX)
    project.twinhook("init", writes=True)
    assert project.json("check", "HEAD", "--attempts", "1")["verdict"] == "verified"
    started, ended = (re.findall(rf"--project-name=(\S+).* {verb} ", engine.read_text()) for verb in ("run", "down"))
    assert started == ended and len(set(started)) > 1


@pytest.mark.skipif("REAL_ENGINE" not in os.environ, reason="needs a real engine, in REAL_ENGINE")
def test_a_compose_service_reaches_what_it_depends_on(project, engine):
    fetch = "python -c 'import socket; socket.create_connection((\"shop-db\", 5432))'"
    (project.outside / "data").mkdir()
    project.write({"compose.yaml": COMPOSE, "app.conf": "5\n"})
    edit, setup = replace("app.conf", "5", "9", exit=1), f"until {fetch}; do sleep 0.1; done"
    project.control(f"{fetch} && grep -q 5 app.conf", edit, setup=setup, container={"service": "web"}, timeout=60)
    assert project.verdicts() == ["caught"]
    assert "twinhook-" not in project.run("docker", "ps", "--all").stdout + project.run("docker", "volume", "ls").stdout


def test_init_leaves_out_a_script_that_starts_several_containers(project):
    calls = "\tdocker compose run web ./migrate\n\tdocker compose run web pytest\n"
    project.commit({"Makefile": f"test:\n{calls}".encode(), **FIX})
    assert "with 0 controls" in project.twinhook("init", writes=True).text
    assert "is left out, because it runs: docker compose run web ./migrate; docker" in project.read("twinhook.yaml")


def test_a_container_is_killed_at_a_timeout(project, engine):
    project.write({"app.conf": "5\n"})
    project.control("grep -q 5 app.conf || sleep 600", replace("app.conf", "5", "9"), container=SHOP, timeout=3)
    assert project.verdicts(exit=4) == ["inconclusive/timeout"]
    log = engine.read_text()
    assert re.findall(r"(?m)^rm --force (\S+)", log) == re.findall(r"--name=(\S+)", log)[1:2]


def test_a_container_is_killed_after_twinhook_was(project, engine):
    project.write({"app.conf": "5\n"})
    project.control("sleep 600", replace("app.conf", "5", "9"), container=SHOP)
    run = project.start("run")
    wait_for(lambda: "--name=" in engine.read_text())
    run.kill()
    run.communicate()
    wait_for(lambda: "\nrm --force twinhook-" in engine.read_text())


@pytest.mark.parametrize(
    ("container", "said"),
    [({"image": "other"}, "other"), ({"image": "shop", "engine": "podman"}, "podman: No such file")],
)
def test_nothing_runs_without_the_engine_or_the_image(project, engine, container, said):
    for name in ("git", "touch", "bash"):
        (project.outside / "bin" / name).symlink_to(project.run("which", name).stdout.strip())
    project.env["PATH"] = str(project.outside / "bin")
    project.write({"app.conf": "5\n"})
    project.control(f"touch '{project.outside}/ran'", replace("app.conf", "5", "9"), container=container)
    assert said in project.twinhook("run", exit=3).text and not (project.outside / "ran").exists()
    assert "build or pull the image" in project.twinhook("doctor", exit=3).text


def test_tests_that_the_project_runs_in_a_container_are_not_run_here(project):
    project.commit({"shop.py": BUGGY, "Makefile": b"test:\n\tdocker compose exec -T web pytest\n"})
    project.stage(FIX)
    assert "container: {service: web}" in project.twinhook("check", exit=2).text
    project.twinhook("review", "HEAD", exit=3)
    project.twinhook("check", "--attempts", "1", "--run", "python -m pytest")


def test_tests_are_not_run_here_when_their_container_starts_no_runner(project, engine):
    project.control("exit 125; python -m pytest", replace("shop.py", "10", "9"), container=SHOP)
    project.commit({"shop.py": BUGGY})
    project.stage(FIX)
    assert "started no test runner" in project.twinhook("check", exit=2).text


def test_doctor_names_a_control_that_starts_a_container_by_itself(project):
    project.write({"app.conf": "5\n"})
    project.control("docker compose exec web pytest", replace("app.conf", "5", "9"))
    assert "starts a container by itself" in project.twinhook("doctor", exit=3).text


def test_init_writes_the_container_of_the_projects_own_command(project, engine):
    project.commit({"shop.py": BUGGY, "Makefile": b"test:\n\tdocker run --rm -v $(PWD):/app shop python -m pytest\n"})
    project.commit(FIX)
    project.twinhook("init", writes=True)
    assert project.json("check", "HEAD", "--attempts", "1")["verdict"] == "verified"
    assert ":/app " in engine.read_text()


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("docker run -e A=1 -v $PWD:/app -w /app a:1 pytest -q", ({"image": "a:1", "path": "/app"}, ("pytest", "-q"))),
        ("podman run --volume=.:/src:z shop", ({"image": "shop", "path": "/src"}, ())),
        ("docker run -v /data:/data $IMAGE pytest", ({}, ("pytest",))),
        ("docker compose -f ci.yml run --rm web tox", ({"service": "web", "compose": ["ci.yml"]}, ("tox",))),
        ("docker-compose exec -u app web rspec", ({"service": "web"}, ("rspec",))),
        ("docker exec shop-web-1 rspec", ({}, ("rspec",))),
        ("docker run -d postgres", None),
        ("docker build .", None),
        ("npm run docker", None),
    ],
)
def test_the_usual_calls_are_read(command, read):
    call = container_call(command.split())
    assert (call and (call.container, call.command)) == read
