"""What follows a run's steps. `api/workflows/consumers.py` starts runs, as that needs payloads."""

from datetime import timedelta

from forge.db.prepared import any_among
from forge.outbox.events import event_of
from forge.outbox.models import Delivery, Queue
from forge.outbox.registry import consumer, routine
from repos.checks.models import Conclusion
from repos.workflows import notices, retention
from repos.workflows.events import JobChanged, RunChanged
from repos.workflows.jobs import logs, overdue
from repos.workflows.models import Job, Run, Status
from repos.workflows.starting.dispatching import keep_schedules

routine(every=overdue.EVERY)(overdue.Watch().end_lost_jobs)
routine(every=timedelta(seconds=30), only_if=any_among(Run.objects.all))(overdue.end_overdue)
routine(every=timedelta(seconds=30))(keep_schedules)
routine(every=timedelta(minutes=1))(retention.trim_caches)
routine(every=timedelta(hours=1))(retention.remove_expired)
routine(every=timedelta(hours=6))(retention.remove_strays)


@consumer(
    "job-logs",
    queue=Queue.BULK,
    on=[JobChanged.kind],
    only_if=lambda event: event.progress["status"] == Status.COMPLETED,
)
def seal_log(delivery: Delivery) -> None:
    for job in Job.objects.filter(pk=event_of(delivery, JobChanged).job_id):
        logs.seal(job)


@consumer(
    "run-failures",
    queue=Queue.CORE,
    on=[RunChanged.kind],
    only_if=lambda event: event.progress["conclusion"] == Conclusion.FAILURE,
)
def tell_of_failure(delivery: Delivery) -> None:
    event = event_of(delivery, RunChanged)
    for run in Run.objects.defer(*Run.LARGE).filter(pk=event.run_id):
        notices.tell_of_failure(run, event.actor_id, delivery.stored_event.created_at)


@consumer(
    "run-reviews",
    queue=Queue.CORE,
    on=[JobChanged.kind],
    only_if=lambda event: event.progress["status"] == Status.WAITING,
)
def tell_reviewers(delivery: Delivery) -> None:
    for job in Job.objects.filter(pk=event_of(delivery, JobChanged).job_id, status=Status.WAITING):
        if job.environment:
            notices.ask_for_review(job.run, job.environment, delivery.stored_event.created_at)
