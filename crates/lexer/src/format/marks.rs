//! Finds the separators, quotes and line ends of a table.

/// How many bytes are searched at once.
const SPAN: usize = 64;

/// The position of each of those marks, in order. They are too close together for a search from each to the next to
/// pay, so all that are in a span of bytes are found at once, as the bits of a number.
pub(super) struct Marks<'a> {
    bytes: &'a [u8],
    separator: u8,
    /// Where the present span starts.
    start: usize,
    /// Its marks that are still to come, the first in the lowest bit.
    bits: u64,
}

impl<'a> Marks<'a> {
    /// The marks of `bytes` from `start` on.
    pub(super) fn new(bytes: &'a [u8], start: usize, separator: u8) -> Self {
        Self { bytes, separator, start, bits: bits_of(bytes.get(start..).unwrap_or_default(), separator) }
    }
}

impl Iterator for Marks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.bits == 0 {
            self.start += SPAN;
            self.bits = bits_of(self.bytes.get(self.start..)?, self.separator);
        }
        let position = self.start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(position)
    }
}

/// A bit for each mark in the first span of `bytes`. The loops are in a form that compiles to vector instructions.
#[inline(never)]
fn bits_of(bytes: &[u8], separator: u8) -> u64 {
    /// Multiplying by this brings the lowest bit of each of eight bytes together in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; SPAN];
    match bytes.first_chunk() {
        Some(span) => flags = *span,
        None => flags[..bytes.len()].copy_from_slice(bytes),
    }
    for byte in &mut flags {
        *byte = u8::from((*byte == separator) | (*byte == b'\n') | (*byte == b'"'));
    }
    let mut bits = 0;
    for (index, eight) in flags.as_chunks().0.iter().enumerate() {
        bits |= (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) << (8 * index);
    }
    bits
}
