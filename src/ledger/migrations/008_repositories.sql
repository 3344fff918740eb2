-- Which project each repository is. A path or a remote may be forgotten with its chats, so only its hash is kept.
CREATE TABLE repositories (
    -- Of a remote, a checkout or a path.
    key          INTEGER PRIMARY KEY,
    project      TEXT NOT NULL,
    is_remote    INTEGER NOT NULL,
    -- Of a path: the folders under it are the same project.
    is_under_git INTEGER NOT NULL,
    -- Of a path: it has never been seen on disk.
    is_gone      INTEGER NOT NULL
) STRICT;
CREATE INDEX repositories_by_project ON repositories (project);

-- The mode was set for a name alone, so it may have been meant for any repository of that name.
ALTER TABLE projects ADD COLUMN is_by_name INTEGER NOT NULL DEFAULT 1;

-- The remote or the path of the project, where that is what put the chat in it.
ALTER TABLE chats ADD COLUMN repository TEXT;
CREATE INDEX chats_by_repository ON chats (repository) WHERE repository IS NOT NULL;
ALTER TABLE chats ADD COLUMN git_branch TEXT;

-- The files that were edited in the turn, one a line.
ALTER TABLE messages ADD COLUMN files TEXT;
CREATE INDEX messages_with_files ON messages (chat, seq, files)
    WHERE files IS NOT NULL AND is_current AND branch IS NOT 'abandoned';

-- Saved words that are about the user, and so leave their project while it is open.
ALTER TABLE evidence ADD COLUMN is_personal INTEGER NOT NULL DEFAULT 0;

-- The logs hold files, branches and remotes that were not kept.
DELETE FROM synced;
