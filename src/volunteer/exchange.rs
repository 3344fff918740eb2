//! From a passage that bears on a prompt to what is worth telling: what was asked then, and what came of it.

use super::bearing::telling_words;
use crate::error::Result;
use crate::ledger::{Reader, Stored, Viewpoint};
use crate::search::{Hit, LONGEST_NUDGE, Offer};
use crate::text::cues::Words;
use crate::text::sentences;
use crate::types::Role;

/// An agent says something between every few tool calls.
const REACH: u32 = 40;
const ASKED_BYTES: usize = 320;
const SAID_BYTES: usize = 560;
const ABOUT_TO: &str = "_let_me_|_i_ll_|_i_will_|_let_s_|겠습니다|볼게요|让我|我来|我先";

pub(super) struct Exchange {
    pub asked: Option<Hit>,
    /// `None` where the assistant only said what it was about to do.
    pub said: Option<Hit>,
}

impl Exchange {
    pub fn around(reader: &Reader<'_>, from: &Viewpoint, hit: &Hit) -> Result<Self> {
        let turn = reader.cited(from, hit.cite)?;
        let spoken = |after: bool| -> Result<_> {
            let turns = reader.beside(from, &turn, after, REACH)?.into_iter();
            Ok(turns.filter(|turn| turn.message.role != Role::Tool && turn.message.kind.is_none()))
        };
        let asked = match hit.message.role {
            Role::User => Some(hit.clone()),
            _ => spoken(false)?.find(|earlier| earlier.message.role == Role::User).and_then(Hit::opening),
        };
        let said = match hit.message.role {
            Role::Assistant if offer(&hit.message.text).is_some() => Some(hit.clone()),
            _ => last_word(spoken(true)?),
        };
        // A "yes" or an "option 2" says nothing out of its chat.
        let asked = asked.filter(|asked| !telling_words(&asked.message.text).is_empty());
        Ok(Self { asked: asked.map(|asked| cut(&asked, ASKED_BYTES)), said: said.map(|said| cut(&said, SAID_BYTES)) })
    }

    pub fn passages(&self) -> impl Iterator<Item = &Hit> {
        self.asked.iter().chain(&self.said)
    }
}

/// `None` for "Understood", and for "Good catch. Let me look at the tests", which say nothing of the matter.
fn offer(reply: &str) -> Option<Offer> {
    let (intents, rest): (Vec<&str>, Vec<&str>) =
        sentences(reply).map(|bytes| &reply[bytes]).partition(|sentence| Words::new(sentence).has(ABOUT_TO));
    let (rest, fewest_words) = (rest.join(" "), if intents.is_empty() { 2 } else { 5 });
    (telling_words(&rest).len() >= fewest_words).then(|| Offer::of(&rest).max(Offer::Reply))
}

/// The best that the assistant offered before the user went on to something else, and of equals the latest.
fn last_word(later: impl Iterator<Item = Stored>) -> Option<Hit> {
    let (mut best, mut is_nudged) = (None::<(Offer, Hit)>, false);
    for turn in later {
        if turn.message.role == Role::User {
            // "Fix it" goes on with the matter, once.
            let is_settled = best.as_ref().is_some_and(|(offer, _)| *offer == Offer::Fix);
            if is_settled || is_nudged || turn.message.text.len() > LONGEST_NUDGE {
                break;
            }
            is_nudged = true;
        } else if let Some(opening) = Hit::opening(turn)
            && let Some(offer) = offer(&opening.message.text)
        {
            let least = if is_nudged { Offer::Fix } else { Offer::Reply };
            if offer >= least && best.as_ref().is_none_or(|(so_far, _)| offer >= *so_far) {
                best = Some((offer, opening));
            }
        }
    }
    best.map(|(_, said)| said)
}

/// Whole sentences up to `bytes`: from the passage's start, unless that leaves out all that matched.
fn cut(hit: &Hit, bytes: usize) -> Hit {
    let text = &hit.message.text;
    let first_match = hit.matches.first().map_or(0, |found| found.start);
    let mut sentences = sentences(text).skip_while(|one| first_match >= bytes && one.end <= first_match).peekable();
    let start = sentences.peek().map_or(0, |first| first.start);
    let end = sentences.map(|one| one.end).take_while(|end| end - start <= bytes).last();
    hit.narrowed(start..end.unwrap_or_else(|| text.floor_char_boundary(start + bytes)))
}
