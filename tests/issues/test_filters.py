import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from forge.accounts.callers import Caller
from repos.issues.actions import close_issue, open_issue
from repos.issues.comments import add_comment
from repos.issues.labels import create_label
from repos.issues.milestones import create_milestone
from repos.issues.models import Reason
from tests.support.pages import words


@pytest.mark.both_databases("searches")
def test_githubs_filters_narrow_and_sort_the_list(server, owner, teammate, repository):
    me, them = owner.user, teammate.user
    repository.collaborators.create(user=them)
    bug, help_wanted = (
        create_label(Caller(me), repository, name=n) for n in ("Bug", "help wanted")
    )
    release = create_milestone(Caller(me), repository, title="1.0")
    first = open_issue(
        Caller(me), repository, title="Crash at 100%", labels=[bug], milestone=release
    )
    open_issue(
        Caller(them),
        repository,
        title="Slow",
        body=f"@{me} crash",
        labels=[bug, help_wanted],
        assignees=[me],
    )
    close_issue(
        Caller(me), open_issue(Caller(them), repository, title="Idea"), reason=Reason.NOT_PLANNED
    )
    add_comment(Caller(them), first, body="Same here, in std::vector. TypeError: bad")
    today = f"{first.created_at:%Y-%m-%d}"

    def page(query):
        return owner.pages.get(f"/{repository}/issues", params={"q": query}).text

    for query, numbers in {
        "": "321",
        " IS:Open  label:bug ": "21",
        "label:bug label:“help wanted”": "2",
        'label:nope,"help wanted"': "2",
        "-label:bug": "3",
        f"author:{them.login.upper()} sort:created-asc": "23",
        "assignee:@me mentions:@me": "2",
        f"commenter:{them}": "1",
        "involves:@me sort:comments": "12",
        "milestone:1.0": "1",
        "-milestone:1.0 no:assignee": "3",
        'is:closed reason:"not planned"': "3",
        "is:open is:closed": "",
        "CRASH": "21",
        "crash in:title": "1",
        "std::vector": "1",
        "TypeError: bad": "1",
        "-TypeError:": "32",
        '"same here" comments:>0': "1",
        "%": "1",
        "sl": "2",
        f"closed:>={today}": "3",
        "created:*..2000-01-01": "",
        "comments:0..99999999999999999999": "321",
    }.items():
        assert "".join(re.findall(r'/issues/(\d+)"', page(query))) == numbers, query
    assert "2 open 1 closed" in words(page("is:open").replace("</a>", " "))
    with CaptureQueriesContext(connection) as queries:
        client = Client(headers={"Host": "127.0.0.1"})
        client.force_login(me)
        searched = client.get(f"/{repository}/issues", {"q": "is:closed crash", "page": 9}).text
    assert "2 open 0 closed" in words(searched.replace("</a>", " "))
    assert "Slow" not in searched
    assert sum("crash" in each["sql"] for each in queries) == 1
    for query, advice in {
        "is:opne": "one of: open, closed",
        "lable:bug": "Did you mean label:?",
        "crash label: bug": "straight after label:",
        "created:soon": "2030-01-31",
        "-in:title": "cannot be negated",
        "sort:fun": "created-asc",
        "a " * 33: "at most 32",
    }.items():
        assert advice in words(page(query)), query
    assert "Slow" in owner.pages.get("/issues").text

    pieces = ['"', "%", "*", "\\", "\0", " ", "-", ",", ":", "..", "é", "ab", "9" * 30, ">", "'"]
    pieces += ["label:", "comments:", "created:", "repo:", "author:", "in:", "sort:", "9999-12-31"]

    @settings(max_examples=40)
    @given(st.lists(st.sampled_from(pieces), max_size=6).map("".join))
    def any_query_gives_results_or_an_explanation(query):
        assert re.search('aria-label="State"|role="alert">', page(query))

    any_query_gives_results_or_an_explanation()
