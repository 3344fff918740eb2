//! Files a statement under a topic. The tuned encoder saw few labelled topics, so the statement's facets lead.

use super::cues;
use super::needs::Facets;
use super::needs::linear::highest;

const PEOPLE: &str = "people";
/// In the order of the encoder's outputs, each with its facets.
pub(super) const TOPICS: [(&str, &str); 18] = [
    ("identity", "name age origin"),
    (PEOPLE, "partner children parents relatives friends colleagues"),
    ("pets", "pet petcare"),
    ("home", "residence dwelling lease household appliances garden"),
    ("work", "job career workhours business"),
    ("projects", "project stack codestyle"),
    ("learning", "education study"),
    ("food", "diet taste alcohol coffee cooking"),
    ("travel", "trip travelstyle transport vehicle"),
    ("hobbies", "hobby games"),
    ("media", "reading watching music fandom"),
    ("fitness", "exercise gear"),
    ("money", "budget shopping finance providers"),
    ("health", "health sleep"),
    ("technology", "apps phone computer"),
    ("style", "answerstyle draftstyle units"),
    ("beliefs", "values"),
    ("general", "sizes clothing grooming temperament routine deadline occasion goal"),
];
const ENCODERS_SHARE: f32 = 0.4;

/// `scores` are the encoder's.
pub(super) fn topic(statement: &str, scores: &[f32], facets: Option<&Facets>) -> &'static str {
    let by_facets = |named: &str| facets.map_or(0.0, |facets| (facets.chance_of_any(named) + 0.005).ln());
    let votes: Vec<f32> =
        TOPICS.iter().zip(scores).map(|((_, named), score)| ENCODERS_SHARE * score + by_facets(named)).collect();
    if cues::is_of_another_person(statement) { PEOPLE } else { TOPICS[highest(&votes)].0 }
}
