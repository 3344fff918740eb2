//! What no model may decide, however sure it is.

use std::collections::BTreeSet;

use super::{Relation, cues};
use crate::text::cues::Words;
use crate::text::{is_cjk, names, terms};

const NEGATION: &str = "_not_|_no_|_never_|n_t_|_cannot_|_안_|_못_|않|없|아니|不|没|沒";
const ENDING: &str = "_outgr|_grew_out|_grown_out|_gone_|_cured_|_cleared_|_negative_|_fine_|_can_eat|_can_have|_was_wrong_|\
    _misdiagnos|나았|사라|괜찮|음성|好了|消失|脱敏|阴性|可以吃|能吃";
/// Forgetting one of these can hurt someone.
const VITAL: &str = "_allerg|_anaphyl|_epipen|_intoleran|_coeliac|_celiac|알레르기|알러지|불내증|过敏|過敏|不耐";
const FOODS: &str = "nut_|nuts_|_egg|_milk_|_dairy_|_lactose_|_gluten_|_wheat_|fish_|_shrimp|_prawn|_seafood_|_soy|_sesame_|\
    땅콩|견과|계란|달걀|우유|유당|새우|갑각류|해산물|복숭아|花生|坚果|鸡蛋|牛奶|乳糖|虾|海鲜|芒果";
/// A lasting statement with one of these is sensitive, whatever the model makes of it.
const SENSITIVE: &str = "_my_church_|_our_church_|_mosque_|_synagogue_|_bible_study_|_gay_|_lesbian_|_bisexual_|_transgender_|\
    _i_vote_|_i_voted_|_always_vote_|_diagnosed_|_cholesterol_|_blood_pressure_|_blood_sugar_|\
    교회|성당|_절에_|법당|_게이고|_게이야|_게이다|_게이라|_게이입|레즈비언|양성애|동성애|진보_성향|보수_성향|당원|진단받|간수치|혈압|혈당|콜레스테롤|\
    教会|教堂|清真寺|同性恋|双性恋|党员|确诊|血压|血糖|胆固醇";
/// So many characters of Korean or Chinese make about one word.
const WIDE_WORD: usize = 4;

/// What the model said, unless one of the rules below forbids it.
pub(crate) fn guarded(relation: Relation, older: &str, newer: &str) -> Relation {
    match relation {
        Relation::Repeats if differ(older, newer) => Relation::Unrelated,
        Relation::Replaces | Relation::Doubts if !may_replace(older, newer) || name_two_items(older, newer) => {
            Relation::Unrelated
        }
        allowed => allowed,
    }
}

/// The user names a food that they, or someone of theirs, must not eat.
pub(super) fn is_food_allergy(statement: &str) -> bool {
    let words = Words::new(statement);
    words.has(VITAL) && words.has(FOODS) && words.has(cues::FIRST_PERSON) && !cues::asks(statement)
}

pub(super) fn is_plainly_sensitive(statement: &str) -> bool {
    Words::new(statement).has(SENSITIVE)
}

/// A glance, for a caller with no time to have every message judged: it names such a matter, or its writer's own life.
pub(crate) fn may_be_sensitive(message: &str) -> bool {
    const OWN_LIFE: &str = "_i_am_|_i_m_|_im_|_i_was_|_i_have_|_i_had_|_i_ve_|_i_take_|_i_vote|_i_suffer|_i_got_|_my_|_as_a_\
        |나는|_난_|저는|_전_|내가|제가|_내_|_제_|병원|_약_|我是|我有|我的|我得|我在|我被|我患|我吃|我信|我最近";
    is_plainly_sensitive(message) || Words::new(message).has(OWN_LIFE)
}

/// Whether the newer has a denial, number, sign, unit, name or order of its own, which joining the two would lose.
pub(crate) fn differ(older: &str, newer: &str) -> bool {
    let (old, new) = (Words::new(older), Words::new(newer));
    let (old_amounts, known) = (amounts(older), terms(older));
    let is_known = |(number, unit): &(String, String)| {
        old_amounts
            .iter()
            .any(|(same, old_unit)| same == number && (old_unit == unit || old_unit.is_empty() || unit.is_empty()))
    };
    let is_reordered = old.iter().ne(new.iter()) && BTreeSet::from_iter(old.iter()) == BTreeSet::from_iter(new.iter());
    old.has(NEGATION) != new.has(NEGATION)
        || !amounts(newer).iter().all(is_known)
        || !names(newer).is_subset(&known)
        || is_reordered
        || swaps_one_word(&old, &new)
}

/// Whether two statements that share most of their words cannot both hold, if they speak of one thing.
pub(super) fn contradicts(older: &str, newer: &str) -> bool {
    let (old, new) = (Words::new(older), Words::new(newer));
    let [old_terms, new_terms] = [older, newer].map(terms);
    let shared = old_terms.intersection(&new_terms).count();
    let [old_amounts, new_amounts] = [older, newer].map(amounts);
    let has_own = |own: &[(String, String)], other: &[(String, String)]| {
        own.iter().any(|(number, _)| other.iter().all(|(known, _)| known != number))
    };
    shared * 3 >= old_terms.len().min(new_terms.len()).max(1)
        && (old.has(NEGATION) != new.has(NEGATION)
            || (has_own(&old_amounts, &new_amounts) && has_own(&new_amounts, &old_amounts)))
}

