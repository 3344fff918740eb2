//! The page's files, embedded in the program.

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        [$(($name, include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &embedded![
    "api.js",
    "ask.js",
    "base.css",
    "cards.css",
    "chart.js",
    "chat.css",
    "chat.js",
    "controls.css",
    "controls.js",
    "days.js",
    "dialogs.js",
    "dom.js",
    "dreams.js",
    "drop.js",
    "editor.js",
    "excerpt.js",
    "filters.js",
    "forget.js",
    "format.js",
    "hidden.js",
    "icon.svg",
    "importing.css",
    "importing.js",
    "imports.js",
    "index.html",
    "instructions.js",
    "keys.js",
    "main.js",
    "markdown.js",
    "memory.css",
    "memory.js",
    "notices.js",
    "organise.js",
    "panel.js",
    "progress.js",
    "prose.css",
    "reasons.js",
    "recent.js",
    "record.js",
    "review.js",
    "route.js",
    "rows.js",
    "search.css",
    "search.js",
    "session.js",
    "settings.js",
    "statement.js",
    "text.js",
    "turn.js",
    "words-en.js",
    "words-ko.js",
    "words-zh.js",
    "words.js",
    "zip.js",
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
