//! ibid as its users meet it: the real binary and the public library, with the real model and indexes.

#![cfg(feature = "cli")]

mod eval;
mod home;
mod importing;
mod library;
mod models;
mod ranking;
mod searching;
mod sync;
