//! Arrow's values as the text that a log would have.

use std::fmt::{Display, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType, StringArray, downcast_dictionary_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, Field, TimeUnit};
use behaviorc_events::Time;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, civil};
use serde_json::Value;

/// The name of the field's type, if its values cannot be spelled.
pub(super) fn unreadable(field: &Field) -> Option<String> {
    match field.extension_type_name() {
        // Its numbers stand for something else, such as pandas's periods.
        Some(name) if field.data_type().is_integer() => Some(name.to_owned()),
        _ => (!can_spell(field.data_type())).then(|| field.data_type().to_string()),
    }
}

/// Whether it has a float that stands for more than one whole number.
pub(super) fn has_inexact(array: &dyn Array) -> bool {
    let is_valid = |row| array.is_valid(row);
    if let Some(floats) = array.as_primitive_opt::<Float64Type>() {
        floats
            .values()
            .iter()
            .enumerate()
            .any(|(row, float)| (2_f64.powi(53)..2_f64.powi(65)).contains(&float.abs()) && is_valid(row))
    } else if let Some(floats) = array.as_primitive_opt::<Float32Type>() {
        floats
            .values()
            .iter()
            .enumerate()
            .any(|(row, float)| (2_f32.powi(24)..2_f32.powi(65)).contains(&float.abs()) && is_valid(row))
    } else {
        false
    }
}

/// Each value of `array` as a log would have it.
pub fn as_text(array: &dyn Array) -> StringArray {
    let spelled = |row| {
        let mut text = String::new();
        cell(array, row, &mut text);
        Some(text).filter(|text| !text.is_empty())
    };
    (0..array.len()).map(spelled).collect()
}

fn can_spell(kind: &DataType) -> bool {
    match kind {
        DataType::Union(..) | DataType::Interval(_) => false,
        DataType::Struct(members) => members.iter().all(|member| can_spell(member.data_type())),
        DataType::Dictionary(_, values) => can_spell(values),
        DataType::List(inner)
        | DataType::LargeList(inner)
        | DataType::ListView(inner)
        | DataType::LargeListView(inner)
        | DataType::FixedSizeList(inner, _)
        | DataType::Map(inner, _)
        | DataType::RunEndEncoded(_, inner) => can_spell(inner.data_type()),
        _ => true,
    }
}

/// Whether values of this type are times, and not numbers or text that may stand for them.
pub(super) fn is_time(kind: &DataType) -> bool {
    match kind {
        DataType::Dictionary(_, values) => is_time(values),
        kind => kind.is_temporal(),
    }
}

/// Adds one value's text. A null and a NaN have none, and a list, a struct or a map is JSON.
pub(super) fn cell(array: &dyn Array, row: usize, out: &mut String) {
    let Some((array, row)) = value(array, row) else { return };
    if !array.data_type().is_nested() {
        return plain(array, row, out);
    }
    _ = write!(out, "{}", json(array, row));
}

/// Where a row's value is, behind any dictionary or runs. `None` if it is null.
fn value(array: &dyn Array, row: usize) -> Option<(&dyn Array, usize)> {
    match array.data_type() {
        DataType::Null => None,
        _ if array.is_null(row) => None,
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => value(array.values(), array.keys().value(row).as_usize()),
            _ => None,
        },
        DataType::RunEndEncoded(..) => downcast_run_array! {
            array => value(array.values(), array.get_physical_index(row)),
            _ => None,
        },
        _ => Some((array, row)),
    }
}

fn json(array: &dyn Array, row: usize) -> Value {
    let Some((array, row)) = value(array, row) else { return Value::Null };
    let list = |members: &dyn Array| (0..members.len()).map(|member| json(members, member)).collect();
    let text = |array: &dyn Array, row: usize| {
        let mut text = String::new();
        cell(array, row, &mut text);
        text
    };
    match array.data_type() {
        DataType::List(_) => list(&array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => list(&array.as_list::<i64>().value(row)),
        DataType::ListView(_) => list(&array.as_list_view::<i32>().value(row)),
        DataType::LargeListView(_) => list(&array.as_list_view::<i64>().value(row)),
        DataType::FixedSizeList(..) => list(&array.as_fixed_size_list().value(row)),
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            members.map(|(field, member)| (field.name().clone(), json(member, row))).collect()
        }
        DataType::Map(..) => {
            let entries = array.as_map().value(row);
            (0..entries.len()).map(|entry| (text(entries.column(0), entry), json(entries.column(1), entry))).collect()
        }
        DataType::Boolean => array.as_boolean().value(row).into(),
        kind if kind.is_numeric() => text(array, row).parse().map_or(Value::Null, Value::Number),
        _ => text(array, row).into(),
    }
}

