//! Time codes: each time as its distance from the one before, so that its text comes back letter for letter.

use serde::{Deserialize, Serialize};

const MOST_DECIMALS: usize = 9;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Times {
    /// The unit is 10 to the minus this.
    most_decimals: u8,
    /// Trailing zeros are written up to this many decimals.
    fewest_decimals: u8,
    /// For each time, 1 more than the units since the last; or 0 for the next of `others`.
    codes: Vec<u64>,
    /// The times that go backwards, or are not plain numbers.
    others: Vec<String>,
}

impl Times {
    pub(super) fn new(texts: &[&str]) -> Self {
        let numbers = texts.iter().filter(|text| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
        let decimals =
            numbers.map(|text| text.split_once('.').map_or(0, |(_, fraction)| fraction.len().min(MOST_DECIMALS)) as u8);
        let mut times = Self {
            most_decimals: decimals.clone().max().unwrap_or(0),
            fewest_decimals: decimals.min().unwrap_or(0),
            ..Self::default()
        };
        let mut last = 0;
        for text in texts {
            let units = times.units(text);
            match units
                .filter(|&units| times.text(units) == *text)
                .and_then(|units| units.checked_sub(last)?.checked_add(1))
            {
                Some(code) => times.codes.push(code),
                None => {
                    times.codes.push(0);
                    times.others.push((*text).to_owned());
                }
            }
            last = units.unwrap_or(last);
        }
        times
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = String> {
        let (mut last, mut others) = (0_u64, self.others.iter());
        self.codes.iter().map_while(move |&code| {
            let text = match code.checked_sub(1) {
                Some(step) => self.text(last.checked_add(step)?),
                None => others.next()?.clone(),
            };
            last = self.units(&text).unwrap_or(last);
            Some(text)
        })
    }

    fn units(&self, text: &str) -> Option<u64> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        format!("{whole}{fraction:0<0$}", usize::from(self.most_decimals))
            .parse()
            .ok()
            .filter(|_| fraction.len() <= self.most_decimals.into())
    }

    fn text(&self, units: u64) -> String {
        let digits = format!("{units:00$}", usize::from(self.most_decimals) + 1);
        let (whole, fraction) = digits.split_at(digits.len() - usize::from(self.most_decimals));
        let fraction = format!("{:0<1$}", fraction.trim_end_matches('0'), usize::from(self.fewest_decimals));
        if fraction.is_empty() { whole.to_owned() } else { format!("{whole}.{fraction}") }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ordinary_times_are_small_codes() {
        let times = Times::new(&["40.55", "40.6", "41.0"]);
        assert_eq!((times.codes, times.others.len()), (vec![4056, 6, 41], 0));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn every_text_comes_back(texts in prop::collection::vec("[0-9]{1,3}(\\.[0-9]{0,3})?|[0-9.:+-]{1,24}", 0..12)) {
            let times = Times::new(&texts.iter().map(String::as_str).collect::<Vec<_>>());
            prop_assert_eq!(times.texts().collect::<Vec<_>>(), texts);
        }
    }
}
