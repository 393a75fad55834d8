"""A copy's index becomes that of any tree, whatever it held before."""

import random

import pytest

from twinhook.git import copy_index

MODES = ("100644", "100644", "100644", "100755", "120000")


@pytest.mark.parametrize("seed", range(3))
def test_the_index_is_the_trees_after_any_other(project, seed):
    chance = random.Random(seed)
    project.write({"one": "1", "two": "2"})
    blobs = project.git("hash-object", "-w", "one", "two").split()
    entries, trees = {}, []
    for _ in range(12):
        name = chance.choice(["a", "b é", "folder/c"])
        if name in entries and chance.random() < 0.2:
            del entries[name]
            project.git("update-index", "--force-remove", name)
        else:
            entries[name] = chance.choice(blobs)
            project.git("update-index", "--add", "--cacheinfo", chance.choice(MODES), entries[name], name)
        trees.append((project.git("write-tree").strip(), dict(entries)))

    for tree, ids in [*trees, *chance.sample(trees, len(trees))]:
        copy_index.read_tree(project.root, tree)
        index = copy_index.settle_marks(project.root, None)
        assert project.git("write-tree").strip() == tree
        assert {name: id for name, id in index.ids.items() if id in blobs} == ids
