//! Spells one of the ledger's statements for PostgreSQL.

use std::sync::LazyLock;

use regex::Regex;

/// All that a statement may use which is not the same on both databases.
const SPELLINGS: [(&str, &str); 8] = [
    (r"IN \(SELECT value FROM json_each\((\?\d+)\)\)", "= ANY($1)"),
    (r"\?(\d+)", "$$$1"),
    // Both only steer SQLite's planner. Here joins are taken in the order that they are written.
    (r" INDEXED BY \w+", ""),
    (r"CROSS JOIN", "JOIN"),
    (r"ON CONFLICT \(", "ON CONFLICT (owner, "),
    (r"\bsqlite_sequence\b", "counters"),
    (r"\binstr\(", "strpos("),
    (r"CAST\(([\w.]+) AS BLOB\)", "bytes_of($1)"),
];

pub(super) fn spelled(sql: &str) -> String {
    static PATTERNS: LazyLock<[(Regex, &str); 8]> =
        LazyLock::new(|| SPELLINGS.map(|(pattern, spelling)| (Regex::new(pattern).expect("it is valid"), spelling)));
    PATTERNS.iter().fold(sql.to_owned(), |sql, (pattern, spelling)| pattern.replace_all(&sql, *spelling).into_owned())
}
