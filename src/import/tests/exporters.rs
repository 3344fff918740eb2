//! What browser extensions write: Markdown with a header, times and reasoning, and the same as JSON.

use jiff::civil::date;
use jiff::tz::TimeZone;

use super::*;

const HEADER: &str = "# Bread\n\n**User:** Anonymous (baker@example.com)  \n**Created:** 3/2/2026 21:00:00  \n\
    **Exported:** 4/5/2026 8:00:00  \n**Model:** large  \n**Link:** [https://chatgpt.com/c/b](https://chatgpt.com/c/b)  \n\n";
const CREDIT: &str = "\n\n\n---\nPowered by [ChatGPT Exporter](https://example.com)";

fn reply_of(reply: &str) -> String {
    let found = import(format!("## User\n\nWhy?\n\n## Assistant\n\n{reply}\n"));
    found.texts().get(1).map_or_else(String::new, |text| (*text).to_owned())
}

fn on_march_2_at(hour: i8, minute: i8) -> String {
    TimeZone::system().to_timestamp(date(2026, 3, 2).at(hour, minute, 0, 0)).unwrap().to_string()
}

#[test]
fn markdown_and_json_give_the_same_chat() {
    let (prompt, reply) = ("Why?\nUser: root\nAssistant: none", "Wet.\n\n## Answer\n\n```\n## Prompt:\n```");
    let (asked, answered) = ("3/2/2026, 9:01:00 PM", "3/2/2026, 9:02:00 PM");
    let thought = format!("> **Weighing**\n>\n> hm\n>\n> Thought for 1m 4s\n\n{reply}");
    let found = import(format!(
        "{HEADER}## Prompt:\n{asked}\n\n{prompt}\n\n## Response:\n{answered} · large\n\n{thought}{CREDIT}"
    ));
    assert_eq!((found.texts(), found.tally.warnings.len()), (vec![prompt, reply], 0));
    assert_eq!(found.times(), [on_march_2_at(21, 1), on_march_2_at(21, 2)]);
    let head = &found.chats[0].head;
    assert_eq!((head.title.as_deref(), head.url.as_deref()), (Some("Bread"), Some("https://chatgpt.com/c/b")));

    let about = json!({"title": "Bread", "user": {"email": "baker@example.com"}, "link": "https://chatgpt.com/c/b"});
    let messages = json!([{"role": "Prompt", "say": prompt, "time": asked}, {"role": "Response", "say": thought, "time": answered}]);
    assert_eq!(import(json!({"metadata": about, "messages": messages}).to_string()).chats, found.chats);
}

#[test]
fn replies_that_were_exported_alone_are_a_chat() {
    let found = import(format!("{HEADER}## Response:\n> Thinking:\n> hm\n\nWet.{CREDIT}"));
    assert_eq!(found.dialogue(), ["A Wet."]);
}

#[test]
fn a_message_may_open_with_its_time_as_any_country_writes_it() {
    let stamps = [
        "3/2/2026, 9:01:00\u{202F}PM",
        "02/03/2026, 21:01:00",
        "2/3/2026, 9:01:00 pm",
        "2.3.2026, 21:01:00",
        "02/03/2026, 21.01.00",
        "2026/3/2 21:01:00",
        "2026/3/2 下午9:01:00",
        "2026. 3. 2. 오후 9:01:00",
        "\n> 3/2/2026 21:01:00",
        "03/02/2026 21:01",
        &format!("**{}**", on_march_2_at(21, 1)),
        &format!("<time datetime=\"{}\">21:01</time>", on_march_2_at(21, 1)),
    ];
    for stamp in stamps {
        let found =
            import(format!("{HEADER}## User:\n{stamp}\n\nWhy?\n```\n\n## Gemini:\n{stamp}\n\n```sh\nknead\n```"));
        assert_eq!(found.texts(), ["Why?\n```", "```sh\nknead\n```"], "{stamp}");
        assert_eq!(found.times()[1], on_march_2_at(21, 1), "{stamp}");
    }
    let untimed = import(format!("{HEADER}## Prompt:\n3/9/2026 10:00\nis when I baked\n\n## Response:\nGood."));
    assert_eq!((untimed.texts()[0], &untimed.times()[0]), ("3/9/2026 10:00\nis when I baked", &on_march_2_at(21, 0)));
    let ambiguous = import("## Prompt:\n02/03/2026, 21:01:00\nWhy?\n## Response:\n02/03/2026, 21:01:00\nWet.");
    assert_eq!((ambiguous.texts(), ambiguous.turns()[0].time), (vec!["Why?", "Wet."], None));
}

