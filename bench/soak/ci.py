"""The workflow, the real runners that run it, and the journal in which both are on record."""

import os
import shlex
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tests.support.cluster import Service
from tests.support.programs import wait_until

# The one repository that has a workflow and a merge queue. Each push to BUILT starts a run.
QUEUED, BUILT = "queued", "built"
WORKFLOW_FILE, CHECK = "ci.yml", "ci"
LOG_LINES = 200
# It lasts long enough for kills to hit it. In the queue it fails if the pull's number ends in 3.
WORKFLOW = """\
on: {{push: {{branches: [{built}]}}, merge_group: {{}}}}
jobs:
  {check}:
    runs-on: self-hosted
    steps:
      - run: echo "began $RUNNER_NAME $GITHUB_RUN_ID $GITHUB_SHA" >> {journal}
      - run: |
          for n in $(seq {lines}); do
            echo "line $GITHUB_RUN_ID $n"
            if (( n % 20 == 0 )); then sleep 0.1; fi
          done
      - run: |
          if [[ $GITHUB_REF == *3-* ]]; then verdict=failed; else verdict=passed; fi
          echo "$verdict $RUNNER_NAME $GITHUB_RUN_ID $GITHUB_SHA" >> {journal}
          test $verdict = passed
"""


@dataclass(frozen=True)
class Entry:
    runner: str
    run: int
    commit: str


class Journal:
    """A file beside the sites, so it says what really ran whatever they say."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.kills: dict[str, list[float]] = defaultdict(list)  # By runner, in the clock's time.
        path.touch()

    @property
    def workflow(self) -> str:
        journal = shlex.quote(str(self.path))
        return WORKFLOW.format(built=BUILT, check=CHECK, lines=LOG_LINES, journal=journal)

    def entries(self, of_kind: str) -> list[Entry]:
        lines = map(str.split, self.path.read_text().splitlines())
        return [Entry(who, int(run), sha) for kind, who, run, sha in lines if kind == of_kind]


class Runner:
    """`forge runner`. Its jobs have no sandbox, which would hide the journal from them."""

    def __init__(self, name: str, url: str, home: Path, journal: Journal) -> None:
        self.name, self._journal = name, journal
        self.service = Service(
            name,
            ["runner", "--url", url, "--name", name, "--isolation", "none"],
            {"PATH": os.environ["PATH"], "FORGE_RUNNER_DIR": str(home / name)},
            home / f"{name}.log",
        )

    def start(self, token: str = "") -> None:
        """Only the first start needs a token."""
        before = self._times_ready()
        self.service.start(FORGE_RUNNER_TOKEN=token)
        wait_until(lambda: self._times_ready() > before or not self.service.is_running, self.name)

    def kill(self) -> None:
        self._journal.kills[self.name].append(time.time())
        self.service.kill()

    def _times_ready(self) -> int:
        return self.service.log.read_text().count("is waiting for jobs")
