//! Errors and warnings, as data.

use std::ffi::{c_char, c_void};

use behaviorc::Diagnostic;

use crate::boundary::{self, Arena, Result, needed, succeeds};
use crate::pack::BhvPack;

/// Something that is wrong with a pack, a library or a save.
#[repr(C)]
pub struct BhvDiagnostic {
    /// If not, it is a warning.
    pub is_error: bool,
    /// The cause, in one line.
    pub message: *const c_char,
    /// The file that it is in, or NULL.
    pub file: *const c_char,
    /// Its line, from 1; or 0.
    pub line: usize,
    /// Its column, in characters from 1; or 0.
    pub column: usize,
    /// What to do about it.
    pub hints: *const *const c_char,
    /// How many.
    pub hint_count: usize,
}

/// Calls `visit` with each error and warning of the last call that failed on this thread. A mistake in the call itself,
/// such as a NULL, has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_last_diagnostics(
    visit: Option<unsafe extern "C" fn(context: *mut c_void, diagnostic: *const BhvDiagnostic)>,
    context: *mut c_void,
) -> bool {
    succeeds(|| unsafe {
        visit_each(boundary::last_error().iter().flat_map(|error| error.diagnostics()), visit, context)
    })
}

/// Calls `visit` with each warning that `behaviorc check` would give of a pack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_warnings(
    pack: *const BhvPack,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, diagnostic: *const BhvDiagnostic)>,
    context: *mut c_void,
) -> bool {
    succeeds(|| unsafe { visit_each(needed(pack.as_ref(), "pack")?.0.warnings(), visit, context) })
}

unsafe fn visit_each<'a>(
    diagnostics: impl Iterator<Item = Diagnostic<'a>>,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, diagnostic: *const BhvDiagnostic)>,
    context: *mut c_void,
) -> Result<()> {
    let visit = needed(visit, "visit")?;
    for diagnostic in diagnostics {
        let mut arena = Arena::default();
        let ((hints, hint_count), (line, column)) =
            (arena.texts(diagnostic.hints().map(Some)), diagnostic.position().unwrap_or_default());
        let (message, file) = (arena.text(diagnostic.message()), arena.text_or_null(diagnostic.file()));
        let diagnostic =
            BhvDiagnostic { is_error: diagnostic.is_error(), message, file, line, column, hints, hint_count };
        unsafe { visit(context, &diagnostic) };
    }
    Ok(())
}
