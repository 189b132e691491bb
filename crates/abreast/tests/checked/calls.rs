// Calls the kernels beside it wrongly. A test compiles it with their bindings.

mod k {
    include!("k.rs");
}

use k::checked::*;
use k::{Pair, f32x3};
use std::ffi::c_void;

type Task = extern "C" fn(*mut c_void, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32);

// A task system that runs each launch at once.
#[no_mangle]
extern "C" fn ISPCAlloc(_: *mut c_void, size: usize, _: i32) -> *mut u128 {
    vec![0; size.div_ceil(16)].leak().as_mut_ptr()
}

#[no_mangle]
extern "C" fn ISPCLaunch(_: *mut c_void, task: Task, arguments: *mut c_void, count: i32, _: i32, _: i32) {
    (0..count).for_each(|index| task(arguments, 0, 1, index, count, index, 0, 0, count, 1, 1));
}

#[no_mangle]
extern "C" fn ISPCSync(_: *mut c_void) {}

fn main() {
    let mut whole = [7; 100];
    let a = &mut whole[40..60];
    let table = [
        (twice(&[0; 9], a, 20).err(), Cause::Access, "kernels.ispc:5:43: index 9 is out of bounds for `from`, of length 9"),
        (twice(&[0; 30], a, 30).err(), Cause::Access, "index 20 "),
        (twice(&[], &mut [], i32::MAX).err(), Cause::Access, "index 0 "),
        (shifted(a, 20, -1).err(), Cause::Access, "index -1 "),
        (shifted(a, 20, i32::MAX - 2).err(), Cause::Access, "index 2147483645 "),
        (element(a, i64::from(i32::MIN)).err(), Cause::Access, "index -2147483648 "),
        (gather(a, &mut [20; 9], 9).err(), Cause::Access, "index 20 "),
        (gather(a, &mut [-1; 9], 9).err(), Cause::Access, "index -1 "),
        (tally(a, &[21; 9], 9).err(), Cause::Access, "`bins`"),
        (rows(a, 3, 7, 7).err(), Cause::Access, "index 20 "),
        (rows(a, 3, 2, 1 << 30).err(), Cause::Access, "index 1073741824 "),
        (walk(a, 21).err(), Cause::Access, "index 20 "),
        (either(a, &mut [0; 11], 20).err(), Cause::Access, "`b`"),
        (through_struct(a, 1, 20).err(), Cause::Access, "index 20 "),
        (through_result(a, 40).err(), Cause::Access, "index 20 "),
        (through_table(a, 21, 1).err(), Cause::Access, "index 20 "),
        (through_table(a, 20, 2).err(), Cause::Call, "no function"),
        (in_tasks(a, 3, 7).err(), Cause::Access, "index 20 "),
        (after_launch(a, 20).err(), Cause::Access, "index 20 "),
        (in_variable(40).err(), Cause::Access, "index 40 "),
        (on_heap(3, 3).err(), Cause::Access, "index 3 "),
        (on_heap(-1, 0).err(), Cause::Memory, "no room"),
        (frees(a).err(), Cause::Delete, "`delete`"),
        (copies(&[0; 30], a, 84).err(), Cause::Access, "`to`"),
        (packs(a, 42).err(), Cause::Access, "index 20 "),
        (casts_const_away(&[0]).err(), Cause::ReadOnly, "`a` is written"),
        (divides(&mut [0; 9], 9, 1).err(), Cause::Division, "by zero"),
        (divides(&mut [-1; 9], 9, i32::MIN).err(), Cause::Overflow, "by -1"),
        (asserts(&[1, -1], 2).err(), Cause::Assertion, "a[i] >= 0"),
        (recurses(a, -1).err(), Cause::Stack, "stack"),
        (allocates(1 << 30).err(), Cause::Stack, "stack"),
        (allocates(0).err(), Cause::Access, "index -1 "),
    ];
    for (error, cause, text) in &table {
        assert!(error.as_ref().is_some_and(|it| it.cause == *cause && it.to_string().contains(text)), "{text}: {error:?}");
    }
    assert_eq!((in_tasks(a, 4, 5), on_heap(3, 2)), (Ok(()), Ok(5)));
    assert_eq!(whole, std::array::from_fn(|index| if (40..60).contains(&index) { 1 } else { 7 }));
    let half = 0x3800;
    let pair = scaled(Pair { weight: 2.0, count: 4 }, f32x3 { v: [0.0, 0.0, 3.0] }, half).unwrap();
    assert_eq!((pair.weight, pair.count), (6.5, 5));
    println!("{} errors", table.len());
}
