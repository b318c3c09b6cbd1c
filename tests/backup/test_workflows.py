import uuid
from functools import partial

import httpx

from tests.support.programs import wait_until
from tests.support.workflows import files_of, sealed

LINE = "2030-01-01T00:00:00.0000000Z built\n"
FIRST = {"offset": 0, "lines": LINE, "steps": []}
RESULT = {"conclusion": "success", "problem": "", "summary": "", "annotations": [], "outputs": []}
WORKFLOW = """
on: push
jobs:
  build: {STEPS}
  deploy: {STEPS, needs: build, env: {KEY: "${{ secrets.KEY }}"}}
"""


def call(site, secret, method, path, **options):
    options |= {"headers": {"Authorization": f"Bearer {secret}"}, "trust_env": False, "timeout": 60}
    return (
        httpx.request(method, f"{site.url}/api/runner{path}", **options).raise_for_status().json()
    )


def test_a_restored_site_has_its_logs_artifacts_and_secrets_and_its_run_goes_on(
    site, empty_site, tmp_path
):
    work, _ = site.new_repository()
    actions, lease = f"/repos/{work.name}/actions", f"/leases/{uuid.uuid4()}"
    site.api.put(f"{actions}/secrets/KEY", json=sealed(site, actions, "hush")).raise_for_status()
    token = site.post(f"{actions}/runners/registration-token")["token"]
    described = {"name": "one", "labels": ["ubuntu-latest"], "isolation": "none"}
    runner = call(site, token, "POST", "/register", json=described)["credential"]
    work.push_commit(files_of(ci=WORKFLOW))
    job = wait_until(lambda: call(site, runner, "PUT", lease), "a job")["id"]
    call(site, runner, "POST", f"{lease}/begin")
    call(site, runner, "POST", f"{lease}/report", json=FIRST)
    call(site, runner, "PUT", f"{lease}/artifacts?name=dist", content=b"PK")
    call(site, runner, "POST", f"{lease}/result", json=RESULT)
    site.run("backup", tmp_path / "backup")

    (restored := empty_site()).run("restore", tmp_path / "backup")

    restored.serve()
    [artifact] = restored.get(f"{actions}/artifacts")["artifacts"]
    links = (f"{actions}/jobs/{job}/logs", artifact["archive_download_url"])
    assert [restored.api.get(each, follow_redirects=True).text for each in links] == [LINE, "PK"]
    following = call(restored, runner, "PUT", f"/leases/{uuid.uuid4()}")
    assert (following["key"], following["secrets"]["KEY"]) == ("deploy", "hush")


def test_a_log_that_is_not_yet_sealed_is_restored_as_it_was_at_the_snapshot(
    site, empty_site, tmp_path
):
    work, directory = site.new_repository()
    actions, held = f"/repos/{work.name}/actions", []
    token = site.post(f"{actions}/runners/registration-token")["token"]
    described = {"name": "one", "labels": ["ubuntu-latest"], "isolation": "none"}
    runners = [call(site, token, "POST", "/register", json=described) for _ in range(2)]
    work.push_commit(files_of(ci="{on: push, jobs: {a: {STEPS}, b: {STEPS}}}"))
    for runner in runners:
        secret, lease = runner["credential"], f"/leases/{uuid.uuid4()}"
        job = wait_until(partial(call, site, secret, "PUT", lease), "a job")["id"]
        call(site, secret, "POST", f"{lease}/begin")
        call(site, secret, "POST", f"{lease}/report", json=FIRST)
        held.append((secret, lease, job))

    running = site.start_faulty("held after the snapshot", "backup", tmp_path / "backup")
    call(site, secret, "POST", f"{lease}/report", json=FIRST | {"offset": len(LINE)})
    call(site, secret, "POST", f"{lease}/result", json=RESULT)
    live = site.data / directory / "forge" / "live-logs"
    wait_until(lambda: len([*live.iterdir()]) == 1, "the second log to be sealed")
    running.release()
    assert running.wait(60) == 0, running.log.read_text()
    (restored := empty_site()).run("restore", tmp_path / "backup")

    restored.serve()
    for secret, lease, job in held:
        call(restored, secret, "POST", f"{lease}/result", json=RESULT)
        assert restored.api.get(f"{actions}/jobs/{job}/logs", follow_redirects=True).text == LINE
    folder = restored.data / directory / "forge"
    wait_until(lambda: not any((folder / "live-logs").iterdir()), "both logs to be sealed")
    assert [file.read_text() for file in (folder / "workflows").iterdir()] == [LINE, LINE]
