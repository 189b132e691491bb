//! Failures of the machine: each gives a message, and leaves earlier outputs whole.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::support::{Folder, SCALE};

fn with_earlier_output() -> Folder {
    Folder::with(&[("k.ispc", SCALE), ("k.o", "earlier")])
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!((folder.names().as_str(), folder.text("k.o").as_str()), ("k.ispc k.o", "earlier"));
}

#[test]
fn a_failed_compilation_writes_nothing() {
    let folder = with_earlier_output();
    folder.fails("abreast k.ispc -Dfloat=wrong -o k.o -h k.h -M -MF k.d", "wrong");
    assert_untouched(&folder);
}

#[test]
fn no_output_is_written_unless_all_can_be() {
    let folder = with_earlier_output();
    folder.fails("abreast k.ispc -o k.o -h missing/k.h", "cannot write `missing/k.h`");
    folder.fails("abreast k.ispc -o k.o -h .", "cannot write `.`");
    folder.fails("ulimit -f 0; abreast k.ispc -o k.o", "cannot write `k.o`");
    folder.fails("abreast k.ispc -o k.o -h ./k.o", "would overwrite another output");
    folder.fails("abreast k.ispc -o k.ispc", "would overwrite an input");
    assert_untouched(&folder);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported() {
    with_earlier_output().fails("abreast k.ispc --emit-asm -o - > /dev/full", "No space left");
    let folder = Folder::with(&[("k.ispc", r#"export void run() { print("hello"); }"#)]);
    folder.fails("abreast run k.ispc > /dev/full", "cannot write to standard output");
}

#[test]
fn a_link_is_written_through() {
    let folder = with_earlier_output();
    folder.run("ln -s k.o link.o && abreast k.ispc -o link.o && test -L link.o");
    assert_ne!(folder.read("k.o"), b"earlier");
}

#[test]
fn a_closed_pipe_is_reported() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = with_earlier_output().command("abreast k.ispc -E").stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}

const ENDLESS: &str = r#"export void run() { while (true) print("again\n"); }"#;

#[test]
fn a_closed_pipe_stops_a_running_program() {
    assert_eq!(Folder::with(&[("k.ispc", ENDLESS)]).run("abreast run k.ispc | head -n 1"), "again\n");
}

#[test]
fn an_interrupt_is_reported_and_passed_on() {
    let folder = Folder::with(&[("k.ispc", ENDLESS)]);
    // A job in the background inherits an ignored SIGINT.
    let mut command = folder.command("exec env --default-signal abreast run k.ispc");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    stdout.read_line(&mut String::new()).unwrap();
    folder.run(&format!("kill -INT {}", child.id()));
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.signal(), &output.stderr[..]), (Some(2), &b"error: interrupted\n"[..]));
}

#[test]
fn no_signal_leaves_a_temporary_file() {
    for signal in [libc::SIGHUP, libc::SIGUSR1, libc::SIGALRM] {
        let folder = Folder::with(&[("k.ispc", "uniform int big[8000000] = { 1 };")]);
        let mut child =
            folder.command("exec env --default-signal abreast k.ispc -o k.o").stderr(Stdio::null()).spawn().unwrap();
        // Started ahead, so that the signal follows the temporary file closely.
        let mut killer = folder.command(&format!("read go && kill -{signal} {}", child.id()));
        let mut killer = killer.stdin(Stdio::piped()).spawn().unwrap();
        let start = Instant::now();
        while folder.names() == "k.ispc" && start.elapsed() < Duration::from_secs(60) {}
        writeln!(killer.stdin.take().unwrap()).unwrap();
        killer.wait().unwrap();
        child.wait().unwrap();
        assert_eq!(folder.names(), "k.ispc k.o", "signal {signal}");
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let source = r#"extern "C" uniform int raise(uniform int); extern "C" uniform int usleep(uniform int);
        export void run() { raise(1); raise(2); usleep(100000); print("alive"); }"#;
    assert_eq!(Folder::with(&[("k.ispc", source)]).run("trap '' HUP INT; abreast run k.ispc"), "alive");
}

#[test]
fn a_target_of_another_machine_does_not_run() {
    let target = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    with_earlier_output().fails(&format!("abreast run k.ispc --target={target}"), "this machine cannot run");
}
