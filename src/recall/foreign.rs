//! Keeps one project's rules out of another's pack, where they would be followed.

use std::ops::Range;

use super::Recaller;
use crate::error::{Error, Result};
use crate::judge::{holds_everywhere, lays_down_rule};
use crate::ledger::{Reader, Stored};
use crate::memory::answered;
use crate::search::Hit;
use crate::text::cues::Words;
use crate::text::{sentences, terms};
use crate::types::Role;

/// A rule is looked for in so much of a message that no dream may have read yet.
const READ_BYTES: usize = 8 << 10;
const FAULT: &str = "_fails_|_failed_|_failing_|_crashes_|_crashed_|_throws_|_panics_|_hangs_|_times_out_|_is_broken_|실패해|실패했|에러가|오류가|报错|失败了|崩溃";

impl Recaller<'_> {
    /// Inside a project, leaves out the hits that state a rule of another, or reply to one by saying it again.
    pub(crate) fn without_foreign_rules(&self, hits: Vec<Hit>) -> Result<Vec<Hit>> {
        let Some(own) = self.memories.project() else { return Ok(hits) };
        self.memories.ledger.read(|reader| {
            let mut kept = Vec::new();
            for hit in hits {
                let is_foreign = hit.message.project.as_deref().is_some_and(|project| project != own);
                if !(is_foreign && self.holds_rule(reader, &hit)?) {
                    kept.push(hit);
                }
            }
            Ok(kept)
        })
    }

    fn holds_rule(&self, reader: &Reader<'_>, hit: &Hit) -> Result<bool> {
        let turn = match reader.cited(self.memories.from, hit.cite) {
            Err(Error::NotFound(_)) => return Ok(true),
            turn => turn?,
        };
        if turn.message.role == Role::User {
            return Ok(rules(reader, &turn)?.iter().any(|rule| rule.start < hit.end && hit.start < rule.end));
        }
        let Some(asked) = answered(reader, self.memories.from, &turn)? else { return Ok(false) };
        let said = terms(&hit.message.text);
        let is_repeated = |rule: &Range<usize>| {
            asked.message.text.get(rule.clone()).is_some_and(|rule| !terms(rule).is_disjoint(&said))
        };
        Ok(rules(reader, &asked)?.iter().any(is_repeated))
    }
}

fn rules(reader: &Reader<'_>, turn: &Stored) -> Result<Vec<Range<usize>>> {
    let text = &turn.message.text;
    let is_local = |sentence: &str| lays_down_rule(sentence) && !holds_everywhere(sentence);
    let plain = sentences(&text[..text.floor_char_boundary(READ_BYTES)]).filter(|bytes| is_local(&text[bytes.clone()]));
    // The judge may take a report of a fault for a fact about the project, and its cure is of use anywhere.
    let is_no_report = |bytes: &Range<usize>| text.get(bytes.clone()).is_none_or(|said| !Words::new(said).has(FAULT));
    Ok(reader.project_statements(turn.row)?.into_iter().filter(is_no_report).chain(plain).collect())
}
