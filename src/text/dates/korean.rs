//! Korean words for times. Spaces are optional, and particles attach to the last word.

use super::When::{ChatsAgo, NthChat};
use super::calendar::Annual::{Day as On, Months};
use super::calendar::Unit::{Day, Hour, Minute, Month, Quarter, Week, Weekend, Year};
use super::calendar::{AUTUMN, Open, Part, SPRING, SUMMER, WINTER};
use super::east_asian::{Language, Scanner};

fn is_hangul(character: char) -> bool {
    ('가'..='힣').contains(&character)
}

fn is_start(before: &str, after: &str) -> bool {
    // These are safe even in a text typed without spaces.
    let is_distinct = || ["어제", "오늘", "지난", "작년", "그저께"].iter().any(|word| after.starts_with(word));
    let is_habit = ["매주 ", "매년 ", "매달 ", "매월 "].iter().any(|word| before.ends_with(word));
    !is_habit && (!before.ends_with(is_hangul) || !after.starts_with(is_hangul) || is_distinct())
}

/// A one-syllable word also starts others (주제, 전화, 달리기), so only a particle or more of a date may follow it.
fn is_word_end(before: &str, after: &str) -> bool {
    const FOLLOWERS: &str = "에 엔 의 은 는 이 가 을 를 도 만 과 와 랑 로 으로 부터 까지 쯤 께 경 중 동안 간 사이 내내 \
        초 말 전 후 뒤 월요 화요 수요 목요 금요 토요 일요 주말 첫 둘째 셋째 넷째 마지막 봄 여름 가을 겨울 뭐 무슨 였 인 \
        얘기 이야기 대화 우리 내가";
    !before.ends_with(['주', '달', '해', '전', '후', '뒤', '초', '말', '봄', '낮', '분', '간'])
        || !after.starts_with(is_hangul)
        || FOLLOWERS.split(' ').any(|follower| after.starts_with(follower))
}

