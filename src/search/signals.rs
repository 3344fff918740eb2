//! The named signals of a candidate turn, and the conditions under which each may count for more or less.
//!
//! Scores are scaled by the best of their kind for the query, so that one set of weights serves any store and model.

macro_rules! named_values {
    ($(#[$about:meta])* $set:ident { $($(#[$doc:meta])* $name:ident,)+ }) => {
        $(#[$about])*
        #[derive(Debug, Clone, Copy, Default)]
        pub(super) struct $set {
            $($(#[$doc])* pub $name: f32,)+
        }

        impl $set {
            pub const NAMES: &[&str] = &[$(stringify!($name)),+];

            pub fn values(&self) -> [f32; Self::NAMES.len()] {
                [$(self.$name),+]
            }
        }
    };
}

named_values! {
    /// What is measured of a turn.
    Signals {
        /// BM25 of the turn: half of the whole, half of its best chunk.
        words,
        /// The square of the share of the query's weight that the turn holds.
        coverage,
        /// The share of the query's neighbouring words that are neighbours in the passage.
        phrase,
        /// The same cubed, which only a near quotation reaches.
        quotation,
        /// The cosine of the turn's nearest chunk.
        meaning,
        /// Minus the logarithm of its place by meaning.
        meaning_rank,
        /// Words times meaning. A negative weight keeps the same evidence from counting twice.
        overlap,
        /// It holds rare names that the best turns add to the query.
        follows,
        /// The same, in step with how much it holds of the query that those turns lack.
        completes,
        /// BM25 of five turns as one text.
        window,
        /// How well the turn before matches, if it asks something.
        question_before,
        /// The `meaning` of the turn after, for a user's turn.
        reply_meaning,
        /// The `meaning` of the turn before, for a query about what the assistant said.
        request_meaning,
        /// How far its `words` pass those of every earlier turn of its chat.
        first_mention,
        /// BM25 of the chat as one text.
        chat,
        /// The `meaning` of the chat's nearest turn.
        chat_meaning,
        /// The chat's nearest turn to the best few.
        chat_like_best,
        /// The logarithm of the chat's turns. A long chat matches something by chance.
        chat_size,
        /// The logarithm of the turn's chunks, for the same reason.
        turn_size,
        /// The logarithm of its length.
        length,
        /// The same, for a user's turn.
        user_length,
        /// The turn opens its chat.
        opening,
        /// The speaker talks of themselves.
        personal,
        /// It ends on a question.
        asks,
        /// It is the user's.
        user,
        /// The assistant's turn, for a query about what it said.
        assistant_wanted,
        /// The query names the speaker.
        speaker,
        /// The query names the speaker before any other.
        speaker_first,
        in_period,
        near_period,
        /// The turn speaks of the period that the query names.
        period_spoken_of,
        /// The turn holds a number, and the query asks how many.
        amount_wanted,
        /// The turn names a time, and the query asks when.
        time_wanted,

        // The rest are measured on a second look, at the best candidates alone.
        /// The cosine with the turn before. A turn that carries on adds less than one that brings something up.
        like_before,
        like_after,
        /// The `meaning` of the chat as a whole.
        chat_gist,
        /// The `meaning` of the chat's first turn.
        chat_opening,
        /// The chance that the turn before is the best, and the one before that.
        after_best,
        soon_after_best,
        /// How far it is behind its chat's best turn.
        behind_in_chat,
        /// The logarithm of its place in its chat.
        place_in_chat,
        /// Its cosine with the best turns of other chats.
        like_other_chats,
        /// How much of the query it and the turn before hold in words of like meaning.
        similar_words,
    }
}

named_values! {
    /// From 0 to 1. A signal has a weight for some of them, and those add up.
    Conditions {
        always,
        /// The query is a few words in a search box. People half remember, so one shared word says little.
        typed,
        /// It is worded as a question.
        asked,
        /// It has many terms.
        long,
        /// It counts or lists, and so has several answers.
        listing,
        /// It speaks of the user.
        about_self,
        /// It is Korean or Chinese, whose terms are characters and pairs.
        cjk,
        /// How well the nearest turn stands out by meaning.
        sure,
        /// The most of the query that one turn holds.
        covered,
        /// The turn has a speaker, as where people talk with each other and most turns say little.
        people,
    }
}
