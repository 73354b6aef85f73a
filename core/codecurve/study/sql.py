"""The SQL that makes a study's file: the record's tables, and the views in `views.sql` for anyone to query."""

import re
from pathlib import Path

import pyarrow as pa

from codecurve.study.record import TABLES, TableSpec

_STANDING = "CREATE VIEW record.standing AS SELECT change FROM record.log GROUP BY 1 HAVING arg_max(stands, step)"
_TYPES = {
    pa.int32(): "INTEGER",
    pa.int64(): "BIGINT",
    pa.list_(pa.int32()): "INTEGER[]",
    pa.large_string(): "TEXT",
    pa.list_(pa.large_string()): "TEXT[]",
    pa.bool_(): "BOOLEAN",
    pa.float64(): "DOUBLE",
}


def schema(version: int, bind_views: bool) -> str:
    """Binding the views is slow, but lets other programs list their columns without running them."""
    tables = [f"CREATE TABLE format AS SELECT {version} AS version", "CREATE SCHEMA record"]
    tables += [_table(name, table) for name, table in TABLES.items()]
    views = [_STANDING, *(_current(name, table) for name, table in TABLES.items() if table.versioned)]
    views.append(Path(__file__).with_name("views.sql").read_text(encoding="utf-8").rstrip(";\n"))
    text = ";\n".join([*tables, *views])
    return text if bind_views else re.sub(r"(CREATE VIEW \S+)", r"\1 WITH (defer_binding)", text)


def _table(name: str, table: TableSpec) -> str:
    columns = [f'"{column.name}" {_TYPES[column.type]}' for column in table.schema]
    key = [] if table.bulk else [f"PRIMARY KEY ({', '.join(table.key)})"]
    return f"CREATE TABLE record.{name} ({', '.join(columns + key)})"


def _current(name: str, table: TableSpec) -> str:
    """Record.current, as a view."""
    key = table.key[0]
    values = [f'arg_max("{column}", change) AS "{column}"' for column in table.schema.names if column not in table.key]
    return f"""CREATE VIEW record.current_{name} AS
        SELECT {key}, {", ".join(values)}, bool_or(stands) AS stands, min(change) AS change
        FROM (SELECT *, change IN (FROM record.standing) AS stands FROM record.{name}
              QUALIFY stands OR change = min(change) OVER (PARTITION BY {key}))
        GROUP BY {key}"""
