//! The public methods that serve a coding agent's hooks.

use crate::ledger::Viewpoint;
use crate::recall::Recaller;
use crate::sync::Syncer;
use crate::util::files::without_waiting;
use crate::volunteer::Volunteer;
use crate::{Ibid, Result, Session};

/// These speak unasked, so they say nothing in an excluded project or a `no-memory` chat, and they fail where they would
/// have to wait for a lock. Unless the store is seen from [`within`](Ibid::within) a project, they look from the
/// session's. [`sync_log`](Ibid::sync_log) serves the end of a turn.
impl Ibid {
    /// What an agent should know as a session starts, in about 600 tokens: the user's instructions, the project's rules
    /// and decisions, and its last chats.
    pub fn briefing(&self, session: &Session) -> Result<Option<String>> {
        self.volunteer(session, |volunteer| volunteer.briefing())
    }

    /// What other chats and the memories have to say to a prompt, if they clearly bear on it and the session has not
    /// been told. It is `None` far more often than not.
    pub fn reminder(&self, session: &Session, prompt: &str) -> Result<Option<String>> {
        self.volunteer(session, |volunteer| volunteer.reminder(prompt))
    }

    fn volunteer(
        &self,
        session: &Session,
        speak: impl FnOnce(Volunteer<'_>) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        if !self.store.ledger.exists() {
            return Ok(None);
        }
        without_waiting(|| {
            let at_hand = self.store.ledger.read(|reader| session.at_hand(reader))?;
            // The agent's `cd` moves the folder, and the user may have moved the chat, so what is stored comes first.
            let here = match (&self.viewpoint, &at_hand.project, &session.folder) {
                (Viewpoint::Outside, Some(project), _) => self.within(project),
                (Viewpoint::Outside, None, Some(folder)) => self.within_folder(folder)?,
                _ => self.clone(),
            };
            let (memories, syncer) = (here.in_sight(), Syncer { store: &self.store, from: &here.viewpoint });
            if at_hand.is_out_of_memory || syncer.excludes(memories.project(), session.folder.as_deref())? {
                return Ok(None);
            }
            speak(Volunteer { recaller: Recaller { memories }, session, at_hand })
        })
    }
}
