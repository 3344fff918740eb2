-- Takes a new value whenever anything changes that a memory is read from, so that a process can keep what it has read.
-- It is random, since a restored ledger must not pass for a later state.
ALTER TABLE store ADD COLUMN memory_stamp INTEGER NOT NULL DEFAULT 0;
UPDATE store SET memory_stamp = random();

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
