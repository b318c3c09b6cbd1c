from typing import Any

from repos.repositories.commands import RepositoryCommand
from repos.repositories.models import Repository
from repos.search.code.indexing import discard_index, index_repository
from repos.search.code.plans import files_of


class Command(RepositoryCommand):
    help = "Build the index of code search afresh. It is safe on a running site."
    work = "indexing"

    def treat(self, repository: Repository, options: dict[str, Any]) -> str:
        discard_index(repository)
        index_repository(repository)
        return f"files indexed: {files_of(repository).count()}"
