import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import annotations.models.studies


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="StagedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="answer",
            name="copied",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="left_tab",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="seconds",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="auditentry",
            name="about",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="history",
                to="annotations.participant",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="excluded",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="item",
            name="feedback",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="item",
            name="is_dealt",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="role",
            field=models.CharField(default="test", max_length=20),
        ),
        migrations.AddField(
            model_name="item",
            name="set",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="item",
            name="tags",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="keyversion",
            name="by_crowd",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="participant",
            name="approval_rate",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="code",
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name="participant",
            name="country",
            field=models.CharField(blank=True, max_length=2),
        ),
        migrations.AddField(
            model_name="participant",
            name="decision",
            field=models.CharField(
                blank=True, choices=[("include", "Include"), ("exclude", "Exclude")], max_length=20
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="detail",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="holds_place",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="participant",
            name="needs_place",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="participant",
            name="place",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="position",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="practice_end",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="reason",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="screening_end",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="seconds",
            field=models.FloatField(default=0),
        ),
        migrations.AddField(
            model_name="participant",
            name="seen_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="state",
            field=models.CharField(
                choices=[
                    ("working", "Working"),
                    ("finished", "Finished"),
                    ("ineligible", "Turned away"),
                    ("screened_out", "Screened out"),
                    ("dropped", "Dropped out"),
                    ("withdrawn", "Withdrew"),
                ],
                default="working",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="withdrew_from",
            field=models.CharField(
                blank=True,
                choices=[
                    ("working", "Working"),
                    ("finished", "Finished"),
                    ("ineligible", "Turned away"),
                    ("screened_out", "Screened out"),
                    ("dropped", "Dropped out"),
                    ("withdrawn", "Withdrew"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="answers_per_item",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="The quota: nobody more is let in once it is met. Blank for none. A scale needs 200, and 500 are better.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(100000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="asks_id",
            field=models.BooleanField(
                default=False,
                help_text="Unless the link carries one, as ?id=… An ID lets someone resume in any browser, and stops them from counting twice.",
                verbose_name="ask for a participant ID",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="block_size",
            field=models.PositiveIntegerField(
                default=30,
                help_text="For blocks only.",
                validators=[
                    django.core.validators.MinValueValidator(2),
                    django.core.validators.MaxValueValidator(5000),
                ],
                verbose_name="items in a block",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="checks_allowed",
            field=models.PositiveSmallIntegerField(
                default=0,
                help_text="Someone who fails more is left out, and their place is released.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(5000),
                ],
                verbose_name="failed checks allowed",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="checks_each",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Drawn at random from the study's checks. Blank for all of them.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(5000),
                ],
                verbose_name="attention checks for each annotator",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="collaborators",
            field=models.ManyToManyField(
                blank=True, related_name="shared_studies", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="consent",
            field=models.TextField(
                default="Taking part is voluntary, and you can stop at any time.\n\nYour answers are stored for research, and may be shared without your name or ID. You can withdraw and ask for them to be erased, from any page of the study.",
                help_text="In Markdown. A list of what the site records is added to it.",
                max_length=20000,
                verbose_name="consent form",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="countries",
            field=models.JSONField(
                blank=True,
                default=list,
                help_text="Codes or names, such as US, GB. Blank for any. Annotators declare their own.",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="declines",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="study",
            name="design",
            field=models.CharField(
                choices=[
                    ("sets", "Everyone answers one whole set of items"),
                    ("blocks", "Everyone answers a block of items, and the blocks overlap"),
                ],
                default="sets",
                help_text="Items without a set form one. Several sets get equally many annotators.",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="idle_minutes",
            field=models.PositiveIntegerField(
                default=30,
                help_text="After this long without an answer, someone's place goes to a newcomer if no other is free.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(525600),
                ],
                verbose_name="minutes until a place is released",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="min_approval_rate",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="On the platform that sent them. Annotators declare their own.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(100),
                ],
                verbose_name="lowest approval rate, in percent",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="not_after",
            field=models.ManyToManyField(
                blank=True,
                help_text="People are recognised by their ID, which is then asked for.",
                related_name="+",
                to="annotations.study",
                verbose_name="turn away people who started",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="only_after",
            field=models.ManyToManyField(
                blank=True,
                related_name="+",
                to="annotations.study",
                verbose_name="admit only people who finished",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="screening_pass",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="Of the study's screening items. Blank for all of them.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(5000),
                ],
                verbose_name="right answers needed to pass screening",
            ),
        ),
        migrations.AddField(
            model_name="study",
            name="visits",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="study",
            name="watches",
            field=models.BooleanField(
                default=True,
                help_text="Either can mean that a language model is answering. The consent form says so.",
                verbose_name="record copying and leaving the tab",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="source",
            field=models.CharField(
                choices=[
                    ("link", "Link"),
                    ("upload", "Upload"),
                    ("simulated", "Simulated"),
                    ("preview", "Preview"),
                ],
                default="link",
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="instructions",
            field=models.TextField(
                blank=True,
                help_text="In Markdown. Annotators read these first, and can open them beside any item.",
                max_length=20000,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="kind",
            field=models.CharField(
                choices=annotations.models.studies.kind_choices,
                default="pair",
                max_length=20,
                verbose_name="kind of item",
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="state",
            field=models.CharField(
                choices=[
                    ("draft", "Draft"),
                    ("open", "Open"),
                    ("paused", "Paused"),
                    ("closed", "Closed"),
                ],
                default="draft",
                max_length=20,
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(("holds_place", True)),
                fields=("study", "place"),
                name="one_participant_per_place",
            ),
        ),
        migrations.AddField(
            model_name="apitoken",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tokens",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="item",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reports",
                to="annotations.item",
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="reports",
                to="annotations.participant",
            ),
        ),
        migrations.AddField(
            model_name="stagedfile",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="staged_files",
                to="annotations.study",
            ),
        ),
        migrations.AddField(
            model_name="stagedfile",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(
                fields=("participant", "item"), name="one_report_per_item"
            ),
        ),
    ]
