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