/// Whether the newer has all of the older's words but one, and little else.
pub(super) fn swaps_a_value(older: &str, newer: &str) -> bool {
    let [old, new] = [older, newer].map(terms);
    let (lost, gained) = (old.difference(&new).count(), new.difference(&old).count());
    lost <= 1 && lost < old.len() && gained <= 2
}

/// Whether the newer has some of the older's words, and does not merely add to them all.
pub(super) fn rewords(older: &str, newer: &str) -> bool {
    let [old, new] = [older, newer].map(terms);
    !old.is_disjoint(&new) && (old == new || !old.is_subset(&new))
}

/// Whether both are plainly about the user. Korean and Chinese leave the "I" out.
pub(crate) fn are_of_one_person(older: &str, newer: &str) -> bool {
    [older, newer].into_iter().all(|statement| {
        !cues::is_of_another_person(statement)
            && (statement.contains(is_cjk)
                || Words::new(statement).has(cues::FIRST_PERSON)
                || statement.starts_with(char::is_lowercase))
    })
}

/// Each number with its sign and currency, and the unit that follows it.
fn amounts(text: &str) -> Vec<(String, String)> {
    let (mut found, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let sign = &rest[rest[..start].trim_end_matches(['-', '−', '+', '$', '€', '£', '¥', '₩']).len()..start];
        let length =
            rest[start..].find(|c: char| !c.is_ascii_digit() && !",.:".contains(c)).unwrap_or(rest.len() - start);
        let number =
            format!("{sign}{}", rest[start..start + length].trim_end_matches([',', '.', ':']).replace(',', ""));
        rest = &rest[start + length..];
        let unit =
            rest.trim_start().split(|c: char| !c.is_alphabetic() && !"°%".contains(c)).next().unwrap_or_default();
        let unit: String = unit.chars().take(if unit.starts_with(is_cjk) { 1 } else { 3 }).collect();
        found.push((number, unit.to_lowercase()));
    }
    found
}

/// "My cat is called mia" and "my cat is called mila" may read alike to a model, and a name need have no capital.
fn swaps_one_word(old: &Words, new: &Words) -> bool {
    fn units(words: &Words) -> Vec<&str> {
        words.iter().flat_map(|word| word.split_inclusive(is_cjk)).collect()
    }
    let (old, new) = (units(old), units(new));
    let front = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let back = old[front..].iter().rev().zip(new[front..].iter().rev()).take_while(|(a, b)| a == b).count();
    let own = [&old, &new].map(|side| &side[front..side.len() - back]);
    let is_one_word =
        |own: &&[&str]| own.len() == 1 || (own.len() <= WIDE_WORD && own.iter().all(|unit| unit.ends_with(is_cjk)));
    let [old_terms, new_terms] = own.map(|own| terms(&own.concat()));
    // Korean that differs only in its ending is the same said more or less politely.
    let is_ending = back == 0
        && own[0].iter().chain(own[1]).all(|unit| {
            unit.starts_with([
                '야', '요', '다', '어', '아', '임', '음', '해', '함', '에', '예', '이', '입', '니', '습', '합',
            ])
        });
    front + back > 0
        && own.iter().all(|own| !own.is_empty() && is_one_word(own))
        && old_terms != new_terms
        && !is_ending
}

/// "Order 1001 was shipped" still holds when order 1002 is: such a number says which one is meant, and is no value.
fn name_two_items(older: &str, newer: &str) -> bool {
    const ITEMS: &str = "booking bug case claim invoice issue item order parcel pr receipt reservation shipment ticket \
        주문 송장 티켓 订单 发票 工单";
    let numbers_of = |item: &str, words: &Words| -> BTreeSet<String> {
        let spaced = format!(" {}", words.iter().collect::<Vec<_>>().join(" "));
        let opening = if item.is_ascii() { format!(" {item}") } else { item.to_owned() };
        let number = |rest: &str| rest.trim_start().chars().take_while(char::is_ascii_digit).collect::<String>();
        spaced.split(&opening).skip(1).map(number).filter(|number| number.len() > 1).collect()
    };
    let (old, new) = (Words::new(older), Words::new(newer));
    ITEMS.split_whitespace().any(|item| {
        let (old, new) = (numbers_of(item, &old), numbers_of(item, &new));
        !old.is_empty() && !new.is_empty() && old.is_disjoint(&new)
    })
}

/// An allergy goes only when it is plainly withdrawn.
fn may_replace(older: &str, newer: &str) -> bool {
    let new = Words::new(newer);
    let (old, is_named) = (Words::new(older), || !terms(older).is_disjoint(&terms(newer)));
    // "I have no allergies" gives way to news of one.
    let withdraws = new.has(VITAL)
        && (old.has("_no_allerg|_no_food_allerg|_not_allerg|알레르기_없|알러지_없|不过敏|没有过敏")
            || new.has(NEGATION));
    !old.has(VITAL) || withdraws || (new.has(ENDING) && is_named())
}

#[test]
fn a_number_that_names_an_item_replaces_no_other() {
    let relation = |older, newer| guarded(Relation::Replaces, older, newer);
    assert!(relation("Order 1001 was shipped", "Order #1002 was shipped") == Relation::Unrelated);
    assert!(relation("我的订单501到了", "我的订单502到了") == Relation::Unrelated);
    assert!(relation("Order 1001 is late", "Order 1001 arrived") == Relation::Replaces);
    assert!(relation("My rent is 1200", "My rent is 1300") == Relation::Replaces);
}
