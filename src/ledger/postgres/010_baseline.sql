-- Format 10, the first on PostgreSQL. A later format is a migration beside this file, which never changes.
--
-- The ledger's tables are those of `../migrations`, which say what each column means. Here each also has an `owner`,
-- which leads every key. The ledger's statements never name these tables: they reach views of the same names, in the
-- schema `ibid_user`, which hold one owner's rows. Row security would not bind a superuser, and would stop `pg_dump`.
-- Text is ordered by its bytes, whatever the database's own collation is.

CREATE SCHEMA ibid;
CREATE SCHEMA ibid_user;
SET LOCAL search_path = ibid;

-- It fails in a transaction that has named no owner.
CREATE FUNCTION owner() RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
    RETURN current_setting('ibid.owner')::bigint;

CREATE TABLE deployment (
    only_row boolean PRIMARY KEY DEFAULT TRUE CHECK (only_row),
    format   integer NOT NULL,
    -- JSON: the organisation's policy.
    policy   text
);
INSERT INTO deployment (format) VALUES (10);

-- A writer holds the lock on its user's row, so a user's ids rise in the order of their commits.
CREATE TABLE users (
    -- A hash of the name, which is all that stays of a deleted user.
    owner   bigint PRIMARY KEY,
    name    text COLLATE "C",
    -- Random, and new when the name is given out again.
    life    bigint NOT NULL,
    -- Random, and new with each change. Null before the first.
    version bigint
) WITH (fillfactor = 70);
CREATE INDEX users_by_name ON users (name);

CREATE TABLE tokens (
    hash   text COLLATE "C" PRIMARY KEY,
    -- Null for a token that belongs to no one user.
    owner  bigint,
    -- JSON.
    record text NOT NULL
);
CREATE INDEX tokens_by_owner ON tokens (owner);

-- What the workers have yet to do for each user.
CREATE TABLE chores (
    owner    bigint NOT NULL,
    chore    text COLLATE "C" NOT NULL,
    -- A worker that takes a chore puts this off a little, so one that dies leaves nothing taken.
    due      timestamptz,
    backlog  bigint NOT NULL DEFAULT 0,
    failure  text,
    failures bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (owner, chore)
) WITH (fillfactor = 70);
CREATE INDEX chores_due ON chores (due) WHERE due IS NOT NULL;
CREATE INDEX chores_in_arrears ON chores (chore) WHERE backlog > 0 OR failure IS NOT NULL;

-- Such as `config.toml`.
CREATE TABLE files (
    name     text COLLATE "C" NOT NULL,
    contents bytea NOT NULL,
    owner    bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, name)
);

-- The last id that each table has given out, and the memory stamp. A transaction keeps those that it changes in
-- settings of its own until `end_turn`, since a row that is updated thousands of times in one grows slow.
CREATE TABLE counters (
    name  text COLLATE "C" NOT NULL,
    seq   bigint NOT NULL DEFAULT 0,
    owner bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, name)
) WITH (fillfactor = 70);

CREATE VIEW ibid_user.counters AS
    SELECT name, coalesce(nullif(current_setting('ibid.' || name, TRUE), '')::bigint, seq) AS seq
    FROM counters WHERE owner = (SELECT owner());

CREATE FUNCTION next_id(counter text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    given bigint := nullif(current_setting('ibid.' || counter, TRUE), '')::bigint;
BEGIN
    IF given IS NULL THEN
        SELECT seq INTO STRICT given FROM ibid_user.counters WHERE name = counter;
    END IF;
    RETURN set_config('ibid.' || counter, (given + 1)::text, TRUE)::bigint;
END $$;

CREATE FUNCTION random_id() RETURNS bigint LANGUAGE sql
    RETURN hashtextextended(gen_random_uuid()::text, 0);

CREATE TABLE store (
    text_epoch   bigint NOT NULL DEFAULT random_id(),
    vector_epoch bigint NOT NULL DEFAULT random_id(),
    model        text COLLATE "C",
    model_chosen boolean NOT NULL DEFAULT FALSE,
    unpurged     bigint NOT NULL DEFAULT 0,
    dreamed      bigint NOT NULL DEFAULT 0,
    judged_by    bigint,
    owner        bigint PRIMARY KEY DEFAULT owner()
);

CREATE VIEW ibid_user.store AS
    SELECT *, (SELECT seq FROM ibid_user.counters WHERE name = 'memory_stamp') AS memory_stamp
    FROM store WHERE owner = (SELECT owner());

CREATE TABLE chats (
    id          bigint NOT NULL DEFAULT next_id('chats'),
    source      text COLLATE "C" NOT NULL,
    chat_id     text COLLATE "C" NOT NULL,
    title       text COLLATE "C",
    project     text COLLATE "C",
    project_by  bigint NOT NULL DEFAULT 0,
    mode        text COLLATE "C" NOT NULL DEFAULT 'normal',
    mode_by     bigint NOT NULL DEFAULT 0,
    url         text COLLATE "C",
    folder      text COLLATE "C",
    forked_from text COLLATE "C",
    as_of       bigint,
    started     bigint,
    updated     bigint,
    reset_up_to bigint NOT NULL DEFAULT 0,
    repository  text COLLATE "C",
    git_branch  text COLLATE "C",
    owner       bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id),
    UNIQUE (owner, chat_id, source)
);
CREATE INDEX chats_by_project ON chats (owner, project, id) WHERE project IS NOT NULL;
CREATE INDEX chats_by_time ON chats (owner, updated DESC NULLS LAST, id DESC);
CREATE INDEX chats_by_repository ON chats (owner, repository) WHERE repository IS NOT NULL;
CREATE INDEX documents ON chats (owner, chat_id) WHERE source = 'file';

