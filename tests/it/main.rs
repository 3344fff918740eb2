//! ibid as its users meet it: the real binary and the public library, with the real model and indexes.

#![cfg(feature = "cli")]

mod both;
mod building;
mod cancelling;
mod closed;
#[cfg(all(feature = "serve", feature = "postgres", target_os = "linux"))]
mod cluster;
mod damage;
mod disk;
mod documents;
mod dreaming;
mod eval;
mod export_parts;
mod forgetting;
#[cfg(all(feature = "serve", target_os = "linux"))]
mod handover;
mod home;
#[cfg(feature = "serve")]
mod hooks;
mod importing;
mod invitations;
mod kinds;
mod large;
mod layers;
mod library;
mod llm;
mod losses;
mod mail;
#[cfg(feature = "serve")]
mod mcp;
mod memory;
mod models;
#[cfg(feature = "serve")]
mod mounted;
mod mutations;
mod old_stores;
mod passwords;
#[path = "../postgres/mod.rs"]
mod postgres;
mod processes;
mod projects;
mod ranking;
#[cfg(unix)]
mod read_only;
mod records;
mod retention;
mod searching;
mod secrecy;
mod secret_paths;
mod sequences;
#[cfg(feature = "serve")]
mod serve;
#[cfg(feature = "serve")]
mod serve_access;
#[cfg(feature = "serve")]
mod serve_client;
#[cfg(feature = "serve")]
mod serve_limits;
#[cfg(feature = "serve")]
mod serve_page;
#[cfg(feature = "serve")]
mod serve_policy;
#[cfg(feature = "serve")]
mod serve_refusals;
#[cfg(feature = "serve")]
mod serve_tokens;
#[cfg(feature = "serve")]
mod serve_upkeep;
#[cfg(feature = "serve")]
mod serve_users;
#[cfg(feature = "serve")]
mod serve_watching;
mod settings;
#[cfg(all(feature = "serve", unix))]
mod setup;
mod sync;
mod sync_agents;
mod sync_documents;
mod traces;
mod undoing;
