"""Forge's own rate limits through nginx, each counted across both nodes."""

import pytest

from tests.storm.test_rates import (  # noqa: F401
    LIMITS,
    test_a_forwarded_address_is_believed_only_from_a_trusted_proxy,
    test_bad_tokens_are_limited_and_a_good_one_still_passes,
    test_failed_sign_ins_are_limited_without_locking_the_user_out,
    test_one_count_covers_an_account_in_every_process,
    test_pages_and_git_share_a_count_that_spares_monitoring_and_signing_git_in,
    test_the_headers_count_down_to_a_429_that_names_the_limit,
    visitor,
)


@pytest.fixture
def limited(nodes):
    nodes.run(**LIMITS)
    return nodes
