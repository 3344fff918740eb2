//! The command or flag for each next step that the library suggests.

use ibid::advice::*;

const COMMANDS: &[(&str, &str)] = &[
    (NAME_HOME, "Name one with --home or IBID_HOME"),
    (CHECK_STORE, "Check --home and --user"),
    (LIFT, "until `ibid forget --lift`"),
    (EMBED, "Run `ibid embed`"),
    (CHANGE_MODEL, "until you run `ibid embed` with --model"),
    (GIVE_MODEL_FOLDER, "give a folder that holds the model with --model DIR"),
    (DIAGNOSE, "Run `ibid doctor`"),
    (REPAIR, "Run `ibid doctor --repair`"),
    (LOAD_SETTINGS, "run `ibid config load FILE` on a file of that name"),
    (RESTORE, "Run `ibid restore FILE` with a backup"),
    (NAME_BACKUP, "Name a file that `ibid backup` wrote"),
    (RESUME_MEMORY, "`ibid memory resume` ends the pause"),
    (ALLOW_SENSITIVE, "run `ibid config set sensitive on`"),
    (ALLOW_CHAT_SEARCH, "They can run `ibid config set chat-search on`"),
    (ERASE_MEMORY, "can erase the memory with `ibid memory forget ID`"),
    (SET_INSTRUCTIONS, "Only the user changes them, with `ibid memory instructions TEXT`, where \"\" erases them"),
    (LIST_HIDDEN, "`ibid memory hidden` lists that, and lifts it"),
    (DREAM_INSIDE, "Run `ibid --in PROJECT dream` for each"),
    (MOVE_CHAT, "Only `ibid chats set CHAT_ID --project NAME` takes one out"),
    (OPEN_PROJECT, "`ibid project set NAME --mode open` opens it"),
    (SET_LLM_CONTEXT, "Give its real size with --llm-context"),
    (RAISE_LLM_CONTEXT, "Raise --llm-context"),
    (CHECK_LLM_MODEL, "--llm-model"),
    (IMPORT, "use `ibid import`"),
    (NAME_ENCODING, "Say what it is, as in `ibid import --encoding cp949` (or gbk, shift_jis, windows-1252)"),
    (READ_DOCUMENTS, "`ibid import --documents` reads the documents in a folder or a zip"),
    (IMPORT_EDITS, "Run `ibid import` on the export first"),
    (CREATE_TOKEN, "`ibid token create` makes another"),
    (CREATE_USER, "`ibid token create --user NAME` starts them again, with an empty store"),
    (LIST_TOKENS, "Run `ibid token list`"),
    (ALLOW_HOST, "--allow-host adds one"),
    (ALLOW_ORIGIN, "--allow-origin adds one"),
];
/// A server's clients have parameters and routes of their own for these.
const NOT_FOR_CLIENTS: &[(&str, &str)] = &[
    (LIST_CHATS, "`ibid chats` lists them, and with --kind document, mail or event the others"),
    (LIST_PROJECTS, "`ibid project list` has their names"),
    (PICK_SOURCE, "Pick one with --source"),
    (CHECK_CITATION, "Check the citation, `--user`, and `--in` if its project is closed"),
    (LIST_MEMORIES, "`ibid memory list --all` lists them, and `--in` those of a project"),
    (LIST_VERSIONS, "`ibid memory history ID` lists them"),
    (LIST_DREAMS, "`ibid dream log` lists them"),
    (FIND_HIDDEN, "`ibid memory hidden` has the citations"),
    (LIST_SUGGESTIONS, "`ibid memory review` lists those that wait"),
    (MARK_MEMORY, "Use `ibid memory pin`, `lower` or `mute` on it"),
];

/// A library's message, as the command line's users need it. It is not for stored text, which stays verbatim.
pub fn advised(message: &str) -> String {
    replaced(&advised_for_clients(message), NOT_FOR_CLIENTS)
}

/// The same for the clients of `mcp` and `serve`.
pub fn advised_for_clients(message: &str) -> String {
    replaced(message, COMMANDS)
}

fn replaced(message: &str, steps: &[(&str, &str)]) -> String {
    steps.iter().fold(message.to_owned(), |message, (step, command)| message.replace(step, command))
}

#[test]
fn each_step_becomes_its_own_command_once() {
    for (step, command) in COMMANDS.iter().chain(NOT_FOR_CLIENTS) {
        assert_eq!(advised(&advised(step)), *command);
    }
}
