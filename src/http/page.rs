//! The page's files, embedded in the program.

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &embedded![
    "api.js",
    "base.css",
    "chart.js",
    "chat.css",
    "chat.js",
    "controls.css",
    "controls.js",
    "dom.js",
    "dreams.js",
    "editor.js",
    "filters.js",
    "format.js",
    "icon.svg",
    "index.html",
    "keys.js",
    "main.js",
    "markdown.js",
    "memory.css",
    "memory.js",
    "notices.js",
    "panel.js",
    "route.js",
    "rows.js",
    "search.css",
    "search.js",
    "session.js",
    "settings.js",
    "statement.js",
    "text.js",
];

/// A file's content type and body.
pub fn file(name: &str) -> Option<(&'static str, &'static str)> {
    let (_, body) = FILES.iter().find(|(known, _)| *known == name)?;
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    Some((content_type, body))
}
