//! Edits a client's JSON settings, and leaves their comments, order and layout as they are.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::launch::{Launch, hook_program};

/// What is wrong with the file.
type Edited = Result<String, String>;

fn parsed(text: &str) -> Result<(CstRootNode, CstObject), String> {
    // Beyond comments and trailing commas, no client would read the file, and its user had better hear so.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options).map_err(|error| format!("it is not JSON: {error}"))?;
    let settings = root.object_value_or_create().ok_or("it holds no JSON object")?;
    Ok((root, settings))
}

pub fn value(text: &str) -> Result<Value, String> {
    let (_root, settings) = parsed(text)?;
    Ok(settings.to_serde_value().unwrap_or_default())
}

/// With `None`, takes ibid's server out.
pub fn with_server(text: &str, launch: Option<&Launch>) -> Edited {
    let (root, settings) = parsed(text)?;
    match launch {
        Some(launch) => merge(&object(&object(&settings, "mcpServers")?, "ibid")?, &launch.entry())?,
        None => {
            let Some(server) = settings.object_value("mcpServers").and_then(|servers| servers.get("ibid")) else {
                return Ok(text.into());
            };
            server.remove();
            remove_if_empty(&settings, "mcpServers");
        }
    }
    Ok(root.to_string())
}

/// With `None`, takes ibid's hooks out. One that is there stays in its place, since Codex trusts a hook by that.
pub fn with_hooks(text: &str, launch: Option<&Launch>) -> Edited {
    let (root, settings) = parsed(text)?;
    let (mut missing, before) = (launch.map_or(Vec::new(), |launch| launch.events.to_vec()), root.to_string());
    for (event, group, hook) in own_hooks(&settings) {
        match launch.zip(missing.iter().position(|wanted| *wanted == event)) {
            Some((launch, at)) => {
                missing.remove(at);
                merge(&hook, &json!({ "command": launch.hook }))?;
            }
            None => {
                hook.remove();
                if group.array_value("hooks").is_some_and(|left| left.elements().is_empty()) {
                    group.remove();
                }
                remove_if_empty(&object(&settings, "hooks")?, &event);
                remove_if_empty(&settings, "hooks");
            }
        }
    }
    for (event, launch) in missing.into_iter().zip(launch.into_iter().cycle()) {
        let groups = object(&settings, "hooks")?.array_value_or_create(event);
        let hook = json!({ "type": "command", "command": launch.hook, "timeout": launch.client.hook_timeout() });
        groups.ok_or_else(|| format!("its `hooks.{event}` is not a list"))?.append(input(&json!({ "hooks": [hook] })));
    }
    Ok(Some(root.to_string()).filter(|after| *after != before).unwrap_or_else(|| text.into()))
}

/// Each event that runs `ibid hook`, with the program that it names.
pub fn hooks(text: &str) -> Result<Vec<(String, String)>, String> {
    let (_root, settings) = parsed(text)?;
    Ok(own_hooks(&settings).into_iter().filter_map(|(event, _, hook)| Some((event, program(&hook)?))).collect())
}

/// Each with its event and its group.
fn own_hooks(settings: &CstObject) -> Vec<(String, CstObject, CstObject)> {
    let objects = |list: Option<CstArray>| {
        list.map(|list| list.elements()).unwrap_or_default().into_iter().filter_map(|element| element.as_object())
    };
    let mut own = Vec::new();
    for event in settings.object_value("hooks").map(|hooks| hooks.properties()).unwrap_or_default() {
        let name = event.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
        for group in objects(event.array_value()) {
            let hooks = objects(group.array_value("hooks")).filter(|hook| program(hook).is_some());
            own.extend(hooks.map(|hook| (name.clone(), group.clone(), hook)));
        }
    }
    own
}

fn program(hook: &CstObject) -> Option<String> {
    hook_program(hook.get("command")?.to_serde_value()?.as_str()?)
}

fn object(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(name).ok_or_else(|| format!("its `{name}` is not an object"))
}

/// Sets what differs, and so keeps whatever the user has added.
fn merge(target: &CstObject, fields: &Value) -> Result<(), String> {
    for (name, value) in fields.as_object().into_iter().flatten() {
        match target.get(name) {
            None => drop(target.append(name, input(value))),
            Some(_) if value.is_object() => merge(&object(target, name)?, value)?,
            Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
            Some(old) => old.set_value(input(value)),
        }
    }
    Ok(())
}

/// One that holds a comment is not empty.
fn remove_if_empty(parent: &CstObject, name: &str) {
    let is_empty = |text: String| text.chars().all(|c| c.is_whitespace() || "{}[]".contains(c));
    if let Some(field) = parent.get(name).filter(|field| field.value().is_some_and(|value| is_empty(value.to_string())))
    {
        field.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(yes) => CstInputValue::Bool(*yes),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect()),
    }
}
