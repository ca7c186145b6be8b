import core.secrets
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('feedback', '0001_initial'),
        ('topics', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Destination',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True)),
                ('kind', models.CharField(choices=[('email', 'E-mail'), ('chat', 'Slack-style webhook'), ('webhook', 'Signed webhook')], default='email', max_length=10)),
                ('recipients', models.CharField(blank=True, help_text='E-mail addresses, with commas between them.', max_length=2000)),
                ('url', core.secrets.SecretField(blank=True, help_text='It is stored encrypted. Left empty, it stays as it is.', verbose_name='webhook address')),
                ('signing_secret', core.secrets.SecretField(blank=True, help_text='Left empty, it stays as it is, or VoC makes the first one.')),
                ('gets_alerts', models.BooleanField(default=True, verbose_name='alerts')),
                ('gets_digest', models.BooleanField(default=True, verbose_name='weekly digest')),
            ],
            options={
                'verbose_name': 'alert destination',
                'default_permissions': ['add', 'change', 'delete'],
            },
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('new', 'New sub-topic'), ('spike', 'Spike'), ('silence', 'Silent source')], max_length=10)),
                ('customers', models.PositiveIntegerField(default=0)),
                ('expected', models.FloatField(default=0)),
                ('started_at', models.DateTimeField()),
                ('raised_at', models.DateTimeField()),
                ('updated_at', models.DateTimeField()),
                ('closed_at', models.DateTimeField(blank=True, null=True)),
                ('dismissed_by', models.CharField(blank=True, max_length=150)),
                ('messages', models.ManyToManyField(blank=True, related_name='alerts', to='feedback.message')),
                ('source', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='feedback.source')),
                ('subtopic', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='topics.subtopic')),
            ],
            options={
                'ordering': ['-raised_at', '-pk'],
                'constraints': [models.UniqueConstraint(condition=models.Q(('closed_at', None), ('kind', 'silence')), fields=('source',), name='one_silence_per_source')],
            },
        ),
    ]
