"""Each private copy builds in folders of its own, and runs its own code."""

import json
import shutil
import subprocess
import sys

import pytest
from tree.copying import LIMIT, shell
from tree.held import RAISED

from project import CHECKOUT, Project, lacking, replace, require

CRATE = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub const LIMIT: u32 = 5;\n",
}
JAVASCRIPT = {".gitignore": "node_modules/\n", "lib/limit.js": "module.exports = 5;\n"}
RAISED_IN_JAVASCRIPT = replace("lib/limit.js", "5", "9", exit=1)


def build_crate_in_a_copy(project):
    require("cargo")
    project.commit(CRATE)
    project.control("cargo check --offline && grep -q 5 src/lib.rs", replace("src/lib.rs", "5", "9", exit=1))
    project.twinhook("run", "--isolate")


def node_package(name):
    if not (path := CHECKOUT / ".tools/node_modules" / name).exists():
        lacking(name)
    return path


@pytest.mark.parametrize("variable", ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"])
def test_a_copy_does_not_build_where_a_variable_of_cargo_says(project, variable):
    project.env[variable] = str(project.outside / "shared")
    build_crate_in_a_copy(project)
    assert not (project.outside / "shared").exists()


@pytest.mark.parametrize("key", ["target-dir", "build-dir"])
@pytest.mark.parametrize("file", [".cargo/config.toml", "../cargo-home/config.toml"])
def test_a_copy_does_not_build_where_a_setting_of_cargo_says(project, file, key):
    project.env["CARGO_HOME"] = str(project.outside / "cargo-home")
    project.write({file: f'[build]\n{key} = "{project.outside}/shared"\n'})
    build_crate_in_a_copy(project)
    assert not (project.outside / "shared").exists()


def test_a_build_folder_inside_the_project_keeps_its_name(project):
    require("cargo")
    project.commit({**CRATE, **LIMIT, ".cargo/config.toml": '[build]\ntarget-dir = "out"\n'})
    project.control("cargo check --offline && test -d out/debug && grep -q 5 app.conf", RAISED)
    project.twinhook("run", "--isolate")


@pytest.mark.parametrize("name", [".tox", ".nox"])
def test_the_environments_of_tox_and_nox_are_not_linked(project, copied, name):
    project.commit({".gitignore": f"{name}/\n", f"{name}/tests/pyvenv.cfg": ""})
    assert not (copied() / name).exists()


def test_a_copy_does_not_use_the_work_folder_that_tox_is_set_to(project):
    require("tox")
    settings = f"""
        [tox]
        work_dir = {project.outside}/shared
        [testenv]
        skip_install = true
        allowlist_externals = grep
        commands = grep -q 5 app.conf
    """
    project.env["VIRTUALENV_NO_SEED"] = "1"
    project.commit({"tox.ini": settings, **LIMIT})
    project.control("tox -q --no-list-dependencies", RAISED)  # Under CI, tox lists them with pip, which is not there.
    project.twinhook("run", "--isolate")
    assert not (project.outside / "shared").exists()


def test_uv_sync_in_a_copy_leaves_the_users_environment_alone(project):
    require("uv")
    project.env |= {"UV_CACHE_DIR": str(project.outside / "uv"), "UV_PYTHON": sys.executable, "UV_OFFLINE": "1"}
    project.commit({".gitignore": ".venv/\n", "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n', **LIMIT})
    shell(project, project.root, "uv sync")
    # `uv sync` removes a package that the project does not list.
    info = next(project.root.glob(".venv/lib/*/site-packages")) / "extra-1.dist-info"
    project.write(
        {
            info / "METADATA": "Metadata-Version: 2.1\nName: extra\nVersion: 1\n",
            info / "RECORD": f"{info.name}/METADATA,,\n",
        }
    )
    project.control("grep -q 5 app.conf", RAISED, setup="uv sync")
    project.twinhook("run", "--isolate")


@pytest.mark.parametrize("folder", ["node_modules", "node_modules/.pnpm/@prisma+client@6.0.0/node_modules"])
def test_a_client_that_is_generated_beside_its_package_stays_in_the_copy(project, copied, folder):
    project.commit({".gitignore": "node_modules/\n"})
    project.write({f"{folder}/@prisma/client/index.js": "", f"{folder}/.prisma/client/index.js": "mine"})
    if ".pnpm" in folder:
        (project.root / "node_modules/@prisma").mkdir()
        (project.root / "node_modules/@prisma/client").symlink_to(f"../../{folder}/@prisma/client")
    generate = "cd -P node_modules/@prisma/client/../../.prisma/client; cat index.js; echo mutant > index.js"
    assert shell(project, copied(), generate) == "mine"
    assert project.read(f"{folder}/.prisma/client/index.js") == "mine"


def test_module_alias_leads_to_the_copy(project):
    require("node")
    project.commit({**JAVASCRIPT, "package.json": '{"_moduleAliases": {"@lib": "lib"}}'})
    shutil.copytree(node_package("module-alias"), project.root / "node_modules/module-alias")
    check = "require('module-alias/register'); process.exit(require('@lib/limit') === 5 ? 0 : 1)"
    project.control(["node", "-e", check], RAISED_IN_JAVASCRIPT)
    project.twinhook("run", "--isolate")


@pytest.mark.parametrize(
    ("manifest", "source"),
    [
        ({}, "process.exit(require('shop/limit.js') === 5 ? 0 : 1);"),
        (
            {"type": "module", "peerDependencies": {"shop": "*"}},
            "import limit from 'shop/limit.js'; process.exit(limit === 5 ? 0 : 1);",
        ),
    ],
    ids=["require", "import"],
)
def test_an_installed_package_loads_the_copys_workspace(project, manifest, source):
    require("node")
    project.commit(JAVASCRIPT)
    project.write({"node_modules/plugin/package.json": json.dumps(manifest), "node_modules/plugin/index.js": source})
    (project.root / "node_modules/shop").symlink_to("../lib")
    project.control(["node", "node_modules/plugin/index.js"], RAISED_IN_JAVASCRIPT)
    project.twinhook("run", "--isolate")


def test_vitest_loads_a_packages_setup_file_in_a_copy(project, copied):
    node_package("jsdom")
    settings = {"test": {"environment": "jsdom", "globals": True, "setupFiles": ["@shop/setup/index.mjs"]}}
    project.commit(
        {
            ".gitignore": "node_modules/\n",
            "package.json": "{}",
            "vitest.config.mjs": f"export default {json.dumps(settings)};",
            "a.test.js": "test('is set up', () => expect(globalThis.ready).toBe(true));",
            "node_modules/@shop/setup/index.mjs": "globalThis.ready = true;",
        }
    )
    shell(project, copied(), "vitest run")


def test_a_worktree_inside_its_main_checkout_finds_the_packages_above(project, copied):
    require("node")
    project.commit({".gitignore": "node_modules/\nside/\n", "node_modules/left/index.js": "console.log('found')"})
    side = Project(project.root, "side", git=False)
    project.git("worktree", "add", "-q", "side")
    assert shell(project, copied(side), "node -e 'require(\"left\")'") == "found"


def test_a_worktree_that_shares_the_main_checkouts_editable_install_runs_its_copy(project):
    project.commit({".gitignore": ".venv/\n", "lib/shop.py": "LIMIT = 5\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True)
    site = next(project.root.glob(".venv/lib/*/site-packages"))
    (site / "shop.pth").write_text(f"{project.root}/lib\n")
    side = Project(project.outside, "side", git=False)
    project.git("worktree", "add", "-q", side.root)
    check = [str(project.root / ".venv/bin/python"), "-c", "import shop; exit(shop.LIMIT != 5)"]
    side.control(check, replace("lib/shop.py", "5", "9", exit=1))
    side.twinhook("run", "--isolate")
