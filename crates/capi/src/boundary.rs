//! Values and failures on their way across.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use behaviorc::Error;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// Why a call failed.
#[derive(Default)]
pub(crate) struct Failure {
    message: CString,
    /// Unless the call itself was at fault.
    error: Option<Error>,
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self { message: to_c(message), error: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { message: to_c(&error.to_string()), error: Some(error) }
    }
}

/// Each thread's last failure, by the address of its [`HAS_OWN`]. A later thread that has that address takes it over.
///
/// A thread-local that needs to be dropped would keep the library from being unloaded, as a game's editor must do.
static FAILURES: Mutex<BTreeMap<usize, Failure>> = Mutex::new(BTreeMap::new());

thread_local!(static HAS_OWN: Cell<bool> = const { Cell::new(false) });

/// Gives `use_it` this thread's last failure, or a blank one.
fn with_last_failure<T>(use_it: impl FnOnce(&mut Failure) -> T) -> T {
    HAS_OWN.with(|has_own| {
        let mut failures = FAILURES.lock().unwrap_or_else(PoisonError::into_inner);
        let own = failures.entry(std::ptr::from_ref(has_own).addr()).or_default();
        if !has_own.replace(true) {
            *own = Failure::default();
        }
        use_it(own)
    })
}

/// Why the last call that failed on this thread did. It is valid until another fails there.
#[unsafe(no_mangle)]
pub extern "C" fn bhv_last_error() -> *const c_char {
    with_last_failure(|failure| failure.message.as_ptr())
}

/// The version of behaviorc, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn bhv_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub(crate) fn last_error() -> Option<Error> {
    with_last_failure(|failure| failure.error.clone())
}

/// Runs `work`, and keeps the cause if it fails or panics.
fn attempt<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let panicked = |_| Err("behaviorc has a fault, and this object must now only be freed".into());
    let keep = |cause: Failure| with_last_failure(|failure| *failure = cause);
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
    value.ok_or_else(|| format!("`{name}` is NULL").as_str().into())
}

/// `pointer` is null, or points to text that ends in a zero and outlives `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    let text = needed((!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }), name)?;
    text.to_str().map_err(|_| format!("`{name}` is not UTF-8").as_str().into())
}

/// `pointer` is null, or points to `count` items that outlive `'a`.
pub(crate) unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    needed((!pointer.is_null()).then(|| unsafe { std::slice::from_raw_parts(pointer, count) }), name)
}

fn to_c(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// Keeps texts and arrays for as long as a callback may look at them.
#[derive(Default)]
pub(crate) struct Arena {
    texts: Vec<CString>,
    lists: Vec<Box<dyn Any>>,
}

impl Arena {
    pub(crate) fn text(&mut self, text: &str) -> *const c_char {
        self.texts.push(to_c(text));
        self.texts[self.texts.len() - 1].as_ptr()
    }

    pub(crate) fn text_or_null(&mut self, text: Option<impl AsRef<str>>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.text(text.as_ref()))
    }

    /// An array of texts, some of which may be null, and its length.
    pub(crate) fn texts(
        &mut self,
        texts: impl Iterator<Item = Option<impl AsRef<str>>>,
    ) -> (*const *const c_char, usize) {
        let pointers = texts.map(|text| self.text_or_null(text)).collect();
        self.list(pointers)
    }

    /// An array, and its length.
    pub(crate) fn list<T: 'static>(&mut self, items: Vec<T>) -> (*const T, usize) {
        let array = (items.as_ptr(), items.len());
        if !items.is_empty() {
            self.lists.push(Box::new(items));
        }
        array
    }
}
