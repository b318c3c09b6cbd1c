from django.apps import AppConfig


class LfsConfig(AppConfig):
    name = "repos.lfs"
    verbose_name = "Git LFS"

    def ready(self) -> None:
        from repos.lfs.completeness import check_push
        from repos.lfs.locks import refuse_locked_commits, refuse_locked_files
        from repos.refs.writing import COMMIT_CHECKS
        from repos.transport.push import PUSH_CHECKS

        PUSH_CHECKS.extend([refuse_locked_files, check_push])
        COMMIT_CHECKS.append(refuse_locked_commits)
