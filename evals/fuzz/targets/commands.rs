#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| helve_fuzz::commands(text));