CREATE TABLE projects (
    name       text COLLATE "C" NOT NULL,
    mode       text COLLATE "C" NOT NULL,
    is_by_name boolean NOT NULL DEFAULT TRUE,
    owner      bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, name)
);

CREATE TABLE repositories (
    key          bigint NOT NULL,
    project      text COLLATE "C" NOT NULL,
    is_remote    boolean NOT NULL,
    is_under_git boolean NOT NULL,
    is_gone      boolean NOT NULL,
    owner        bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, key)
);
CREATE INDEX repositories_by_project ON repositories (owner, project);

CREATE TABLE messages (
    id          bigint NOT NULL DEFAULT next_id('messages'),
    chat        bigint NOT NULL,
    message_id  text COLLATE "C" NOT NULL,
    revision    bigint NOT NULL,
    is_current  boolean NOT NULL,
    cite_key    bigint NOT NULL,
    seq         bigint NOT NULL,
    parent_id   text COLLATE "C",
    branch      text COLLATE "C",
    kind        text COLLATE "C",
    role        text COLLATE "C" NOT NULL,
    speaker     text COLLATE "C",
    time        bigint,
    masked      boolean NOT NULL,
    non_english boolean NOT NULL,
    text        text COLLATE "C" NOT NULL,
    files       text COLLATE "C",
    file        text COLLATE "C",
    page        bigint,
    heading     text COLLATE "C",
    removed     boolean NOT NULL DEFAULT FALSE,
    metadata    text COLLATE "C",
    owner       bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id),
    UNIQUE (owner, chat, message_id, revision),
    FOREIGN KEY (owner, chat) REFERENCES chats ON DELETE CASCADE
);
CREATE INDEX messages_by_cite ON messages (owner, cite_key);
CREATE INDEX messages_in_order ON messages (owner, chat, seq, id);
CREATE INDEX messages_with_files ON messages (owner, chat, seq) WHERE files IS NOT NULL;
CREATE INDEX sections_by_id ON messages (owner, message_id, id) WHERE role = 'other' AND kind = 'document';

CREATE TABLE tags (
    tag     bigint NOT NULL,
    message bigint NOT NULL,
    owner   bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, tag, message),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX tags_by_message ON tags (owner, message);

CREATE TABLE changes (
    seq     bigint NOT NULL DEFAULT next_id('changes'),
    message bigint NOT NULL,
    owner   bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, seq),
    UNIQUE (owner, message),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);

CREATE TABLE chunks (
    id         bigint NOT NULL DEFAULT next_id('chunks'),
    message    bigint NOT NULL,
    start_byte bigint NOT NULL,
    end_byte   bigint NOT NULL,
    owner      bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX chunks_by_message ON chunks (owner, message, id);

CREATE TABLE embed_queue (
    chunk    bigint NOT NULL,
    priority bigint NOT NULL,
    lease    bigint,
    owner    bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, chunk),
    FOREIGN KEY (owner, chunk) REFERENCES chunks ON DELETE CASCADE
);
CREATE INDEX embed_queue_in_order ON embed_queue (owner, priority, chunk) WHERE lease IS NULL;
CREATE INDEX embed_queue_by_lease ON embed_queue (owner, lease) WHERE lease IS NOT NULL;

