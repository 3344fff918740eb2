//! Holds each folder of `src` to the order of the table in ARCHITECTURE.md.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The first name of the path at the start of `text`, or of each path in a `{…}` group there.
fn first_names(text: &str) -> Vec<&str> {
    let (mut depth, mut starts) = (0, vec![0]);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match character {
            _ if depth == 0 => break,
            '{' | ',' if depth == 1 => starts.push(at + 1),
            _ => {}
        }
    }
    let name = |start: usize| text[start..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    starts.into_iter().filter_map(name).filter(|name| !name.is_empty()).collect()
}

/// Each file's code by its module's path, without comments and test modules.
fn modules(src: &Path) -> BTreeMap<PathBuf, String> {
    let (mut modules, mut for_tests) = (BTreeMap::new(), Vec::new());
    let left_out = Regex::new(r"(?m)^\s*//.*$|^#\[cfg\(test\)\]\nmod \w+ \{(?s:.*?)^\}").unwrap();
    for file in walkdir::WalkDir::new(src).into_iter().map(|file| file.unwrap().into_path()) {
        if file.extension().is_some_and(|end| end == "rs") {
            let mut module = file.strip_prefix(src).unwrap().with_extension("");
            if module.ends_with("mod") || module == Path::new("lib") {
                module.pop();
            }
            let code = fs::read_to_string(&file).unwrap().replace('\r', "");
            let declared = captures(r"#\[cfg\(test\)\]\s*(?:pub\S* )?mod (\w+);", &code);
            for_tests.extend(declared.iter().map(|name| module.join(name)));
            modules.insert(module, left_out.replace_all(&code, "").into_owned());
        }
    }
    modules.retain(|module, _| !for_tests.iter().any(|tests| module.starts_with(tests)));
    modules
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let architecture = fs::read_to_string(root.join("ARCHITECTURE.md")).unwrap();
    let table = architecture.split_once("| Folder |").unwrap().1.lines().skip(1).take_while(|row| row.starts_with('|'));
    let order: Vec<String> = table.flat_map(|row| captures(r"`(\w+)", row.split('|').nth(1).unwrap())).collect();
    let rank = |folder: &str| order.iter().position(|listed| listed == folder);

    let mut modules = modules(&root.join("src"));
    let (lib, mut exported_from) = (modules.remove(Path::new("")).unwrap(), BTreeMap::new());
    for export in Regex::new(r"use (?:crate::|self::)?(\w+)::([^;]+);").unwrap().captures_iter(&lib) {
        exported_from.extend(captures(r"(\w+)", &export[2]).into_iter().map(|name| (name, export[1].to_owned())));
    }
    assert_eq!(exported_from["Ibid"], "api");

    // An indented `super` may be that of a module within the file.
    let (paths, mut faults) = (Regex::new(r"(?m)\bcrate::|^(?:pub\S* )?use (?:super::)+").unwrap(), Vec::new());
    // The binary is a crate of its own, which the compiler holds to the public library.
    for (module, code) in modules.iter().filter(|(module, _)| !module.starts_with("cli")) {
        let folder = module.iter().next().unwrap().to_str().unwrap();
        let own = rank(folder).unwrap_or_else(|| panic!("the table in ARCHITECTURE.md lacks `{folder}`"));
        let reaches_root = |start: &str| start == "crate::" || start.matches("super").count() == module.iter().count();
        let starts = paths.find_iter(code).filter(|start| reaches_root(start.as_str()));
        for name in starts.flat_map(|start| first_names(&code[start.end()..])) {
            // What `lib.rs` itself defines is part of the public face.
            let from = if rank(name).is_some() { name } else { exported_from.get(name).map_or("api", String::as_str) };
            if rank(from) > Some(own) {
                faults.push(format!("{} imports `{name}`, of `{from}`", module.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_group_gives_the_first_name_of_each_path() {
    assert_eq!(first_names("store::{Input, Store};"), ["store"]);
    assert_eq!(
        first_names("{\n    Error, dream::{Dream, log}, recall::Pack,\n}; f(a, b)"),
        ["Error", "dream", "recall"]
    );
}
