-- Times are microseconds since 1970, UTC. Row ids are never reused, because indexes hold them.

CREATE TABLE store (
    only_row     INTEGER PRIMARY KEY CHECK (only_row = 1),
    -- An index that holds another epoch describes another history, and is rebuilt.
    text_epoch   INTEGER NOT NULL,
    vector_epoch INTEGER NOT NULL,
    model        TEXT,
    model_chosen INTEGER NOT NULL DEFAULT 0,
    -- Counts deletions whose bytes may still lie in a file.
    unpurged     INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO store (only_row, text_epoch, vector_epoch) VALUES (1, random(), random());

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
