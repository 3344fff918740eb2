-- Memories, and everything that they are derived from. Each row hangs from the messages that fed it.

CREATE TABLE settings (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Messages that memory may not learn from: those stored, or said, between two moments.
CREATE TABLE closures (
    -- pause: nothing is learned. reset: the same, until a rebuild. sensitive: nothing sensitive is learned.
    reason        TEXT NOT NULL,
    after_message INTEGER NOT NULL,
    from_time     INTEGER,
    -- Both are null while the closure lasts.
    last_message  INTEGER,
    until_time    INTEGER
) STRICT;
INSERT INTO closures (reason, after_message, from_time) VALUES ('sensitive', 0, -9223372036854775807);

CREATE TABLE dreams (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    time    INTEGER NOT NULL,
    dreamer TEXT NOT NULL,
    undone  INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE memories (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    key           TEXT NOT NULL UNIQUE,
    origin        TEXT NOT NULL,
    attributed_to TEXT NOT NULL,
    version       INTEGER NOT NULL
) STRICT;

-- A memory is its latest version. `body` is JSON, and holds all that can change.
CREATE TABLE memory_versions (
    memory  INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    version INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    reason  TEXT NOT NULL,
    dream   INTEGER REFERENCES dreams,
    body    TEXT NOT NULL,
    PRIMARY KEY (memory, version)
) STRICT;
CREATE INDEX memory_versions_by_dream ON memory_versions (dream) WHERE dream IS NOT NULL;

-- A quote of a message, or, where `message` is null, words that were saved or imported and are their own source.
CREATE TABLE evidence (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    memory     INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    message    INTEGER REFERENCES messages ON DELETE CASCADE,
    cite_key   INTEGER NOT NULL,
    start_byte INTEGER NOT NULL,
    quote      TEXT NOT NULL,
    time       INTEGER,
    -- Of saved words alone. A message's is that of its chat, at the time of reading.
    project    TEXT,
    dream      INTEGER REFERENCES dreams
) STRICT;
CREATE INDEX evidence_by_memory ON evidence (memory);
CREATE INDEX evidence_by_message ON evidence (message) WHERE message IS NOT NULL;
CREATE INDEX evidence_by_cite ON evidence (cite_key);

CREATE TABLE memory_vectors (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    model  TEXT NOT NULL,
    code   BLOB NOT NULL,
    PRIMARY KEY (model, memory)
) STRICT;
CREATE INDEX memory_vectors_by_memory ON memory_vectors (memory);

CREATE TABLE feedback (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    votes   INTEGER NOT NULL
) STRICT;
