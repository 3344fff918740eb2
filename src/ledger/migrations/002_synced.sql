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
