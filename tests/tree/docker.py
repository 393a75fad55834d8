"""A stand-in for Docker's client, on bubblewrap. It enforces mounts, variables and network, and refuses other options.

It notes each call in $OUTSIDE/docker.log. Its one image, `shop`, holds this interpreter.
"""

import argparse
import os
import sys

IMAGE = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", sys.prefix, sys.base_prefix]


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


if __name__ == "__main__":
    with open(os.path.join(os.environ["OUTSIDE"], "docker.log"), "a") as log:
        print(*sys.argv[1:], file=log)
    if sys.argv[1] == "run":
        run(sys.argv[2:])
    if sys.argv[1:3] == ["image", "inspect"]:
        require_image(sys.argv[3])
