"""Damages a site that the checker has found sound, to show that the checker can fail."""

import re
from pathlib import Path

import psycopg

from bench.soak.ledger import Call, Finding
from bench.soak.load import REPOSITORIES, User
from bench.soak.site import Site

# The checker says no more of a repository that it cannot clone, so that damage goes in another.
NAME, _, CORRUPTED = REPOSITORIES

# The kind of finding that must follow, and words that it must hold.
Expected = tuple[str, str]


class Vandal:
    def __init__(self, site: Site, user: User, calls: list[Call]) -> None:
        self.site, self.user, self.calls, self.client = site, user, calls, user.nodes[0]

    def plant_all(self) -> dict[str, list[Expected]]:
        return {
            "a lost push": self.lose_a_push(),
            "a lost comment": self.lose_a_comment(),
            "a changed attachment": self.change_an_attachment(),
            "a dropped event": self.drop_an_event(),
            "two events out of order": self.swap_two_events(),
            "a half merge": self.merge_by_half(),
            "a corrupt pack": self.corrupt_a_pack(),
        }

    def lose_a_push(self) -> list[Expected]:
        """The table and the files agree on the earlier commit, so only the ledger knows."""
        before = self.user.fetch(NAME, "race")
        self.user.push(NAME, lost := self.user.commit(before), "race")
        self.site.settle(self.client)
        self._sql("UPDATE refs_ref SET sha = %s WHERE sha = %s", before, lost)
        self._sql("UPDATE repositories_repository SET ref_version = ref_version + 1")
        self.site.run("doctor", "--repair")
        return [("lost push", lost), ("broken chain", lost)]

    def lose_a_comment(self) -> list[Expected]:
        self.user.comment(NAME)
        self.site.settle(self.client)
        lost = self.user.ledger.writes[-1]
        self._sql("DELETE FROM issues_comment WHERE id = %s", lost.key)
        return [("lost comment", str(lost))]

    def change_an_attachment(self) -> list[Expected]:
        self.user.attach(NAME)
        file = self._newest("attachments/*")
        file.write_bytes(bytes(file.stat().st_size))
        return [("lost attachment", str(self.user.ledger.writes[-1]))]

    def drop_an_event(self) -> list[Expected]:
        """A hook misses what happens while it is inactive."""
        [hook] = self.client.every(NAME, "hooks")
        self.client.api("PATCH", NAME, f"hooks/{hook['id']}", active=False).raise_for_status()
        self.user.open_issue(NAME)
        self.site.settle(self.client)
        self.client.api("PATCH", NAME, f"hooks/{hook['id']}", active=True).raise_for_status()
        return [("dropped event", str(self.user.ledger.writes[-1]))]

    def swap_two_events(self) -> list[Expected]:
        for _ in range(2):
            self.user.set_status(NAME)
        self.site.settle(self.client)
        self.calls[-2:] = reversed(self.calls[-2:])
        return [("event out of order", str(self.user.ledger.writes[-1]))]

    def merge_by_half(self) -> list[Expected]:
        """The branch has moved and the pull request shows no merge, and nobody was answered."""
        self.user.merge(NAME)
        self.site.settle(self.client)
        merge = self.user.ledger.writes.pop()
        self._sql(
            "UPDATE pulls_pullrequest SET merged_at = NULL "
            "WHERE merged_at = (SELECT max(merged_at) FROM pulls_pullrequest)"
        )
        return [("half merge", f"pull {merge.key}:"), ("false event", str(merge))]

    def corrupt_a_pack(self) -> list[Expected]:
        self.user.push_to_main(CORRUPTED)
        self.site.settle(self.client)
        commit = str(self.user.ledger.writes[-1].key)
        for index in self.site.directory.glob("data/**/pack-*.idx"):
            if bytes.fromhex(commit) in index.read_bytes():
                pack = index.with_suffix(".pack")
                content = pack.read_bytes()
                pack.chmod(0o600)
                pack.write_bytes(content[:12] + bytes(len(content) - 32) + content[-20:])
        return [("unsound clone", CORRUPTED), ("doctor's complaint", f"/{CORRUPTED}:")]

    def _newest(self, pattern: str) -> Path:
        files = self.site.directory.glob(f"data/**/{pattern}")
        return max(files, key=lambda file: file.stat().st_mtime_ns)

    def _sql(self, statement: str, *values: object) -> None:
        with psycopg.connect(self.site.settings["FORGE_DATABASE_URL"]) as connection:
            assert connection.execute(statement, values).rowcount, f"no row for {statement}"


def missed(planted: dict[str, list[Expected]], findings: list[Finding]) -> list[Finding]:
    unseen = []
    for damage, expected in planted.items():
        for kind, words in expected:
            named = re.compile(rf"{re.escape(words)}(?!\w)")
            found = next((f for f in findings if f.kind == kind and named.search(str(f))), None)
            print(f"Planted {damage}. Reported: {str(found)[:150]}")
            if found is None:
                unseen.append(Finding("missed damage", "the checker", f"{damage} gave no {kind}"))
    return unseen
