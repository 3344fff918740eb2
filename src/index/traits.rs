//! A message's labels and its plainest features, in two bytes.

use crate::ledger::Change;
use crate::text::{asks, cues};
use crate::types::{Kind, Role, SourceKind};

/// The role is in bits 0 and 1, the branch in 2 and 3, flags in 4 to 8, the kind in 9 to 11, and the shelf in 12 and 13.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Traits(pub(super) u16);

impl Traits {
    pub(super) const TIMED: u16 = 1 << 4;
    /// It ends on a question.
    pub const ASKS: u16 = 1 << 5;
    /// The speaker talks of themselves.
    pub const PERSONAL: u16 = 1 << 6;
    pub const NAMES_TIME: u16 = 1 << 7;
    pub const NAMES_NUMBER: u16 = 1 << 8;

    pub(super) fn new(message: &Change, names_time: bool) -> Self {
        let flags = [
            (Self::TIMED, message.time.is_some()),
            (Self::ASKS, asks(&message.text)),
            (Self::PERSONAL, cues::is_personal(&message.text)),
            (Self::NAMES_TIME, names_time),
            (Self::NAMES_NUMBER, cues::names_number(&message.text)),
        ];
        let is_of_a_chat = message.role != Role::Other && message.file.is_none();
        let shelf = if is_of_a_chat { SourceKind::Chat } else { SourceKind::of(message.kind) };
        let labels = message.role as u16
            | message.branch.map_or(0, |branch| branch as u16 + 1) << 2
            | message.kind.map_or(0, |kind| kind as u16 + 1) << 9
            | (shelf as u16) << 12;
        Self(flags.iter().filter(|(_, set)| *set).fold(labels, |bits, (flag, _)| bits | flag))
    }

    pub fn has(self, flag: u16) -> bool {
        self.0 & flag != 0
    }

    pub fn role(self) -> Role {
        Role::ALL.get(usize::from(self.0 & 3)).copied().unwrap_or(Role::Tool)
    }

    pub fn kind(self) -> Option<Kind> {
        Kind::ALL.get(usize::from(self.0 >> 9 & 7).checked_sub(1)?).copied()
    }

    /// What it is ranked among. A paste or an artifact is part of its chat, and an attached file is a document.
    #[inline]
    pub fn shelf(self) -> SourceKind {
        SourceKind::ALL[usize::from(self.0 >> 12 & 3)]
    }

    /// Turns are neighbours only within a thread. Tool output and files stand apart, so that they split no exchange.
    pub fn thread(self) -> u16 {
        self.0 >> 2 & 3 | u16::from(self.role() == Role::Tool) << 2 | (self.0 >> 12 & 3) << 3
    }

    /// An abandoned branch, a subagent's turn or tool output.
    pub fn is_aside(self) -> bool {
        self.thread() & 7 != 0
    }
}
