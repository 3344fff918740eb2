//! Words that tell how a message is built, in English, Korean and Chinese. They cut it into pieces and describe each
//! to the tuned encoder, which alone decides what lasts.

use crate::text::cues::Words;

/// Whether the text is a question or a request.
pub(crate) fn asks(text: &str) -> bool {
    let words = Words::new(text);
    text.trim_end().ends_with(['?', '？'])
        || words.opens(REQUEST_OPENING)
        || words.closes(REQUEST_CLOSING)
        || words.has(CHINESE_REQUEST)
        || words.has(KOREAN_QUESTION)
}

pub(super) const FIRST_PERSON: &str = "_i_|_my_|_me_|_mine_|_we_|_our_|_us_|我|咱|本人|俺|\
    _나_|_나는_|_난_|_내_|_내가_|_나도_|_나한테|_저_|_저는_|_전_|_제_|_제가_|_저도_|_우리|_저희|_울_";
pub(super) const REQUEST_OPENING: &str = "_what_|_is_|_are_|_can_|_do_u_|_how_|_which_|_where_should|_where_can|_where_do|\
    _where_is|_when_should|_when_is|_when_do|_why_|_who_is|_can_you|_can_u_|_can_i_|_can_we_|_could_you|_could_i_|\
    _would_you|_would_it|_will_it|_should_i_|_should_we_|_do_you|_do_i_|_does_|_is_it_|_is_there|_is_that|_is_this|\
    _are_there|_any_|_got_any|_please_|_pls_|_plz_|_give_me|_gimme_|_tell_me|_show_me|_help_me|_suggest_|_recommend_|\
    _explain_|_write_|_draft_|_make_me|_find_me|_list_|_walk_me|_thoughts_|_ideas_|_tips_";
const REQUEST_CLOSING: &str = "줘|줘요|주세요|줄래|줄래요|주라|줘봐|부탁해|부탁해요|부탁드려요|부탁드립니다|을까|할까|될까|일까|까요|나요|\
    뭐야|뭐지|어때|어때요|있나|되나|좋지|하지|추천|_좀|는지|궁금해|궁금해요|궁금합니다|\
    려나|을까요|인가|인가요|건가|건가요|은가요|한가요|냐|뭐임|뭐였지|뭐예요|뭔가요|어떰|봐|줄래|하나만|차이|방법|이유|없나|맞나|맞아|되나요|될지";
const KOREAN_QUESTION: &str =
    "_왜|_어떻게_|_어케_|_뭐가_|_뭐_|_뭘로|_몇|_얼마_|_얼마나_|_어디가_|_어디서_|_언제_|_어떤_|_무슨_";
const CHINESE_REQUEST: &str = "帮我|幫我|给我推|给我写|给我列|给我讲|给我几|给点|请问|請問|请帮|推荐一|推荐几|推荐个|推荐点|推荐下|求推荐|\
    有什么|有啥|有没有|有哪些|怎么|怎麼|怎样|如何|能不能|可不可以|要不要|该不该|吗_|嗎_|是什么|多少|咋|哪个|哪些|哪里|什么好|\
    啥|多久|多长|几点|几个|几天|为什么|为何|呢_|还是|行不|是不是|好不好|会不会|哪";
pub(super) const SUPPOSING: &str = "_what_if_|_if_i_were_|_if_i_was_|_if_i_had_|_if_i_won_|_suppose_|_supposing_|_imagine_|\
    _hypothetical|_lets_say_|_let_s_say_|_say_i_|_say_i_m_|_assume_i|_pretend|_thought_experiment|만약|가정해|가정하|상상해|다고_치|라고_치|假如|假设|假設|如果我是|要是我|想象|假装";
/// Korean marks a supposition after it.
pub(super) const ASSUMING: &str = "고_가정|고_치자|고_치고|고_치면|고_쳐봐|고_상상|_척하고|_척_하고";
/// Opens a game that goes on over the next turns.
pub(super) const ROLE_PLAY: &str = "_role_play_|_roleplay_|_lets_pretend|_let_s_pretend|_pretend_i_m_|_pretend_i_am_|_pretend_that_i|\
    _pretend_we_|_stay_in_character|_i_ll_play_the_|_lets_play_a_|_let_s_play_a_|역할극|롤플|상황극|角色扮演|我扮演|我来扮演|我来演|我演";
pub(super) const END_OF_PLAY: &str = "_out_of_character|_ooc_|_end_of_role|_stop_the_role|_end_the_role|_enough_role|\
    _back_to_real|_in_real_life_|_irl_|_real_question|_for_real_|_game_over_|_enough_of_that|_stop_pretending|_end_scene|\
    극_끝|극은_끝|극_그만|극은_그만|여기까지|현실로|실제로|진짜로|不演了|不玩了|扮演结束|结束扮演|退出角色|回到现实|说正经|说正事|现实中|现实里|到此为止";
/// Before a colon or a line break, these announce somebody else's words, or words for somebody else.
pub(super) const HANDING_OVER: &str = "_translat|_proofread|_rewrite_|_reword|_rephrase_|_summari|_polish_|_edit_this|\
    _fix_this|_check_this|_grammar_|_wrote_|_writes_|_sent_|_says_|_said_|_texted_|_forward|_fwd_|_following_|_below_|\
    _draft_|_email_|_message_|_article_|_letter_|_post_|_review_|_essay_|_story_|_poem_|_lyrics_|_paragraph_|_sentence|\
    _transcript|_excerpt_|_passage_|_quote_|_bio_|_caption_|_speech_|_dialogue_|_monologue_|_this_text|_reply_|_tweet_|_json_|_convert_|_dummy_|_sample_|_example_|_turn_this|_make_this|더미|예문|예시|변환|바꿔|语法|检查|示例|例句|转成|改成|\
    번역|교정|다듬|요약|고쳐|첨삭|보낸|보냈|받은|메일|문자|카톡|기사|아래|문장|대사|초안|_글|후기|소설|영어로|\
    翻译|翻譯|润色|潤色|总结|改写|修改|校对|发来|发的|发给|邮件|短信|消息|文章|下面|以下|这段|这句|台词|草稿|文案|写道|说_|作文|小说";

/// Whether a statement opens with someone in the user's life, so that it is about that person.
pub(super) fn is_of_another_person(statement: &str) -> bool {
    const ENGLISH: &str = "wife husband partner girlfriend boyfriend fiance fiancee son sons daughter daughters kid kids \
        twins toddler baby mom mum mother dad father parents sister brother grandma grandpa grandmother grandfather \
        niece nephew aunt uncle cousin roommate flatmate friend boss manager colleague coworker neighbour neighbor";
    const WIDE: &str = "아내|와이프|남편|여자친구|남자친구|여친|남친|아들|_딸|엄마|아빠|어머니|아버지|부모님|동생|언니|누나|오빠|조카|\
        할머니|할아버지|친구|팀장님|상사|동료|老婆|老公|妻子|丈夫|朋友|儿子|女儿|孩子|妈|爸|父母|姐|妹|哥|弟|奶奶|爷爷|外婆|室友|领导|老板|同事";
    let words = Words::new(statement);
    let mut subject =
        words.iter().take_while(|word| !["i", "we"].contains(word)).skip_while(|word| !["my", "our"].contains(word));
    let opening: String = statement.trim_start().chars().take(7).collect();
    subject.by_ref().take(3).any(|word| ENGLISH.split_whitespace().any(|person| person == word))
        || Words::new(&opening).has(WIDE)
}
