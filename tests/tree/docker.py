"""A stand-in for Docker's client, on bubblewrap. It enforces mounts, variables and network, and refuses other options.

It notes each call in $OUTSIDE/docker.log. Its one image, `shop`, holds this interpreter. The real Compose
reads its files, but only the one service is started. With $REAL_ENGINE, each call goes to that program instead.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig

# A virtual environment links to the program that made it, which may itself be a link in a third folder.
PYTHON = [sys.prefix, sys.base_prefix, sysconfig.get_config_var("projectbase")]
IMAGE = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", *PYTHON]


def require_image(name):
    if name != "shop":
        print(f"Error: No such image: {name}", file=sys.stderr)
        sys.exit(125)


def run(arguments):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for switch in ("--rm", "--init"):
        parser.add_argument(switch, action="store_true")
    for option in ("--name", "--network", "--security-opt", "--stop-timeout", "--pull", "--user", "--workdir"):
        parser.add_argument(option)
    for option in ("--volume", "--env"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("image")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args(arguments)
    require_image(given.image)
    words = ["bwrap", "--die-with-parent", "--unshare-pid", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    words += ["--unshare-net"] if given.network == "none" else []
    words += [word for folder in IMAGE for word in ("--ro-bind-try", folder, folder)]
    for source, target, *mode in sorted((each.split(":") for each in given.volume), key=lambda each: each[1]):
        words += ["--ro-bind" if mode == ["ro"] else "--bind", source, target]
    env = {"PATH": f"{os.path.dirname(sys.executable)}:/usr/bin:/bin", **{name: os.environ[name] for name in given.env}}
    os.execvpe("bwrap", [*words, "--chdir", given.workdir, *given.command], env)


def compose(arguments):
    verb = next(at for at, word in enumerate(arguments) if not word.startswith("-"))
    if arguments[verb] == "config":
        os.execvp("docker-compose", ["docker-compose", *arguments])
    if arguments[verb] == "run":
        settings = json.loads(subprocess.check_output(["docker-compose", *arguments[:verb], "config", "--format=json"]))
        at = next(at for at, word in enumerate(arguments) if at > verb and not word.startswith("-"))
        service = settings["services"][arguments[at]]
        ours = {word.removeprefix("--env=") for word in arguments[verb:at]}
        for name in service["environment"].keys() - ours:
            os.environ[name] = service["environment"][name].replace("$$", "$")
        own = [f"--env={name}" for name in service["environment"]]
        for each in (each for each in service["volumes"] if each["type"] == "bind"):
            own += [f"--volume={each['source']}:{each['target']}:{'ro' if each.get('read_only') else 'rw'}"]
        own += ["--network=none"] if settings["networks"]["default"].get("internal") else []
        given = [word for word in arguments[verb + 1 : at] if word != "--no-TTY"]
        run([*own, *given, service["image"], *arguments[at + 1 :]])


if __name__ == "__main__":
    with open(os.path.join(os.environ["OUTSIDE"], "docker.log"), "a") as log:
        print(*sys.argv[1:], file=log)
    if real := os.environ.get("REAL_ENGINE"):
        os.execv(real, [real, *sys.argv[1:]])
    if sys.argv[1] == "compose":
        compose(sys.argv[2:])
    if sys.argv[1] == "run":
        run(sys.argv[2:])
    if sys.argv[1:3] == ["image", "inspect"]:
        require_image(sys.argv[3])