#[rustfmt::skip]
pub(super) static KOREAN: Scanner = Scanner::new(Language {
    lead_bytes: 0xEA..0xEE,
    is_word_end,
    is_start,
    false_friends: "오늘날|1일에 한|이월된|이월되|이월하|이월 금|그제야|그제서야|이분|구분|십분|사전|일전|이전|오전",
    numerals: &[
        ("일", 1), ("이", 2), ("삼", 3), ("사", 4), ("오", 5), ("육", 6), ("칠", 7), ("팔", 8), ("구", 9), ("십", 10),
        ("백", 100),
    ],
    counts: &[
        ("한|첫", (1, 1)), ("두", (2, 2)), ("세|석", (3, 3)), ("네|넉", (4, 4)), ("다섯", (5, 5)), ("여섯", (6, 6)),
        ("일곱", (7, 7)), ("여덟", (8, 8)), ("아홉", (9, 9)), ("열", (10, 10)), ("열한", (11, 11)), ("열두", (12, 12)),
        ("한두", (1, 2)), ("두세|두어", (2, 3)), ("서너", (3, 4)), ("몇", (2, 5)),
    ],
    lengths: &[
        ("하루", ((1, 1), Day)), ("이틀", ((2, 2), Day)), ("사흘", ((3, 3), Day)), ("나흘", ((4, 4), Day)),
        ("닷새", ((5, 5), Day)), ("엿새", ((6, 6), Day)), ("이레", ((7, 7), Day)), ("여드레", ((8, 8), Day)),
        ("아흐레", ((9, 9), Day)), ("열흘", ((10, 10), Day)), ("보름", ((15, 15), Day)), ("며칠", ((2, 5), Day)),
        ("사나흘", ((3, 4), Day)), ("반 년", ((6, 6), Month)),
    ],
    units: &[("분", Minute), ("시간", Hour), ("일", Day), ("주|주일", Week), ("달|개월", Month), ("년|해", Year)],
    directions: &[("전|쯤 전|정도 전", -1), ("후|뒤|쯤 후|쯤 뒤", 1)],
    windows: &[("지난|최근|요|요즘|근", -1), ("앞으로|향후", 1)],
    during: "동안|간|사이|내",
    lately: "새에",
    stepped: &[
        ("그끄저께|그끄제", (Day, -3)), ("그저께|그제|엊그제|엊그저께", (Day, -2)), ("어제|어저께", (Day, -1)),
        ("오늘|금일", (Day, 0)), ("내일", (Day, 1)), ("모레|내일 모레", (Day, 2)), ("글피", (Day, 3)),
        ("지지난 주|저저번 주", (Week, -2)), ("지난 주|저번 주", (Week, -1)), ("이번 주", (Week, 0)),
        ("다음 주|담주", (Week, 1)), ("다다음 주", (Week, 2)),
        ("지지난 주말", (Weekend, -2)), ("지난 주말|저번 주말", (Weekend, -1)), ("이번 주말", (Weekend, 0)),
        ("다음 주말", (Weekend, 1)),
        ("지지난 달|저저번 달", (Month, -2)), ("지난 달|저번 달", (Month, -1)), ("이번 달|이달", (Month, 0)),
        ("다음 달|내달", (Month, 1)), ("다다음 달", (Month, 2)),
        ("지난 분기", (Quarter, -1)), ("이번 분기", (Quarter, 0)), ("다음 분기", (Quarter, 1)),
        ("재작년|지지난 해", (Year, -2)), ("작년|지난 해", (Year, -1)), ("올해|금년|이번 해", (Year, 0)),
        ("내년", (Year, 1)), ("내후년", (Year, 2)),
    ],
    steps: &[("지지난", -2), ("지난|저번", -1), ("이번|올", 0), ("다음|오는", 1)],
    stepped_hours: &[("어젯밤|지난 밤|간밤", (-1, (18, 30))), ("엊저녁", (-1, (17, 24))), ("그젯밤", (-2, (18, 30)))],
    current_parts: &[
        ("월초", (Month, Part::Early)), ("월말", (Month, Part::Late)), ("연초|올 초", (Year, Part::Early)),
        ("연말", (Year, Part::Late)),
    ],
    annuals: &[
        ("봄", SPRING), ("여름", SUMMER), ("가을", AUTUMN), ("겨울", WINTER), ("상반기", Months(1, 6)),
        ("하반기", Months(7, 6)), ("유월", Months(6, 1)), ("시월", Months(10, 1)), ("크리스마스|성탄절", On(12, 25)),
        ("크리스마스 이브", On(12, 24)), ("새해 첫날", On(1, 1)), ("삼일절", On(3, 1)), ("어린이날", On(5, 5)),
        ("어버이날", On(5, 8)), ("현충일", On(6, 6)), ("광복절", On(8, 15)), ("개천절", On(10, 3)), ("한글날", On(10, 9)),
    ],
    year: "년|년도",
    month: "월|월달",
    day: "일",
    lone_day: "일에|일 날",
    quarter: "분기",
    weekdays: &[("월요일", 0), ("화요일", 1), ("수요일", 2), ("목요일", 3), ("금요일", 4), ("토요일", 5), ("일요일", 6)],
    short_weekdays: &[],
    weekend: "주말",
    short_weekend: "말",
    nth_weeks: &[
        ("첫 주|첫째 주|1주 차", 1), ("둘째 주|2주 차", 2), ("셋째 주|3주 차", 3), ("넷째 주|4주 차", 4), ("마지막 주", -1),
    ],
    parts: &[("초|초순|초반|상순", Part::Early), ("중순|중반", Part::Middle), ("말|하순|후반", Part::Late)],
    hours: &[
        ("새벽", (0, 6)), ("아침|오전", (4, 12)), ("점심", (11, 14)), ("낮", (10, 17)), ("오후", (12, 18)),
        ("저녁", (17, 24)), ("밤", (18, 30)),
    ],
    of: "의",
    prepositions: "",
    since: "",
    particles: "에|에는|엔|에서|에도|의|은|는|쯤|쯤에|경에|중에|동안|날|날에",
    through: "부터|에서|~|-|–|과|와",
    range_end: "까지|사이",
    open: &[
        ("부터|이래|부터 지금까지|이후|이후로", Open::Since), ("후|뒤", Open::After), ("이전|전|전까지", Open::Before),
        ("까지", Open::Until),
    ],
    chats: &[
        ("지난|지난 번|지난 번에|저번|저번에|마지막|이전|직전|최근", ChatsAgo(1)), ("지지난|지지난 번|저저번", ChatsAgo(2)),
        ("첫|첫 번째|처음|맨 처음", NthChat(1)),
    ],
    chat: "대화|채팅|세션|나눈 대화|얘기|이야기",
    ordinal_prefix: "",
    ordinal_suffix: "번 째",
});
