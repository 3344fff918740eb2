//! What ibid tells a coding agent without being asked: a briefing when a session starts, and a reminder at a prompt.
//!
//! Nobody asked, so the bar is higher than for a recall, and silence is the usual answer.

mod bearing;
mod briefing;
mod exchange;
mod reminder;
mod session;
mod sheet;
mod told;

pub(crate) use self::session::AtHand;
pub use self::session::Session;
use crate::recall::Recaller;

/// All that speaking unasked uses of a store.
pub(crate) struct Volunteer<'a> {
    pub recaller: Recaller<'a>,
    pub session: &'a Session,
    pub at_hand: AtHand,
}
