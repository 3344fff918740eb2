#![no_main]
libfuzzer_sys::fuzz_target!(|input: &[u8]| ibid_fuzz::dates(&String::from_utf8_lossy(input)));
