"""Every file and server that these controls reach for is made by the test."""

import json
import os
import shutil
import socket
import sys

import psutil
import pytest
from tree.held import ORIGINAL, RAISED

from project import alive, found_below, replace, require, wait_for

GUARD = "grep -q 'limit = 5' app.conf"
SERVE = """
    python -m http.server $PORT --bind 127.0.0.1 & echo $! > $TMPDIR/pid
    until echo > /dev/tcp/127.0.0.1/$PORT; do sleep 0.05; done
"""


@pytest.fixture
def boxed(project):
    require("bwrap")
    home = project.outside / "home"
    home.mkdir()
    project.env |= {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"), "HOME": str(home)}
    project.commit({"app.conf": ORIGINAL, ".gitignore": ".venv/\nnode_modules/\n__pycache__/\n"})
    return project


def holds(project, *claims, **keys):
    """The baseline is green only if each shell condition is true in the sandbox."""
    script = "".join(f"{{ {claim}; }} || {{ echo false: {number}; exit 3; }}\n" for number, claim in enumerate(claims))
    project.control(script + GUARD, RAISED, **keys)
    project.twinhook("run", "--sandbox")


def put(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return f"'{path}'"


def test_only_the_copy_and_a_temporary_folder_can_be_written(boxed):
    boxed.write({".venv/pyvenv.cfg": "", ".venv/lib/a.py": "kept", "node_modules/left/index.js": "kept"})
    beside = put(boxed.outside / "beside")
    holds(
        boxed,
        "touch new && mktemp",
        "grep kept .venv/lib/a.py && ! touch .venv/lib/a.py && ! touch .venv/new",
        "grep kept node_modules/left/index.js && ! touch node_modules/left/index.js",
        f"! touch '{boxed.root}/app.conf'",
        "git show HEAD:app.conf && git status --short",
        f"! touch '{boxed.root}/.git/objects/new'",
        "! git config a.b c && ! mkdir .git/hooks && ! mv .git old",
        f"! test -e {beside} && echo changed > {beside} && touch ~/new",
        "grep -q 'CapEff:.0*$' /proc/self/status",
        "! touch /new",
    )
    assert (boxed.outside / "beside").read_text() == "secret"
    assert not list((boxed.outside / "home").iterdir())


def test_the_toolchain_is_there_and_the_credentials_beside_it_are_not(boxed):
    home, tool = boxed.outside / "home", '#!/bin/sh\ncat "$(dirname "$(realpath "$0")")/../lib/part"'
    prefixes = {"local": ".local", "nvm": ".nvm/versions/node/v1", "piped": ".local/share/pipx/venvs/piped"}
    for name, prefix in prefixes.items():
        put(home / prefix / f"bin/{name}-tool", tool)
        put(home / prefix / "lib/part")
    (home / ".local/bin/piped-tool").symlink_to(home / prefixes["piped"] / "bin/piped-tool")
    put(home / ".pyenv/shims/shimmed", f"#!/bin/sh\nexec {put(home / '.pyenv/versions/1/bin/x', '#!/bin/sh')}")
    packages = [put(home / name) for name in (".cargo/registry/crate", "go/pkg/mod/module", "asked/for")]
    secrets = [".ssh/key", ".npmrc", ".cargo/credentials.toml", ".local/share/keyrings/a", ".cache/token"]
    secrets += [".nvm/versions/node/v1/etc/npmrc", ".pyenv/token"]
    folders = [home / name for name in (".local/bin", ".nvm/versions/node/v1/bin", ".pyenv/shims", ".cargo/bin", "")]
    for name in ("CARGO_HOME", "GOPATH"):
        boxed.env.pop(name, None)
    boxed.env["PATH"] += "".join(f":{folder}" for folder in folders)
    boxed.env |= {"API_TOKEN": "secret", "TWINHOOK_SANDBOX_READ": str(home / "asked")}
    for name, target in (("venv/bin/key", ".ssh/key"), ("venv/lib", ".ssh")):  # The project cannot ask for more.
        (boxed.root / name).parent.mkdir(parents=True, exist_ok=True)
        (boxed.root / name).symlink_to(home / target)
    holds(
        boxed,
        "local-tool && nvm-tool && piped-tool && shimmed",
        f"cat {' '.join(packages)}",
        *(f"! test -e {put(home / name)}" for name in secrets),
        f"! test -e '{boxed.root}/.git/config'",
        '! grep -aq API_TOKE[N]= /proc/[0-9]*/environ && test "$OWN" = "a b"',
        env={"OWN": "a b"},
    )


@pytest.mark.parametrize("keys", [{}, {"setup": "true"}], ids=["alone", "with setup"])
def test_a_server_outside_cannot_be_reached(boxed, keys):
    with socket.create_server(("127.0.0.1", 0)) as server:
        reach = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert boxed.run("bash", "-c", reach).returncode == 0
        holds(boxed, f"! {reach}", f"! test -e /proc/{os.getpid()}/fd", **keys)


def test_setup_control_and_teardown_meet_in_one_sandbox(boxed):
    contained = f"! test -e {put(boxed.outside / 'beside')} || exit 1"
    with socket.create_server(("127.0.0.1", 0)) as taken:  # Taken outside, and free inside.
        boxed.control(
            f"test -e $TMPDIR/pid && echo > /dev/tcp/127.0.0.1/$PORT && {GUARD}",
            RAISED,
            setup=f"{contained}; {SERVE}",
            teardown=f"{contained}; kill $(cat $TMPDIR/pid)",
            env={"PORT": str(taken.getsockname()[1])},
            timeout=30,
        )
        assert "teardown" not in boxed.twinhook("run", "--sandbox").text


def test_pytest_is_attributed_and_runs_the_copys_code(boxed):
    boxed.write({"src/shop.py": "LIMIT = 5\n", "test_a.py": "import shop\ndef test_limit(): assert shop.LIMIT == 5\n"})
    boxed.env["PYTHONPATH"] += f":{boxed.root}/src"
    boxed.control(["python", "-m", "pytest"], replace("src/shop.py", "5", "9"))
    assert boxed.json("run", "--sandbox")["twins"][0]["mutations"][0]["by"] == ["test_a.py::test_limit"]


def test_a_missing_command_is_a_crash_and_never_a_catch(boxed):
    boxed.write({"check.sh": "#!/bin/sh\n"})
    boxed.control(["./check.sh"], {"remove": {"file": "check.sh"}, "expect": {"exit": 1}})
    assert boxed.verdicts("--sandbox", exit=1) == ["unattributed/crash"]


def test_nothing_that_sandboxed_code_leaves_meets_a_later_run(boxed):
    holds(boxed, "mkdir -p __pycache__ && touch __pycache__/left")
    boxed.control(f"! test -e __pycache__/left && {GUARD}", RAISED)
    boxed.twinhook("run", "--isolate")


def test_a_link_made_in_the_sandbox_does_not_lead_a_restore_out_of_it(boxed):
    put(boxed.outside / "papers/thesis")
    holds(boxed, f"ln -sfn '{boxed.outside}/papers' build", outputs=["build/*"])
    assert (boxed.outside / "papers/thesis").exists()


@pytest.mark.parametrize("script", [None, "#!/bin/sh\necho no namespaces here >&2; exit 1"], ids=["missing", "failing"])
def test_without_a_working_bubblewrap_nothing_runs(project, script):
    tools = project.outside / "bin"
    tools.mkdir()
    for name in ("git", "bash", "touch"):
        (tools / name).symlink_to(shutil.which(name))
    if script:
        put(tools / "bwrap", script)
    project.env["PATH"] = str(tools)
    project.write({"app.conf": ORIGINAL})
    project.control(f"touch '{project.outside}/ran'", RAISED)
    said = project.twinhook("run", "--sandbox", exit=2).text
    assert ("no namespaces here" if script else "Install the package bubblewrap") in said
    assert not (project.outside / "ran").exists()


def test_after_kill_9_nothing_lives_on_and_the_teardown_is_contained_too(boxed):
    beside = put(boxed.outside / "beside")
    boxed.control("touch held; sleep 600", RAISED, teardown=f"test -e {beside} || touch torn-down")
    run = boxed.start("run", "--sandbox")
    wait_for(lambda: found_below(boxed.outside / "cache", "held"))
    started = psutil.Process(run.pid).children(recursive=True)
    run.kill()
    run.communicate()
    wait_for(lambda: not any(map(alive, started)))
    assert found_below(boxed.outside / "cache", "torn-down")


def test_wrap_gives_a_container_all_that_a_probe_needs(project):
    """bubblewrap as the runtime: like Docker, it shows only the folders and passes only the variables it is told."""
    require("bwrap")
    runtime = """
        #!/bin/bash
        passed=()
        while [[ $1 == --env=* ]]; do name=${1#--env=}; passed+=(--setenv "$name" "${!name}"); shift; done
        exec env -i PATH="$PATH" bwrap "${passed[@]}" "$@"
    """
    project.write({"runtime": runtime, "shop.py": "LIMIT = 5\n"})
    project.write({"test_a.py": "import os, shop\ndef test_limit(): assert shop.LIMIT == int(os.environ['WANT'])\n"})
    image = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", sys.prefix, sys.base_prefix, "{twinhook}"]
    image += json.loads(project.run(sys.executable, "-I", "-c", "import json, sys; print(json.dumps(sys.path))").stdout)
    wrap = ["./runtime", "--env={env}", "--dev", "/dev", "--tmpfs", "/tmp"]
    wrap += [word for folder in image for word in ("--ro-bind-try", folder, folder)]
    wrap += ["--bind", "{copy}", "{copy}", "--bind", "{scratch}", "{scratch}", "--chdir", "{cwd}"]
    env = {"WANT": "5", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    project.control(["python", "-m", "pytest"], replace("shop.py", "5", "9"), wrap=wrap, env=env)
    assert project.json("run")["twins"][0]["mutations"][0]["by"] == ["test_a.py::test_limit"]
