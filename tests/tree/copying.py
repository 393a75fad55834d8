"""What the tests of private copies have in common."""

LIMIT = {"app.conf": "limit = 5\n"}


def shell(project, root, script):
    done = project.run("bash", "-ec", script, cwd=root)
    assert done.returncode == 0, done.text
    return done.stdout.strip()


def large_file(path, mebibytes=300):
    """Make a file that is large by its size, and takes no room."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(mebibytes << 20)
