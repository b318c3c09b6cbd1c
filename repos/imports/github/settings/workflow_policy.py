"""Whether workflows run, and whether other repositories may use those of a private one."""

from repos.imports.baselines import Fields
from repos.imports.github.records import Record
from repos.imports.github.settings.parts import Part, baselines_of
from repos.imports.github.settings.reading import Unreadable
from repos.workflows.access import policy_of
from repos.workflows.actions import set_policy

AT_FIRST = {"is_enabled": True, "is_shared": False}


class WorkflowPolicy(Part):
    noun = "workflow settings"

    def listed(self) -> dict[str, Record]:
        return {"Actions": self.source.record("actions/permissions")}

    def theirs(self, key: str, record: Record, gaps: list[str]) -> Fields:
        is_enabled, is_shared = record.flag("enabled"), False
        if record.line("allowed_actions") not in ("", "all"):
            gaps.append("Forge has no list of allowed actions, so a workflow may use any.")
        try:
            if self.run.job.learnt.get("is_private"):
                level = self.source.record("actions/permissions/access").line("access_level")
                is_shared = level not in ("", "none")
        except Unreadable as refusal:
            gaps.append(f"Who may use its actions could not be read. {refusal}")
            is_shared = policy_of(self.repository).is_shared
        return {"is_enabled": is_enabled, "is_shared": is_shared}

    def ours(self, key: str) -> Fields | None:
        policy = policy_of(self.repository)
        fields = {name: getattr(policy, name) for name in AT_FIRST}
        is_unset = fields == AT_FIRST and not baselines_of(self.run, self.noun).exists()
        return None if is_unset else fields

    def write(self, key: str, fields: Fields) -> None:
        if fields != self.ours(key):
            set_policy(self.caller, self.repository, **fields)

    def remove(self, key: str) -> None:
        self.write(key, AT_FIRST)
