//! Runs the tests of the ledger's rules a second time, with a new PostgreSQL database behind each `Home`.

use std::env;
use std::io::Write;
use std::process::Command;

use crate::postgres::database::Database;

/// Set for the second run.
const SECOND_RUN: &str = "IBID_TEST_ON_DATABASE";

/// The tests that are not run again, by a part of their names.
const LEFT_OUT: &[&str] = &[
    // They are of the database already, or of no ledger.
    "both::",
    "cluster::",
    "eval::",
    "layers::",
    "models::",
    "mutations::",
    "setup::",
    // They look at a folder's own files, or harm them.
    "damage::",
    "large::",
    "old_stores::",
    "read_only::",
    "forgetting::a_forgotten_vector_leaves_every_file",
    "forgetting::a_purge_that_a_reader_blocks",
    "forgetting::most_of_twenty_thousand",
    "hooks::a_locked_store",
    "hooks::whatever_goes_wrong",
    "losses::add_does_not_fail_once",
    "mounted::",
    "projects::a_store_of_format_7",
    "secrecy::every_file_is_its_owners_alone",
    "secrecy::users_share_nothing_and_cannot_leave_the_home",
    "serve_access::tokens_are_stored_hashed",
    "serve_policy::a_damaged_policy",
    "serve_refusals::no_answer_names_a_path",
    "serve_upkeep::backlogs_are_embedded",
    "serve_users::an_interrupted_deletion",
    "settings::",
    "sync::one_log_is_synced",
    "sync::watching_outlives",
    "sync::with_nothing_new",
];

/// An empty one, in the second run.
pub fn database_if_wanted() -> Option<Database> {
    env::var_os(SECOND_RUN).map(|_| Database::beside(&env::var("IBID_TEST_DATABASE").unwrap()))
}

impl Database {
    /// Runs statements on a user's ledger, and returns what they print.
    pub fn sql_as(&self, user: &str, sql: &str) -> String {
        self.sql(&format!(
            "DO $$ BEGIN PERFORM ibid.take_turn(owner, name, FALSE, '0') FROM ibid.users WHERE name = '{user}'; END $$;
             SET search_path = ibid_user; {sql}; DO $$ BEGIN PERFORM ibid.end_turn(); END $$"
        ))
    }
}

#[test]
fn the_same_tests_pass_on_postgresql() {
    // Past the harness, which hides what a passing test prints.
    let say = |line: &str| drop(writeln!(std::io::stderr(), "{line}"));
    if !cfg!(feature = "postgres") || env::var_os("IBID_TEST_DATABASE").is_none() {
        return say("left out: the second run of these tests needs the PostgreSQL that .ci/run starts");
    }
    let mut tests = Command::new(env::current_exe().unwrap());
    let output = tests.env(SECOND_RUN, "1").args(LEFT_OUT.iter().flat_map(|name| ["--skip", name])).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !report.contains(" 0 passed"), "{report}");
    say(&format!("on PostgreSQL: {}", report.trim_end().lines().last().unwrap_or_default()));
}
