"""Protection rules and commit statuses, through the API."""


def protect(person, repository, pattern="main", **settings):
    body = {"pattern": pattern, **settings}
    answer = person.api.post(f"/repos/{repository}/protection_rules", json=body)
    assert answer.status_code == 201, answer.text
    return answer.json()


def report(person, repository, sha, state="success", context="ci", **fields):
    body = {"state": state, "context": context, **fields}
    answer = person.api.post(f"/repos/{repository}/statuses/{sha}", json=body)
    assert answer.status_code == 201, answer.text
    return answer.json()
