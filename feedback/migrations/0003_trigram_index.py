from contextlib import suppress

from django.db import DatabaseError, migrations, transaction

FOLDED = 'UPPER(cleaned COLLATE "C")'


def index_trigrams(apps, editor):
    if editor.connection.vendor != "postgresql":
        return
    # They tell a rare word, for which the index is best, from a common one, which the newest rows will have.
    editor.execute(f"CREATE STATISTICS IF NOT EXISTS folded_messages ON ({FOLDED}) FROM feedback_message")
    with suppress(DatabaseError), transaction.atomic():  # Not every server has the extension; `voc doctor` says so.
        editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        editor.execute(
            "CREATE INDEX IF NOT EXISTS messages_by_trigram ON feedback_message "
            f"USING gin ({FOLDED} gin_trgm_ops) WHERE cleaned <> ''"
        )


class Migration(migrations.Migration):
    dependencies = [("feedback", "0002_search_indexes")]
    operations = [migrations.RunPython(index_trigrams, migrations.RunPython.noop)]
