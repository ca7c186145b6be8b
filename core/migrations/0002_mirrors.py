import core.models
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('mirror', models.CharField(max_length=20)),
                ('number', models.PositiveIntegerField()),
                ('revision', models.BigIntegerField(default=core.models.new_mark)),
                ('data', models.BinaryField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('mirror', 'number'), name='one_block')],
            },
        ),
        migrations.CreateModel(
            name='Touch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('mirror', models.CharField(max_length=20)),
                ('block', models.PositiveIntegerField()),
                ('writer', models.BigIntegerField(default=0)),
                ('mark', models.BigIntegerField(default=core.models.new_mark)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('mirror', 'block', 'writer'), name='one_touch')],
            },
        ),
    ]
