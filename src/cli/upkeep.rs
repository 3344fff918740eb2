//! `doctor`, `backup` and `restore`.

use std::path::Path;

use indicatif::HumanBytes;
use serde_json::json;

use crate::advice::advised;
use crate::context::Context;
use crate::output::{Finished, Outcome, counted, one_line};

pub fn doctor(cx: &mut Context, repair: bool) -> Finished {
    let ibid = cx.open()?;
    let mut diagnosis = if repair { ibid.repair() } else { ibid.doctor() }?;
    for finding in &mut diagnosis.findings {
        (finding.detail, finding.cure) = (advised(&finding.detail), finding.cure.as_deref().map(advised));
    }
    #[cfg_attr(not(feature = "serve"), expect(unused_mut, reason = "only a server has clients"))]
    let mut report = json!(diagnosis);
    // The exit status speaks of the store alone.
    #[cfg(feature = "serve")]
    let clients = crate::setup::connections(&cx.options.home_dir()?);
    #[cfg(feature = "serve")]
    (report["clients"] = json!(clients));
    cx.print(&report, |out, _| {
        for finding in &diagnosis.findings {
            let state = match (finding.ok, finding.repaired) {
                (_, true) => "mended",
                (true, _) => "ok",
                (false, _) => "FAULT",
            };
            writeln!(out, "{state:7}{:15}{}", finding.part, one_line(&finding.detail))?;
            finding.cure.iter().try_for_each(|cure| writeln!(out, "{:22}{}.", "", one_line(cure)))?;
        }
        if diagnosis.findings.is_empty() {
            writeln!(out, "There is no store yet. Start with `ibid import PATH`.")?;
        }
        #[cfg(feature = "serve")]
        clients.iter().try_for_each(|client| crate::setup::describe(out, client))?;
        Ok(())
    })?;
    Ok(if diagnosis.sound { Outcome::found(!diagnosis.findings.is_empty()) } else { Outcome::Unsound })
}

pub fn backup(cx: &mut Context, file: &Path) -> Finished {
    cx.open()?.backup(file)?;
    let (path, bytes) = (file.to_string_lossy(), file.metadata()?.len());
    cx.print(&json!({ "path": path, "bytes": bytes }), |out, _| {
        writeln!(out, "Wrote {} ({}). Forgetting does not reach a backup.", one_line(&path), HumanBytes(bytes))
    })?;
    Ok(Outcome::Done)
}

pub fn restore(cx: &mut Context, file: &Path) -> Finished {
    let report = cx.open()?.restore(file)?;
    cx.print(&report, |out, report| {
        writeln!(out, "Restored {}.", counted(report.messages, "message"))?;
        if report.forgotten > 0 {
            writeln!(out, "Left out {} that this store had forgotten.", counted(report.forgotten, "message"))?;
        }
        report.settings.iter().try_for_each(|outcome| writeln!(out, "{}", one_line(outcome)))?;
        report.replaced.iter().try_for_each(|folder| {
            writeln!(
                out,
                "What it replaced is in {}\nDelete that once all is well.",
                one_line(&folder.to_string_lossy())
            )
        })
    })?;
    Ok(Outcome::Done)
}
