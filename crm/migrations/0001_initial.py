import core.secrets
import crm.models
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('feedback', '0001_initial'),
        ('intents', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Connection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('vendor', models.CharField(editable=False, max_length=30)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('address', models.CharField(max_length=200, validators=[django.core.validators.RegexValidator('(?i)^https?://[^\\s/]+\\S*\\Z', 'Enter an address that starts with http:// or https://.')])),
                ('account_id', models.CharField(blank=True, max_length=100, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_.-]+\\Z', "Enter the name or id that the CRM's API uses, without spaces.")], verbose_name='account id')),
                ('client_id', models.CharField(blank=True, max_length=300)),
                ('client_secret', core.secrets.SecretField(blank=True)),
                ('api_token', core.secrets.SecretField(blank=True)),
                ('webhook_secret', core.secrets.SecretField(blank=True)),
                ('tags_field', models.CharField(blank=True, max_length=100, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_.-]+\\Z', "Enter the name or id that the CRM's API uses, without spaces.")], verbose_name='tags field')),
                ('rating_field', models.CharField(blank=True, max_length=100, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_.-]+\\Z', "Enter the name or id that the CRM's API uses, without spaces.")], verbose_name='satisfaction field')),
                ('history_from', models.DateField(blank=True, help_text='Tickets that have changed since then. Empty reads none.', null=True, verbose_name='read history from')),
                ('left_out', models.CharField(blank=True, max_length=5000, verbose_name='leave out')),
                ('extra_fields', models.CharField(blank=True, help_text='Ticket fields to filter by in VoC, with commas.', max_length=5000, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_.,\\s-]+\\Z', "Enter the names or ids that the CRM's API uses, with commas.")], verbose_name='fields to bring along')),
                ('topic_tags', models.CharField(blank=True, help_text='Your own tags that should become topic labels, with commas.', max_length=5000, verbose_name='tags that are topics')),
                ('category_field', models.CharField(blank=True, help_text='A field of yours whose value should become a topic label.', max_length=100, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_.-]+\\Z', "Enter the name or id that the CRM's API uses, without spaces.")], verbose_name='category field')),
                ('labels_from', models.DateField(blank=True, help_text='Older tickets give no labels. Empty trusts them all.', null=True, verbose_name='trust them from')),
                ('writing', models.CharField(choices=[('preview', 'Preview'), ('on', 'On'), ('paused', 'Paused')], default='preview', editable=False, max_length=10)),
                ('topic_field', models.CharField(blank=True, help_text='A text field for the main topic. When an agent changes it, VoC learns from that.', max_length=100, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9_.-]+\\Z', "Enter the name or id that the CRM's API uses, without spaces.")], verbose_name='topic field')),
                ('writes_note', models.BooleanField(default=True, verbose_name='add a private note with the articles')),
                ('calls_per_minute', models.PositiveIntegerField(help_text="VoC's share of the account's rate limit.", validators=[django.core.validators.MinValueValidator(1)], verbose_name='calls a minute')),
                ('salt', models.CharField(default=crm.models.new_salt, editable=False, max_length=32)),
                ('access_token', core.secrets.SecretField(blank=True, editable=False)),
                ('renewing_until', models.FloatField(default=0, editable=False)),
                ('paid_off_at', models.FloatField(default=0, editable=False)),
                ('heard_at', models.DateTimeField(editable=False, null=True)),
                ('refused_at', models.DateTimeField(editable=False, null=True)),
                ('source', models.OneToOneField(editable=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='feedback.source')),
                ('tagged_sets', models.ManyToManyField(blank=True, related_name='+', to='intents.labelset', verbose_name='write as tags')),
            ],
            options={
                'verbose_name': 'CRM connection',
            },
        ),
        migrations.CreateModel(
            name='GenericWebhook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('secret', core.secrets.SecretField(blank=True, help_text="The sender's whsec_… secret. Left empty, VoC makes one.", verbose_name='signing secret')),
                ('text_path', models.CharField(default='data.text', max_length=200, verbose_name='text')),
                ('subject_path', models.CharField(blank=True, max_length=200, verbose_name='subject')),
                ('id_path', models.CharField(blank=True, help_text='The same id adds nothing; with other text it is an edit. Without it, each event counts.', max_length=200, verbose_name='id')),
                ('created_at_path', models.CharField(blank=True, max_length=200, verbose_name='written')),
                ('channel_path', models.CharField(blank=True, max_length=200, verbose_name='channel')),
                ('customer_path', models.CharField(blank=True, max_length=200, verbose_name='customer')),
                ('rating_path', models.CharField(blank=True, max_length=200, verbose_name='rating')),
                ('solved_path', models.CharField(blank=True, max_length=200, verbose_name='status')),
                ('field_paths', models.CharField(blank=True, help_text='Further paths, with commas.', max_length=5000, verbose_name='fields to bring along')),
                ('only_path', models.CharField(blank=True, help_text='Use it to leave out other events, and what agents and bots write.', max_length=200, verbose_name='only events where')),
                ('only_values', models.CharField(blank=True, help_text='Values, with commas.', max_length=5000, verbose_name='is one of')),
                ('heard_at', models.DateTimeField(editable=False, null=True, verbose_name='last event')),
                ('problem', models.TextField(blank=True, editable=False, verbose_name='last problem')),
                ('source', models.OneToOneField(editable=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='feedback.source')),
            ],
        ),
        migrations.CreateModel(
            name='Subscription',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('url', models.CharField(max_length=2000, validators=[django.core.validators.RegexValidator('(?i)^https?://[^\\s/]+\\S*\\Z', 'Enter an address that starts with http:// or https://.')], verbose_name='address')),
                ('secret', core.secrets.SecretField(blank=True, help_text='A whsec_… secret. Left empty, VoC makes one.', verbose_name='signing secret')),
                ('is_filtered', models.BooleanField(default=False, editable=False)),
                ('active', models.BooleanField(default=True)),
                ('labels', models.ManyToManyField(blank=True, help_text='Only messages with one of these, confidently. None sends all.', related_name='+', to='intents.label')),
            ],
            options={
                'verbose_name': 'outgoing webhook',
            },
        ),
        migrations.CreateModel(
            name='Scan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_history', models.BooleanField()),
                ('since', models.DateTimeField()),
                ('cursor', models.TextField(blank=True)),
                ('began_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('connection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='scans', to='crm.connection')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('connection', 'is_history'), name='one_scan_of_each_kind')],
            },
        ),
        migrations.CreateModel(
            name='Ticket',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('external_id', models.CharField(max_length=40)),
                ('stamp', models.CharField(blank=True, max_length=100)),
                ('read_at', models.DateTimeField()),
                ('topics', models.JSONField(default=list)),
                ('tags_sent', models.JSONField(default=list)),
                ('tags_confirmed', models.JSONField(default=list)),
                ('value_sent', models.TextField(blank=True)),
                ('noted', models.BooleanField(default=False)),
                ('watched_field', models.CharField(blank=True, max_length=100)),
                ('value_seen', models.TextField(blank=True)),
                ('value_written_at', models.DateTimeField(null=True)),
                ('agent_chose', models.BooleanField(default=False)),
                ('connection', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='tickets', to='crm.connection')),
                ('message', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='ticket', to='feedback.message')),
            ],
            options={
                'indexes': [models.Index(fields=['connection', 'read_at'], name='crm_ticket_connect_ffcf50_idx')],
                'constraints': [models.UniqueConstraint(fields=('connection', 'external_id'), name='one_row_per_ticket')],
            },
        ),
    ]
