//! The fitted weights. `ibid fit` writes their file, in which a key is a signal, or "SIGNAL if CONDITION".

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::explain::Signal;
use super::signals::{Conditions, Signals};

struct Weight {
    key: &'static str,
    signal: usize,
    condition: usize,
    weight: f32,
}

static FITTED: LazyLock<Vec<Weight>> = LazyLock::new(|| {
    let fitted: BTreeMap<&str, f32> =
        serde_json::from_str(include_str!("../../models/ranker.json")).expect("the weights are valid");
    let place = |names: &[&str], name| names.iter().position(|known| *known == name).expect("its names are known");
    let weight = |(key, weight): (&'static str, f32)| {
        let (signal, condition) = key.split_once(" if ").unwrap_or((key, "always"));
        Weight { key, signal: place(Signals::NAMES, signal), condition: place(Conditions::NAMES, condition), weight }
    };
    fitted.into_iter().map(weight).collect()
});

/// What each signal counts for under some conditions.
pub(super) struct Weights {
    conditions: Conditions,
    of_signal: [f32; Signals::NAMES.len()],
}

impl Weights {
    pub fn new(conditions: Conditions) -> Self {
        let (mut of_signal, degrees) = ([0.0; Signals::NAMES.len()], conditions.values());
        FITTED.iter().for_each(|fitted| of_signal[fitted.signal] += fitted.weight * degrees[fitted.condition]);
        Self { conditions, of_signal }
    }

    pub fn effects(&self, signals: &Signals) -> impl Iterator<Item = Signal> {
        let named = Signals::NAMES.iter().zip(signals.values());
        named.zip(self.of_signal).map(|((name, value), weight)| Signal::new(name, value, weight))
    }

    /// A value for each key of the file, which is what the fit takes.
    pub fn by_key(&self, signals: &Signals) -> Vec<Signal> {
        let (values, degrees) = (signals.values(), self.conditions.values());
        let of_key = |one: &Weight| Signal::new(one.key, values[one.signal] * degrees[one.condition], one.weight);
        FITTED.iter().map(of_key).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_signal_and_condition_has_a_weight() {
        for (signal, name) in Signals::NAMES.iter().enumerate() {
            assert!(FITTED.iter().any(|fitted| fitted.signal == signal), "{name}");
        }
        for (condition, name) in Conditions::NAMES.iter().enumerate() {
            assert!(FITTED.iter().any(|fitted| fitted.condition == condition), "{name}");
        }
    }
}
