//! Chinese words for times, simplified and traditional.

use super::When::{ChatsAgo, NthChat};
use super::calendar::Annual::{Day as On, Months};
use super::calendar::Unit::{Day, Hour, Minute, Month, Quarter, Week, Year};
use super::calendar::{AUTUMN, Open, Part, SPRING, SUMMER, WINTER};
use super::east_asian::{Language, Scanner};

/// No phrase starts inside a number, or after "every" or an era.
fn is_start(before: &str, after: &str) -> bool {
    let is_numeral = |character| "〇零一二两兩三四五六七八九十百千万萬第".contains(character);
    let is_ruled_out = ["每", "每个", "每個", "公元"].iter().any(|word| before.ends_with(word));
    !(is_ruled_out || before.ends_with(is_numeral) && after.starts_with(is_numeral))
}

/// Refuses a cut through a common word.
fn is_word_end(before: &str, after: &str) -> bool {
    const WORDS: &str = "周期 週期 周年 週年 周围 周边 月亮 月球 月饼 月薪 年级 年級 年代 年龄 前往 前端 后端 後端 后台 初始 \
        初步 底下 底层 中国 中國 中文 中午 日本 日志 天气 天氣";
    let (Some(last), Some(next)) = (before.chars().next_back(), after.chars().next()) else { return true };
    let splits = |word: &str| word.strip_prefix(last).is_some_and(|rest| rest.starts_with(next));
    // 今天气温 starts with a day, where 上周天气 starts with a week.
    matches!(last, '天' | '日') && !before.ends_with("周天") && !before.ends_with("周日")
        || !WORDS.split(' ').any(splits)
}

