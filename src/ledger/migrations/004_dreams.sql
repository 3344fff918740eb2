-- What dreams have read, and what they found but have not consolidated yet.

-- Every change up to here has been read by a dream.
ALTER TABLE store ADD COLUMN dreamed INTEGER NOT NULL DEFAULT 0;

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
