import re
import subprocess

from django.conf import settings

from tests.support.clones import ENVIRONMENT, run_git
from tests.support.server import ROOT


def test_the_tip_remembers_a_token_for_this_site_alone_and_in_no_file(
    work, owner, repository, tmp_path_factory
):
    home = tmp_path_factory.mktemp("home")
    (askpass := home / "askpass").write_text('#!/bin/sh\necho "$ANSWER"\n')
    askpass.chmod(0o700)
    user = {"HOME": str(home), "GIT_CONFIG_GLOBAL": str(home / ".gitconfig")}
    [tip] = re.findall(
        r"^git config .*", (ROOT / "docs/using/getting-started.md").read_text(), re.M
    )
    tip = tip.replace("https://git.example.com", settings.FORGE_URL)
    subprocess.run(tip, shell=True, env=ENVIRONMENT | user, check=True)
    work.git("remote", "set-url", "origin", repository.clone_url)
    try:
        work.commit()
        work.git("push", "origin", "HEAD", GIT_ASKPASS=str(askpass), ANSWER=owner.token, **user)
        work.commit()
        work.git("push", "origin", "HEAD", **user)  # Git cannot ask this time.

        files = [path for path in (*home.rglob("*"), work.path / ".git/config") if path.is_file()]
        assert [path for path in files if owner.token in path.read_text()] == []
        other = run_git("config", "--get-urlmatch", "credential", "https://example.com", **user)
        assert other.said == ""
    finally:
        run_git("credential-cache", "exit", **user)
