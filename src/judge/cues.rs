//! Families of words, in English, Korean and Chinese. `|` parts the cues of one, and `_` is the edge of a word.
//!
//! Those in [`SIGNS`] and [`ATTRIBUTES`] decide nothing. The fit weighs them, and they let one example teach a whole family.

/// Lower-case words without apostrophes, each between two `_`.
pub(super) struct Words(String);

impl Words {
    pub fn new(text: &str) -> Self {
        let mut words = String::from("_");
        for c in text.chars().chain([' ']).filter(|c| !matches!(c, '\'' | '’')) {
            if c.is_alphanumeric() {
                words.extend(c.to_lowercase());
            } else if !words.ends_with('_') {
                words.push('_');
            }
        }
        Self(words)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split('_').filter(|word| !word.is_empty())
    }

    pub fn has(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.0.contains(cue))
    }

    pub fn opens(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.0.starts_with(cue) || self.0[1..].starts_with(cue))
    }

    pub fn closes(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| self.0.trim_end_matches(['_', 'ㅋ', 'ㅎ', 'ㅠ', 'ㅜ']).ends_with(cue))
    }
}

/// Whether the text is a question or a request.
pub(super) fn asks(text: &str) -> bool {
    let words = Words::new(text);
    text.trim_end().ends_with(['?', '？'])
        || words.opens(REQUEST_OPENING)
        || words.closes(REQUEST_CLOSING)
        || words.has(CHINESE_REQUEST)
        || words.has(KOREAN_QUESTION)
}

pub(super) const FIRST_PERSON: &str = "_i_|_im_|_ive_|_id_|_ill_|_my_|_me_|_mine_|_we_|_weve_|_our_|_us_|我|咱|本人|俺|\
    _나_|_나는_|_난_|_내_|_내가_|_나도_|_나한테|_저_|_저는_|_전_|_제_|_제가_|_저도_|_우리|_저희|_울_";
pub(super) const REQUEST_OPENING: &str = "_what_|_whats_|_is_|_are_|_can_|_do_u_|_how_|_hows_|_which_|_where_should|_where_can|_where_do|\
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

pub(super) const ENDING: &str = "_no_longer_|_anymore_|_any_more_|_used_to_|_quit_|_stopped_|_gave_up_|_given_up_|\
    _cancel|_called_off_|_is_off_|_fell_through_|_scrap|_scratch_that_|_dropped_|_dropping_|_sold_|_left_|_broke_up_|\
    _split_up_|_tired_of_|_sick_of_|_bored_|_gone_off_|_went_off_|_lost_interest|_lost_my_|_lost_its_|_outgr|_grown_out_|\
    _done_with_|_im_over_|_moved_on_|_away_from_|_ditch|_instead_of_|_rather_than_|_not_happening|_passed_away|_died_|\
    _forget_|_never_mind_|_previously_|_faded_|_waned_|_got_rid_|_not_as_|_less_|\
    이제_안|이제는|이젠|더_이상|더는|그만|끊었|끊어|취소|관뒀|관두|접었|팔았|헤어|퇴사|질렸|질려|예전|무산|없던|포기|무지개|말고|대신|\
    不再|戒了|戒掉|取消|辞职|辞了|离职|卖了|卖掉|分手|以前|腻了|放弃|不去了|不做了|不用了|不玩了|不喝|不学了|不想|去世|黄了|退了|停了|算了";
pub(super) const CHANGE: &str = "_moved_|_switch|_changed_|_now_|_actually_|_correction_|_update_|_pushed_|_postponed_|\
    _resched|_new_|_instead_|_these_days_|_nowadays_|_relocat|_replaced_|_upgraded_|_promoted_|_turned_|_shifted_|\
    _traded_|_migrated_|_again_|_raised_|바뀌|바꿨|바꾸|바꿔|옮겼|옮기|이사|이직|이제|미뤄|미뤘|연기|변경|당겨|갈아|정정|아니라|새로|_새_|다시|올랐|\
    搬|换|換|改|现在|現在|跳槽|推迟|延期|提前|其实|更正|新|升|转|调到|涨|重新";
pub(super) const ADDITION: &str = "_also_|_too_|_add_|_adding_|_as_well_|_another_|_second_|_in_addition|_besides_|_on_top_of_|_plus_|\
    _still_|도_좋아|도_해|도_배|도_키|도_시작|도_있|_또_|또한|하나_더|마리_더|여전히|아직|也|还|還|又|另外|再养|第二";
