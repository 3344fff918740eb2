//! Signals to a child and its own children, and the processor time that they took.

use std::fs;
use std::process::Command;

/// Linux reports times in these, whatever the kernel's own rate.
const TICKS_A_SECOND: f64 = 100.0;

/// The fields of `/proc/ID/stat` from the state on.
fn stat(process: u32) -> Option<Vec<String>> {
    let line = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    Some(line.rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
}

pub fn children(parent: u32) -> Vec<u32> {
    let all = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    all.filter(|&process| stat(process).is_some_and(|fields| fields[1] == parent.to_string())).collect()
}

pub fn has_ended(process: u32) -> bool {
    stat(process).is_none_or(|fields| fields[0] == "Z")
}

pub fn is_frozen(process: u32) -> bool {
    stat(process).is_some_and(|fields| fields[0] == "T")
}

/// One that has just ended by itself is no failure.
pub fn signal(name: &str, processes: &[u32]) {
    let ids: Vec<String> = processes.iter().map(u32::to_string).collect();
    Command::new("sh").args(["-c", &format!("kill -s {name} {}", ids.join(" "))]).output().unwrap();
}

/// Of a process and its children, living or ended.
pub fn cpu_seconds(parent: u32) -> f64 {
    let family = children(parent).into_iter().chain([parent]).filter_map(stat);
    let ticks = |fields: Vec<String>| fields[11..15].iter().map(|field| field.parse::<f64>().unwrap()).sum::<f64>();
    family.map(ticks).sum::<f64>() / TICKS_A_SECOND
}
