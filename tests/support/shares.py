"""Which database a test runs on when `make test` runs the two side by side.

Every test is written for either, and `make test-sqlite` or `make test-postgresql` runs them all.
Running all twice would not fit CI's time, so only those that lean most on a database's own locks or
indexes run on both. The rest are dealt out to keep the two runs about as long as each other.
An entry is the start of a test's id, below tests/.
"""

ON_BOTH = (
    "api/test_issues.py::test_twenty",
    "git/test_races.py::test_of_ten",
    "git/test_purging_secrets.py::test_a_purged",
    "git/test_doctor.py::test_each_unsafe",
    "issues/test_filters.py",
    "search/",
    "storm/test_rates.py::test_by_default",
)
# PostgreSQL, which is stricter about what it stores, takes every test that is not named here.
ON_SQLITE = (
    "api/test_git_data.py",
    "api/test_github_clients.py",
    "git/",
    "imports/test_addresses.py",
    "imports/test_from_another_forge.py",
    "releases/test_pages.py",
    "outbox/test_failing_hooks.py",
    "outbox/test_no_event_is_dropped.py::test_killed",
    "outbox/test_no_event_is_dropped.py::test_a_receiver",
    "outbox/test_outbound.py",
    "pages/test_accounts.py",
    "pages/test_diffs.py",
    "pages/test_hooks.py",
    "storm/test_rates.py::test_losing_the_embedded",
    "pulls/test_saga.py::test_killed",
    "site/",
    "storage/test_full_disk.py",
    "storm/test_fetch_lane.py",
    "storm/test_lane.py",
    "storm/test_pack_cache.py",
    "storm/test_web_lanes.py",
    "walks/test_every_link.py",
    "walks/test_every_list.py",
    "walks/test_in_a_browser.py",
    "walks/test_review_in_a_browser.py",
)


def runs_on(database, test_id):
    name = test_id.removeprefix("tests/")
    return name.startswith(ON_BOTH) or name.startswith(ON_SQLITE) == (database == "sqlite")
