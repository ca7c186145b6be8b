from contextlib import suppress

from django.db import DatabaseError, migrations, transaction


def index_trigrams(apps, editor):
    if editor.connection.vendor == "postgresql":
        # Not every server has the extension. Search is then slower, and `voc doctor` says so.
        with suppress(DatabaseError), transaction.atomic():
            editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            editor.execute(
                "CREATE INDEX IF NOT EXISTS messages_by_trigram ON feedback_message "
                "USING gin (UPPER(cleaned) gin_trgm_ops) WHERE cleaned <> ''"
            )


class Migration(migrations.Migration):
    dependencies = [("feedback", "0002_search_indexes")]
    operations = [migrations.RunPython(index_trigrams, migrations.RunPython.noop)]