CREATE TABLE vectors (
    seq   bigint NOT NULL DEFAULT next_id('vectors'),
    chunk bigint NOT NULL,
    code  bytea NOT NULL,
    owner bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, seq),
    UNIQUE (owner, chunk),
    FOREIGN KEY (owner, chunk) REFERENCES chunks ON DELETE CASCADE
);

CREATE TABLE tombstones (
    message  bigint NOT NULL,
    chat     bigint NOT NULL,
    source   text COLLATE "C" NOT NULL,
    cite_key bigint NOT NULL,
    project  bigint,
    time     bigint,
    copy_of  bigint,
    owner    bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, message, chat, source, cite_key)
);
CREATE INDEX tombstones_by_chat ON tombstones (owner, chat, message);

CREATE TABLE language_counts (
    role        text COLLATE "C" NOT NULL,
    messages    bigint NOT NULL,
    non_english bigint NOT NULL,
    owner       bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, role)
) WITH (fillfactor = 70);

CREATE TABLE synced (
    path       bigint NOT NULL,
    size       bigint NOT NULL,
    modified   bigint NOT NULL,
    tools      boolean NOT NULL,
    exclusions bigint,
    owner      bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, path)
);

CREATE TABLE settings (
    key   text COLLATE "C" NOT NULL,
    value text COLLATE "C" NOT NULL,
    owner bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, key)
);

CREATE TABLE closures (
    reason        text COLLATE "C" NOT NULL,
    after_message bigint NOT NULL,
    from_time     bigint,
    last_message  bigint,
    until_time    bigint,
    -- Logical replication needs a key.
    rowid         bigint NOT NULL DEFAULT random_id(),
    owner         bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, rowid)
);

CREATE TABLE dreams (
    id      bigint NOT NULL DEFAULT next_id('dreams'),
    time    bigint NOT NULL,
    dreamer text COLLATE "C" NOT NULL,
    owner   bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id)
);

CREATE TABLE memories (
    id            bigint NOT NULL DEFAULT next_id('memories'),
    key           text COLLATE "C" NOT NULL,
    origin        text COLLATE "C" NOT NULL,
    attributed_to text COLLATE "C" NOT NULL,
    version       bigint NOT NULL,
    owner         bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id),
    UNIQUE (owner, key)
);

CREATE TABLE memory_versions (
    memory  bigint NOT NULL,
    version bigint NOT NULL,
    time    bigint NOT NULL,
    reason  text COLLATE "C" NOT NULL,
    dream   bigint,
    body    text COLLATE "C" NOT NULL,
    undone  boolean NOT NULL DEFAULT FALSE,
    -- SQLite gives every table this column.
    rowid   bigint NOT NULL DEFAULT next_id('memory_versions'),
    owner   bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, memory, version),
    UNIQUE (owner, rowid),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE,
    FOREIGN KEY (owner, dream) REFERENCES dreams
);
CREATE INDEX memory_versions_by_dream ON memory_versions (owner, dream, rowid) WHERE dream IS NOT NULL;

CREATE TABLE evidence (
    id          bigint NOT NULL DEFAULT next_id('evidence'),
    memory      bigint NOT NULL,
    message     bigint,
    cite_key    bigint NOT NULL,
    start_byte  bigint NOT NULL,
    quote       text COLLATE "C" NOT NULL,
    time        bigint,
    project     text COLLATE "C",
    dream       bigint,
    chat        bigint,
    is_personal boolean NOT NULL DEFAULT FALSE,
    owner       bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE,
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE,
    FOREIGN KEY (owner, dream) REFERENCES dreams,
    FOREIGN KEY (owner, chat) REFERENCES chats
);
CREATE INDEX evidence_by_memory ON evidence (owner, memory);
CREATE INDEX evidence_by_message ON evidence (owner, message, id) WHERE message IS NOT NULL;
CREATE INDEX evidence_by_chat ON evidence (owner, chat) WHERE chat IS NOT NULL;
CREATE INDEX evidence_by_dream ON evidence (owner, dream) WHERE dream IS NOT NULL;

CREATE TABLE memory_vectors (
    memory bigint NOT NULL,
    model  text COLLATE "C" NOT NULL,
    code   bytea NOT NULL,
    owner  bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, memory, model),
    FOREIGN KEY (owner, memory) REFERENCES memories ON DELETE CASCADE
);

CREATE TABLE feedback (
    message bigint NOT NULL,
    votes   bigint NOT NULL,
    owner   bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, message),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);

