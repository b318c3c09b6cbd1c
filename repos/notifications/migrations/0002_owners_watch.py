from django.db import migrations

# Nothing says who made these repositories, so their owners stand in.
WATCH = """
INSERT INTO notifications_watch (repository_id, user_id, level, since)
SELECT repository.id, person.owner_ptr_id, 'all', repository.created_at
FROM repositories_repository repository
LEFT JOIN accounts_membership membership
    ON membership.organization_id = repository.owner_id AND membership.is_owner
JOIN accounts_user person
    ON person.owner_ptr_id = COALESCE(membership.user_id, repository.owner_id)
WHERE NOT person.is_bot AND NOT repository.is_purging
"""


class Migration(migrations.Migration):
    dependencies = [("notifications", "0001_initial")]

    operations = [migrations.RunSQL(WATCH, "DELETE FROM notifications_watch")]
