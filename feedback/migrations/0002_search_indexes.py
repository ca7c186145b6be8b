from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('feedback', '0001_initial'),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='message',
            name='one_message_per_key',
        ),
        migrations.RemoveIndex(
            model_name='message',
            name='messages_by_time',
        ),
        migrations.RemoveIndex(
            model_name='message',
            name='messages_by_source',
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['created_at'], name='messages_by_time'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['channel'], name='messages_by_channel'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['external_id'], name='messages_by_external_id'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['customer'], name='messages_by_customer'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('cleaned', ''), models.Q(('subject', ''), ('text', ''), _negated=True)), fields=['id'], name='unread_messages'),
        ),
        migrations.AddConstraint(
            model_name='message',
            constraint=models.UniqueConstraint(fields=('key', 'source'), name='one_message_per_key'),
        ),
    ]