pub(super) const MOMENT: &str = "_today_|_tonight_|_this_morning_|_right_now_|_yesterday_|_last_night_|_this_afternoon_|_earlier_|_just_had_|_just_spent_|_just_paid_|\
    오늘|방금|아까|어제|이따|今天|刚才|刚刚|昨天|昨晚|今晚|今早|待会|一会";
pub(super) const RATE: &str = "_per_day|_per_week|_per_month|_a_day_|_a_month_|_a_week_|_each_day|_every_day|_daily_|_weekly_|_monthly_|\
    하루에|한_달에|일주일에|每个月|每月|一周";
pub(super) const NEGATION: &str = "_not_|_no_|_never_|_dont_|_doesnt_|_cant_|_cannot_|_wont_|_isnt_|_arent_|_didnt_|\
    _안_|_못_|않|없|아니|지_마|不|没|沒|别";
const LIKING: &str = "_love|_like_|_likes_|_liking_|_enjoy|_prefer|_favorite|_favourite|_fan_|_adore|_im_into_|_really_into_|\
    _getting_into_|_obsessed_|_fond_|_keen_|_drawn_to_|_appreciat|_passion|_hooked_|_soft_spot|_go_to_|_admire|\
    좋아|좋더|선호|최애|취향|_팬|빠져|빠졌|즐겨|사랑|喜欢|喜歡|爱|愛|偏好|迷上|粉丝|钟意|入坑";
const DISLIKING: &str = "_hate|_dislike|_cant_stand_|_detest|_loathe|_not_a_fan|_not_a_big_fan|_not_into_|_not_for_me_|\
    _dont_like_|_dont_enjoy_|_dont_really_|_dont_care_for_|_avoid|_not_my_|_despise|_not_keen_|_not_fond_|\
    싫|질색|별로|안_좋아|못_먹|안_먹|극혐|讨厌|討厭|不喜欢|不爱|不吃|受不了|反感|吃不了";
pub(super) const SUPPOSING: &str = "_what_if_|_if_i_were_|_if_i_was_|_if_i_had_|_if_i_won_|_suppose_|_supposing_|_imagine_|\
    _hypothetical|_lets_say_|_say_i_|_say_im_|_assume_i|_pretend|_thought_experiment|만약|가정해|가정하|상상해|다고_치|라고_치|假如|假设|假設|如果我是|要是我|想象|假装";
/// Korean marks a supposition after it.
pub(super) const ASSUMING: &str = "고_가정|고_치자|고_치고|고_치면|고_쳐봐|고_상상|_척하고|_척_하고";
/// Opens a game that goes on over the next turns.
pub(super) const ROLE_PLAY: &str = "_role_play_|_roleplay_|_lets_pretend|_pretend_im_|_pretend_i_am_|_pretend_that_i|\
    _pretend_were_|_pretend_we_|_stay_in_character|_ill_play_the_|_lets_play_a_|역할극|롤플|상황극|角色扮演|我扮演|我来扮演|我来演|我演";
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

/// Things that a person has one of at a time.
pub(super) const ATTRIBUTES: [(&str, &str); 6] = [
    (
        "dwelling",
        "_i_live_|_we_live_|_living_in_|_based_in_|_here_in_|_my_apartment|_my_flat|_my_house|_my_place|_our_house|\
         _our_place|_our_flat|_our_apartment|_my_neighbo|_moved_to_|_relocat|_my_town|_my_city|\
         살아|살고|사는|삽니다|거주|집이_|집은_|동네|이사|자취|我住|住在|我家在|搬到|搬去|搬家|搬来|小区|定居|租的|租房|坐标",
    ),
    (
        "employment",
        "_i_work_|_working_at_|_working_as_|_job_|_employ|_hired_|_role_|_company_|_startup_|_promoted_|_laid_off_|\
         회사|직장|다녀|다니|다님|일해|일하|근무|입사|퇴사|이직|출근|公司|上班|工作|入职|离职|跳槽|单位",
    ),
    (
        "phone",
        "phone_|_pixel_|_galaxy_|_android_|_oneplus_|_xperia_|_moto_|_motorola_|_samsung_|_xiaomi_|_redmi_|_huawei_|\
         폰|갤럭시|픽셀|手机|iphone|华为|小米|红米|荣耀|oppo|vivo|一加|魅族",
    ),
    (
        "computer",
        "_laptop|macbook|_imac_|_mac_|thinkpad|_dell_|_xps_|_surface_|_chromebook|_zenbook|_desktop_|_pc_|_lenovo_|\
         노트북|맥북|맥미니|_그램|씽크패드|젠북|서피스|데스크탑|컴퓨터|笔记本|电脑|联想|华硕|戴尔|惠普",
    ),
    (
        "vehicle",
        "_car_|_truck_|_i_drive_|_suv_|_van_|_my_19|_my_20|_toyota|_honda|_ford_|_subaru|_mazda|_tesla|_kia_|_hyundai|\
         _nissan|_volvo|_bmw_|_audi_|_vw_|_jeep_|_chevy_|_skoda|_차_|_차가_|_차는_|_차를_|년식|전기차|중고차|我的车|辆|开车|电车|油车|提车",
    ),
    (
        "superior",
        "_boss_|_manager_|_supervisor_|_advisor_|_report_to_|팀장|부장|상사|지도교수|사수|导师|领导|老板|主管",
    ),
];

