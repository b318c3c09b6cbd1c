from django.urls import include, path

from api import branches, repositories, users
from repos.repositories.urls import REPOSITORY

v3 = [
    path("user", users.CurrentUser.as_view()),
    path("user/repos", repositories.OwnRepositories.as_view()),
    path("users/<login:owner>", users.Profile.as_view()),
    path(f"repos/{REPOSITORY}", repositories.OneRepository.as_view()),
    path(f"repos/{REPOSITORY}/branches", branches.Branches.as_view()),
    path(f"repos/{REPOSITORY}/branches/<rest:branch>", branches.OneBranch.as_view()),
    path(f"repos/{REPOSITORY}/commits/<sha>", branches.OneCommit.as_view()),
]

urlpatterns = [path("v3/", include(v3))]
