-- Where a section stands in a document or an attachment.
ALTER TABLE messages ADD COLUMN file TEXT;
ALTER TABLE messages ADD COLUMN page INTEGER;
ALTER TABLE messages ADD COLUMN heading TEXT;
-- Its file no longer holds it. No revision of it is current, and it is kept for its citations.
ALTER TABLE messages ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX sections_by_id ON messages (message_id) WHERE role = 'other' AND kind = 'document';
CREATE INDEX documents ON chats (chat_id) WHERE source = 'file';

-- The keyword index did not tell attachments and documents from what was said.
REPLACE INTO changes (message) SELECT id FROM messages WHERE kind IS NOT NULL AND is_current;
