//! Events, and the symbols that they are filled from.

use std::ffi::c_char;

use behaviorc::{Event, Symbol};

use crate::boundary::{self, Result, items, make, needed, succeeds, text};

/// Something that a player or character did or said, with no time. It may be observed many times, and refilled in between.
pub struct BhvEvent(pub(crate) Event);

/// One of an event's fields: "actor", "object", "target", "text", "act", or any other that the rules test.
#[repr(C)]
pub struct BhvField {
    /// Its name.
    pub name: *const c_char,
    /// Its value.
    pub value: *const c_char,
}

/// A verb, a field's name or a value, prepared once. It never changes, and belongs to no pack.
pub struct BhvSymbol(Symbol);

/// Makes an event with the verb `action`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_new(action: *const c_char, fields: *const BhvField, count: usize) -> *mut BhvEvent {
    let set = |event: Event, field: &BhvField| unsafe {
        Ok(event.with(text(field.name, "a field's name")?, text(field.value, "a field's value")?))
    };
    make(|| unsafe {
        items(fields, count, "fields")?.iter().try_fold(Event::new(0.0, text(action, "action")?), set).map(BhvEvent)
    })
}

/// Frees an event, or does nothing with NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_free(event: *mut BhvEvent) {
    unsafe { boundary::free(event) }
}

/// Makes the symbol spelled `spelling`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_symbol_new(spelling: *const c_char) -> *mut BhvSymbol {
    make(|| Ok(BhvSymbol(Symbol::new(unsafe { text(spelling, "spelling") }?))))
}

/// Frees a symbol, or does nothing with NULL. The events that were filled from it go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_symbol_free(symbol: *mut BhvSymbol) {
    unsafe { boundary::free(symbol) }
}

/// Makes `event` one with the verb `action` and no fields. Once it is warm, refilling an event allocates nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_reset(event: *mut BhvEvent, action: *const BhvSymbol) -> bool {
    unsafe { change(event, |event| Ok(event.reset(0.0, symbol(action, "action")?))) }
}

/// Sets one of an event's fields.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_set(event: *mut BhvEvent, field: *const BhvSymbol, value: *const BhvSymbol) -> bool {
    unsafe { change(event, |event| Ok(event.set(symbol(field, "field")?, symbol(value, "value")?))) }
}

/// Sets a field to a number. One that is not finite leaves the field out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_set_number(event: *mut BhvEvent, field: *const BhvSymbol, value: f64) -> bool {
    unsafe { change(event, |event| Ok(event.set_number(symbol(field, "field")?, value))) }
}

/// Sets a field to one thing of a kind, such as "ghoul#7".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bhv_event_set_entity(
    event: *mut BhvEvent,
    field: *const BhvSymbol,
    kind: *const BhvSymbol,
    id: u64,
) -> bool {
    unsafe { change(event, |event| Ok(event.set_entity(symbol(field, "field")?, symbol(kind, "kind")?, id))) }
}

/// Runs `work` on `event`, which is null or is not in use elsewhere.
unsafe fn change(event: *mut BhvEvent, work: impl FnOnce(&mut Event) -> Result<&mut Event>) -> bool {
    succeeds(|| work(&mut needed(unsafe { event.as_mut() }, "event")?.0).map(drop))
}

/// `pointer` is null, or points to a symbol that outlives `'a`.
unsafe fn symbol<'a>(pointer: *const BhvSymbol, name: &str) -> Result<&'a Symbol> {
    Ok(&needed(unsafe { pointer.as_ref() }, name)?.0)
}
