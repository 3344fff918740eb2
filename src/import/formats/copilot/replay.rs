//! Plays back the changes that VS Code logs to a session.

use serde_json::{Map, Value};

use crate::import::json::Json;

const REQUESTS: &str = "requests";
/// The paths in real logs have five steps at most.
const MAX_STEPS: usize = 16;

#[derive(Default)]
pub(super) struct Replay {
    pub session: Value,
    /// Requests that were cut from the list, as when an earlier one is edited.
    pub withdrawn: Vec<Value>,
    has_start: bool,
    /// In a log that lacks its first record: how many requests that record seems to have held.
    missing: usize,
}

pub(super) fn is_change(record: &Json) -> bool {
    matches!(record["kind"].label().as_deref(), Some("1" | "2" | "3")) && !record["k"].items().is_empty()
}

impl Replay {
    pub fn start(&mut self, session: &Json) {
        (self.session, self.has_start, self.missing) = (owned(session), true, 0);
    }

    /// `None` if the change does not fit the session.
    pub fn apply(&mut self, change: &Json) -> Option<()> {
        let steps = Some(change["k"].items()).filter(|steps| steps.len() <= MAX_STEPS)?;
        let is_of_requests = steps.first()?.text() == REQUESTS;
        let mut cut = index(&change["i"]);
        if is_of_requests && steps.len() == 1 {
            cut = cut.map(|cut| cut.saturating_sub(self.missing));
        }
        let place = steps.get(1).and_then(index).filter(|_| is_of_requests).map(|place| self.place(place));
        let mut target = &mut self.session;
        for (depth, step) in steps.iter().enumerate() {
            target = match index(step) {
                Some(at) => element(target, if depth == 1 { place.unwrap_or(Some(at))? } else { at })?,
                None => field(target, step.text())?,
            };
        }
        match change["kind"].label()?.as_str() {
            "2" => {
                let list = list(target)?;
                let cut_off = list.split_off(cut.unwrap_or(list.len()).min(list.len()));
                list.extend(change["v"].items().iter().map(owned));
                self.withdrawn.extend(cut_off.into_iter().filter(|_| is_of_requests && steps.len() == 1));
            }
            _ => *target = owned(&change["v"]),
        }
        Some(())
    }

    /// Where a request stands among those that the log has shown. A change is mostly to the latest.
    fn place(&mut self, logged: usize) -> Option<usize> {
        if !self.has_start {
            let known = self.session[REQUESTS].as_array().map_or(0, Vec::len);
            self.missing = self.missing.max(logged.saturating_sub(known.saturating_sub(1)));
        }
        logged.checked_sub(self.missing)
    }
}

fn owned(value: &Json) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

fn index(step: &Json) -> Option<usize> {
    if let Json::Number(number) = step { number.as_u64()?.try_into().ok() } else { None }
}

fn field<'a>(value: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    if value.is_null() {
        *value = Map::new().into();
    }
    Some(value.as_object_mut()?.entry(key).or_insert(Value::Null))
}

fn list(value: &mut Value) -> Option<&mut Vec<Value>> {
    if value.is_null() {
        *value = Value::Array(Vec::new());
    }
    value.as_array_mut()
}

fn element(value: &mut Value, at: usize) -> Option<&mut Value> {
    let list = list(value)?;
    if at == list.len() {
        list.push(Value::Null);
    }
    list.get_mut(at)
}
