//! Asks for memory ahead of its use, where the processor cannot guess what comes next.

const LINE_BYTES: usize = 64;

#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    (0..size_of_val(value)).step_by(LINE_BYTES).for_each(|offset| prefetch_line(start.wrapping_add(offset)));
}

/// Any address will do, as nothing is read from it.
#[inline(always)]
pub(crate) fn prefetch_line<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing that a program can see.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
