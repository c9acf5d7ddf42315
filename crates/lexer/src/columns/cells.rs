//! One column's cells as text, or as times. Text and dictionaries are used where they lie.

use arrow_array::builder::LargeStringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, LargeStringArray, StringArray, StringViewArray, downcast_dictionary_array};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::DataType;
use behaviorc_events::Time;

use super::{Leaf, spell};
use crate::clock::{Scale, Stamp};

pub(crate) struct Cells {
    nulls: Option<NullBuffer>,
    /// If it has a dictionary: for each row, the number of its text.
    keys: Option<Vec<u32>>,
    texts: Texts,
}

enum Texts {
    Short(StringArray),
    Long(LargeStringArray),
    Viewed(StringViewArray),
}

impl Cells {
    pub(crate) fn of(Leaf { array, nulls }: &Leaf) -> Self {
        let array = array.as_ref();
        let (keys, texts) = downcast_dictionary_array! {
            array => if array.values().null_count() == 0 && is_text(array.values().data_type()) {
                (Some(array.keys().values().iter().map(|key| key.as_usize() as u32).collect()), Texts::of(array.values()))
            } else {
                (None, Texts::of(array))
            },
            _ => (None, Texts::of(array)),
        };
        Self { nulls: nulls.clone(), keys, texts }
    }

    /// The number of a row's text, if it has a dictionary and the row is not null.
    #[inline(always)]
    pub(crate) fn key(&self, row: usize) -> Option<usize> {
        let key = self.keys.as_ref()?[row];
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(key as usize)
    }

    /// A row's cell, with no space around it, unless that is empty.
    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<&str> {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return None;
        }
        let at = self.keys.as_ref().map_or(row, |keys| keys[row] as usize);
        let text = match &self.texts {
            Texts::Short(texts) => texts.value(at),
            Texts::Long(texts) => texts.value(at),
            Texts::Viewed(texts) => texts.value(at),
        };
        let (first, last) = (text.as_bytes().first()?, text.as_bytes().last()?);
        if first.is_ascii_graphic() && last.is_ascii_graphic() {
            return Some(text);
        }
        Some(text.trim()).filter(|text| !text.is_empty())
    }
}

fn is_text(kind: &DataType) -> bool {
    matches!(kind, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

impl Texts {
    fn of(array: &dyn Array) -> Self {
        match array.data_type() {
            DataType::Utf8 => Self::Short(array.as_string().clone()),
            DataType::LargeUtf8 => Self::Long(array.as_string().clone()),
            DataType::Utf8View => Self::Viewed(array.as_string_view().clone()),
            _ => {
                let (mut texts, mut text) = (LargeStringBuilder::with_capacity(array.len(), 0), String::new());
                for row in 0..array.len() {
                    text.clear();
                    spell::cell(array, row, &mut text);
                    texts.append_value(&text);
                }
                Self::Long(texts.finish())
            }
        }
    }
}

/// A column of times that need not be spelled to be read.
pub(crate) struct Times {
    times: Vec<Option<Time>>,
    scale: Scale,
}

impl Times {
    /// `None` unless each value is sure to mean what its text would. A large number, for one, may be a date in digits.
    pub(crate) fn of(Leaf { array, nulls }: &Leaf) -> Option<Self> {
        const PLAIN_SECONDS: std::ops::Range<f64> = 0.0..2e9;
        const UNTIL_YEAR_9000: std::ops::Range<i128> = 0..222_000_000_000_000_000;
        let is_null = |row: usize| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        let seconds = |values: &mut dyn Iterator<Item = f64>| {
            let mut times = Vec::with_capacity(array.len());
            for (row, seconds) in values.enumerate() {
                match seconds {
                    _ if is_null(row) || seconds.is_nan() => times.push(None),
                    _ if PLAIN_SECONDS.contains(&seconds) => times.push(Time::from_seconds(seconds)),
                    _ => return None,
                }
            }
            Some(Self { times, scale: Scale::Elapsed })
        };
        match array.data_type() {
            DataType::Float64 => seconds(&mut array.as_primitive::<Float64Type>().values().iter().copied()),
            DataType::Int64 => seconds(&mut array.as_primitive::<Int64Type>().values().iter().map(|&own| own as f64)),
            DataType::Int32 => seconds(&mut array.as_primitive::<Int32Type>().values().iter().map(|&own| own.into())),
            DataType::Timestamp(unit, zone) => {
                let mut times = Vec::with_capacity(array.len());
                for (row, &ticks) in spell::ticks(array).iter().enumerate() {
                    match spell::nanos(ticks, *unit) / 1000 {
                        _ if is_null(row) => times.push(None),
                        micros if UNTIL_YEAR_9000.contains(&micros) => {
                            times.push(Some(Time::from_micros(micros as i64)))
                        }
                        _ => return None,
                    }
                }
                Some(Self { times, scale: if zone.is_some() { Scale::ZonedDate } else { Scale::LocalDate } })
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn stamp(&self, row: usize) -> Stamp<'static> {
        self.times[row].map_or(Stamp::Missing, |time| Stamp::Read(time, self.scale))
    }
}
