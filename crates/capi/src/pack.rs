//! Packs, and the answers to their guards.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::path::PathBuf;

use behaviorc::{Guards, Pack};

use crate::boundary::{self, Arena, Result, items, make, needed, succeeds, text};

/// A set of rules. It never changes.
pub struct BhvPack(pub(crate) Pack);

/// One of a pack's files, in memory.
#[repr(C)]
pub struct BhvFile {
    /// Its path, such as "tavern/rules.bhv".
    pub path: *const c_char,
    /// Its contents.
    pub bytes: *const u8,
    /// How many bytes they are.
    pub size: usize,
}

/// One of a pack's tasks.
#[repr(C)]
pub struct BhvRule {
    /// Its name.
    pub name: *const c_char,
    /// The layer that it is in, or NULL for the main one.
    pub layer: *const c_char,
    /// Its parameters' names, with no `$`.
    pub parameters: *const *const c_char,
    /// How many.
    pub parameter_count: usize,
}

/// The host's answer to a guard.
#[repr(C)]
pub struct BhvGuard {
    /// The guard's name.
    pub name: *const c_char,
    /// Given `context`, the event's time, and the arguments' values. It is called on the thread that uses the recognizer.
    pub answer: Option<
        unsafe extern "C" fn(context: *mut c_void, seconds: f64, arguments: *const *const c_char, count: usize) -> bool,
    >,
    /// The host's own, which must outlive the recognizer.
    pub context: *mut c_void,
}

/// Loads a folder of .bhv files, or one such file, from the file system.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_load(path: *const c_char) -> *mut BhvPack {
    make(|| Pack::load(unsafe { text(path, "path") }?).map(BhvPack).map_err(Into::into))
}

/// Loads the folder or file `path` from among `files`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_load_from(files: *const BhvFile, count: usize, path: *const c_char) -> *mut BhvPack {
    let read = |file: &BhvFile| unsafe {
        Ok((PathBuf::from(text(file.path, "a file's path")?), items(file.bytes, file.size, "a file's bytes")?.to_vec()))
    };
    make(|| {
        let files: BTreeMap<_, _> = unsafe { items(files, count, "files") }?.iter().map(read).collect::<Result<_>>()?;
        Pack::load_from(&files, unsafe { text(path, "path") }?).map(BhvPack).map_err(Into::into)
    })
}

/// Loads the text of one .bhv file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_from_text(rules: *const c_char) -> *mut BhvPack {
    make(|| Ok(BhvPack(Pack::from_text(unsafe { text(rules, "rules") }?)?)))
}

/// Calls `visit` with each of a pack's tasks, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_rules(
    pack: *const BhvPack,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, rule: *const BhvRule)>,
    context: *mut c_void,
) -> bool {
    succeeds(|| {
        let visit = needed(visit, "visit")?;
        for rule in needed(unsafe { pack.as_ref() }, "pack")?.0.rules() {
            let mut arena = Arena::default();
            let (parameters, parameter_count) = arena.texts(rule.parameters().map(Some));
            let (name, layer) = (arena.text(rule.name()), arena.text_or_null(rule.layer()));
            unsafe { visit(context, &BhvRule { name, layer, parameters, parameter_count }) };
        }
        Ok(())
    })
}

/// Calls `visit` with the name of each guard that the host must answer, and how many arguments it takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_guards(
    pack: *const BhvPack,
    visit: Option<unsafe extern "C" fn(context: *mut c_void, name: *const c_char, count: usize)>,
    context: *mut c_void,
) -> bool {
    succeeds(|| {
        let (visit, mut arena) = (needed(visit, "visit")?, Arena::default());
        for (name, count) in needed(unsafe { pack.as_ref() }, "pack")?.0.guards() {
            unsafe { visit(context, arena.text(name), count) };
        }
        Ok(())
    })
}

/// Frees a pack, or does nothing with NULL. Its recognizers go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_pack_free(pack: *mut BhvPack) {
    unsafe { boundary::free(pack) }
}

/// A pointer that only the host looks behind.
struct Context(*mut c_void);

// SAFETY: it is only handed back to the host, on whichever thread the host calls from.
unsafe impl Send for Context {}
unsafe impl Sync for Context {}

impl Context {
    fn get(&self) -> *mut c_void {
        self.0
    }
}

pub(crate) unsafe fn guards(guards: *const BhvGuard, count: usize) -> Result<Guards> {
    unsafe { items(guards, count, "guards") }?.iter().try_fold(Guards::new(), |guards, guard| {
        let (answer, context) = (needed(guard.answer, "a guard's answer")?, Context(guard.context));
        Ok(guards.with(unsafe { text(guard.name, "a guard's name") }?, move |seconds, values| {
            let mut arena = Arena::default();
            let (values, count) = arena.texts(values.iter().map(Some));
            unsafe { answer(context.get(), seconds, values, count) }
        }))
    })
}
