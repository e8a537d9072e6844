"""A whole site in one zip file, which opens on SQLite or PostgreSQL and in any later release.

Rows are stored under the schema of their time. Restoring builds that schema, fills it, and only
then migrates onwards, so a backup needs no upgrade path of its own.
"""

import base64
import io
import json
import os
import zipfile
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any, Literal

from django.apps.registry import Apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic import BaseModel, ValidationError

from annotations.actions import planner
from scalewright import InputError, __version__
from scalewright.errors import count

APPS = ("annotations", "scales")
ROWS_AT_ONCE = {"annotations_answer": 5000}  # other tables' rows can be megabytes each
_AS_IS = (
    models.IntegerField,
    models.FloatField,
    models.CharField,
    models.TextField,
    models.ForeignKey,
)


class Manifest(BaseModel):
    format: Literal["scalewright.backup"]
    version: Literal[1]
    software: str
    created_at: str
    migrations: list[tuple[str, str]]
    rows: dict[str, int] = {}
    last_ids: dict[str, int] = {}  # given out so far, even to rows that are gone
    files: list[str] = []
    key_check: str
    secret_key: str  # blank if it came from the environment, and is kept elsewhere

    def __str__(self) -> str:
        return f"{count(sum(self.rows.values()), 'row')} and {count(len(self.files), 'file')}"


def _key_check(secret_key: str) -> str:
    return salted_hmac("backup", "", secret_key, algorithm="sha256").hexdigest()[:16]


def _schema(migrations: list[tuple[str, str]]) -> Apps:
    return MigrationExecutor(connection).loader.project_state(migrations).apps


def _tables(schema: Apps) -> dict[str, type[models.Model]]:
    every = schema.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in every if model._meta.app_label in APPS}


def back_up(path: Path) -> Manifest:
    """Write the site as it is at one instant. It can go on running meanwhile."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to save the backup in.")
    applied = MigrationExecutor(connection).loader.applied_migrations
    if not (latest := {app: name for app, name in sorted(applied) if app in APPS}):
        raise InputError(f"There is no site to back up in {settings.DATABASES['default']['NAME']}.")
    manifest = Manifest(
        format="scalewright.backup",
        version=1,
        software=f"scalewright {__version__}",
        created_at=timezone.now().isoformat(timespec="seconds"),
        migrations=list(latest.items()),
        key_check=_key_check(settings.SECRET_KEY),
        secret_key="" if os.environ.get("SCALEWRIGHT_SECRET_KEY") else settings.SECRET_KEY,
    )
    tables, draft = (
        _tables(_schema(manifest.migrations)),
        path.with_name(f".{path.name}.{os.getpid()}"),
    )
    try:
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write(archive, tables, manifest)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return manifest


def _write(
    archive: zipfile.ZipFile, tables: dict[str, type[models.Model]], manifest: Manifest
) -> None:
    if connection.vendor == "sqlite":
        connection.transaction_mode = None  # type: ignore[attr-defined]  # a reader locks nobody out
    with transaction.atomic():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        for table, model in tables.items():
            fields = model._meta.local_concrete_fields
            rows = model._base_manager.order_by("pk").values_list(*(f.attname for f in fields))
            with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as file:
                file.write(_line([field.column for field in fields]))
                manifest.rows[table] = 0
                if isinstance(model._meta.pk, models.AutoField):
                    manifest.last_ids[table] = _last_id(table)
                size = ROWS_AT_ONCE.get(table, 20)
                for batch in batched(rows.iterator(size), size, strict=False):
                    file.write(_line(batch))
                    manifest.rows[table] += len(batch)
        # A published file never changes, so those that these rows name are of the same instant.
        published = tables["scales_publication"]._base_manager.values_list(
            "scale_file", "items_file"
        )
        manifest.files = sorted({name for names in published for name in names if name})
    for name in manifest.files:
        with default_storage.open(name) as stored:
            archive.writestr(f"files/{name}", stored.read())
    archive.writestr("manifest.json", manifest.model_dump_json(indent=1))


def _last_id(table: str) -> int:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [table]
            )
        return cursor.fetchone()[0] or 0


def _carry_on_from(last_id: int, table: str) -> None:
    """So that an erased person's pseudonym is not given out again."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s, false)"
            cursor.execute(query, [table, last_id + 1])


