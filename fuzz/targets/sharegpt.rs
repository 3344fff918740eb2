#![no_main]
libfuzzer_sys::fuzz_target!(|edits: &[u8]| ibid_fuzz::format(include_str!("../samples/sharegpt.json"), edits));
