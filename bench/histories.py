"""Pushes whole histories over HTTPS to Forge, installed from a wheel, and clones them back.

    python bench/histories.py BARE_REPOSITORY...

It fails if a ref differs or an object is missing. A generated history with a pack of 1 GiB comes
last, to show that the memory of Forge's own processes does not follow the size of a pack.
"""

import os
import sys
import tempfile
import time
import venv
from pathlib import Path

import trustme
from sites import GIT_ENVIRONMENT, Site, forge_site, git, output_of

CHECKOUT = Path(__file__).resolve().parents[1]
MIB = 1 << 20


def install_from_a_wheel(scratch: Path) -> str:
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", scratch]
    output_of(*build, cwd=CHECKOUT)
    venv.create(scratch / "venv", with_pip=True)
    install = [scratch / "venv/bin/pip", "install", "-c", CHECKOUT / "requirements.txt"]
    output_of(*install, *scratch.glob("*.whl"))
    return str(scratch / "venv/bin/forge")


def large_history(path: Path) -> Path:
    git("init", "--quiet", "-b", "main", path)
    git("-C", path, "config", "core.compression", "0")
    git("-C", path, "config", "pack.window", "0")
    for number in range(128):
        (path / f"{number}.bin").write_bytes(os.urandom(8 * MIB))
    git("-C", path, "add", ".")
    git("-C", path, "commit", "--quiet", "-m", "Random data")
    return path


def timed(*args: str | Path) -> float:
    start = time.monotonic()
    git(*args)
    return time.monotonic() - start


def round_trip(site: Site, source: Path, scratch: Path) -> None:
    name = source.name.removesuffix(".git")
    copy, local = scratch / f"{name}-copy.git", scratch / f"{name}-local.git"
    git("init", "--quiet", "--bare", local)
    git("-C", local, "config", "core.fsync", "objects,derived-metadata,reference")
    git("-C", local, "config", "receive.unpackLimit", "1")
    plain = timed("-C", source, "push", "--quiet", "--mirror", local)
    with site.memory_samples(0.1, with_git=False) as memory:
        push = timed("-C", source, "push", "--quiet", "--mirror", site.git_url(name))
        clone = timed("clone", "--quiet", "--mirror", site.git_url(name), copy)

    refs = git("-C", source, "for-each-ref")
    if git("-C", copy, "for-each-ref") != refs:
        sys.exit(f"{name}: the clone's refs differ")
    git("-C", copy, "fsck", "--connectivity-only", "--no-dangling", "--no-progress")
    size = sum(pack.stat().st_size for pack in copy.glob("objects/pack/*.pack"))
    print(
        f"| {name} | {git('-C', copy, 'rev-list', '--all', '--count').strip()} "
        f"| {len(refs.splitlines())} | {size / MIB:.0f} MiB | {push:.2f} s | {push / plain:.2f} "
        f"| {clone:.2f} s | {(max(memory) - memory[0]) / MIB:.1f} MiB |",
        flush=True,
    )


def main(sources: list[Path]) -> None:
    with tempfile.TemporaryDirectory(prefix="forge-bench-") as name:
        scratch, authority = Path(name), trustme.CA()
        GIT_ENVIRONMENT["GIT_SSL_CAINFO"], pem = f"{name}/ca.pem", f"{name}/site.pem"
        authority.cert_pem.write_to_path(f"{name}/ca.pem")
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
        sources = [*sources, large_history(scratch / "generated")]
        command = install_from_a_wheel(scratch)
        os.sync()
        with forge_site(scratch / "site", command, FORGE_TLS_CERT=pem, FORGE_TLS_KEY=pem) as site:
            print(
                "| history | commits | refs | pack | push | ÷ local push | clone | memory growth |"
            )
            print("|---|---|---|---|---|---|---|---|")
            for source in sources:
                round_trip(site, source, scratch)


if __name__ == "__main__":
    main([Path(argument).resolve() for argument in sys.argv[1:]] or sys.exit(__doc__))
