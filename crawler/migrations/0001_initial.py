import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='HelpSite',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.CharField(max_length=2000, unique=True, validators=[django.core.validators.RegexValidator('(?i)^https?://[^\\s/]+\\S*\\Z', 'Enter an address that starts with http:// or https://.')], verbose_name='address')),
                ('refresh', models.BooleanField(default=True, verbose_name='crawl it every night')),
                ('is_sample', models.BooleanField(default=False, editable=False)),
            ],
        ),
        migrations.CreateModel(
            name='CrawledPage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.TextField()),
                ('known', models.JSONField()),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pages', to='crawler.helpsite')),
            ],
        ),
        migrations.CreateModel(
            name='Crawl',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('finished_at', models.DateTimeField(auto_now_add=True)),
                ('complete', models.BooleanField(verbose_name='saw the whole site')),
                ('reason', models.TextField(blank=True)),
                ('counts', models.JSONField(default=dict)),
                ('entries', models.JSONField(default=list)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='crawls', to='crawler.helpsite')),
            ],
        ),
        migrations.CreateModel(
            name='Article',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255, unique=True, verbose_name='id')),
                ('title', models.CharField(max_length=500)),
                ('text', models.TextField(blank=True)),
                ('url', models.CharField(blank=True, db_index=True, max_length=2000, validators=[django.core.validators.RegexValidator('(?i)^https?://[^\\s/]+\\S*\\Z', 'Enter an address that starts with http:// or https://.')], verbose_name='address')),
                ('page_url', models.TextField(blank=True, editable=False)),
                ('listed', models.BooleanField(default=True, verbose_name='suggest it')),
                ('gone', models.BooleanField(default=False, editable=False, verbose_name='removed from its site')),
                ('passages', models.JSONField(default=list, editable=False)),
                ('updated_at', models.DateTimeField(auto_now=True, verbose_name='updated')),
                ('site', models.ForeignKey(blank=True, editable=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='articles', to='crawler.helpsite')),
            ],
        ),
        migrations.CreateModel(
            name='ArticleEmbedding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('encoder', models.CharField(max_length=255)),
                ('rows', models.PositiveIntegerField()),
                ('vectors', models.BinaryField()),
                ('article', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='embeddings', to='crawler.article')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('article', 'encoder'), name='one_article_encoding')],
            },
        ),
    ]
