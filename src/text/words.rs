//! Closed word classes: function words, and English forms that a stemmer cannot relate.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

const STOP_WORDS: &str = "\
    a about above after again against all also am an and any are aren as at be because been before being below \
    between both but by can could couldn d did didn do does doesn doing don down during each for from further had \
    hadn has hasn have haven having he her here hers herself him himself his how i if in into is isn it its itself \
    just ll m me might more most must my myself no nor not of off on once only or other our ours ourselves out over \
    own re s same shall she should shouldn so some such t than that the their theirs them themselves then there \
    these they this those through to too under until up us ve very was wasn we were weren what when where which \
    while who whom whose why will with would wouldn you your yours yourself \
    的 了 吗 嗎 呢 吧 啊 是 在 和 我 你 他 她 它 们 們 这 這 那 哪 什 么 麼 谁 誰 个 個 \
    我的 我们 我們 什么 什麼 是什 为什 怎么 怎麼 哪里 哪裡 哪个 哪些 是谁 是哪 在哪 多少 如何 \
    은 는 이 가 을 를 의 에 뭐 무엇 엇인 인가 언제 어디 누구 어떤 무슨 어느 뭐야 뭐였";

/// A base form, then its irregular forms. Forms that are common words of their own (`left`, `saw`, `rose`) are absent.
const IRREGULAR: &str = "\
    become became,begin began begun,bite bitten,blow blew blown,break broke broken,bring brought,build built,\
    burn burnt,buy bought,catch caught,choose chose chosen,come came,deal dealt,dig dug,draw drew drawn,\
    dream dreamt,drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,\
    find found,fly flew flown,forget forgot forgotten,forgive forgave forgiven,freeze froze frozen,get got gotten,\
    give gave given,go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,keep kept,\
    know knew known,lead led,learn learnt,lend lent,lose lost,make made,mean meant,meet met,pay paid,\
    ride rode ridden,ring rang,run ran,say said,see seen,seek sought,sell sold,send sent,shake shook shaken,\
    shoot shot,show shown,sing sang sung,sink sank sunk,sleep slept,speak spoke spoken,spend spent,stand stood,\
    steal stole stolen,stick stuck,swim swam swum,take took taken,teach taught,tear tore torn,tell told,\
    think thought,throw threw thrown,understand understood,wake woke woken,wear wore worn,win won,\
    write wrote written,child children,foot feet,knife knives,man men,mouse mice,shelf shelves,tooth teeth,\
    wife wives,woman women";

/// Whether a lower-case word, or a CJK character or pair, is grammar more than content.
pub(crate) fn is_stop_word(word: &str) -> bool {
    static SET: LazyLock<FxHashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    SET.contains(word)
}

/// `buy` for `bought`, and any regular word as it is.
pub(crate) fn regular_form(word: &str) -> &str {
    static BASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        let groups = IRREGULAR.split(',').filter_map(|group| group.split_once(' '));
        groups.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}
