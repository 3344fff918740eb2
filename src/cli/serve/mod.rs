//! `serve`, `ui` and `token`.

use crate::context::Context;
use crate::output::Finished;

#[derive(clap::Subcommand)]
pub enum ServeCommand {}

pub fn run(_: &mut Context, command: ServeCommand) -> Finished {
    match command {}
}
