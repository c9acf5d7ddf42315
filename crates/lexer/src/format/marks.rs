//! Finds the bytes of a table that its reader has to look at.

/// How many bytes are searched at once.
const SPAN: usize = 64;

/// The position of each *mark*, in order: a separator, a line end, a quote, a comma among semicolons, and the first or
/// last byte of a cell if that may be a space or the sign of a formula. Some other bytes are marks too.
///
/// They are too close together for a search from each to the next to pay, so all that are in a span of bytes are found
/// at once, as the bits of a number.
pub(super) struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    /// Where the present span starts.
    start: usize,
    /// Its marks that are still to come, the first in the lowest bit.
    bits: u64,
}

impl<'a> Marks<'a> {
    /// The marks of `bytes` from `start` on, where a cell starts.
    pub(super) fn new(bytes: &'a [u8], start: usize, separator: u8) -> Self {
        Self { bytes, separator, start, bits: marks_of(bytes.get(start..).unwrap_or_default(), separator) }
    }
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.start += SPAN;
            self.bits = marks_of(self.bytes.get(self.start..)?, self.separator);
        }
        let position = self.start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(position)
    }
}

/// A bit for each mark in the first span of `bytes`.
#[inline(never)]
fn marks_of(bytes: &[u8], separator: u8) -> u64 {
    let mut padded = [b'a'; SPAN];
    let span = bytes.first_chunk().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let decimal = if separator == b';' { b',' } else { separator };
    let borders = bits(span, |byte| (byte == separator) | (byte == b'\n') | (byte == b'"') | (byte == decimal));
    let doubtful = bits(span, |byte| !(byte.is_ascii_digit() | (byte >= b'A') & byte.is_ascii()));
    // A cell may start or end at either end of the span.
    let edges = borders << 1 | borders >> 1 | 1 | 1 << (SPAN - 1);
    borders | doubtful & edges
}

/// A bit for each byte that passes `test`. With no branch in that, this compiles to vector instructions.
#[inline(always)]
fn bits(span: &[u8; SPAN], test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this brings the lowest bit of each of eight bytes together in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; SPAN];
    for (flag, &byte) in flags.iter_mut().zip(span) {
        *flag = u8::from(test(byte));
    }
    let mut bits = 0;
    for (index, eight) in flags.as_chunks().0.iter().enumerate() {
        bits |= (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    bits
}
