use proptest::prelude::*;

use super::*;

/// The user and a coding agent take turns.
fn ended(texts: &[&'static str]) -> [Vec<&'static str>; 2] {
    let turns: Vec<Turn<'_>> =
        texts.iter().enumerate().map(|(at, text)| Turn { is_users: at % 2 == 0, text }).collect();
    let ending = ending(&turns, true);
    [ending.outcome, ending.left_open].map(|said| said.into_iter().map(|(at, bytes)| &texts[at][bytes]).collect())
}

#[test]
fn a_real_prompt_names_a_task() {
    for prompt in
        ["hi!", "ok, keep going", "commit this", "@src/", "/clear", "안녕하세요", "계속 해줘", "你好，在吗？", "继续吧"]
    {
        assert_eq!(request(prompt), None, "{prompt}");
    }
    for (prompt, asked) in [
        ("Hello Claude. Fix the flaky test", "Fix the flaky test"),
        ("```\nerror: E0502\n```\nwhy does this fail?", "why does this fail?"),
        ("안녕하세요! 네트워크 오류 고쳐줘", "네트워크 오류 고쳐줘"),
        ("你好。登录接口超时了", "登录接口超时了"),
    ] {
        assert_eq!(request(prompt).map(|bytes| &prompt[bytes]), Some(asked));
    }
}

#[test]
fn neither_a_command_nor_finished_work_is_left_open() {
    for command in ["/model sonnet", "!git diff", "/compact keep the notes"] {
        assert_eq!(request(command), None);
        let [_, open] = ended(&["Fix the race", "I fixed the race. Two tests still fail on CI.", command]);
        assert_eq!(open, ["Two tests still fail on CI."], "{command}");
    }
    for reply in ["The code did not yet handle empty lists, and now it does.", "I did not find any other callers."] {
        assert_eq!(ended(&["Fix the race", reply])[1], [""; 0]);
    }
}

#[test]
fn a_title_is_one_short_line() {
    assert_eq!(title("Fix\n the  build"), "Fix the build");
    assert_eq!(title(&"proofing ".repeat(20)), format!("{}…", "proofing ".repeat(7).trim()));
    assert_eq!(title(&"面".repeat(50)), format!("{}…", "面".repeat(35)));
}

#[test]
fn the_outcome_is_no_pleasantry() {
    let reply = "You're absolutely right! The cause was an expired root certificate.\n```sh\nmake certs\n```\n\
                 I replaced the bundle. The staging host still needs the new one. Let me know if that helps!";
    let [outcome, open] =
        ended(&["Fix the TLS error", reply, "thanks, that works!", "Great, the handshake is fine then."]);
    assert_eq!(outcome, ["The cause was an expired root certificate.", "I replaced the bundle."]);
    assert_eq!(open, ["The staging host still needs the new one."]);

    let reply = "알겠습니다. 만료된 인증서를 교체했습니다. 스테이징 서버는 아직 적용하지 못했습니다. 더 궁금한 점이 있으면 말씀해 주세요.";
    let [outcome, open] = ended(&["TLS 오류 고쳐줘", reply, "고마워요, 잘 되네요", "네, 즐거운 코딩 되세요!"]);
    assert_eq!(
        (outcome, open),
        (vec!["만료된 인증서를 교체했습니다."], vec!["스테이징 서버는 아직 적용하지 못했습니다."])
    );

    let reply = "好的。已更换过期的证书。测试环境还需要更新。如有其他问题请告诉我。";
    let [outcome, open] = ended(&["修一下 TLS 报错", reply, "太好了，谢谢你！", "能帮上忙就好。"]);
    assert_eq!((outcome, open), (vec!["已更换过期的证书。"], vec!["测试环境还需要更新。"]));
}

#[test]
fn a_commit_does_not_stand_for_the_work() {
    let reply =
        "Added retries to the uploader.\n\n## Next steps\n- Tune the delay\n2. Document it\n\nWant me to start?";
    let [outcome, open] = ended(&["Add retries", reply, "commit and push", "Committed as 3f2a. The hooks passed."]);
    assert_eq!(outcome, ["Added retries to the uploader.", "Committed as 3f2a."]);
    assert_eq!(open, ["Tune the delay", "Document it"]);
}

#[test]
fn what_is_open_is_what_nobody_went_on_with() {
    let first = "Added the index. The migration isn't written yet.";
    assert_eq!(ended(&["Add an index", first])[1], ["The migration isn't written yet."]);
    assert_eq!(ended(&["Add an index", first, "Write the migration"])[1], ["Write the migration"]);
    assert_eq!(
        ended(&["Add an index", first, "Write the migration", "Let me read the schema."])[1],
        ["Write the migration"]
    );
    assert!(ended(&["Add an index", first, "Write the migration", "Wrote it. Nothing is left to do."])[1].is_empty());
    assert_eq!(ended(&["Add an index", "Should it be unique?"]), [vec![], vec!["Should it be unique?"]]);
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn any_text_gives_its_own_bytes(text in "(\\PC|[\n #*:.?1-]|```|가|猫。|still |fixed ){0,200}") {
        let found = ending(&[Turn { is_users: false, text: &text }, Turn { is_users: true, text: &text }], true);
        let all = found.outcome.into_iter().chain(found.left_open).map(|(_, bytes)| bytes);
        for bytes in all.chain(request(&text)).chain([opening(&text)]) {
            title(&text[bytes]);
        }
    }
}
