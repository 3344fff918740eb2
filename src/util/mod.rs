//! Plumbing that knows nothing of chats.

mod agent;
mod beside;
pub(crate) mod deletion;
pub(crate) mod files;
mod helper;
mod prefetch;
mod runs;
mod top;

pub(crate) use self::agent::{agent_config, proxy_for};
pub(crate) use self::beside::beside;
pub(crate) use self::helper::{engage, has_helper, share, with_helper};
pub(crate) use self::prefetch::{prefetch, prefetch_line};
pub(crate) use self::runs::merge_runs;
pub(crate) use self::top::Top;