pub(super) const SIGNS: [(&str, &str); 29] = [
    (
        "for now",
        "_this_week|_this_month_|_all_week_|_until_|_till_|_for_the_next_|_for_a_few_|_temporar|_at_the_moment_|\
         이번_주|이번주|이번_달|이달|까지|당분간|잠깐|这周|本周|这个月|这几天|这两天|暂时|之前都",
    ),
    (
        "code",
        "_repo|_codebase_|_backend|_frontend|_api_|_server|_deploy|_database|_release|_launch|_project_|_tests_|_commit|\
         _deadline_|서버|배포|백엔드|프론트|저장소|커밋|출시|프로젝트|마감|_db|后端|前端|部署|仓库|数据库|上线|项目|发版|提交",
    ),
    ("rate", RATE),
    ("mine", "_my_|_our_|_내_|_제_|_우리_|_저희_|_울_|我的|我家|我们家|我那"),
    ("jest", "_lol_|_lmao_|_haha|_jk_|_kidding_|ㅋㅋ|농담|哈哈|开玩笑|笑死"),
    ("ending", ENDING),
    ("change", CHANGE),
    ("addition", ADDITION),
    ("negation", NEGATION),
    ("liking", LIKING),
    ("disliking", DISLIKING),
    ("supposing", SUPPOSING),
    ("role-play", ROLE_PLAY),
    ("handing over", HANDING_OVER),
    (
        "habit",
        "_always_|_never_|_every_|_usually_|_daily_|_weekly_|_a_week_|_mostly_|_tend_to_|_for_years_|_since_|days_and_|\
         _weekends_|_years_|항상|_늘_|매일|매주|마다|주로|보통|평소|원래|년째|년_차|년차|每天|每周|每个|每年|一直|总是|通常|平时|从来|从小|一般|经常|年了",
    ),
    ("moment", MOMENT),
    (
        "standing",
        "_from_now_on_|_going_forward_|_in_future_|_in_the_future_|_whenever_|_by_default_|_remember_|_keep_in_mind_|\
         _for_the_record_|_fyi_|_btw_|앞으로|이제부터|기억해|참고로|以后|今后|从现在|记住|记一下|顺便说",
    ),
    (
        "intent",
        "_going_to_|_plan|_booked_|_goal_|_aim|_decided_|_signed_up_|_training_for_|_saving_|_next_|_deadline_|_due_|\
         예정|계획|목표|기로_했|려고|거야|예약|다음_|내년|준비|마감|打算|计划|准备|目标|决定|要去|订了|报名|下个|下周|明年|截止",
    ),
    (
        "musing",
        "_wonder|_curious_|_i_think_|_i_guess_|_i_suppose_|_i_heard_|_i_read_|_maybe_|_might_|_seems_|_sounds_|_interesting_|\
         _makes_sense_|_thank|_i_agree_|_i_see_|궁금|같아|같네|다던데|다더라|고마|감사|신기|好奇|听说|好像|也许|谢谢|有道理|觉得|感觉",
    ),
    (
        "kin",
        "_wife|_husband|_partner|_girlfriend|_boyfriend|_fianc|_son_|_sons_|_daughter|_kids_|_twins_|_toddler|_mom|_mum|\
         _mother|_dad|_father|_parents|_sister|_brother|_grand|_niece|_nephew|_aunt|_uncle|_cousin|_roommate|_flatmate|\
         아내|와이프|남편|여자친구|남자친구|여친|남친|아들|_딸|엄마|아빠|어머니|아버지|부모님|동생|언니|누나|오빠|_형|조카|할머니|할아버지|\
         老婆|老公|妻子|丈夫|女朋友|男朋友|儿子|女儿|孩子|妈|爸|父母|姐|妹|哥|弟|奶奶|爷爷|外婆|室友",
    ),
    (
        "medical",
        "_diagnos|_prescri|_medicat|_meds_|_mg_|_therap|_psychiatr|_disorder|_syndrome|_disease|_chronic|_surgery|_cancer|\
         _diabet|_insulin|_asthma|_depress|_anxiety|_adhd_|_autis|_bipolar|_ptsd_|_ocd_|_pregnan|_ivf_|_miscarr|_hiv_|itis_|\
         _epilep|_migraine|_blood_pressure|_cholesterol|_thyroid|_chemo|_sober_|_rehab|_symptom|_disab|ologist_|\
         진단|처방|복용|약을|_약_|수술|당뇨|혈압|우울증|공황|장애|질환|정신과|임신|난임|항암|천식|디스크|갑상선|증후군|치료|투석|\
         确诊|诊断|吃药|服药|服用|手术|糖尿|血压|抑郁|焦虑症|癌|怀孕|哮喘|症|病|甲状腺|化疗|治疗|炎|医生说",
    ),
    (
        "faith",
        "_muslim|_islam|_christian|_catholic|_jewish|_hindu|_buddhis|_sikh|_atheis|_agnostic|_mormon|_church|_mosque|\
         _synagogue|_pray|_ramadan|_faith|_religio|_baptis|_shabbat|_mass_|교회|성당|기독교|천주교|불교|무슬림|신앙|종교|예배|미사|신자|무신론|세례|\
         基督|天主|佛教|信佛|穆斯林|伊斯兰|教会|信仰|礼拜|祷告|道教|无神论|清真寺|受洗|皈依",
    ),
    (
        "politics",
        "_vote|_voting_|_democrat|_republican|_liberal|_conservativ|_labour_|_tory_|_socialis|_libertarian|_left_wing|\
         _right_wing|_politic|_progressive_|투표|진보|보수|정당|당원|민주당|지지|정치|찍었|投票|党员|入党|政治|左派|右派|自由派|保守派|党",
    ),
    (
        "orientation",
        "_gay_|_lesbian|_bisexual|_bi_|_queer|_trans_|_transgender|_asexual|_nonbinary|_non_binary|_pansexual|_came_out_|\
         _closet|게이|레즈|동성|양성애|성소수자|커밍아웃|트랜스|무성애|同性|双性恋|出柜|跨性别|拉拉|无性恋|性取向",
    ),
    (
        "descent",
        "_ethnic|_race_|_racial|_descent|_heritage|_indigenous|_latin|_hispanic|_im_black|_a_black_|_asian_|_ancestry|\
         혼혈|조선족|인종|민족|교포|고려인|다문화|族|混血|华裔|血统",
    ),
    (
        "number",
        "_ssn_|_social_security|_passport|_licen|_account_n|_routing_|_iban_|_card_n|_national_i|_tax_id|_id_n|\
         주민|여권|계좌|면허|카드_번호|카드번호|身份证|护照|账号|卡号|社保|驾照|驾驶证",
    ),
    (
        "legal",
        "_convict|_felon|_arrest|_prison|_jail|_parole|_probation_|_criminal|_dui_|_misdemeanor|_visa_|_green_card|\
         _undocumented|_asylum|_deport|_immigra|_refugee|_permit_|_overstay|전과|구속|징역|집행유예|교도소|벌금형|비자|영주권|체류|난민|\
         前科|案底|坐过牢|判|拘留|缓刑|签证|绿卡|居留|移民|庇护|黑户",
    ),
    ("you", "_you_|_your_|_youre_|_u_|_너|_네가|_니가|你|您"),
    ("pointing", "_this_|_that_|_thats_|_it_|_its_|_these_|_those_|이거|그거|이건|그건|그게|这个|那个|这样|这些"),
];
