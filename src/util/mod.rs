//! Plumbing that knows nothing of chats.

mod agent;
mod beside;
mod cancel;
mod claim;
pub(crate) mod deletion;
pub(crate) mod files;
mod helper;
pub(crate) mod mapped;
mod prefetch;
mod real_path;
mod runs;
mod top;

pub(crate) use self::agent::{agent_config, proxy_for};
pub(crate) use self::beside::beside;
pub use self::cancel::Cancel;
pub(crate) use self::cancel::{is_cancelled, unless_cancelled};
pub(crate) use self::claim::Claim;
pub(crate) use self::helper::{engage, has_helper, share, with_helper};
pub(crate) use self::prefetch::prefetch;
#[cfg(target_arch = "x86_64")]
pub(crate) use self::prefetch::prefetch_line;
pub(crate) use self::real_path::RealPath;
pub(crate) use self::runs::merge_runs;
pub(crate) use self::top::Top;
