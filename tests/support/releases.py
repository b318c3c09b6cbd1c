"""Releases and their assets, through the API."""


def release(person, repository, tag="v1.0", **fields):
    answer = person.api.post(f"/repos/{repository}/releases", json={"tag_name": tag, **fields})
    assert answer.status_code == 201, answer.text
    return answer.json()


def upload_url(made):
    return made["upload_url"].partition("{")[0]


def upload(person, made, name="app.zip", content=b"bytes", headers=None, **query):
    params = {"name": name, **query}
    return person.api.post(upload_url(made), params=params, content=content, headers=headers)
