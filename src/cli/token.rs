//! `token`.

use ibid::http::{Grant, Token, TokenKind, Tokens};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::output::{Finished, Outcome, complain, one_line};
use crate::render::{CITE, DETAIL, day};

#[derive(clap::Subcommand)]
pub enum TokenCommand {
    /// Print a new token for --user. With --in, it never leaves that project
    Create {
        /// What it is for
        #[arg(long)]
        name: Option<String>,
        /// It may change nothing
        #[arg(long)]
        read_only: bool,
        /// For no one user: it acts for whichever a request names in the header Ibid-User
        #[arg(long, group = "kind")]
        service: bool,
        /// For an administrator: it manages users, their tokens and the policy, and reads no chat or memory
        #[arg(long, group = "kind")]
        admin: bool,
        /// For Prometheus: it reads the metrics, and nothing else
        #[arg(long, group = "kind")]
        metrics: bool,
    },
    /// List every user's tokens
    List,
    /// End a token, also in a server that is running
    Revoke {
        /// Its id in the list, or the token itself
        id: String,
    },
}

#[derive(Serialize)]
struct Created {
    token: String,
    #[serde(flatten)]
    record: Token,
}

pub fn run(cx: &mut Context, command: &TokenCommand) -> Finished {
    let tokens = Tokens::of(&cx.options)?;
    match command {
        TokenCommand::Create { name, read_only, service, admin, metrics } => {
            let kinds = [(*service, TokenKind::Service), (*admin, TokenKind::Admin), (*metrics, TokenKind::Metrics)];
            let kind = kinds.into_iter().find_map(|(is_asked, kind)| is_asked.then_some(kind));
            // It would reach further than it seems to.
            if kind.is_some() && cx.user != "default" {
                let advice = "this kind of token belongs to no one user. Leave out --user, and unset IBID_USER";
                return Err(ibid::Error::Invalid(advice.into()).into());
            }
            let mut grant = kind.map_or_else(|| Grant::new(&cx.user), Grant::of_kind);
            (grant.project, grant.read_only) = (cx.viewpoint.clone(), *read_only);
            let (token, record) = tokens.create(grant, name.clone())?;
            if !cx.json {
                complain("note", &format!("Token {} is shown only this once.", record.id));
            }
            cx.print(&Created { token, record }, |out, created| writeln!(out, "{}", created.token))?;
        }
        TokenCommand::List => {
            let (records, zone) = (tokens.list()?, cx.now().time_zone().clone());
            cx.print(&json!({ "tokens": records }), |out, _| {
                for Token { id, name, created, grant, .. } in &records {
                    let labels = [
                        name.clone(),
                        grant.project.as_ref().map(|project| format!("in {project}")),
                        grant.read_only.then(|| "read-only".to_owned()),
                        Some(day(*created, &zone)),
                    ];
                    let labels = one_line(&labels.into_iter().flatten().collect::<Vec<_>>().join(" · "));
                    let whose = match grant.kind {
                        TokenKind::User => one_line(&grant.user),
                        kind => format!("({kind:?})").to_lowercase(),
                    };
                    writeln!(out, "{CITE}{id}{CITE:#}  {whose}  {DETAIL}{labels}{DETAIL:#}")?;
                }
                if records.is_empty() { writeln!(out, "No tokens. `ibid token create` makes one.") } else { Ok(()) }
            })?;
            return Ok(Outcome::found(!records.is_empty()));
        }
        TokenCommand::Revoke { id } => {
            let id = tokens.revoke(id)?;
            cx.print(&json!({ "revoked": id }), |out, _| writeln!(out, "Revoked {id}."))?;
        }
    }
    Ok(Outcome::Done)
}