def _line(value: object) -> bytes:
    def spell(cell: object) -> str:
        return (
            base64.b64encode(cell).decode() if isinstance(cell, bytes | memoryview) else str(cell)
        )

    return json.dumps(value, default=spell, separators=(",", ":")).encode() + b"\n"


def restore(path: Path) -> Manifest:
    """Fill an empty site. If that fails, it is left empty."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read("manifest.json"))
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} fails its checksum")
            _restore(archive, manifest)
    except (zipfile.BadZipFile, KeyError, ValidationError) as error:
        cause = "its manifest is not one" if isinstance(error, ValidationError) else error
        raise InputError(
            f"{path.name} is damaged, or is no Scalewright backup: {cause}."
        ) from error
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    return manifest


def _restore(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    executor = MigrationExecutor(connection)
    if not set(manifest.migrations) <= executor.loader.graph.nodes.keys():
        raise InputError(f"This backup is from {manifest.software}. Upgrade Scalewright first.")
    _require_empty()
    is_own_key = not os.environ.get("SCALEWRIGHT_SECRET_KEY")
    key = manifest.secret_key if is_own_key else settings.SECRET_KEY
    if _key_check(key) != manifest.key_check:
        where = "is in the backup's manifest.json" if manifest.secret_key else "the old site had"
        raise InputError(
            f"Set SCALEWRIGHT_SECRET_KEY to the key that {where}. Stored Prolific tokens cannot be "
            "read without it."
        )
    for target in manifest.migrations:  # one at a time, since some may be ahead and some behind
        MigrationExecutor(connection).migrate([target])
    for name in manifest.files:
        if not default_storage.exists(name):
            default_storage.save(name, ContentFile(archive.read(f"files/{name}")))
    tables = _tables(_schema(manifest.migrations))
    with transaction.atomic(), connection.cursor() as cursor:
        for table, model in tables.items():
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
            with archive.open(f"tables/{table}.jsonl") as file:
                _load(model, map(json.loads, io.BufferedReader(file)))  # type: ignore[type-var]
        for table in tables.keys() & manifest.last_ids.keys():
            _carry_on_from(manifest.last_ids[table], table)
        planner.count_afresh(tables)
    if is_own_key:
        (settings.HOME / "secret_key").write_text(key)


def _require_empty() -> None:
    """An account that nobody has signed in to, as a first start makes, is not in the way."""
    if "annotations_study" in connection.introspection.table_names():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT 1 FROM annotations_study UNION ALL "
                "SELECT 1 FROM annotations_user WHERE last_login IS NOT NULL"
            )
            if cursor.fetchone():
                raise InputError(
                    "This site is in use, and restoring would replace it. Point SCALEWRIGHT_HOME "
                    "or DATABASE_URL at an empty one."
                )


def _load(model: type[models.Model], lines: Iterator[list[Any]]) -> None:
    """In plain SQL, since saving a model would stamp it with today's date."""
    by_column = {field.column: field for field in model._meta.local_concrete_fields}
    columns, quote = next(lines), connection.ops.quote_name
    typed = [
        (at, by_column[c]) for at, c in enumerate(columns) if not isinstance(by_column[c], _AS_IS)
    ]
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) "
        f"VALUES ({', '.join(['%s'] * len(columns))})"
    )
    with connection.cursor() as cursor:
        for batch in lines:
            for row in batch:
                for at, field in typed:
                    if row[at] is not None:
                        row[at] = field.get_db_prep_save(field.to_python(row[at]), cursor.db)
            cursor.executemany(insert, batch)