CREATE TABLE extractions (
    chat         bigint NOT NULL,
    last_change  bigint NOT NULL,
    last_message bigint NOT NULL,
    owner        bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, chat),
    FOREIGN KEY (owner, chat) REFERENCES chats ON DELETE CASCADE
);

CREATE TABLE candidates (
    id         bigint NOT NULL DEFAULT next_id('candidates'),
    message    bigint NOT NULL,
    start_byte bigint NOT NULL,
    end_byte   bigint NOT NULL,
    details    text COLLATE "C" NOT NULL,
    owner      bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX candidates_by_message ON candidates (owner, message);

CREATE TABLE readings (
    message    bigint NOT NULL,
    start_byte bigint,
    end_byte   bigint,
    owner      bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, message),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);

CREATE TABLE hidden (
    cause      bigint NOT NULL,
    message    bigint NOT NULL,
    start_byte bigint NOT NULL,
    end_byte   bigint NOT NULL,
    reach      bigint NOT NULL,
    owner      bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, message, cause, reach),
    FOREIGN KEY (owner, message) REFERENCES messages ON DELETE CASCADE
);

CREATE TABLE memory_summaries (
    inputs   bigint NOT NULL,
    project  text COLLATE "C",
    sections text COLLATE "C" NOT NULL,
    owner    bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, inputs)
);

CREATE TABLE chat_summaries (
    chat   bigint NOT NULL,
    turns  bigint NOT NULL,
    inputs bigint NOT NULL,
    text   text COLLATE "C" NOT NULL,
    owner  bigint NOT NULL DEFAULT owner(),
    PRIMARY KEY (owner, chat),
    FOREIGN KEY (owner, chat) REFERENCES chats ON DELETE CASCADE
);

DO $$
DECLARE
    it record;
