//! The next steps that errors, warnings and reasons end in, in words that hold for any caller.
//!
//! They have names so that the command line can put its own commands and flags in their place.

pub const NAME_HOME: &str = "Name a home for the stores";
pub const CHECK_STORE: &str = "Check the home and the user";
pub const CHECK_DATABASE: &str = "Check the server, and the role, password and sslmode in its address";
pub const LOAD_SETTINGS: &str = "load a file of that name";
pub const LIST_CHATS: &str = "The list of chats has the ids";
pub const LIST_PROJECTS: &str = "The list of projects has their names";
pub const MOVE_CHAT: &str = "Only the user moves one out";
pub const OPEN_PROJECT: &str = "The user can open it";
pub const PICK_SOURCE: &str = "Name the source that you mean";
pub const CHECK_CITATION: &str = "Check the citation, the user, and the viewpoint if its project is closed";
pub const LIFT: &str = "until the erasure is lifted";
pub const EMBED: &str = "Embed what is pending";
pub const CHANGE_MODEL: &str = "until it is embedded with the model";
pub const GIVE_MODEL_FOLDER: &str = "name as the model a folder that holds it";
pub const DIAGNOSE: &str = "Have the store checked";
pub const REPAIR: &str = "Have the store repaired";
pub const RESTORE: &str = "Restore a backup";
pub const NAME_BACKUP: &str = "Name a backup that ibid wrote";
pub const RESUME_MEMORY: &str = "Switching memory on ends the pause";
pub const ALLOW_SENSITIVE: &str = "switch sensitive on";
pub const ALLOW_CHAT_SEARCH: &str = "They can switch chat-search on";
pub const LIST_MEMORIES: &str = "The list of memories has them all, and a project's from inside it";
pub const LIST_VERSIONS: &str = "Its history lists them";
pub const MARK_MEMORY: &str = "Pin, lower or mute it instead";
pub const ERASE_MEMORY: &str = "can erase the memory for good";
pub const SET_INSTRUCTIONS: &str = "Only the user changes or erases them";
pub const LIST_DREAMS: &str = "The log of dreams lists them";
pub const DREAM_INSIDE: &str = "Dream from inside each of them";
pub const SET_LLM_CONTEXT: &str = "Set the LLM's context to its real size";
pub const RAISE_LLM_CONTEXT: &str = "Raise the LLM's context";
pub const CHECK_LLM_MODEL: &str = "the name of the LLM's model";
pub const IMPORT: &str = "import it as a file";
pub const NAME_ENCODING: &str = "Name its encoding, or save it as UTF-8";
pub const READ_DOCUMENTS: &str = "Ask for documents to have them read";
pub const IMPORT_EDITS: &str = "Import the export first";
pub const CREATE_TOKEN: &str = "Have another one made";
pub const CREATE_USER: &str = "Have the user created again, with an empty store";
pub const LIST_TOKENS: &str = "List the tokens";
pub const ALLOW_HOST: &str = "Its operator can add a host";
pub const ALLOW_ORIGIN: &str = "Its operator can add an origin";
pub const LIST_HIDDEN: &str = "The list of what is hidden lifts that";
pub const FIND_HIDDEN: &str = "The list of what is hidden has the citations";
pub const LIST_SUGGESTIONS: &str = "The review lists those that wait";