#[test]
fn reasoning_before_a_reply_is_left_out() {
    let openings = [
        "Thought for 38s\n\nThought for a couple of seconds",
        "Thought for 17 seconds\n\nhm\n\nDone",
        "8m 5s 동안 생각함",
        "> 已思考几秒",
        "> **Searched 2 websites**\n>\n> \n>\n> Worked for 5s",
        "> Thought for 3 seconds\n> hm",
        "> Thinking:\n> \n> hm",
        "> **Thinking steps**\n>\n> hm",
        "> **Thoughts:**\n>\n> - hm",
        "> [!note]- 💭 Thinking\n> hm",
        "> 思考过程：嗯",
        "**Thought for 7 seconds**\n\n### Thought Process\n\n> hm\n>\n> hm",
        "**已深度思考（用时 12 秒）**\n\n> 嗯",
        "#### 思考过程\n\n嗯\n\n嗯\n\n#### 正式回答",
        "**생각 과정**\n> 음",
        "### Thinking\n```\nhm\n```",
        "```thinking\nhm\n```",
        "```plaintext\nThought process\n\nhm\n```",
        "<details>\n<summary><b>Reasoning</b></summary>\n\nhm\n\n</details>",
        "Show thinking",
    ];
    for opening in openings {
        assert_eq!(reply_of(&format!("{opening}\n\nWet.\n\n> Knead less.")), "Wet.\n\n> Knead less.", "{opening}");
    }
    assert_eq!(reply_of("Thought for 2s\n\n> Knead less."), "> Knead less.");
}

#[test]
fn reasoning_between_the_parts_of_a_reply_is_left_out() {
    let blocks = [
        "````plaintext\nThought process: Weighed it.\n\n```\nhm\n```\n````",
        "````plaintext\nWeb Search: flat loaf\n````\n\n> **Loaves** [a](https://example.com)\n>\n````plaintext\nThought process\n\nhm\n````",
        "> Weighed it.\n>\n> - hm\n> - **Done**",
        "> **权衡**\n>\n> 嗯\n>\n> 已思考 1m 19s",
        "### Thinking\n````\nhm\n````",
        "<think>\nhm\n</think>",
        "<details><summary>Thought Process</summary>\nhm\n</details>",
    ];
    for block in blocks {
        assert_eq!(reply_of(&format!("{block}\n\nLet me look.\n\n{block}\n\nWet.")), "Let me look.\n\nWet.", "{block}");
    }
}

#[test]
fn a_replys_own_quotations_and_code_stay() {
    let replies = [
        "> Thought for the day: knead less.\n\nSo they say.",
        "> **Short answer**\n>\n> I worked for 5 minutes on it.",
        "> Thinking is hard.",
        "### Reasoning\n\n```python\nproof()\n```",
        "**Reasoning:**\n\nIt is wet.\n\n**Answer:**\n\nAdd flour.",
        "Write:\n\n```plaintext\nThought process: mine\n```\n\n> Thinking:\n> a quotation",
        "```html\n<think>\ntag\n</think>\n> Thought for 2s\n```",
        "Use `<think>` tags.\n\n<think> opens one.",
        "<details><summary>Recipe</summary>\nFlour\n</details>",
        "### Thought Process\n\nFirst, weigh the flour.",
    ];
    for reply in replies {
        assert_eq!(reply_of(reply), reply);
    }
    let pasted = "> Thought for 2s\n\nIt showed this.";
    assert_eq!(import(format!("User:\n{pasted}\nAssistant: Yes.")).texts()[0], pasted);
}

#[test]
fn no_mix_of_marks_invents_text_or_costs_the_words_before_it() {
    let marks = "> |>|```|````plaintext|~~~|<think>|</think>|<details>|</details>|<summary>|</summary>|**|### |[!|]|:|：|\
        Thought for 2s|已思考|思考过程|Thinking|Done|Answer|Web Search: x|2/3/2026, 9:01|오후|\u{A0}| |\n|\n|\n\n|\n\n|빵";
    let (marks, mut random) = (marks.split('|').collect::<Vec<_>>(), fastrand::Rng::with_seed(7));
    for _ in 0..3000 {
        let mixed: String = (0..random.usize(..24)).map(|_| marks[random.usize(..marks.len())]).collect();
        assert!(reply_of(&format!("Wet.\n\n{mixed}")).starts_with("Wet."), "{mixed:?}");
        let mut kept = reply_of(&mixed).chars().collect::<Vec<_>>().into_iter().peekable();
        mixed.chars().for_each(|letter| _ = kept.next_if_eq(&letter));
        assert_eq!(kept.next(), None, "text was invented from {mixed:?}");
    }
}
