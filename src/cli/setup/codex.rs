//! Edits Codex's `config.toml`, and leaves its comments, order and layout as they are.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::launch::Launch;

/// With `None`, takes ibid's server out. An error says what is wrong with the file.
pub fn with_server(text: &str, launch: Option<&Launch>) -> Result<String, String> {
    let mut settings: DocumentMut = text.parse().map_err(|error| format!("it is not TOML: {error}"))?;
    let before = settings.to_string();
    match launch {
        Some(launch) => {
            let server = table(table(settings.as_table_mut(), "mcp_servers")?, "ibid")?;
            set(server, "command", launch.program.as_str().into());
            set(server, "args", Array::from_iter(&launch.arguments).into());
            let mut names = server.get("env_vars").and_then(Item::as_array).cloned().unwrap_or_default();
            let is_new = |name: &&String| names.iter().all(|known| known.as_str() != Some(name));
            names.extend(launch.passed_on.iter().filter(is_new).collect::<Vec<_>>());
            if !names.is_empty() {
                set(server, "env_vars", names.into());
            }
            for (name, value) in &launch.variables {
                set(table(server, "env")?, name, value.into());
            }
        }
        None => {
            let servers = settings.get_mut("mcp_servers").and_then(Item::as_table_like_mut);
            let removed = servers.and_then(|servers| servers.remove("ibid"));
            // The comments above a table belong to it, and those of the first may be about the whole file.
            let above = removed.as_ref().and_then(|server| server.as_table()?.decor().prefix()?.as_str());
            if let Some(comments) = above.filter(|above| above.contains('#')) {
                settings.set_trailing(format!("{comments}{}", settings.trailing().as_str().unwrap_or_default()));
            }
        }
    }
    Ok(match settings.to_string() {
        after if after == before => text.into(),
        after if text.contains("\r\n") => after.replace("\r\n", "\n").replace('\n', "\r\n"),
        after => after,
    })
}

fn table<'a>(parent: &'a mut dyn TableLike, name: &str) -> Result<&'a mut dyn TableLike, String> {
    if !parent.contains_key(name) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(name, Item::Table(new));
    }
    parent.get_mut(name).and_then(Item::as_table_like_mut).ok_or_else(|| format!("its `{name}` is not a table"))
}

/// Sets a string or a list of them, unless it is so already.
fn set(table: &mut dyn TableLike, name: &str, mut value: Value) {
    fn strings(value: &Value) -> Vec<Option<&str>> {
        value.as_array().map_or_else(|| vec![value.as_str()], |items| items.iter().map(Value::as_str).collect())
    }
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) if strings(old) == strings(&value) => {}
        Some(old) => {
            value.decor_mut().clone_from(old.decor());
            *old = value;
        }
        None => drop(table.insert(name, value.into())),
    }
}
