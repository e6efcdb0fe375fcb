-- What each repository's features have taught. People edit these, so the rows are the truth and no cache.
-- `repo` is the git directory. An id is never given out again, since people and learners refer to it.
CREATE TABLE lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repo TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    topic TEXT NOT NULL,
    source TEXT NOT NULL,
    feature INTEGER,
    times INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    updated_at TEXT NOT NULL
) STRICT;
CREATE INDEX lessons_by_repo ON lessons (repo);

CREATE VIRTUAL TABLE lesson_words USING fts5 (
    text, topic, content = lessons, content_rowid = id, tokenize = 'porter unicode61'
);
CREATE TRIGGER lesson_added AFTER INSERT ON lessons BEGIN
    INSERT INTO lesson_words (rowid, text, topic) VALUES (new.id, new.text, new.topic);
END;
CREATE TRIGGER lesson_removed AFTER DELETE ON lessons BEGIN
    INSERT INTO lesson_words (lesson_words, rowid, text, topic) VALUES ('delete', old.id, old.text, old.topic);
END;
CREATE TRIGGER lesson_changed AFTER UPDATE ON lessons BEGIN
    INSERT INTO lesson_words (lesson_words, rowid, text, topic) VALUES ('delete', old.id, old.text, old.topic);
    INSERT INTO lesson_words (rowid, text, topic) VALUES (new.id, new.text, new.topic);
END;

-- What `stats` adds up, in the order in which each feature's log gave it. A cache: a release that tallies
-- differently empties this and `stretches`, and fills `unrecorded` again.
CREATE TABLE records (
    feature INTEGER NOT NULL,
    number INTEGER NOT NULL,
    at INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (feature, number)
) STRICT, WITHOUT ROWID;

-- What each feature took from its plan to its first publication. Forecasts rest on the latest of these.
CREATE TABLE stretches (
    feature INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    repository TEXT NOT NULL,
    agent TEXT NOT NULL,
    stretch TEXT NOT NULL
) STRICT;
CREATE INDEX stretches_by_time ON stretches (at);
CREATE INDEX stretches_by_repository ON stretches (repository, at);
CREATE INDEX stretches_by_agent ON stretches (agent, at);
CREATE INDEX stretches_by_both ON stretches (repository, agent, at);

-- The forecast of each plan that a feature has had, from 1, as it was last shown. No log holds these.
CREATE TABLE forecasts (
    feature INTEGER NOT NULL,
    plan INTEGER NOT NULL,
    forecast TEXT NOT NULL,
    PRIMARY KEY (feature, plan)
) STRICT, WITHOUT ROWID;

-- The features whose logs are older than these tables, and have yet to be gone through.
CREATE TABLE unrecorded (feature INTEGER PRIMARY KEY) STRICT;
INSERT INTO unrecorded SELECT id FROM features;
