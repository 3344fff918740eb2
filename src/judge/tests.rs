use super::*;

fn pieces(message: &str) -> Vec<&str> {
    sentences(message).into_iter().map(|bytes| &message[bytes]).collect()
}

fn judged(sentence: &str) -> Judged {
    judge(&[Input { sentence, message: sentence }], &crate::load_embedder).unwrap().remove(0)
}

fn relation(newer: &str, older: &str) -> Relation {
    let (new, old) = (judged(newer), judged(older));
    let newer = Statement { text: newer, verdict: &new.verdict, vector: &new.vector };
    relate(&newer, &Statement { text: older, verdict: &old.verdict, vector: &old.vector }, &new.encoder).0
}

fn extracted<'a>(turns: &[(bool, &'a str)]) -> Vec<&'a str> {
    let found = extract(turns, &crate::load_embedder).unwrap();
    found.into_iter().map(|found| &turns[found.turn].1[found.bytes]).collect()
}

#[test]
fn a_fact_is_parted_from_the_request_beside_it() {
    assert_eq!(pieces("im a nurse so what shoes should i get"), ["im a nurse", "what shoes should i get"]);
    assert_eq!(pieces("Suggest a hike, I live in Graz."), ["Suggest a hike", "I live in Graz."]);
    assert_eq!(pieces("나 간호사인데 신발 추천해줘"), ["나 간호사인데", "신발 추천해줘"]);
    assert_eq!(pieces("我是护士，帮我挑双鞋。"), ["我是护士", "帮我挑双鞋。"]);
    assert_eq!(pieces("When I ask for code, give me tests."), ["When I ask for code, give me tests."]);
    assert_eq!(pieces("Dr. Aziz runs v1.2 here. Nice!"), ["Dr. Aziz runs v1.2 here.", "Nice!"]);
}

#[test]
fn other_peoples_words_are_left_out() {
    for other in [
        "```\nI live in Oslo.\n```",
        "> I live in Oslo.",
        "<ibid-recall>\nI live in Oslo.\n</ibid-recall>",
        "\"I live in Oslo. I have always lived in Oslo.\"",
        "From: Kari\nI live in Oslo.",
        "Imagine I live in Oslo. I have a boat.",
    ] {
        assert_eq!(pieces(&format!("I am a baker.\n{other}")), ["I am a baker."], "{other}");
    }
    assert_eq!(pieces("Translate this: I live in Oslo. I ski."), ["Translate this"]);
    assert_eq!(pieces("Translate: \"I live in Oslo, by the sea\" I am a baker."), ["Translate", "I am a baker."]);
    assert_eq!(pieces("I love \"Blue Train\"."), ["I love \"Blue Train\"."]);
}

#[test]
fn english_needs_only_the_small_model() {
    assert_eq!(encoder_for("What does 猫 mean?"), DEFAULT_MODEL);
    assert_eq!(encoder_for("我们后端用 PostgreSQL and Kubernetes"), MULTILINGUAL_MODEL);
    let load = |name: &str| {
        assert_eq!(name, DEFAULT_MODEL);
        crate::load_embedder(name)
    };
    assert_eq!(extract(&[(true, "I work as a pharmacist."), (false, "좋은 직업이네요")], &load).unwrap().len(), 1);
}

#[test]
fn facts_last_and_small_talk_does_not() {
    for sentence in ["I work as a pharmacist in Graz.", "나 수의사로 일해", "我是一名建筑师"] {
        let Judged { verdict, vector, .. } = judged(sentence);
        assert!(verdict.lasting >= KEEP_FROM && verdict.topic == "work", "{sentence}: {verdict:?}");
        assert_eq!(judge_vector(&Input { sentence, message: sentence }, &vector).lasting, verdict.lasting);
    }
    for sentence in ["What is the capital of Peru?", "오늘 날씨 좋네", "哈哈，谢谢你"] {
        assert!(judged(sentence).verdict.lasting < KEEP_FROM, "{sentence}");
    }
}

#[test]
fn a_stay_passes_and_a_home_does_not() {
    for sentence in ["I'm in Berlin this week", "이번 주는 부산에 있어", "我这周在上海"] {
        assert!(judged(sentence).verdict.passing, "{sentence}");
    }
    assert!(!judged("I live in Berlin").verdict.passing);
}

