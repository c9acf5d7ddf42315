//! Values and failures on their way across.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(crate) type Result<T> = std::result::Result<T, String>;

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Why the last call that failed on this thread did. It is valid until another fails there.
#[unsafe(no_mangle)]
pub extern "C" fn bhv_last_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs `work`, and keeps the cause if it fails or panics.
fn attempt<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let panicked = |_| Err("behaviorc has a fault, and this object must now only be freed".to_owned());
    let keep = |cause: String| _ = LAST_ERROR.try_with(|error| error.replace(to_c(&cause)));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked).map_err(keep).ok()
}

pub(crate) fn succeeds(work: impl FnOnce() -> Result<()>) -> bool {
    attempt(work).is_some()
}

/// What `work` makes, for C to own until it calls [`free`]; or null.
pub(crate) fn make<T>(work: impl FnOnce() -> Result<T>) -> *mut T {
    attempt(work).map_or(std::ptr::null_mut(), |made| Box::into_raw(Box::new(made)))
}

/// `object` is null, or is from [`make`] and is not used again.
pub(crate) unsafe fn free<T>(object: *mut T) {
    if !object.is_null() {
        succeeds(|| {
            drop(unsafe { Box::from_raw(object) });
            Ok(())
        });
    }
}

pub(crate) fn needed<T>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| format!("`{name}` is NULL"))
}

/// `pointer` is null, or points to text that ends in a zero and outlives `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    let text = needed((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    text.to_str().map_err(|_| format!("`{name}` is not UTF-8"))
}

/// `pointer` is null, or points to `count` items that outlive `'a`.
pub(crate) unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    needed((!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) }), name)
}

pub(crate) fn to_c(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// An array of texts, some of which may be null.
pub(crate) struct Texts {
    pub pointers: Vec<*const c_char>,
    _owned: Vec<Option<CString>>,
}

impl Texts {
    pub(crate) fn new<T: AsRef<str>>(texts: impl Iterator<Item = Option<T>>) -> Self {
        let owned: Vec<_> = texts.map(|text| text.map(|text| to_c(text.as_ref()))).collect();
        let pointers = owned.iter().map(|text| text.as_deref().map_or(std::ptr::null(), CStr::as_ptr)).collect();
        Self { pointers, _owned: owned }
    }
}
