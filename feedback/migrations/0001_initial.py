import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Forgetting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('since', models.DateTimeField()),
                ('label_set_ids', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255, verbose_name='file')),
                ('status', models.CharField(choices=[('draft', 'Draft'), ('importing', 'Importing'), ('done', 'Done'), ('undoing', 'Undoing'), ('undone', 'Undone')], default='draft', max_length=10)),
                ('plan', models.JSONField(default=dict, editable=False)),
                ('digest', models.CharField(blank=True, db_index=True, editable=False, max_length=64)),
                ('rows', models.PositiveIntegerField(default=0)),
                ('rows_done', models.PositiveIntegerField(default=0)),
                ('stored', models.PositiveIntegerField(default=0, verbose_name='added')),
                ('duplicates', models.PositiveIntegerField(default=0, verbose_name='already stored')),
                ('rejected', models.JSONField(blank=True, default=dict)),
                ('left_out', models.JSONField(blank=True, default=dict)),
                ('new_label_ids', models.JSONField(default=list, editable=False)),
                ('created_at', models.DateTimeField(auto_now_add=True, verbose_name='started')),
            ],
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255, unique=True)),
                ('token_hash', models.CharField(blank=True, db_index=True, editable=False, max_length=64)),
                ('may_teach', models.BooleanField(default=False, help_text='What it sends trains the classifiers and the suggestions, so allow it only for senders you trust.', verbose_name='may send labels and article links')),
                ('label_set', models.CharField(default='topic', help_text='The set that its labels belong to.', max_length=50)),
                ('rating_min', models.FloatField(blank=True, null=True, verbose_name='lowest rating')),
                ('rating_max', models.FloatField(blank=True, null=True, verbose_name='highest rating')),
                ('is_sample', models.BooleanField(default=False, editable=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name='Tombstone',
            fields=[
                ('mark', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('erased_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('external_id', models.CharField(blank=True, max_length=255)),
                ('key', models.CharField(editable=False, max_length=260, null=True)),
                ('subject', models.TextField(blank=True)),
                ('text', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(blank=True, null=True, verbose_name='written')),
                ('received_at', models.DateTimeField(default=django.utils.timezone.now, verbose_name='received')),
                ('channel', models.CharField(blank=True, max_length=255)),
                ('customer', models.CharField(blank=True, max_length=255)),
                ('rating', models.FloatField(blank=True, null=True)),
                ('solved', models.BooleanField(blank=True, null=True)),
                ('resolved_at', models.DateTimeField(blank=True, null=True)),
                ('fields', models.JSONField(blank=True, default=dict)),
                ('cleaned', models.TextField(blank=True, verbose_name='text as the models read it')),
                ('language', models.CharField(blank=True, max_length=10)),
                ('status', models.CharField(choices=[('pending', 'Pending'), ('done', 'Done'), ('skipped', 'Skipped'), ('failed', 'Failed')], default='pending', max_length=10)),
                ('reason', models.CharField(blank=True, max_length=255)),
                ('live', models.BooleanField(default=False, editable=False)),
                ('attempts', models.PositiveSmallIntegerField(default=0, editable=False)),
                ('leased_until', models.DateTimeField(editable=False, null=True)),
                ('imported_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='messages', to='feedback.import')),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='feedback.source')),
            ],
        ),
        migrations.CreateModel(
            name='Addition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('label', 'Label'), ('replaced', 'Replaced Label'), ('link', 'Link')], max_length=10)),
                ('values', models.JSONField()),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='additions', to='feedback.import')),
                ('message', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='feedback.message')),
            ],
        ),
        migrations.CreateModel(
            name='RowProblem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('reason', models.CharField(max_length=100)),
                ('skipped', models.BooleanField()),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='problems', to='feedback.import')),
            ],
        ),
        migrations.AddField(
            model_name='import',
            name='source',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='feedback.source'),
        ),
        migrations.CreateModel(
            name='UploadPart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='feedback.import')),
            ],
        ),
        migrations.CreateModel(
            name='ExclusionRule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('sender', 'Sender'), ('phrase', 'Phrase')], default='sender', max_length=10)),
                ('value', models.CharField(help_text='A sender is an address, a domain or any other value of the customer field. A phrase is whole words in the subject or text. Case does not matter.', max_length=255, verbose_name='sender or phrase')),
                ('created_at', models.DateTimeField(auto_now_add=True, verbose_name='added')),
                ('messages', models.ManyToManyField(editable=False, related_name='exclusion_rules', to='feedback.message')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('kind', 'value'), name='one_rule_per_value')],
            },
        ),
        migrations.CreateModel(
            name='Embedding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('encoder', models.CharField(max_length=255)),
                ('vector', models.BinaryField()),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='embeddings', to='feedback.message')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('message', 'encoder'), name='one_vector_per_encoder')],
            },
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('status', 'pending')), fields=['-live', 'id'], name='pending_messages'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('status', 'failed')), fields=['id'], name='failed_messages'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['created_at', 'reason', 'source', 'channel', 'rating', 'id'], name='messages_by_time'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(fields=['source', 'created_at', 'reason', 'channel', 'rating', 'id'], name='messages_by_source'),
        ),
        migrations.AddConstraint(
            model_name='message',
            constraint=models.UniqueConstraint(fields=('source', 'key'), name='one_message_per_key'),
        ),
    ]
