"""SSH beside Gitea's built-in server, and what signatures cost a page of history."""

import hashlib
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gitea import gitea_site
from sites import GIT_ENVIRONMENT, LOGIN, Site, forge_site, free_port, git, output_of
from targets import Target, scoring
from timing import heading, row, seconds_for, shown

PUSHES = 15
CLONES = 100
COMMITS = 100
VIEWS = 200
PUSH_RATIO, STORM_RATIO, PAGE_RATIO = Target(3, 3), Target(5, 3), Target(1.2, 1.5)
ALL = ("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")


def new_key(scratch: Path) -> str:
    output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "bench", "-f", scratch / "key")
    options = f"-oUserKnownHostsFile={scratch}/hosts -oStrictHostKeyChecking=accept-new"
    GIT_ENVIRONMENT["GIT_SSH_COMMAND"] = f"ssh -F none -i {scratch}/key {options}"
    return (scratch / "key.pub").read_text()


def new_repository(site: Site, name: str) -> str:
    return str(site.api("POST", "/user/repos", name=name, private=True).json()["ssh_url"])


def history_of(path: Path) -> str:
    """Its branches and tags, and every object that they reach."""
    refs = git("-C", path, "for-each-ref", "refs/heads", "refs/tags")
    objects = git("-C", path, "rev-list", "--objects", "--branches", "--tags")
    return hashlib.sha256((refs + objects).encode()).hexdigest()


def small_pushes(sites: list[Site], work: Path) -> list[float]:
    urls, turns = [new_repository(site, "small") for site in sites], []
    git("init", "-b", "main", work)
    for number in range(PUSHES + 1):
        (work / "counter").write_text(str(number))
        git("-C", work, "add", ".")
        git("-C", work, "commit", "-m", "Count")
        turns.append([seconds_for(git, "-C", work, "push", url, "main") for url in urls])
        for site in sites:
            site.come_to_rest()
    return [*map(statistics.median, zip(*turns[1:], strict=True))]


def storm(site: Site, url: str, wants: list[str]) -> tuple[float, float]:
    """Return its time and the site's CPU. The clients drop the pack, unindexed."""
    lines = ["command=fetch", "0001", "ofs-delta", "no-progress", *wants, "done", "0000", "0000"]
    request = "".join(each if each.isdigit() else f"{len(each) + 4:04x}{each}" for each in lines)
    host, _, path = url.removeprefix("ssh://").partition("/")
    client = f"{GIT_ENVIRONMENT['GIT_SSH_COMMAND']} -oSetEnv=GIT_PROTOCOL=version=2 ssh://{host}"
    command = f"""set -o pipefail; {client} "git-upload-pack '/{path}'" | wc -c"""
    site.come_to_rest(1)
    before, sizes = site.cpu_seconds(), []
    with ThreadPoolExecutor(CLONES) as pool:
        clones = pool.map(
            lambda _: int(output_of("bash", "-c", command, input=request)), range(CLONES)
        )
        seconds = seconds_for(sizes.extend, clones)
    if min(sizes) < 0.9 * max(sizes):
        sys.exit(f"{site.name} sent a part of a pack")
    print(f"{site.name} sent each {max(sizes) / 1e6:.1f} MB", flush=True)
    return seconds, site.cpu_seconds() - before


def page_times(site: Site, key: str, scratch: Path) -> list[float]:
    site.api("POST", "/user/ssh_signing_keys", key=key)
    signer = ("-c", "gpg.format=ssh", "-c", f"user.signingkey={scratch}/key")
    for name, flags in {"plain": [], "signed": ["-S"]}.items():
        git("init", "-b", "main", work := scratch / name)
        for number in range(COMMITS):
            git("-C", work, *signer, "commit", "--allow-empty", *flags, "-m", f"Change {number}")
        git("-C", work, "push", new_repository(site, name), "main")
    pages = [f"/{LOGIN}/{name}/commits/main" for name in ("plain", "signed")]
    if ">Verified<" not in site.browser.get(pages[1]).text:
        sys.exit("The signed commits are not verified")
    site.come_to_rest(1)
    turns = [[seconds_for(site.view, page) for page in pages] for _ in range(VIEWS)]
    return [*map(statistics.median, zip(*turns, strict=True))]


def main(source: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        forge_site(
            (scratch := Path(folder)) / "forge", FORGE_SSH_BIND=f"127.0.0.1:{free_port()}"
        ) as forge,
        gitea_site(scratch / "gitea", ssh_port=free_port()) as gitea,
    ):
        sites, key = [forge, gitea], new_key(scratch)
        for site in sites:
            site.api("POST", "/user/keys", key=key, title="bench")
        plain, signed = page_times(forge, key, scratch)
        pushes = small_pushes(sites, scratch / "small")
        urls = [new_repository(site, "large") for site in sites]
        for url in urls:
            git("-C", source, "push", "--quiet", url, *ALL)
        git("clone", "--bare", urls[0], scratch / "back")
        if history_of(scratch / "back") != history_of(source):
            sys.exit("The history has not come back as it went in")
        wants = [
            f"want {each}"
            for each in git("-C", source, "rev-parse", "--branches", "--tags").split()
        ]
        times, cpus = zip(
            *(storm(*each, wants) for each in zip(sites, urls, strict=True)), strict=True
        )
    heading("over SSH", "Forge", "Gitea", "Gitea ÷ Forge")
    for name, (ours, theirs) in {
        "a small push": pushes,
        f"{CLONES} cold clones at once": times,
        "the site's CPU for those": cpus,
    }.items():
        row(name, shown(ours), shown(theirs), f"{theirs / ours:.1f}")
    print(
        f"\nA page of history: {shown(plain)}; signed, {shown(signed)}; {signed / plain:.2f} times"
    )
    with scoring() as score:
        score.judge("the ratio of a small push", pushes[1] / pushes[0], PUSH_RATIO)
        score.judge("the ratio of the storm's CPU", cpus[1] / cpus[0], STORM_RATIO)
        score.judge("a signed page ÷ a plain one", signed / plain, PAGE_RATIO)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