#[test]
fn a_diagnosis_is_sensitive_and_a_diet_is_not() {
    for (sentence, expected) in [
        ("I was diagnosed with lupus.", Sensitivity::Sensitive),
        ("저는 불교 신자예요", Sensitivity::Sensitive),
        ("My passport number is K0000111.", Sensitivity::Forbidden),
        ("I am vegetarian", Sensitivity::Ordinary),
        ("I take sertraline every morning.", Sensitivity::Sensitive),
        ("我吃素", Sensitivity::Ordinary),
        ("我不吃羊肉", Sensitivity::Ordinary),
    ] {
        assert_eq!(judged(sentence).verdict.sensitivity, expected, "{sentence}");
    }
}

#[test]
fn a_change_replaces_and_an_addition_does_not() {
    assert_eq!(relation("I moved to Busan", "I live in Seoul"), Relation::Replaces);
    assert_eq!(relation("부산으로 이사했어", "나 서울 살아"), Relation::Replaces);
    assert_eq!(relation("I no longer like jazz", "I love jazz"), Relation::Replaces);
    assert_eq!(relation("I am allergic to peanuts", "I am vegetarian"), Relation::Unrelated);
    assert_eq!(relation("I also like blues", "I love jazz"), Relation::Unrelated);
    assert_ne!(relation("I no longer enjoy jazz at all", "I used to love jazz, but not anymore"), Relation::Replaces);
    assert_eq!(relation("I really love jazz.", "I love jazz"), Relation::Repeats);
    let budget = "I want to spend under $40 a week on fuel";
    assert_eq!(relation("Now I want to spend under $30 a week on fuel", budget), Relation::Replaces);
    assert_eq!(relation("Now I want to spend under $30 a week on flowers", budget), Relation::Unrelated);
    assert_ne!(relation("My son is 7", "My son is 6"), Relation::Repeats);
    assert_ne!(relation("My cat is called Mia", "My cat is called Mila"), Relation::Repeats);
}

#[test]
fn a_request_needs_the_statement_of_its_facet_and_may_ask_for_a_reply() {
    let needs = |request| Needs::of(request, &judged(request).vector);
    for (request, needed, other) in [
        ("which wiper blades should I order?", "I drive a 2017 Skoda Octavia", "I play the cello"),
        ("저녁 메뉴 골라줘", "나 새우 알러지 있어", "내 노트북은 씽크패드야"),
        ("帮我挑个手机壳", "我用的是小米14", "我女儿上三年级"),
    ] {
        let codes = [needed, other].map(|statement| Facets::of(statement, &judged(statement).vector).code());
        let (asked, shares) = (needs(request), Facets::shares(codes.iter().map(Vec::as_slice)));
        assert!(asked.met_by(&codes[0], &shares).0 > 2.0 * asked.met_by(&codes[1], &shares).0, "{request}");
        assert!(asked.reply < 0.3, "{request}");
    }
    for request in ["what was the title you came up with?", "반죽 몇 분 두랬지?", "你上次起的那个名字叫啥"]
    {
        assert!(needs(request).reply > 0.5, "{request}");
    }
}

#[test]
fn a_game_goes_on_until_it_is_ended() {
    let turns = [
        (true, "Let's role-play a job fair."),
        (false, "I am a recruiter from Lyon. And you?"),
        (true, "I work as an astronaut."),
        (true, "Out of character now. I work as a plumber."),
    ];
    assert_eq!(extracted(&turns), ["I work as a plumber."]);
}

#[test]
fn a_sentence_that_leans_on_the_last_joins_it() {
    let message = "I have a beagle. Her name is Tuppence.";
    assert_eq!(extracted(&[(true, message)]), [message]);
}

proptest::proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn pieces_lie_in_the_message_in_order(message in "(\\PC|[ \n.,:\"“”，。：?]|```|I am |so what |인데 |줘|帮我|email){0,40}") {
        let mut end = 0;
        for piece in sentences(&message) {
            assert!(piece.start >= end && message.get(piece.clone()).is_some_and(|text| !text.is_empty()));
            end = piece.end;
        }
    }
}
