"""The history's tables. Each release's step is appended, so that any older store opens."""

import sqlite3

from spanwatch.errors import FileError

APPLICATION_ID = 0x5350414E
MIGRATIONS = (
    """
    CREATE TABLE records (
        file TEXT PRIMARY KEY,    -- with a suffix, once a later record has taken the name
        signature TEXT NOT NULL,  -- size and time of change, to notice a file that grew
        size INTEGER NOT NULL,
        digest TEXT NOT NULL,     -- the file's SHA-256, to know it under another name or time
        time REAL NOT NULL,       -- of the record, in seconds since 1970
        arrived REAL NOT NULL,
        baseline TEXT NOT NULL,   -- its SHA-256
        line TEXT NOT NULL,       -- JSON: the assessment, or the error
        state TEXT                -- JSON: the alarm after this record
    );
    CREATE INDEX records_in_time ON records (time, file);
    CREATE INDEX records_of_baseline ON records (baseline, time, file);
    CREATE INDEX records_by_arrival ON records (arrived);
    CREATE INDEX records_by_digest ON records (digest);
    CREATE INDEX records_signed ON records (file, signature);
    CREATE TABLE alerts (
        id INTEGER PRIMARY KEY,
        time REAL NOT NULL,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        state TEXT NOT NULL       -- JSON: the concerns that stood then
    );
    CREATE TABLE deliveries (
        alert INTEGER NOT NULL,
        target INTEGER NOT NULL,  -- the address's place in the list, and never the address
        sent INTEGER NOT NULL,
        PRIMARY KEY (alert, target)
    );
    """,
)


def migrate(connection: sqlite3.Connection) -> None:
    application, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if application != APPLICATION_ID and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise FileError("it is another program's database. Give `store` a new name.")
    if version > len(MIGRATIONS):
        raise FileError(
            f"it has format version {version}, and this Spanwatch reads {len(MIGRATIONS)}. Upgrade Spanwatch."
        )
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
        connection.executescript(f"BEGIN IMMEDIATE; {script} {stamp} COMMIT;")
