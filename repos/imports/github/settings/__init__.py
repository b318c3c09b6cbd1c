"""The steps that bring a repository's settings."""

from repos.imports.github.settings import archiving, secrets, wiki
from repos.imports.github.settings.deploy_keys import DeployKeys
from repos.imports.github.settings.environments import Environments
from repos.imports.github.settings.parts import step_for
from repos.imports.github.settings.people import Collaborators, TeamMembers, Teams, list_invited
from repos.imports.github.settings.protection import ProtectionRules
from repos.imports.github.settings.variables import EnvironmentVariables, Variables
from repos.imports.github.settings.workflow_policy import WorkflowPolicy
from repos.imports.steps import Step

# Requests for reviews, rulesets and environments name teams and people, and so follow these.
PEOPLE = (
    step_for(Collaborators.noun),
    Step("invitations", "Pending invitations", list_invited),
    step_for(Teams.noun),
    step_for(TeamMembers.noun),
)
LAST_STEPS = (
    step_for(ProtectionRules.noun),
    step_for("rulesets"),  # This and the hooks are defined in `api.imports`.
    step_for(WorkflowPolicy.noun),
    step_for(Environments.noun),
    step_for(Variables.noun),
    step_for(EnvironmentVariables.noun),
    Step("secrets", "Names of secrets", secrets.list_secrets),
    step_for(DeployKeys.noun),
    step_for("hooks"),
    Step("wiki", "Wiki", wiki.import_wiki),
    archiving.STEP,
)
