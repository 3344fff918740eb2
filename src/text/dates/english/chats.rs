//! Phrases that count conversations.

use super::words::{CHAT, CHATS, MEASURES, THROUGH, cardinal, ends_clause, ordinal};
use crate::text::dates::When;
use crate::text::dates::cursor::Cursor;

pub(super) fn chats(c: &mut Cursor) -> Option<When> {
    let number = |c: &mut Cursor| {
        c.eat("#");
        cardinal(c).filter(|&n| n > 0 && !c.sees(MEASURES)).map(i32::unsigned_abs)
    };
    c.eat("in|during|from|between|across|over");
    let ours = c.eat("our|my");
    let the = !ours && c.eat("the");
    if c.eat(CHAT) || c.eat(CHATS) {
        if c.eat("before last|before the last one|before our last one") {
            return Some(When::ChatsAgo(2));
        }
        let first = number(c).filter(|_| !ours && !the)?;
        let last = c.attempt(|c| {
            (c.eat(THROUGH) || c.eat("and")).then_some(())?;
            c.eat(CHAT);
            number(c).filter(|&last| last > first)
        });
        return Some(last.map_or(When::NthChat(first), |last| When::ChatRange(first, last)));
    }
    if let Some(count) = c.attempt(|c| number(c).filter(|_| (c.eat(CHATS) || c.eat(CHAT)) && c.eat("ago|back"))) {
        return Some(When::ChatsAgo(count));
    }
    let when = if c.eat("second to last|second last|next to last|penultimate") {
        When::ChatsAgo(2)
    } else if c.eat("last|previous|latest|most recent|prior") {
        When::ChatsAgo(1)
    } else {
        c.eat("very");
        When::NthChat(ordinal(c).filter(|&n| n > 0)?.unsigned_abs())
    };
    if c.eat("time") {
        // "When was the last time I ran?" asks for a time, and names none.
        let talked = c.attempt(|c| c.need("we|that we").and_then(|()| c.need("talked|spoke|chatted")));
        let alone = !the && !ours && when == When::ChatsAgo(1) && (ends_clause(c) || c.sees("you"));
        return (talked.is_some() && !(the && c.sees("about")) || alone).then_some(when);
    }
    if let (When::NthChat(1), Some(last)) = (when, c.attempt(|c| number(c).filter(|_| c.eat(CHATS)))) {
        return Some(When::ChatRange(1, last));
    }
    ((ours || !c.sees("talk")) && c.eat(CHAT) && !c.sees("of|id|token|key|cookie")).then_some(when)
}
