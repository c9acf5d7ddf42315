//! Numbers and short texts, end to end.

/// Records, which only their writer knows how to read. Text is apart from numbers, so that it stays known for UTF-8.
#[derive(Default)]
pub(super) struct Packed {
    pub numbers: Vec<u8>,
    pub text: String,
}

/// A place in a [`Packed`].
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    pub numbers: usize,
    pub text: usize,
}

impl Packed {
    #[inline]
    pub(super) fn end(&self) -> Mark {
        Mark { numbers: self.numbers.len(), text: self.text.len() }
    }

    pub(super) fn clear(&mut self) {
        self.numbers.clear();
        self.text.clear();
    }

    #[inline]
    pub(super) fn put_bytes<const N: usize>(&mut self, bytes: [u8; N]) {
        self.numbers.extend_from_slice(&bytes);
    }

    /// Seven bits a byte, the lowest first. The eighth says that more follow.
    #[inline]
    pub(super) fn put_number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.numbers.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.numbers.push(number as u8);
    }

    #[inline]
    pub(super) fn put_text(&mut self, text: &str) {
        self.put_number(text.len());
        self.text.push_str(text);
    }

    /// Adds what `other` has between two marks.
    #[inline]
    pub(super) fn append(&mut self, other: &Self, start: Mark, end: Mark) {
        self.numbers.extend_from_slice(&other.numbers[start.numbers..end.numbers]);
        self.text.push_str(&other.text[start.text..end.text]);
    }

    #[inline]
    pub(super) fn cursor(&self, at: Mark) -> Cursor<'_> {
        Cursor { numbers: &self.numbers, text: &self.text, at }
    }
}

/// Takes things from a [`Packed`] in the order in which they were put.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    numbers: &'a [u8],
    text: &'a str,
    pub at: Mark,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(super) fn is_at_end(&self) -> bool {
        self.at.numbers == self.numbers.len()
    }

    #[inline(always)]
    pub(super) fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.numbers[self.at.numbers..][..N]);
        self.at.numbers += N;
        bytes
    }

    #[inline(always)]
    pub(super) fn number(&mut self) -> usize {
        let [mut byte] = self.bytes();
        let (mut number, mut shift) = (usize::from(byte & 0x7f), 7);
        while byte >= 0x80 {
            [byte] = self.bytes();
            (number, shift) = (number | usize::from(byte & 0x7f) << shift, shift + 7);
        }
        number
    }

    #[inline(always)]
    pub(super) fn text(&mut self) -> &'a str {
        let start = self.at.text;
        self.skip_text();
        &self.text[start..self.at.text]
    }

    #[inline(always)]
    pub(super) fn skip_text(&mut self) {
        self.at.text += self.number();
    }
}

/// Records for several [piles](super::piles). Those that follow one another for one pile are a run.
pub(super) struct Runs<K> {
    pub packed: Packed,
    /// Each run's pile, and its start.
    starts: Vec<(K, Mark)>,
}

impl<K> Default for Runs<K> {
    fn default() -> Self {
        Self { packed: Packed::default(), starts: Vec::new() }
    }
}

impl<K> Runs<K> {
    /// The pile that the next record goes to, unless another run is begun.
    #[inline]
    pub(super) fn pile(&self) -> Option<&K> {
        self.starts.last().map(|(pile, _)| pile)
    }

    #[inline]
    pub(super) fn begin(&mut self, pile: K) {
        self.starts.push((pile, self.packed.end()));
    }

    /// Each run's pile, start and end.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&K, Mark, Mark)> {
        self.starts.iter().enumerate().map(|(index, (pile, start))| {
            (pile, *start, self.starts.get(index + 1).map_or(self.packed.end(), |&(_, next)| next))
        })
    }
}
