-- Format 6, the first that was released. A later format is a migration beside this file, which never changes.
-- Times are microseconds since 1970, UTC. Row ids are never reused, because indexes hold them.

CREATE TABLE store (
    only_row     INTEGER PRIMARY KEY CHECK (only_row = 1),
    -- An index that holds another epoch describes another history, and is rebuilt.
    text_epoch   INTEGER NOT NULL,
    vector_epoch INTEGER NOT NULL,
    model        TEXT,
    model_chosen INTEGER NOT NULL DEFAULT 0,
    -- Counts deletions whose bytes may still lie in a file.
    unpurged     INTEGER NOT NULL DEFAULT 0,
    -- Every change up to here has been read by a dream.
    dreamed      INTEGER NOT NULL DEFAULT 0,
    -- Takes a new value whenever anything changes that a memory is read from, so that a process can keep what it has
    -- read. It is random, since a restored ledger must not pass for a later state.
    memory_stamp INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO store (only_row, text_epoch, vector_epoch, memory_stamp) VALUES (1, random(), random(), random());

CREATE TABLE chats (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    source       TEXT NOT NULL,
    chat_id      TEXT NOT NULL,
    title        TEXT,
    project      TEXT,
    -- Who set the value: 0 the source, 1 an import's flag, 2 the user. A lower one never overrides a higher.
    project_by   INTEGER NOT NULL DEFAULT 0,
    mode         TEXT NOT NULL DEFAULT 'normal',
    mode_by      INTEGER NOT NULL DEFAULT 0,
    url          TEXT,
    folder       TEXT,
    forked_from  TEXT,
    as_of        INTEGER,
    started      INTEGER,
    updated      INTEGER,
    UNIQUE (chat_id, source)
) STRICT;
CREATE INDEX chats_by_project ON chats (project) WHERE project IS NOT NULL;
CREATE INDEX chats_by_time ON chats (updated);

-- A project without a row is open.
CREATE TABLE projects (
    name TEXT PRIMARY KEY,
    mode TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- One row for each revision of a message.
CREATE TABLE messages (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    chat        INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
    message_id  TEXT NOT NULL,
    revision    INTEGER NOT NULL,
    is_current  INTEGER NOT NULL,
    cite_key    INTEGER NOT NULL,
    seq         INTEGER NOT NULL,
    parent_id   TEXT,
    branch      TEXT,
    kind        TEXT,
    role        TEXT NOT NULL,
    speaker     TEXT,
    time        INTEGER,
    masked      INTEGER NOT NULL,
    non_english INTEGER NOT NULL,
    text        TEXT NOT NULL,
    UNIQUE (chat, message_id, revision)
) STRICT;
CREATE INDEX messages_by_cite ON messages (cite_key);
CREATE INDEX messages_in_order ON messages (chat, seq);

-- The latest change to each message, which the keyword index follows.
CREATE TABLE changes (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL UNIQUE REFERENCES messages ON DELETE CASCADE
) STRICT;

-- Only current revisions have chunks. Each chunk is either in the queue or has a vector.
CREATE TABLE chunks (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    message    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    start_byte INTEGER NOT NULL,
    end_byte   INTEGER NOT NULL
) STRICT;
CREATE INDEX chunks_by_message ON chunks (message);

CREATE TABLE embed_queue (
    chunk    INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    -- The chat's latest time: the newest chats go first.
    priority INTEGER NOT NULL,
    -- Names a lock file that the embedding process holds. The lease ends with the lock.
    lease    INTEGER
) STRICT;
CREATE INDEX embed_queue_in_order ON embed_queue (lease, priority);

-- The vector index follows seq.
CREATE TABLE vectors (
    seq   INTEGER PRIMARY KEY AUTOINCREMENT,
    chunk INTEGER NOT NULL UNIQUE REFERENCES chunks ON DELETE CASCADE,
    code  BLOB NOT NULL
) STRICT;

-- What was forgotten, so that no import brings it back. Ids and the project are hashed: nothing here can be read.
CREATE TABLE tombstones (
    -- -1 stands for the whole chat, later messages included.
    message  INTEGER NOT NULL,
    chat     INTEGER NOT NULL,
    source   TEXT NOT NULL,
    cite_key INTEGER NOT NULL,
    project  INTEGER,
    time     INTEGER,
    -- For a copy in a forked chat, the cite_key of the message that it went with.
    copy_of  INTEGER,
    PRIMARY KEY (message, chat, source, cite_key)
) STRICT, WITHOUT ROWID;

-- Kept by triggers, so that choosing the default model costs the same in any size of store.
CREATE TABLE language_counts (
    role        TEXT PRIMARY KEY,
    messages    INTEGER NOT NULL,
    non_english INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TRIGGER count_added_message AFTER INSERT ON messages BEGIN
    INSERT INTO language_counts VALUES (new.role, 1, new.non_english)
    ON CONFLICT DO UPDATE SET messages = messages + 1, non_english = non_english + new.non_english;
END;
CREATE TRIGGER count_removed_message AFTER DELETE ON messages BEGIN
    UPDATE language_counts SET messages = messages - 1, non_english = non_english - old.non_english
    WHERE role = old.role;
END;

-- The files that sync has read. A path names a project and a chat, which may be forgotten, so only its hash is kept.
CREATE TABLE synced (
    path       INTEGER PRIMARY KEY,
    size       INTEGER NOT NULL,
    -- Nanoseconds since 1970.
    modified   INTEGER NOT NULL,
    tools      INTEGER NOT NULL,
    -- If chats of the file were left out, a hash of the list of projects that excluded them.
    exclusions INTEGER
) STRICT;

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

-- What dreams have read, and what they found but have not consolidated yet.

-- A row is also the record that a chat held nothing worth keeping.
CREATE TABLE extractions (
    chat         INTEGER PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    last_change  INTEGER NOT NULL,
    last_message INTEGER NOT NULL
) STRICT;

CREATE TABLE candidates (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    message    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    start_byte INTEGER NOT NULL,
    end_byte   INTEGER NOT NULL,
    -- JSON: what the dreamer made of it.
    reading    TEXT NOT NULL,
    code       BLOB NOT NULL
) STRICT;
CREATE INDEX candidates_by_message ON candidates (message);

-- Prose that a language model wrote. A row is read only while `inputs` is the hash of what it would be written from
-- now, and every row goes whenever anything is erased.

-- Of the memories in front, as seen from a project or, where that is null, from outside any.
CREATE TABLE memory_summaries (
    inputs   INTEGER PRIMARY KEY,
    project  TEXT,
    -- JSON: headings and paragraphs.
    sections TEXT NOT NULL
) STRICT;

-- Of a chat's first `turns` turns.
CREATE TABLE chat_summaries (
    chat   INTEGER PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    turns  INTEGER NOT NULL,
    inputs INTEGER NOT NULL,
    text   TEXT NOT NULL
) STRICT;

-- What keeps `store.memory_stamp`.
CREATE TRIGGER memory_versions_insert AFTER INSERT ON memory_versions
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER memory_versions_update AFTER UPDATE ON memory_versions
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER memory_versions_delete AFTER DELETE ON memory_versions
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER evidence_insert AFTER INSERT ON evidence
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER evidence_update AFTER UPDATE ON evidence
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER evidence_delete AFTER DELETE ON evidence
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER feedback_insert AFTER INSERT ON feedback
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER feedback_update AFTER UPDATE ON feedback
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER feedback_delete AFTER DELETE ON feedback
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER projects_insert AFTER INSERT ON projects
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER projects_update AFTER UPDATE ON projects
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER projects_delete AFTER DELETE ON projects
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER chats_update AFTER UPDATE OF project, mode ON chats
    WHEN new.project IS NOT old.project OR new.mode IS NOT old.mode
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER messages_update AFTER UPDATE OF is_current, branch ON messages
    WHEN (new.is_current IS NOT old.is_current OR new.branch IS NOT old.branch)
        AND EXISTS (SELECT 1 FROM evidence WHERE message = new.id)
    BEGIN UPDATE store SET memory_stamp = random(); END;
