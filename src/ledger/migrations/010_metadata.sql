-- A JSON object of the caller's.
ALTER TABLE messages ADD COLUMN metadata TEXT;
CREATE TRIGGER metadata_update AFTER UPDATE OF metadata ON messages
    WHEN new.metadata IS NOT old.metadata AND EXISTS (SELECT 1 FROM evidence WHERE message = new.id)
    BEGIN UPDATE store SET memory_stamp = random(); END;

-- What filters look up: the hash of each key of a message's metadata with each of its values.
CREATE TABLE tags (
    tag     INTEGER NOT NULL,
    message INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (tag, message)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_message ON tags (message);
