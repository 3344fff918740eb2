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