fn plain(array: &dyn Array, row: usize, out: &mut String) {
    fn at<T: ArrowPrimitiveType>(array: &dyn Array, row: usize) -> T::Native {
        array.as_primitive::<T>().value(row)
    }
    let mut put = |value: &dyn Display| _ = write!(out, "{value}");
    match array.data_type() {
        DataType::Utf8 => put(&array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => put(&array.as_string::<i64>().value(row)),
        DataType::Utf8View => put(&array.as_string_view().value(row)),
        DataType::Binary => bytes(array.as_binary::<i32>().value(row), out),
        DataType::LargeBinary => bytes(array.as_binary::<i64>().value(row), out),
        DataType::BinaryView => bytes(array.as_binary_view().value(row), out),
        DataType::FixedSizeBinary(16) => uuid(array.as_fixed_size_binary().value(row), out),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary().value(row), out),
        DataType::Boolean => put(&array.as_boolean().value(row)),
        DataType::Int8 => put(&at::<Int8Type>(array, row)),
        DataType::Int16 => put(&at::<Int16Type>(array, row)),
        DataType::Int32 => put(&at::<Int32Type>(array, row)),
        DataType::Int64 => put(&at::<Int64Type>(array, row)),
        DataType::UInt8 => put(&at::<UInt8Type>(array, row)),
        DataType::UInt16 => put(&at::<UInt16Type>(array, row)),
        DataType::UInt32 => put(&at::<UInt32Type>(array, row)),
        DataType::UInt64 => put(&at::<UInt64Type>(array, row)),
        // A whole number has no point, since pandas turns a column of ids into floats as soon as one is missing.
        DataType::Float16 if !at::<Float16Type>(array, row).is_nan() => put(&at::<Float16Type>(array, row)),
        DataType::Float32 if at::<Float32Type>(array, row).fract() == 0.0 => {
            put(&f64::from(at::<Float32Type>(array, row)))
        }
        DataType::Float32 if !at::<Float32Type>(array, row).is_nan() => put(&at::<Float32Type>(array, row)),
        DataType::Float64 if !at::<Float64Type>(array, row).is_nan() => put(&at::<Float64Type>(array, row)),
        DataType::Decimal32(..) => put(&array.as_primitive::<Decimal32Type>().value_as_string(row)),
        DataType::Decimal64(..) => put(&array.as_primitive::<Decimal64Type>().value_as_string(row)),
        DataType::Decimal128(..) => put(&array.as_primitive::<Decimal128Type>().value_as_string(row)),
        DataType::Decimal256(..) => put(&array.as_primitive::<Decimal256Type>().value_as_string(row)),
        DataType::Timestamp(unit, zone) => match instant(nanos(ticks(array)[row], *unit)) {
            Some(instant) if zone.is_some() => put(&instant),
            Some(instant) => put(&Offset::UTC.to_datetime(instant)),
            None => put(&OUT_OF_RANGE),
        },
        DataType::Date32 => date(nanos(86_400 * i64::from(at::<Date32Type>(array, row)), TimeUnit::Second), out),
        DataType::Date64 => date(nanos(at::<Date64Type>(array, row), TimeUnit::Millisecond), out),
        DataType::Time32(unit @ TimeUnit::Second) => time(nanos(at::<Time32SecondType>(array, row).into(), *unit), out),
        DataType::Time32(unit) => time(nanos(at::<Time32MillisecondType>(array, row).into(), *unit), out),
        DataType::Time64(unit) => time(nanos(ticks(array)[row], *unit), out),
        DataType::Duration(unit) => match i64::try_from(nanos(ticks(array)[row], *unit) / 1000) {
            Ok(micros) => put(&Time::from_micros(micros)),
            Err(_) => put(&OUT_OF_RANGE),
        },
        _ => {}
    }
}

/// It is no time, so a row that has it for its own is refused.
const OUT_OF_RANGE: &str = "out of range";

/// The values of an array of timestamps, durations or 64-bit times.
pub(super) fn ticks(array: &dyn Array) -> &[i64] {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    match array.data_type() {
        DataType::Timestamp(Second, _) => array.as_primitive::<TimestampSecondType>().values(),
        DataType::Timestamp(Millisecond, _) => array.as_primitive::<TimestampMillisecondType>().values(),
        DataType::Timestamp(Microsecond, _) => array.as_primitive::<TimestampMicrosecondType>().values(),
        DataType::Timestamp(Nanosecond, _) => array.as_primitive::<TimestampNanosecondType>().values(),
        DataType::Duration(Second) => array.as_primitive::<DurationSecondType>().values(),
        DataType::Duration(Millisecond) => array.as_primitive::<DurationMillisecondType>().values(),
        DataType::Duration(Microsecond) => array.as_primitive::<DurationMicrosecondType>().values(),
        DataType::Duration(Nanosecond) => array.as_primitive::<DurationNanosecondType>().values(),
        DataType::Time64(Microsecond) => array.as_primitive::<Time64MicrosecondType>().values(),
        DataType::Time64(Nanosecond) => array.as_primitive::<Time64NanosecondType>().values(),
        _ => &[],
    }
}

#[inline]
pub(super) fn nanos(ticks: i64, unit: TimeUnit) -> i128 {
    i128::from(ticks)
        * match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1_000,
            TimeUnit::Nanosecond => 1,
        }
}

fn instant(nanos: i128) -> Option<Timestamp> {
    Timestamp::new((nanos / 1_000_000_000).try_into().ok()?, (nanos % 1_000_000_000) as i32).ok()
}

fn date(nanos: i128, out: &mut String) {
    match instant(nanos) {
        Some(instant) => _ = write!(out, "{}", Offset::UTC.to_datetime(instant).date()),
        None => out.push_str(OUT_OF_RANGE),
    }
}

fn time(nanos: i128, out: &mut String) {
    let since_midnight = i64::try_from(nanos).map(SignedDuration::from_nanos).ok();
    match since_midnight.and_then(|since| civil::Time::midnight().checked_add(since).ok()) {
        Some(time) => _ = write!(out, "{time}"),
        None => out.push_str(OUT_OF_RANGE),
    }
}

fn uuid(bytes: &[u8], out: &mut String) {
    for (at, byte) in bytes.iter().enumerate() {
        _ = write!(out, "{}{byte:02x}", if [4, 6, 8, 10].contains(&at) { "-" } else { "" });
    }
}

/// Some writers of Parquet do not say that their text is text. Other bytes are in hexadecimal.
fn bytes(bytes: &[u8], out: &mut String) {
    match str::from_utf8(bytes) {
        Ok(text) => out.push_str(text),
        Err(_) => bytes.iter().for_each(|byte| _ = write!(out, "{byte:02x}")),
    }
}
