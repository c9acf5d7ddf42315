//! Keeps text as text in a spreadsheet, which would run a cell such as `=1+1` as a formula.

use std::borrow::Cow;

use behaviorc_events::number;

/// `cell` behind an apostrophe, if a spreadsheet would otherwise run it.
#[inline]
pub fn protect(cell: &str) -> Cow<'_, str> {
    if needs_protection(cell) { Cow::Owned(format!("'{cell}")) } else { Cow::Borrowed(cell) }
}

/// Undoes [`protect`].
#[inline]
pub(crate) fn restore(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_protection(rest)).unwrap_or(cell)
}

/// Looks past apostrophes, so that text which only looks protected also comes back as it was.
#[inline]
pub(crate) fn needs_protection(cell: &str) -> bool {
    cell.bytes().next().is_some_and(|first| !first.is_ascii_alphanumeric())
        && cell.trim_start_matches('\'').trim_start().starts_with(['=', '+', '-', '@'])
        && number(cell).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_protected_and_come_back() {
        assert_eq!(["=1+1", "-3.5", "'tis", "'@home"].map(protect), ["'=1+1", "-3.5", "'tis", "''@home"]);
        for cell in ["=1+1", "+1 to that", "-3.5", "'-3", "'tis", "''@home", ""] {
            assert_eq!(restore(&protect(cell)), cell);
        }
    }
}
