//! Checks a store, names the cure for each fault, and applies it on request.

use std::path::Path;

use serde::Serialize;

use super::Store;
use crate::advice;
use crate::embed;
use crate::error::{Error, Result};
use crate::util::files;

/// The state of a store.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// No fault is left.
    pub sound: bool,
    /// One for each part that was checked. Empty if there is no store yet.
    pub findings: Vec<Finding>,
}

/// The state of one part.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Such as `ledger`, `keyword index` or `model`.
    pub part: &'static str,
    /// It has no fault, or none any more.
    pub ok: bool,
    /// It had a fault, which this call mended.
    pub repaired: bool,
    /// What was found.
    pub detail: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
}

impl Finding {
    fn sound(part: &'static str, detail: impl Into<String>) -> Self {
        Self { part, ok: true, repaired: false, detail: detail.into(), cure: None }
    }

    fn faulty(part: &'static str, detail: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { ok: false, cure: Some(cure.into()), ..Self::sound(part, detail) }
    }
}

/// Looks for a fault, and with `repair` mends it and looks again.
fn examine<F: Into<String>>(
    part: &'static str,
    repair: bool,
    fault: impl Fn() -> Result<Option<F>>,
    mend: impl FnOnce() -> Result<()>,
) -> Result<Finding> {
    let Some(found) = fault()? else { return Ok(Finding::sound(part, "sound")) };
    if !repair {
        return Ok(Finding::faulty(part, found, advice::REPAIR));
    }
    Ok(match mend().and_then(|()| fault()) {
        Ok(None) => Finding { repaired: true, ..Finding::sound(part, found) },
        Ok(Some(still)) => Finding::faulty(part, still, "Close other programs that use the store, and repair again"),
        Err(error) => Finding::faulty(part, found, error.to_string()),
    })
}

impl Store {
    pub fn doctor(&self, repair: bool) -> Result<Diagnosis> {
        let (ledger, indexes) = (&self.ledger, &self.indexes);
        let mut findings = match ledger.read(|reader| reader.fault()) {
            Ok(Some(problem)) | Err(Error::Damaged { problem, .. }) => {
                let cure = &format!(
                    "It was left untouched. {}, or move the store's folder away and import again",
                    advice::RESTORE
                );
                vec![Finding::faulty("ledger", format!("damaged: {problem}"), cure)]
            }
            Err(error) => return Err(error),
            Ok(None) if !ledger.exists() => Vec::new(),
            Ok(None) => vec![
                Finding::sound("ledger", "sound"),
                examine(
                    "erasure",
                    repair,
                    || self.erasure_fault(),
                    || self.purge().and_then(|_| ledger.copy_tombstones()),
                )?,
                examine("keyword index", repair, || indexes.keyword.fault(ledger), || indexes.keyword.rebuild(ledger))?,
                examine("vector index", repair, || indexes.vector.fault(ledger), || indexes.vector.rebuild(ledger))?,
                self.examine_model(repair)?,
                examine(
                    "permissions",
                    repair,
                    || Ok(is_shared(&self.dir).then_some("others may read the store")),
                    || files::restrict_tree(&self.dir),
                )?,
            ],
        };
        if repair {
            self.strike_deleted_folders()?;
        }
        findings.extend(self.set_aside().iter().map(|folder| Finding {
            cure: Some("Forgetting does not reach it. Delete that folder once all is well".into()),
            ..Finding::sound("old ledger", format!("a restore set it aside in {}", folder.display()))
        }));
        Ok(Diagnosis { sound: findings.iter().all(|finding| finding.ok), findings })
    }

    fn erasure_fault(&self) -> Result<Option<&'static str>> {
        Ok(if self.ledger.read(|reader| reader.unpurged())? > 0 {
            Some("forgotten text is still on disk")
        } else {
            (!self.ledger.tombstone_copy_is_whole()?).then_some("the spare list of what was forgotten is incomplete")
        })
    }

    fn examine_model(&self, repair: bool) -> Result<Finding> {
        let (model, pending) = self.ledger.read(|reader| Ok((reader.model()?, reader.pending()?)))?;
        let mut finding = match model.map(|model| model.name) {
            None => Finding::sound("model", "none yet"),
            Some(name) if self.models.supplies(&name) => Finding::sound("model", format!("{name}, from the program")),
            Some(name) => {
                let fault = || match embed::verify(&name) {
                    Ok(()) if !embed::is_cached(&name) => Ok(Some(format!("{name} is not on this machine"))),
                    verified => {
                        Ok(verified.and_then(|()| embed::load_embedder(&name)).err().map(|error| error.to_string()))
                    }
                };
                let fetch = || embed::evict(&name).and_then(|()| embed::load(&name, &*self.models.observer)).map(drop);
                let finding = examine("model", repair, fault, fetch)?;
                if finding.ok && !finding.repaired { Finding::sound("model", name) } else { finding }
            }
        };
        if pending > 0 && finding.ok {
            finding.detail += &format!("; {pending} chunks are not embedded yet");
            finding.cure = Some(advice::EMBED.into());
        }
        Ok(finding)
    }
}

/// The folder's own mode decides, as nothing in it can be reached otherwise.
#[cfg(unix)]
fn is_shared(dir: &Path) -> bool {
    dir.metadata().is_ok_and(|dir| std::os::unix::fs::MetadataExt::mode(&dir) & 0o077 != 0)
}

#[cfg(not(unix))]
fn is_shared(_: &Path) -> bool {
    false
}
