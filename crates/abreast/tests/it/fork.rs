//! The library in the child of a `fork`.

#![allow(unsafe_code, reason = "Rust's library has no `fork`")]

use std::sync::atomic::{AtomicBool, Ordering};

use abreast::{Options, Source};

use crate::support::SCALE;

const TASKS: &str = "
    task void mark(uniform int seen[]) { seen[taskIndex] = 1; }
    export void run() {
        uniform int seen[8] = { 0 };
        launch[8] mark(seen);
        sync;
        for (uniform int i = 0; i < 8; ++i) assert(seen[i] == 1);
    }";

/// Its exit status, which is not 0 if it hangs.
fn in_child(work: impl FnOnce()) -> i32 {
    let mut status = -1;
    // SAFETY: the child leaves by `_exit`, and so never returns to the test harness.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            libc::_exit(std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    status
}

#[test]
fn a_child_compiles_on_several_threads_as_its_parent_did() {
    let compile =
        || abreast::compile(&Source::text("k.ispc", crate::partitions::source()), &Options::default()).unwrap().code;
    let code = compile();
    assert_eq!(in_child(|| assert!(compile() == code)), 0);
}

#[test]
fn a_child_compiles_and_calls_while_threads_of_its_parent_do() {
    let program = abreast::load(&Source::text("tasks.ispc", TASKS), &Options::default()).unwrap();
    let call = || program.run("run").unwrap();
    let compile = || drop(abreast::load(&Source::text("k.ispc", SCALE), &Options::default()).unwrap());
    let is_over = AtomicBool::new(false);
    let repeat = |work: &dyn Fn()| {
        while !is_over.load(Ordering::Relaxed) {
            work();
        }
    };
    let failure = std::thread::scope(|scope| {
        scope.spawn(|| repeat(&call));
        scope.spawn(|| repeat(&compile));
        let failure = (0..20).map(|_| in_child(|| _ = (compile(), call()))).find(|&status| status != 0);
        is_over.store(true, Ordering::Relaxed);
        failure
    });
    assert_eq!(failure, None);
}
