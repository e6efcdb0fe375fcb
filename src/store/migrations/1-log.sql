-- The truth: every machine's events, in order. A scope is `home` or `feature/<id>`.
CREATE TABLE events (
    scope TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    at TEXT NOT NULL,
    fact TEXT NOT NULL,
    PRIMARY KEY (scope, sequence)
) STRICT;

-- A cache, so that a list never folds a log. Only features that are not dormant load at start-up.
CREATE TABLE features (
    id INTEGER PRIMARY KEY,
    dormant INTEGER NOT NULL,
    summary TEXT NOT NULL
) STRICT;

-- The ids that people see for inbox items. No row is ever deleted, so no id is ever reused.
CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    scope TEXT NOT NULL,
    number INTEGER NOT NULL,
    UNIQUE (scope, number)
) STRICT;

-- How far each open job's reports have been turned into events.
CREATE TABLE cursors (
    job TEXT PRIMARY KEY,
    position INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Small things that are no machine's state, such as when a dashboard was last open.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
