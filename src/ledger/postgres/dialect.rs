//! Spells one of the ledger's statements for PostgreSQL.

use std::sync::LazyLock;

use regex::Regex;

/// All that a statement may use which is not the same on both databases.
const SPELLINGS: [(&str, &str); 8] = [
    (r"IN \(SELECT value FROM json_each\((\?\d+)\)\)", "= ANY($1)"),
    (r"\?(\d+)", "$$$1"),
    (r" INDEXED BY \w+", ""),
    // SQLite takes these joins in their written order, each by a look-up. So must a plan that is to suit every user.
    (
        r"(?:CROSS|(LEFT)) JOIN (\w+) (\w+) ON ((?:(?: AND )?[\w.]+ [=>] (?:coalesce\([\w., ]+\)|[\w.$']+))+)",
        "$1 JOIN LATERAL (SELECT * FROM $2 $3 WHERE $4 OFFSET 0) $3 ON TRUE",
    ),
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
