//! Runs a parser where it cannot take the program down.
//!
//! A failed allocation or a stack overflow ends a whole process, and a thread cannot be stopped. So on Unix the parser
//! runs in a forked child, which needs no program to execute and so serves the library too.

use std::panic::catch_unwind;

use super::fault::Fault;
use super::outline::Outline;

type Parser = fn(&[u8]) -> Result<Outline, Fault>;

/// A busy computer may take this many times a parser's processor time.
const PATIENCE: u32 = 5;

/// What a user is told of a panic.
pub(super) const GAVE_UP: &str = "its parser gave up";

fn caught(parse: Parser, bytes: &[u8]) -> Result<Outline, Fault> {
    catch_unwind(|| parse(bytes)).unwrap_or_else(|_| Err(Fault::damaged(GAVE_UP)))
}

#[cfg(unix)]
pub(super) fn confined(parse: Parser, bytes: &[u8], seconds: u32) -> Result<Outline, Fault> {
    use std::io::{self, Read};

    let not_started = |error: io::Error| Fault::NotStarted(error.to_string());
    let (mut reader, writer) = io::pipe().map_err(not_started)?;
    let memory = child::address_space();
    // SAFETY: the child has this thread alone, and never returns. It only computes, with an allocator that the C library
    // keeps sound across a fork. Should it wait for a lock that another thread held, its alarm ends it.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(not_started(io::Error::last_os_error())),
        0 => child::run(writer, memory, seconds, || caught(parse, bytes)),
        child => child,
    };
    drop(writer);
    let (mut answer, mut status) = (Vec::new(), 0);
    let read = reader.read_to_end(&mut answer);
    drop(reader);
    // SAFETY: `status` outlives the call.
    while unsafe { libc::waitpid(child, &mut status, 0) } == -1
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    read.map_err(not_started)?;
    let is_late = libc::WIFSIGNALED(status) && matches!(libc::WTERMSIG(status), libc::SIGXCPU | libc::SIGALRM);
    serde_json::from_slice(&answer).unwrap_or(Err(if is_late { Fault::TooSlow(seconds) } else { Fault::Exhausted }))
}

#[cfg(unix)]
mod child {
    use std::fs::File;
    use std::io::{BufWriter, PipeWriter, Write};
    use std::os::fd::{FromRawFd, IntoRawFd};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::super::fault::MAX_MEMORY_BYTES;
    use super::{Fault, Outline, PATIENCE};

    const ANSWER: libc::c_int = 3;
    /// Descriptors are given out from the lowest up, so few programs have a higher one.
    const DESCRIPTORS: libc::c_int = 1024;

    /// What this process has mapped, and the memory that a parser may add. Only Linux tells, or keeps to such a limit.
    pub fn address_space() -> Option<libc::rlim_t> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let size = status.lines().find_map(|line| line.strip_prefix("VmSize:")?.strip_suffix("kB"))?;
        Some(size.trim().parse::<libc::rlim_t>().ok()? * 1024 + MAX_MEMORY_BYTES as libc::rlim_t)
    }

    pub fn run(
        pipe: PipeWriter,
        memory: Option<libc::rlim_t>,
        seconds: u32,
        parse: impl FnOnce() -> Result<Outline, Fault>,
    ) -> ! {
        // SAFETY: these calls change only this process, and their pointers are to locals. Whatever owns the descriptors
        // that are closed never runs again. They go so that the child holds none of the store's locks, and prints nothing.
        let pipe = unsafe {
            libc::dup2(pipe.into_raw_fd(), ANSWER);
            (0..DESCRIPTORS).filter(|&other| other != ANSWER).for_each(|other| _ = libc::close(other));
            for (resource, most) in
                [(libc::RLIMIT_AS, memory), (libc::RLIMIT_CPU, Some(seconds.into())), (libc::RLIMIT_CORE, Some(0))]
            {
                let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
                if let (0, Some(most)) = (libc::getrlimit(resource, &mut limit), most) {
                    limit.rlim_cur = limit.rlim_cur.min(most);
                    libc::setrlimit(resource, &limit);
                }
            }
            let mut none = std::mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
            for signal in [libc::SIGALRM, libc::SIGXCPU, libc::SIGINT, libc::SIGTERM, libc::SIGABRT, libc::SIGSEGV] {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::alarm(seconds * PATIENCE);
            File::from_raw_fd(ANSWER)
        };
        _ = catch_unwind(AssertUnwindSafe(|| {
            let mut pipe = BufWriter::with_capacity(64 << 10, pipe);
            serde_json::to_writer(&mut pipe, &parse()).is_ok() && pipe.flush().is_ok()
        }));
        // SAFETY: it ends the child at once, without running the parent's destructors or flushing its buffers.
        unsafe { libc::_exit(0) }
    }
}

/// A thread contains a panic, and one that is late is left to run.
#[cfg(not(unix))]
pub(super) fn confined(parse: Parser, bytes: &[u8], seconds: u32) -> Result<Outline, Fault> {
    const STACK_BYTES: usize = 256 << 20;
    let ((sender, receiver), bytes) = (std::sync::mpsc::channel(), bytes.to_vec());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread
        .spawn(move || _ = sender.send(caught(parse, &bytes)))
        .map_err(|error| Fault::NotStarted(error.to_string()))?;
    let deadline = std::time::Duration::from_secs((seconds * PATIENCE).into());
    receiver.recv_timeout(deadline).unwrap_or(Err(Fault::TooSlow(seconds)))
}
