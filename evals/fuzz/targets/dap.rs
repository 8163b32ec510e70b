#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| helve_fuzz::dap(bytes));
