"""Git LFS, through the real git-lfs and by hand."""

import hashlib

ATTRIBUTES = {".gitattributes": "large/** filter=lfs diff=lfs merge=lfs -text\n"}


def with_lfs(clone):
    clone.git("lfs", "install", "--local")
    return clone


def named(content):
    return {"oid": hashlib.sha256(content).hexdigest(), "size": len(content)}


def pointer(content):
    lines = "version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n"
    return lines.format(**named(content))


def address(repository, content):
    return f"/{repository}.git/info/lfs/objects/{named(content)['oid']}"


def upload(person, repository, content):
    person.http.put(
        f"{address(repository, content)}/{len(content)}", content=content
    ).raise_for_status()


def batch(client, repository, operation, *objects, **more):
    body = {"operation": operation, "objects": objects, **more}
    return client.post(f"/{repository}.git/info/lfs/objects/batch", json=body)


def held(person, repository, *contents):
    """Those of the contents that the repository serves."""
    return [each for each in contents if person.http.get(address(repository, each)).content == each]
