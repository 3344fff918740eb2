//! Spam, trash and drafts, as each program marks them.

use unicode_normalization::UnicodeNormalization;

use super::mime::Part;
use super::sniff::{Container, is_in_maildir};

const SPAM: &str = "spam";
const TRASH: &str = "mail in the trash";
const DRAFT: &str = "unsent draft";

/// Folders and Gmail's labels are named in the account's language.
const FOLDERS: [(&str, &str); 3] = [
    (
        SPAM,
        "spam|junk|junk email|junk e-mail|junk-e-mail|junk mail|bulk mail|스팸|스팸함|스팸메일함|스팸편지함|정크|정크 메일|\
         垃圾邮件|垃圾郵件|迷惑メール|courrier indésirable|indésirables|correo no deseado|posta indesiderata|lixo eletrônico|\
         ongewenste e-mail|skräppost|спам",
    ),
    (
        TRASH,
        "trash|bin|deleted|deleted items|deleted messages|휴지통|지운 편지함|지운편지함|삭제된 항목|已删除|已删除邮件|已刪除的郵件|\
         刪除的郵件|垃圾桶|垃圾箱|废纸篓|回收站|ゴミ箱|削除済みアイテム|papierkorb|gelöschte elemente|corbeille|éléments supprimés|\
         papelera|elementos eliminados|cestino|lixeira|prullenbak|papperskorgen|kosz|корзина",
    ),
    (
        DRAFT,
        "draft|drafts|임시보관함|임시 보관함|草稿|草稿箱|下書き|entwurf|entwürfe|brouillon|brouillons|borrador|borradores|bozze|\
         rascunhos|concepten|черновики",
    ),
];
const MOZILLA_EXPUNGED: u32 = 0x8;
const MOZILLA_DELETED_ON_SERVER: u32 = 0x20_0000;
const APPLE_FLAGS: [(u64, &str); 3] = [(1 << 1, TRASH), (1 << 6, DRAFT), (1 << 24, SPAM)];

fn by_name(name: &str) -> Option<&'static str> {
    // macOS spells file names with their accents and Hangul taken apart.
    let name: String = name.trim().nfc().flat_map(char::to_lowercase).collect();
    FOLDERS.iter().find(|(_, names)| names.split('|').any(|known| known == name)).map(|(reason, _)| *reason)
}

/// Where the user keeps an export says nothing of its mail, so the folders above `named` do not count.
pub(super) fn by_place(file: &str, named: &str, container: Container) -> Option<&'static str> {
    let above = named.trim_end_matches(['/', '\\']).rfind(['/', '\\']).map_or(0, |slash| slash + 1);
    let below = file.get(above..).filter(|_| !named.is_empty() && file.starts_with(named));
    let mut parts = below.unwrap_or_else(|| file.rsplit(['/', '\\']).next().unwrap_or(file)).rsplit(['/', '\\']);
    // A single mail's file is named after its subject.
    let name = if container == Container::Mbox { None } else { parts.next() };
    let flags = name.filter(|_| is_in_maildir(file)).and_then(|name| name.rsplit_once("2,")).unwrap_or_default();
    let by_flag = [('T', TRASH), ('D', DRAFT)]
        .into_iter()
        .find(|(flag, _)| flags.0.ends_with([':', ';', '!', '_']) && flags.1.contains(*flag));
    // Dots part a Maildir's levels, and a mailbox's name from its extension.
    let levels = |part: &str| match part.starts_with('.') || part.starts_with("INBOX.") {
        true => part.split('.').find_map(by_name),
        false => by_name(part.split('.').next().unwrap_or(part)),
    };
    by_flag.map(|(_, reason)| reason).or_else(|| parts.find_map(levels))
}

/// Gmail's labels are the whole truth, in whichever file the mail lies.
pub(super) fn by_marks(mail: &Part, apple_flags: u64, by_place: Option<&'static str>) -> Option<&'static str> {
    let has_bit = |name, bit: u32| {
        mail.field(name).and_then(|bits| u32::from_str_radix(bits, 16).ok()).is_some_and(|bits| bits & bit != 0)
    };
    let is_deleted = has_bit("X-Mozilla-Status", MOZILLA_EXPUNGED)
        || has_bit("X-Mozilla-Status2", MOZILLA_DELETED_ON_SERVER)
        || mail.field("X-Status").is_some_and(|flags| flags.len() <= 4 && flags.contains('D'));
    let by_folder = match mail.field("X-Gmail-Labels") {
        Some(labels) => labels.split(',').find_map(|label| by_name(label.trim().trim_matches('"'))),
        None => by_place,
    };
    by_folder
        .or(is_deleted.then_some(TRASH))
        .or((mail.field("X-Unsent") == Some("1")).then_some(DRAFT))
        .or(APPLE_FLAGS.iter().find(|(bit, _)| apple_flags & bit != 0).map(|(_, reason)| *reason))
}

/// An IMAP server keeps its state in a mailbox's first mail.
pub(super) fn is_bookkeeping(mail: &Part) -> bool {
    mail.has("X-IMAP") && mail.field("Subject").is_some_and(|subject| subject.contains("FOLDER INTERNAL DATA"))
}
