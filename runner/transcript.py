"""From what act prints to a job's log, steps, annotations, summary and outputs."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import IO, Any

from yarl import URL

from runner.actions import STAND_IN_URL
from runner.isolation import proxies
from runner.masks import Masks
from runner.shims import DEFUSED_OPENING, OPENING, OWN_STEP

OUTPUTS_STEP = "forge-outputs"
MAX_LINE_LENGTH = 1 << 15
MAX_ANNOTATIONS = 50
MAX_SUMMARY_LENGTH = 60_000
MAX_OUTPUTS_LENGTH = 1 << 20
MAX_STEPS = 2000
LEVELS = {"error": "failure", "warning": "warning", "notice": "notice"}
COMMAND = re.compile(r"::([\w-]+) ?(.*?)::(.*)|##\[([\w-]+) ?(.*?)\](.*)", re.DOTALL)
ESCAPES = {"%25": "%", "%0D": "\r", "%0A": "\n", "%3A": ":", "%2C": ","}
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
BEGINNING = "\N{WHITE MEDIUM STAR} Run "
UNEVALUATED = "Unable to interpolate expression"
WOULD_BE_EVALUATED = "invalid character '$' looking for beginning of value"
GUARD = "fromJSON('$')"  # The site puts it where a value must hold no expression.
FORGIVEN = "Failed but continue next step"
UNFETCHED = re.compile(r"failed to open bare git \S*?/([^/\s]+/[^/\s]+) with ref (\S+)")
EXIT_STATUS = re.compile(r"(?:exit status|exitcode '?|exit with `FAILURE`: ) ?([0-9]+).*")


class Transcript:
    """The log goes to a file, from which it is sent. Its form is that of GitHub's raw logs."""

    def __init__(self, file: IO[bytes], assignment: dict[str, Any]) -> None:
        self.masks = Masks()
        self.steps: list[dict[str, Any]] = []
        self.annotations: list[dict[str, Any]] = []
        self.outputs: dict[str, str] = {}
        self.summary, self.size, self._may_fail = "", 0, False
        self.fault = self._running = ""  # Why the job must stop, and the id of the step.
        self._faults: dict[str, str] = {}
        self.result: str | None = None  # act's word for the job.
        self._file, self._lines, self._limit = file, 0, assignment["max_log_bytes"]
        self._site = assignment["env"]["GITHUB_SERVER_URL"]
        steps = enumerate(assignment["job"]["steps"])
        ids = (each.get("id", str(at)) for at, each in steps)
        self._unreached = dict(zip(ids, assignment["step_names"], strict=False))
        for secret in assignment["secrets"].values():
            self.masks.add(secret)
        for proxy in proxies().values():
            self.masks.add(URL(proxy, encoded=True).raw_password or "" if "@" in proxy else "")
        self._begin("Set up job")

    def say(self, text: str) -> None:
        """Masking comes first, so that a secret is not cut in two."""
        stamp = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}0Z"
        for line in self._cleaned(text).split("\n") if self.size <= self._limit else ():
            # A progress bar returns to the start of its line, and only its last state shows.
            line = line.rstrip("\r").rpartition("\r")[2]
            cut = line[:MAX_LINE_LENGTH] + " [cut]" * (len(line) > MAX_LINE_LENGTH)
            if is_over := self.size + len(data := f"{stamp} {cut}\n".encode()) > self._limit:
                data = f"{stamp} ##[warning]The log ends here, at FORGE_MAX_LOG_SIZE.\n".encode()
            self.size += self._file.write(data)
            self._lines += 1
            if is_over:
                self._limit = -1
                return

    def take(self, line: bytes) -> None:
        """One line of act's."""
        text = line.decode(errors="replace").rstrip("\n")
        try:
            entry = json.loads(text)
            message = entry["msg"]
        except (ValueError, TypeError, KeyError, RecursionError):
            if self.result is None:  # After that, act only says once more that the job has failed.
                self.say(text)
            return
        with suppress(TypeError, KeyError, ValueError, AttributeError):  # A job can write here too.
            self._take_entry(entry, message)

    def close(self, conclusion: str) -> None:
        self._end(conclusion if conclusion in ("success", "failure") else "cancelled")

    def results(self) -> dict[str, Any]:
        """They are masked now, so that a mask that was added late holds for them too."""
        kept = {name: text for name, text in self.outputs.items() if self.masks.hide(text) == text}
        for name in self.outputs.keys() - kept.keys():
            self.say(f"##[warning]The output {name} is left out, since it may hold a secret.")
        texts = ("path", "title", "message")
        return {
            "outputs": [(name, self._cleaned(text)) for name, text in kept.items()],
            "summary": self._cleaned(self.summary)[:MAX_SUMMARY_LENGTH],
            "annotations": [
                each
                | {
                    key: self._cleaned(each[key])[:most]
                    for key, most in zip(texts, (4096, 255, 4096), strict=True)
                }
                for each in self.annotations
            ],
        }

    def _take_entry(self, entry: dict[str, Any], message: str) -> None:
        ids = entry.get("stepID") or entry.get("stepid") or []
        if ids and ids[-1].startswith(OWN_STEP) and entry.get("level") != "error":
            return
        if ids and message.startswith(UNEVALUATED) and entry.get("stage") == "Main":
            self._note_fault(ids[0], message)
        elif "jobResult" in entry:
            self.result = entry["jobResult"]
        elif entry.get("command") == "summary":
            self._summarise(entry["content"])
        elif "command" in entry:
            self._obey(
                entry.get("raw", "").rstrip("\r\n"), is_ignored=entry["command"] == "ignored"
            )
        elif ids[:1] == [OUTPUTS_STEP]:
            self._running = OUTPUTS_STEP
        elif entry.get("raw_output"):
            self.say(message.removesuffix("\n"))
        elif message.startswith(BEGINNING) and len(ids) == 1 and ids != ["--setup-job"]:
            self._begin_step(ids[0], entry.get("stage", ""), entry["step"])
        elif "stepResult" in entry and len(ids) == 1 and ids != ["--setup-job"]:
            if entry["stepResult"] == "failure" and not self._may_fail:
                self.steps[-1]["conclusion"] = "failure"
        elif message == FORGIVEN and len(ids) == 1:
            self._may_fail = True
        elif entry.get("level") in ("error", "fatal") and not message.startswith(UNEVALUATED):
            self._annotate("error", {}, _explained(message))

    def _note_fault(self, key: str, message: str) -> None:
        """act puts an empty text in its place, and a script that is empty passes.

        It also evaluates a part of each step that it then skips, where that is no fault.
        """
        reason = message.rpartition("': ")[2]
        if WOULD_BE_EVALUATED in reason and GUARD in message:
            reason = "its value holds `${{`, which act would evaluate in turn."
        self._faults[key] = f"An expression cannot be evaluated: {reason}"
        if key == self._running and not self.fault:
            self.fault = self._faults[key]
            if key != OUTPUTS_STEP:
                self.steps[-1]["conclusion"] = "failure"

    def _begin_step(self, key: str, stage: str, name: str) -> None:
        if stage == "Pre":  # act has one for every action that it fetches.
            return
        if stage == "Main" or key == "--complete-job":
            for earlier in list(self._unreached):
                written = self._unreached.pop(earlier)
                if earlier == key:
                    name = written if written.startswith("Run ") and "${{" not in written else name
                    break
                self._begin(written)
                self.steps[-1]["conclusion"] = "skipped"
        self._begin(name if stage in ("Main", "") else f"{stage} {name}")
        self._running = key if stage == "Main" else ""
        if self._running in self._faults and not self.fault:
            self.fault, self.steps[-1]["conclusion"] = self._faults[key], "failure"

    def _begin(self, name: str) -> None:
        if len(self.steps) < MAX_STEPS:
            self._end("success")
            self._may_fail = False
            name = self._cleaned(name).strip().partition("\n")[0][:300]
            times = {"started_at": datetime.now(UTC).isoformat(), "completed_at": None}
            self.steps.append({"name": name, "conclusion": "", "first_line": self._lines, **times})

    def _end(self, conclusion: str) -> None:
        for step in self.steps[-1:]:
            is_tidying = step["name"] == "Complete job"
            step["conclusion"] = step["conclusion"] or ("success" if is_tidying else conclusion)
            step["completed_at"] = datetime.now(UTC).isoformat()

    def _obey(self, raw: str, *, is_ignored: bool) -> None:
        """act has misread any command whose text holds `::`, so it is read again."""
        if is_ignored or not (found := COMMAND.fullmatch(raw)):
            return self.say(raw) if raw else None
        name, written, text = (each for each in found.groups() if each is not None)
        pairs = (each.partition("=") for each in written.split(","))
        properties = {key.strip(): _unescaped(value) for key, _, value in pairs}
        if name == OUTPUTS_STEP:
            self._keep_output(*json.loads(text))
        elif name == "add-mask":
            for secret in (text, _unescaped(text)):
                self.masks.add(secret)
        elif name in LEVELS:
            self._annotate(name, properties, _unescaped(text))
        elif name in ("group", "endgroup"):
            self.say(f"##[{name}]{_unescaped(text)}")
        elif name in ("set-env", "add-path"):
            self.say(f"##[error]The `{name}` command is disabled. Use an environment file.")
        elif name not in ("debug", "save-state", "set-output", "add-matcher", "remove-matcher"):
            self.say(raw)
        return None

    def _keep_output(self, name: str, text: str) -> None:
        if (
            sum(map(len, [*self.outputs.values(), name, text])) + len(self.outputs)
            > MAX_OUTPUTS_LENGTH
        ):
            self.say(f"##[warning]The output {name} is left out: together they may hold 1 MiB.")
        else:
            self.outputs[name] = text

    def _annotate(self, level: str, properties: dict[str, str], message: str) -> None:
        self.say(f"##[{level}]{message}")
        if len(self.annotations) < MAX_ANNOTATIONS and self._cleaned(message).strip():
            start, end = (_line_number(properties.get(key, "")) for key in ("line", "endLine"))
            self.annotations.append(
                {
                    "path": properties.get("file", "").strip() or ".github",
                    "start_line": start,
                    "end_line": max(start, end),
                    "annotation_level": LEVELS[level],
                    "title": properties.get("title", ""),
                    "message": message.strip(),
                }
            )

    def _summarise(self, markdown: str) -> None:
        if len(self.summary) + len(markdown) > MAX_SUMMARY_LENGTH:
            self.say(f"##[warning]The job's summary is cut at {MAX_SUMMARY_LENGTH:,} characters.")
        self.summary = self.masks.hide(f"{self.summary}{markdown}\n")[:MAX_SUMMARY_LENGTH]

    def _cleaned(self, text: str) -> str:
        text = UNSTORABLE.sub("", text).replace(DEFUSED_OPENING, OPENING)
        return self.masks.hide(text).replace(STAND_IN_URL, self._site)


def _unescaped(text: str) -> str:
    return re.sub("|".join(ESCAPES), lambda found: ESCAPES[found[0]], text)


def _line_number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def _explained(error: str) -> str:
    if found := UNFETCHED.search(error):
        return (
            f"The action {found[1]}@{found[2]} was not fetched, as only a local action that is "
            "not in the run's commit names it. Name it in a step of the job too, with `if: false`."
        )
    if found := EXIT_STATUS.fullmatch(error):
        return f"Process completed with exit code {found[1]}."
    return error
