import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('feedback', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='LabelSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=50, unique=True, validators=[django.core.validators.RegexValidator('^[\\w][\\w .-]*\\Z', 'Use letters, digits, spaces, dots, hyphens and underscores.')])),
                ('multi_label', models.BooleanField(default=False, verbose_name='several labels per message')),
                ('target_precision', models.FloatField(default=0.9, help_text='The share of confident labels that must be right. Higher means fewer confident labels.', validators=[django.core.validators.MinValueValidator(0.5), django.core.validators.MaxValueValidator(0.999)])),
                ('required_annotators', models.PositiveSmallIntegerField(default=1, help_text='So many people label each message, blind to each other. The majority decides.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(25)], verbose_name='answers per message')),
                ('chosen_model', models.JSONField(default=dict, editable=False)),
                ('last_training', models.JSONField(editable=False, null=True)),
            ],
            options={
                'ordering': ['pk'],
                'permissions': [('annotate', 'Can label messages in the queue'), ('correct', "Can correct a message's labels")],
            },
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('description', models.TextField(blank=True, help_text='Guides people, and the model until it has examples.')),
                ('shipped_as', models.CharField(blank=True, editable=False, max_length=50)),
                ('from_sample', models.BooleanField(default=False, editable=False)),
                ('former_names', models.JSONField(default=list, editable=False)),
                ('retired', models.BooleanField(default=False, editable=False)),
                ('merged_into', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='intents.label')),
                ('label_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='intents.labelset')),
            ],
            options={
                'ordering': ['label_set_id', 'name'],
            },
        ),
        migrations.CreateModel(
            name='Annotation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rater', models.CharField(blank=True, max_length=255)),
                ('origin', models.CharField(choices=[('import', 'Import'), ('useful', 'Queue'), ('random', 'Queue, random share'), ('correction', 'Correction')], max_length=10)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to='feedback.message')),
                ('label', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to='intents.label')),
                ('label_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to='intents.labelset')),
            ],
        ),
        migrations.CreateModel(
            name='QueueItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('random', models.BooleanField(default=False)),
                ('label_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='queue_items', to='intents.labelset')),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='queue_items', to='feedback.message')),
            ],
        ),
        migrations.CreateModel(
            name='Tag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('confident', models.BooleanField()),
                ('by_person', models.BooleanField()),
                ('label', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='tags', to='intents.label')),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='tags', to='feedback.message')),
            ],
        ),
        migrations.CreateModel(
            name='TrainedModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('version', models.PositiveIntegerField()),
                ('active', models.BooleanField(default=False)),
                ('pinned', models.BooleanField(default=False)),
                ('file', models.CharField(choices=[('kept', 'Kept'), ('pruned', 'Pruned'), ('unreadable', 'Unreadable')], default='kept', max_length=10)),
                ('kind', models.CharField(max_length=20)),
                ('remark', models.TextField(blank=True)),
                ('encoder', models.CharField(max_length=255)),
                ('label_ids', models.JSONField(editable=False)),
                ('weights', models.BinaryField()),
                ('fingerprint', models.CharField(editable=False, max_length=64)),
                ('setup', models.CharField(editable=False, max_length=64)),
                ('labelled', models.PositiveIntegerField(verbose_name='labelled messages')),
                ('measured', models.BooleanField(verbose_name='precision measured')),
                ('evaluation', models.JSONField(blank=True, null=True)),
                ('from_sample', models.BooleanField(default=False, editable=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('used_since', models.DateTimeField(blank=True, editable=False, null=True)),
                ('label_set', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='intents.labelset')),
            ],
            options={
                'verbose_name': 'model',
            },
        ),
        migrations.CreateModel(
            name='Suspect',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('given', models.JSONField()),
                ('suggested', models.JSONField()),
                ('score', models.FloatField()),
                ('message', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='feedback.message')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='suspects', to='intents.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('ranking', models.JSONField()),
                ('label_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to='intents.labelset')),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='feedback.message')),
                ('model', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to='intents.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='HeldOut',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('given', models.PositiveSmallIntegerField(null=True)),
                ('predicted', models.PositiveSmallIntegerField(null=True)),
                ('message', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='feedback.message')),
                ('model', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='held_out', to='intents.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='Turn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rater', models.CharField(max_length=255)),
                ('state', models.CharField(choices=[('held', 'Held'), ('skipped', 'Skipped'), ('answered', 'Answered')], default='held', max_length=10)),
                ('random', models.BooleanField(default=False)),
                ('handed_at', models.DateTimeField(auto_now=True)),
                ('label_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='turns', to='intents.labelset')),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='turns', to='feedback.message')),
            ],
        ),
        migrations.AddConstraint(
            model_name='label',
            constraint=models.UniqueConstraint(condition=models.Q(('merged_into', None)), fields=('label_set', 'name'), name='one_label_per_name'),
        ),
        migrations.AddConstraint(
            model_name='annotation',
            constraint=models.UniqueConstraint(fields=('message', 'label_set', 'rater', 'label', 'origin'), name='one_vote'),
        ),
        migrations.AddConstraint(
            model_name='queueitem',
            constraint=models.UniqueConstraint(fields=('message', 'label_set'), name='one_queue_item'),
        ),
        migrations.AddIndex(
            model_name='tag',
            index=models.Index(fields=['label', 'message'], name='intents_tag_label_i_1f1be6_idx'),
        ),
        migrations.AddConstraint(
            model_name='tag',
            constraint=models.UniqueConstraint(fields=('message', 'label'), name='one_tag'),
        ),
        migrations.AddConstraint(
            model_name='trainedmodel',
            constraint=models.UniqueConstraint(fields=('label_set', 'version'), name='one_model_per_version'),
        ),
        migrations.AddConstraint(
            model_name='trainedmodel',
            constraint=models.UniqueConstraint(condition=models.Q(('active', True)), fields=('label_set',), name='one_active_model'),
        ),
        migrations.AddConstraint(
            model_name='prediction',
            constraint=models.UniqueConstraint(fields=('message', 'label_set'), name='one_prediction'),
        ),
        migrations.AddIndex(
            model_name='heldout',
            index=models.Index(fields=['model', 'given', 'predicted'], name='intents_hel_model_i_69dabe_idx'),
        ),
        migrations.AddIndex(
            model_name='turn',
            index=models.Index(fields=['label_set', 'rater', 'state'], name='intents_tur_label_s_d3da02_idx'),
        ),
        migrations.AddConstraint(
            model_name='turn',
            constraint=models.UniqueConstraint(fields=('message', 'label_set', 'rater'), name='one_turn'),
        ),
    ]
