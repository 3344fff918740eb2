-- The version of the judge that the learned memories have passed. Null while none has been learned.
ALTER TABLE store ADD COLUMN judged_by INTEGER;
UPDATE store SET judged_by = 0 WHERE EXISTS (SELECT 1 FROM memories);

-- Candidates that wait were judged otherwise, so their chats are read again.
UPDATE store SET dreamed = 0 WHERE EXISTS (SELECT 1 FROM candidates);
DELETE FROM extractions WHERE chat IN (SELECT chat FROM candidates JOIN messages ON messages.id = message);
DELETE FROM candidates;
ALTER TABLE candidates DROP COLUMN code;
ALTER TABLE candidates RENAME COLUMN reading TO details;

UPDATE memory_versions SET body = json_set(json_remove(body, '$.by_hand'),
    '$.author', CASE
        WHEN reason = 'edited by the assistant' THEN 'assistant'
        WHEN json_extract(body, '$.by_hand') THEN 'user'
        WHEN memory IN (SELECT id FROM memories WHERE origin = 'saved') THEN 'assistant'
        ELSE 'learned'
    END,
    '$.is_baseless', json(iif(reason = 'the message that it rests on was edited or taken back', 'true', 'false')));

-- A row for each of the user's messages that the judge has read, with the bytes that are sensitive, if any.
CREATE TABLE readings (
    message    INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    start_byte INTEGER,
    end_byte   INTEGER
) STRICT;

-- What an assistant is not handed. A row holds no text: it points at a message, and goes with it.
CREATE TABLE hidden (
    -- The rows of one request, or of one memory, are lifted together.
    cause      INTEGER NOT NULL,
    message    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    start_byte INTEGER NOT NULL,
    end_byte   INTEGER NOT NULL,
    -- 0: all on the subject that the bytes name. 1: all that repeats their statement. 2: this message alone.
    reach      INTEGER NOT NULL,
    PRIMARY KEY (message, cause, reach)
) STRICT;
CREATE TRIGGER hidden_insert AFTER INSERT ON hidden
    BEGIN UPDATE store SET memory_stamp = random(); END;
CREATE TRIGGER hidden_delete AFTER DELETE ON hidden
    BEGIN UPDATE store SET memory_stamp = random(); END;

-- The words of an edit are their own source, but stay in the scope of the chat that the memory came from.
ALTER TABLE evidence ADD COLUMN chat INTEGER REFERENCES chats;
CREATE INDEX evidence_by_chat ON evidence (chat) WHERE chat IS NOT NULL;
UPDATE evidence SET chat = (
    SELECT m.chat FROM evidence e JOIN messages m ON m.id = e.message
    WHERE e.memory = evidence.memory AND e.id < evidence.id ORDER BY e.id LIMIT 1
) WHERE message IS NULL AND (
    SELECT reason FROM memory_versions v
    WHERE v.memory = evidence.memory AND json_extract(body, '$.wording') = evidence.cite_key ORDER BY version LIMIT 1
) LIKE 'edited%';

-- Each viewpoint takes back its own part of a dream.
ALTER TABLE memory_versions ADD COLUMN undone INTEGER NOT NULL DEFAULT 0;
UPDATE memory_versions SET undone = 1 WHERE dream IN (SELECT id FROM dreams WHERE undone);
ALTER TABLE dreams DROP COLUMN undone;

-- After a reset, memory does not learn from the chat's messages up to this row, until a rebuild.
ALTER TABLE chats ADD COLUMN reset_up_to INTEGER NOT NULL DEFAULT 0;
UPDATE chats SET reset_up_to = (SELECT max(last_message) FROM closures WHERE reason = 'reset')
    WHERE EXISTS (SELECT 1 FROM closures WHERE reason = 'reset');
DELETE FROM closures WHERE reason = 'reset';

-- Where `message` is -2, `cite_key` is the hash of a title that was made from forgotten text.
CREATE INDEX tombstones_by_chat ON tombstones (chat);
