import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('crawler', '0001_initial'),
        ('feedback', '0001_initial'),
        ('intents', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='SubTopic',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500)),
                ('renamed', models.BooleanField(default=False, editable=False)),
                ('sealed', models.BooleanField(default=False, editable=False)),
                ('keywords', models.JSONField(default=list)),
                ('status', models.CharField(choices=[('active', 'Active'), ('ignored', 'Ignored'), ('merged', 'Merged'), ('retired', 'Retired')], default='active', max_length=10)),
                ('encoder', models.CharField(editable=False, max_length=255)),
                ('centre', models.BinaryField()),
                ('floor', models.FloatField(editable=False)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('article', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='subtopics', to='crawler.article')),
                ('merged_into', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='merged', to='topics.subtopic')),
                ('topic', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='subtopics', to='intents.label')),
            ],
            options={
                'verbose_name': 'sub-topic',
            },
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('found', 'Found by clustering'), ('emerged', 'Emerged among new messages'), ('split', 'Split from'), ('merged', 'Merged into'), ('absorbed', 'Took in'), ('retired', 'Retired'), ('renamed', 'Renamed'), ('ignored', 'Ignored'), ('restored', 'No longer ignored')], max_length=10)),
                ('by', models.CharField(blank=True, max_length=150)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('other', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='topics.subtopic')),
                ('subtopic', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='topics.subtopic')),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('typical', models.BooleanField(db_default=False)),
                ('by_person', models.BooleanField(db_default=False)),
                ('message', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='feedback.message')),
                ('subtopic', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='topics.subtopic')),
            ],
            options={
                'indexes': [models.Index(fields=['subtopic', 'message'], name='topics_memb_subtopi_0b6ec2_idx')],
                'constraints': [models.UniqueConstraint(fields=('message', 'subtopic'), name='one_membership')],
            },
        ),
    ]
