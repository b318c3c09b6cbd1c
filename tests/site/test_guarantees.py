import re

from tests.support.server import ROOT


def test_every_guarantee_names_an_owner_and_a_test_that_exist():
    lines = (ROOT / "docs/reference/guarantees.md").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if line.count(" | ") == 3]
    promises = [row for row in rows if row[0] != "| promise"]
    assert promises
    for promise, owners, _, proofs in promises:
        paths = re.findall(r"`(.+?)`", owners)
        tests = re.findall(r"`([^`]+)::(\w+)`", proofs)
        assert paths, promise
        assert tests, promise
        assert [path for path in paths if not (ROOT / path).exists()] == []
        for file, name in tests:
            # The cluster's files import tests, to run them on two nodes.
            source = (ROOT / "tests" / file).read_text()
            assert re.search(rf"^(def {name}\(|    {name},)", source, re.M), f"{file}::{name}"
