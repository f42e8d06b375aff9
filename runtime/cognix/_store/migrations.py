"""The numbered steps from each format of the database to the next."""

import sqlite3

from .sqlite import Database, Migrations

migrations = Migrations("cognix")


def migrate(connection: sqlite3.Connection) -> None:
    migrations.apply(Database(connection, execute_plugins=False))


@migrations(name="001_first_tables")
def _first_tables(db: Database) -> None:
    for table in (
        "events (id INTEGER PRIMARY KEY, type TEXT NOT NULL, data TEXT NOT NULL)",
        "settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "copilot_state (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """copilot_messages (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
            detail TEXT NOT NULL, text TEXT NOT NULL, thinking TEXT NOT NULL)""",
        """copilot_queue (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
            turn TEXT NOT NULL, entry TEXT NOT NULL)""",
        """copilot_actions (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
            turn TEXT, state TEXT NOT NULL, action TEXT NOT NULL)""",
        """copilot_memory (id TEXT PRIMARY KEY, name TEXT NOT NULL,
            created_at TEXT NOT NULL, text TEXT NOT NULL)""",
        """copilot_artifacts (id TEXT PRIMARY KEY, name TEXT NOT NULL,
            created_at TEXT NOT NULL, text TEXT NOT NULL)""",
        """copilot_gaps (id TEXT PRIMARY KEY, question TEXT NOT NULL,
            count INTEGER NOT NULL, asked_at TEXT NOT NULL)""",
        """copilot_spend (day TEXT NOT NULL, brain TEXT NOT NULL, usd REAL,
            turns INTEGER NOT NULL, PRIMARY KEY (day, brain))""",
    ):
        db.execute(f"CREATE TABLE {table}")
    db.table("copilot_actions").create_index(["turn"])
    db.table("copilot_actions").create_index(["state"])
    db.execute(
        """CREATE VIRTUAL TABLE copilot_history USING fts5(text, content=copilot_messages,
            content_rowid=seq, tokenize='porter unicode61 remove_diacritics 2')"""
    )
    db.execute("PRAGMA user_version = 1")


@migrations(name="002_watches_agents_and_channels")
def _watches_agents_and_channels(db: Database) -> None:
    for table in (
        "copilot_watches (id TEXT PRIMARY KEY, record TEXT NOT NULL)",
        """copilot_subjects (key TEXT PRIMARY KEY, touched REAL NOT NULL,
            backlog INTEGER NOT NULL, record TEXT NOT NULL)""",
        "copilot_seen (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE)",
        "copilot_reports (seq INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        """copilot_outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL,
            event TEXT NOT NULL, data TEXT NOT NULL, due REAL NOT NULL, retells TEXT,
            latest REAL NOT NULL)""",
        "copilot_tokens (id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, record TEXT NOT NULL)",
        "copilot_agents (id TEXT PRIMARY KEY, state TEXT NOT NULL, record TEXT NOT NULL)",
    ):
        db.execute(f"CREATE TABLE {table}")
    db.table("copilot_subjects").create_index(["backlog", "touched"])
    db.table("copilot_outbox").create_index(["channel"])
    db.table("copilot_agents").create_index(["state"])
    db.execute(
        """CREATE INDEX copilot_conversation ON copilot_messages (seq)
           WHERE json_extract(detail, '$.role') != 'notice'
           AND (json_extract(detail, '$.agent') IS NULL
                OR json_extract(detail, '$.kind') = 'agent_ended')"""
    )
    db.execute("PRAGMA user_version = 2")


@migrations(name="003_plans_files_and_items")
def _plans_files_and_items(db: Database) -> None:
    for table in (
        """copilot_steps (plan TEXT NOT NULL, position INTEGER NOT NULL, state TEXT NOT NULL,
            shown TEXT NOT NULL, record TEXT, PRIMARY KEY (plan, position))""",
        """copilot_files (id TEXT PRIMARY KEY, size INTEGER NOT NULL, record TEXT NOT NULL,
            text TEXT, data BLOB NOT NULL)""",
        """copilot_tracked (watch TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
            PRIMARY KEY (watch, key))""",
    ):
        db.execute(f"CREATE TABLE {table}")
    db.execute("PRAGMA user_version = 3")
