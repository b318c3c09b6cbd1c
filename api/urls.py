from django.urls import URLPattern, URLResolver, include, path

from api import branches, commits, hooks, repositories, urls_a, urls_b, urls_c, urls_d, users
from repos.repositories.urls import REPOSITORY

DELIVERIES = "hooks/<int:hook_id>/deliveries"

hook_routes = [
    path("hooks", hooks.Hooks.as_view()),
    path("hooks/<int:hook_id>", hooks.OneHook.as_view()),
    path("hooks/<int:hook_id>/config", hooks.HookConfig.as_view()),
    path("hooks/<int:hook_id>/pings", hooks.Pings.as_view()),
    path(DELIVERIES, hooks.Deliveries.as_view()),
    path(f"{DELIVERIES}/attempts", hooks.RedeliveryOfAll.as_view()),
    path(f"{DELIVERIES}/<int:delivery_id>", hooks.OneDelivery.as_view()),
    path(f"{DELIVERIES}/<int:delivery_id>/attempts", hooks.Redelivery.as_view()),
    path(f"{DELIVERIES}/<int:delivery_id>/skip", hooks.Skip.as_view()),
]

v3: list[URLPattern | URLResolver] = [
    *urls_a.routes,
    *urls_b.routes,
    *urls_c.routes,
    *urls_d.routes,
    path("user", users.CurrentUser.as_view()),
    path("user/repos", repositories.OwnRepositories.as_view()),
    path("users/<login:owner>", users.Profile.as_view()),
    path(f"repos/{REPOSITORY}", repositories.OneRepository.as_view()),
    path(f"repos/{REPOSITORY}/branches", branches.Branches.as_view()),
    path(f"repos/{REPOSITORY}/branches/<rest:branch>", branches.OneBranch.as_view()),
    path(f"repos/{REPOSITORY}/tags", branches.Tags.as_view()),
    path(f"repos/{REPOSITORY}/commits", commits.Commits.as_view()),
    path(f"repos/{REPOSITORY}/commits/<rest:ref>", commits.OneCommit.as_view()),
    path(f"repos/{REPOSITORY}/compare/<rest:ends>", commits.Compare.as_view()),
    path(f"repos/{REPOSITORY}/", include(hook_routes)),
    path("orgs/<login:owner>", users.OrganizationProfile.as_view()),
    path("orgs/<login:owner>/", include(hook_routes)),
]

urlpatterns = [path("v3/", include(v3))]
