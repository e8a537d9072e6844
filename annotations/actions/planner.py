"""What PostgreSQL's planner must be told."""

from collections.abc import Iterable

from django.db import connection


def count_afresh(tables: Iterable[str]) -> None:
    """Call this last in a transaction that has loaded many rows.

    Autovacuum may have looked meanwhile, and found many pages and no rows. Until it looks again,
    joins would be planned as nested scans, which can take many minutes.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, tables))}")
