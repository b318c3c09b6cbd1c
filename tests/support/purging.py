from repos.repositories.deletion import delete_repository, start_purge
from repos.repositories.models import Repository
from repos.upkeep.purging import purge_due
from tests.support.programs import wait_until


def purge(repository, person):
    delete_repository(repository, actor=person.user)
    start_purge(repository, actor=person.user)

    def is_gone():
        list(purge_due())
        return not Repository.objects.filter(pk=repository.pk).exists()

    wait_until(is_gone, "the purge")
