from repos.git.process import Git


def changed_paths(git: Git, old: str, new: str) -> set[bytes]:
    """Between two commits or trees. A rename gives both of its paths, and no blob is read."""
    with git.start("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new) as child:
        return set(child.fields())
