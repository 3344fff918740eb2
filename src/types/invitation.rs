//! Which mails brought an event. Its chat lists them as `forked_from`, for as long as no calendar file has had it.

/// More would not fit in a label.
const MOST_CARRIERS: usize = 100;

/// A mail with an invitation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Carrier {
    /// The chat id of its thread.
    pub thread: String,
    /// The hash of its id, which must not be readable once the mail is forgotten.
    pub mail: i64,
}

impl Carrier {
    pub fn all_in(list: Option<&str>) -> Vec<Self> {
        let one = |entry: &str| {
            let (thread, mail) = entry.strip_prefix("mail:")?.rsplit_once(':')?;
            Some(Self { thread: thread.to_owned(), mail: u64::from_str_radix(mail, 16).ok()?.cast_signed() })
        };
        list.into_iter().flat_map(|list| list.split(' ')).filter_map(one).collect()
    }

    /// Each once. `None` if there are none.
    pub fn list<'a>(carriers: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        let mut entries = Vec::new();
        for Self { thread, mail } in carriers {
            let entry = format!("mail:{thread}:{mail:x}");
            if entries.len() < MOST_CARRIERS && !entries.contains(&entry) {
                entries.push(entry);
            }
        }
        (!entries.is_empty()).then(|| entries.join(" "))
    }
}
