"""The steps from each format of the database to the next. A released one is never changed."""

import sqlite3

_STEPS = (
    """
    CREATE TABLE events (id INTEGER PRIMARY KEY, type TEXT NOT NULL, data TEXT NOT NULL);
    CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE copilot_state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE copilot_messages (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
        detail TEXT NOT NULL, text TEXT NOT NULL, thinking TEXT NOT NULL);
    CREATE TABLE copilot_queue (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
        turn TEXT NOT NULL, entry TEXT NOT NULL);
    CREATE TABLE copilot_actions (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,
        turn TEXT, state TEXT NOT NULL, action TEXT NOT NULL);
    CREATE TABLE copilot_memory (id TEXT PRIMARY KEY, name TEXT NOT NULL,
        created_at TEXT NOT NULL, text TEXT NOT NULL);
    CREATE TABLE copilot_artifacts (id TEXT PRIMARY KEY, name TEXT NOT NULL,
        created_at TEXT NOT NULL, text TEXT NOT NULL);
    CREATE TABLE copilot_gaps (id TEXT PRIMARY KEY, question TEXT NOT NULL,
        count INTEGER NOT NULL, asked_at TEXT NOT NULL);
    CREATE TABLE copilot_spend (day TEXT NOT NULL, brain TEXT NOT NULL, usd REAL,
        turns INTEGER NOT NULL, PRIMARY KEY (day, brain));
    CREATE INDEX idx_copilot_actions_turn ON copilot_actions (turn);
    CREATE INDEX idx_copilot_actions_state ON copilot_actions (state);
    CREATE VIRTUAL TABLE copilot_history USING fts5(text, content=copilot_messages,
        content_rowid=seq, tokenize='porter unicode61 remove_diacritics 2');
    """,
    """
    CREATE TABLE copilot_watches (id TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE copilot_subjects (key TEXT PRIMARY KEY, touched REAL NOT NULL,
        backlog INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE TABLE copilot_seen (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE);
    CREATE TABLE copilot_reports (seq INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE copilot_outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL,
        event TEXT NOT NULL, data TEXT NOT NULL, due REAL NOT NULL, retells TEXT,
        latest REAL NOT NULL);
    CREATE TABLE copilot_tokens (id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
        record TEXT NOT NULL);
    CREATE TABLE copilot_agents (id TEXT PRIMARY KEY, state TEXT NOT NULL, record TEXT NOT NULL);
    CREATE INDEX idx_copilot_subjects_backlog_touched ON copilot_subjects (backlog, touched);
    CREATE INDEX idx_copilot_outbox_channel ON copilot_outbox (channel);
    CREATE INDEX idx_copilot_agents_state ON copilot_agents (state);
    CREATE INDEX copilot_conversation ON copilot_messages (seq)
        WHERE json_extract(detail, '$.role') != 'notice'
        AND (json_extract(detail, '$.agent') IS NULL
            OR json_extract(detail, '$.kind') = 'agent_ended');
    """,
    """
    CREATE TABLE copilot_steps (plan TEXT NOT NULL, position INTEGER NOT NULL, state TEXT NOT NULL,
        shown TEXT NOT NULL, record TEXT, PRIMARY KEY (plan, position));
    CREATE TABLE copilot_files (id TEXT PRIMARY KEY, size INTEGER NOT NULL, record TEXT NOT NULL,
        text TEXT, data BLOB NOT NULL);
    CREATE TABLE copilot_tracked (watch TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (watch, key));
    DROP TABLE IF EXISTS _sqlite_migrations;
    """,
)

VERSION = len(_STEPS)


def migrate(db: sqlite3.Connection) -> None:
    """Each step is one transaction, which also sets the format's number."""
    [(found,)] = db.execute("PRAGMA user_version")
    for version, step in enumerate(_STEPS[found:], start=found + 1):
        with db:
            db.executescript(f"BEGIN IMMEDIATE; {step} PRAGMA user_version = {version};")