#[rustfmt::skip]
pub(super) static CHINESE: Scanner = Scanner::new(Language {
    lead_bytes: 0xE3..0xEA,
    is_word_end,
    is_start,
    false_friends: "目前|之前|以前|当前|當前|提前|以后|以後|之后|之後|然后|然後|最后|最後|如今|至今|马上|馬上|加上|晚上|早上|\
        以上|网上|以下|一下|剩下|日本|成本|基本|版本|说明|說明|证明|聪明|失去|统一|統一|唯一|同一|一月一次|一年四季|一周一|\
        一周两|一周三|后天性|後天性|青春|春节|春節",
    numerals: &[
        ("〇|零", 0), ("一", 1), ("二|两|兩", 2), ("三", 3), ("四", 4), ("五", 5), ("六", 6), ("七", 7), ("八", 8),
        ("九", 9), ("十", 10), ("百", 100),
    ],
    counts: &[
        ("几|幾|好几|好幾|数|數", (2, 5)), ("一两|一兩", (1, 2)), ("两三|兩三", (2, 3)), ("三四", (3, 4)), ("四五", (4, 5)),
        ("五六", (5, 6)), ("七八", (7, 8)), ("十几|十幾", (11, 19)),
    ],
    lengths: &[
        ("半年", ((6, 6), Month)), ("半个月|半個月", ((15, 15), Day)), ("半小时|半个小时|半小時|半個小時", ((30, 30), Minute)),
        ("一年半", ((18, 18), Month)),
    ],
    units: &[
        ("分钟|分鐘", Minute), ("小时|小時|个小时|個小時|个钟头", Hour), ("天|日", Day),
        ("周|週|星期|个星期|個星期|礼拜|禮拜|个礼拜|個禮拜", Week), ("个月|個月|个多月|個多月", Month),
        ("个季度|個季度", Quarter), ("年", Year),
    ],
    directions: &[("前|以前|之前", -1), ("后|後|以后|以後|之后|之後", 1)],
    windows: &[("最近|近|过去|過去|这|這|前", -1), ("未来|未來|接下来|接下來|今后|今後", 1)],
    during: "内|內|以内|以內|之内|之內|来|來|以来|以來|里|裡",
    lately: "以来|以來",
    stepped: &[
        ("大前天", (Day, -3)), ("前天", (Day, -2)), ("昨天|昨日", (Day, -1)), ("今天|今日", (Day, 0)),
        ("明天|明日", (Day, 1)), ("后天|後天", (Day, 2)), ("大后天|大後天", (Day, 3)),
        ("上上周|上上週|上上星期|上上个星期|上上個星期|上上礼拜|上上禮拜|上上个礼拜|上上個禮拜|上上个周", (Week, -2)),
        ("上周|上週|上一周|上一週|上星期|上个星期|上個星期|上礼拜|上禮拜|上个礼拜|上個禮拜|上个周|上個週", (Week, -1)),
        ("本周|本週|这周|這週|這周|本星期|这星期|這星期|这个星期|這個星期|这礼拜|這禮拜|这个礼拜|這個禮拜|这个周|這個週", (Week, 0)),
        ("下周|下週|下一周|下星期|下个星期|下個星期|下礼拜|下禮拜|下个礼拜|下個禮拜|下个周|下個週", (Week, 1)),
        ("下下周|下下週|下下个星期|下下個星期", (Week, 2)),
        ("上上个月|上上個月|上上月", (Month, -2)), ("上个月|上個月|上月|上一个月", (Month, -1)),
        ("这个月|這個月|本月|这月|這月", (Month, 0)), ("下个月|下個月|下月", (Month, 1)), ("下下个月|下下個月", (Month, 2)),
        ("上季度|上个季度|上個季度", (Quarter, -1)), ("本季度|这个季度|這個季度", (Quarter, 0)),
        ("下季度|下个季度|下個季度", (Quarter, 1)),
        ("大前年", (Year, -3)), ("前年", (Year, -2)), ("去年", (Year, -1)), ("今年|本年度", (Year, 0)), ("明年", (Year, 1)),
        ("后年|後年", (Year, 2)),
    ],
    steps: &[("上个|上個", -1), ("这个|這個", 0), ("下个|下個", 1)],
    stepped_hours: &[
        ("前晚", (-2, (18, 30))), ("昨晚|昨夜", (-1, (18, 30))), ("今早|今晨", (0, (4, 12))), ("今晚|今夜", (0, (18, 30))),
        ("明早", (1, (4, 12))), ("明晚", (1, (18, 30))),
    ],
    current_parts: &[
        ("月初", (Month, Part::Early)), ("月底|月末", (Month, Part::Late)), ("年初", (Year, Part::Early)),
        ("年底|年末", (Year, Part::Late)),
    ],
    annuals: &[
        ("春天|春季", SPRING), ("夏天|夏季", SUMMER), ("秋天|秋季", AUTUMN), ("冬天|冬季", WINTER),
        ("上半年", Months(1, 6)), ("下半年", Months(7, 6)), ("元旦", On(1, 1)), ("情人节|情人節", On(2, 14)),
        ("劳动节|勞動節", On(5, 1)), ("国庆节", On(10, 1)), ("平安夜", On(12, 24)), ("圣诞节|聖誕節", On(12, 25)),
    ],
    year: "年",
    month: "月|月份",
    day: "日|号|號",
    lone_day: "号那天|號那天|日那天|号我们|號我們",
    quarter: "季度",
    weekdays: &[
        ("周一|週一|星期一|礼拜一|禮拜一", 0), ("周二|週二|星期二|礼拜二|禮拜二", 1), ("周三|週三|星期三|礼拜三|禮拜三", 2),
        ("周四|週四|星期四|礼拜四|禮拜四", 3), ("周五|週五|星期五|礼拜五|禮拜五", 4), ("周六|週六|星期六|礼拜六|禮拜六", 5),
        ("周日|週日|周天|星期日|星期天|礼拜天|禮拜天|礼拜日|禮拜日", 6),
    ],
    short_weekdays: &[("一", 0), ("二", 1), ("三", 2), ("四", 3), ("五", 4), ("六", 5), ("日|天", 6)],
    weekend: "周末|週末",
    short_weekend: "末",
    nth_weeks: &[
        ("第一周|第一週|第一个星期", 1), ("第二周|第二週|第二个星期", 2), ("第三周|第三週|第三个星期", 3),
        ("第四周|第四週|第四个星期", 4), ("最后一周|最後一週|最后一个星期", -1),
    ],
    parts: &[
        ("初|上旬|月初|年初", Part::Early), ("中旬|月中|年中", Part::Middle), ("底|末|下旬|月底|月末|年底|年末", Part::Late),
        ("上半月", Part::FirstHalf), ("下半月", Part::SecondHalf),
    ],
    hours: &[
        ("凌晨", (0, 6)), ("早上|早晨|上午", (4, 12)), ("中午", (11, 14)), ("下午", (12, 18)), ("傍晚", (17, 20)),
        ("晚上|晚|夜里|夜裡", (18, 30)),
    ],
    of: "的",
    prepositions: "在|从|從",
    since: "自从|自從",
    particles: "的时候|的時候|期间|期間",
    through: "到|至|~|～|-|–|—",
    range_end: "之间|之間|为止|為止",
    open: &[
        ("以来|以來|至今|到现在|到現在", Open::Since), ("以后|以後|之后|之後", Open::After),
        ("以前|之前|前", Open::Before), ("为止|為止", Open::Until),
    ],
    chats: &[
        ("上次|上一次|上回|最近一次|最后一次|最後一次|上一个|上一個|上次我们|上次我們", ChatsAgo(1)),
        ("上上次|上上回", ChatsAgo(2)), ("首次|最初", NthChat(1)),
    ],
    chat: "聊天|对话|對話|会话|會話|谈话|談話|讨论|討論|交流|聊",
    ordinal_prefix: "第",
    ordinal_suffix: "次|个|個|场|場",
});
