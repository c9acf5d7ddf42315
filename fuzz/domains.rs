#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| behaviorc_readers::domains(bytes));