BEGIN
    FOR it IN SELECT tablename AS name FROM pg_tables WHERE schemaname = 'ibid'
        AND tablename NOT IN ('deployment', 'users', 'tokens', 'chores', 'counters', 'store')
    LOOP
        EXECUTE format('CREATE VIEW ibid_user.%1$I AS SELECT * FROM ibid.%1$I WHERE owner = (SELECT ibid.owner())
            WITH CHECK OPTION', it.name);
    END LOOP;
    -- One plan serves all users, so it has to suit the largest. The planner is told that there is one owner, whose value
    -- the subquery hides from it, and nothing of other columns: it then always takes the index that matches the most of
    -- them. Statistics would also hold samples of text, which would outlive an erasure.
    FOR it IN SELECT table_name AS name, column_name FROM information_schema.columns c
        JOIN pg_tables ON schemaname = table_schema AND tablename = table_name
        WHERE table_schema = 'ibid' AND table_name NOT IN ('deployment', 'users', 'tokens', 'chores', 'store')
    LOOP
        EXECUTE format('ALTER TABLE ibid.%I ALTER %I SET STATISTICS %s, ALTER owner SET (n_distinct = 1)',
            it.name, it.column_name, (it.column_name = 'owner')::integer);
    END LOOP;
    ALTER TABLE ibid.users ALTER name SET STATISTICS 0;
    ALTER TABLE ibid.tokens ALTER record SET STATISTICS 0;
END $$;

CREATE FUNCTION count_languages() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO ibid.language_counts AS was (owner, role, messages, non_english)
    SELECT owner, role, TG_ARGV[0]::bigint * count(*), TG_ARGV[0]::bigint * count(*) FILTER (WHERE non_english)
    FROM counted GROUP BY owner, role
    ON CONFLICT (owner, role) DO UPDATE
    SET messages = was.messages + excluded.messages, non_english = was.non_english + excluded.non_english;
    RETURN NULL;
END $$;
CREATE TRIGGER count_added_message AFTER INSERT ON messages
    REFERENCING NEW TABLE AS counted EXECUTE FUNCTION count_languages('1');
CREATE TRIGGER count_removed_message AFTER DELETE ON messages
    REFERENCING OLD TABLE AS counted EXECUTE FUNCTION count_languages('-1');

CREATE FUNCTION stamp_memory() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'messages' THEN
        IF NOT EXISTS (SELECT FROM ibid.evidence WHERE owner = new.owner AND message = new.id) THEN
            RETURN NULL;
        END IF;
    END IF;
    PERFORM set_config('ibid.memory_stamp', ibid.random_id()::text, TRUE);
    RETURN NULL;
END $$;
CREATE TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE ON memory_versions FOR EACH ROW EXECUTE FUNCTION stamp_memory();
CREATE TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE ON evidence FOR EACH ROW EXECUTE FUNCTION stamp_memory();
CREATE TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE ON feedback FOR EACH ROW EXECUTE FUNCTION stamp_memory();
CREATE TRIGGER stamp AFTER INSERT OR UPDATE OR DELETE ON projects FOR EACH ROW EXECUTE FUNCTION stamp_memory();
CREATE TRIGGER stamp AFTER INSERT OR DELETE ON hidden FOR EACH ROW EXECUTE FUNCTION stamp_memory();
CREATE TRIGGER stamp AFTER UPDATE OF project, mode ON chats FOR EACH ROW
    WHEN ((new.project, new.mode) IS DISTINCT FROM (old.project, old.mode)) EXECUTE FUNCTION stamp_memory();
CREATE TRIGGER stamp AFTER UPDATE OF is_current, branch, metadata ON messages FOR EACH ROW
    WHEN ((new.is_current, new.branch, new.metadata) IS DISTINCT FROM (old.is_current, old.branch, old.metadata))
    EXECUTE FUNCTION stamp_memory();

-- The bytes of a text as they were before `wire.rs` escaped its NULs.
CREATE FUNCTION ibid_user.bytes_of(escaped text) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    bytes bytea := textsend(escaped);
BEGIN
    IF position('\x01'::bytea IN bytes) = 0 THEN
        RETURN bytes;
    END IF;
    RETURN decode(replace(replace(replace(escaped, '\', '\\'), E'\x01\x02', '\000'), E'\x01\x03', '\001'), 'escape');
END $$;

-- Waits for the user's other writers, and names the owner. It makes a user who is new, or if `revives` was deleted.
-- Returns whether it did.
CREATE FUNCTION take_turn(who bigint, called text, revives boolean, patience text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    known text;
BEGIN
    PERFORM set_config('ibid.owner', who::text, TRUE), set_config('lock_timeout', patience, TRUE),
        -- A worker that hangs, or is cut off, loses its turn.
        set_config('idle_in_transaction_session_timeout', '30s', TRUE);
    SELECT name INTO known FROM ibid.users WHERE owner = who FOR UPDATE;
    IF NOT FOUND THEN
        INSERT INTO ibid.users VALUES (who, called, ibid.random_id()) ON CONFLICT DO NOTHING;
        IF NOT FOUND THEN
            RETURN ibid.take_turn(who, called, revives, patience);
        END IF;
    ELSIF known IS NULL AND revives THEN
        UPDATE ibid.users SET name = called, life = ibid.random_id() WHERE owner = who;
    ELSE
        RETURN FALSE;
    END IF;
    INSERT INTO ibid.store DEFAULT VALUES;
    INSERT INTO ibid.closures (reason, after_message, from_time) VALUES ('sensitive', 0, -9223372036854775807);
    INSERT INTO ibid.counters (name) SELECT unnest(ARRAY['chats', 'messages', 'changes', 'chunks', 'vectors', 'dreams',
        'memories', 'memory_versions', 'evidence', 'candidates', 'memory_stamp']);
    INSERT INTO ibid.chores (owner, chore) SELECT who, unnest(ARRAY['retain', 'embed', 'dream']);
    RETURN TRUE;
END $$;

-- The last statement of a transaction that has changed a ledger.
CREATE FUNCTION end_turn() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE ibid.counters SET seq = current_setting('ibid.' || name)::bigint
    WHERE owner = ibid.owner() AND current_setting('ibid.' || name, TRUE) != '';
    UPDATE ibid.users SET version = ibid.random_id() WHERE owner = ibid.owner();
    -- Even a chore that is due is written, so that no worker takes it before this commits.
    UPDATE ibid.chores SET due = least(due, now()) WHERE owner = ibid.owner() AND failure IS NULL;
END $$;

-- A plan that was made for a small table may read all of it. So a table that has doubled is measured at once, which
-- ends those plans, and not only when autovacuum next looks.
CREATE FUNCTION keep_statistics() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    grown regclass;
BEGIN
    FOR grown IN SELECT oid FROM pg_class WHERE relnamespace = 'ibid'::regnamespace AND relkind = 'r'
        AND (pg_relation_size(oid) / current_setting('block_size')::bigint > 2 * relpages::bigint + 2
            OR pg_stat_get_live_tuples(oid) + pg_stat_get_xact_tuples_inserted(oid)
                - pg_stat_get_xact_tuples_deleted(oid) > 2 * reltuples + 100)
    LOOP
        EXECUTE format('ANALYZE (SKIP_LOCKED) %s', grown);
    END LOOP;
END $$;
