//! Workgroups, which no ISPC program makes. The top-level `tests/` folder tests the rest.

use crate::{Fault, FaultKind, Machine, Options, Start};

/// Runs two gangs of four. `%mine` is an invocation's own shared element, and `%other` that of `%id ^ distance`.
fn workgroup(distance: u32, body: &str) -> Result<String, Fault> {
    let text = format!(
        "module lane width 4 pointer 8
        var @tile: shared [8 x i32 by 4] align 4
        fn @main(%id: varying i32) masked {{
            %tile = global @tile -> shared [8 x i32 by 4]
            %index: i32 = xor %id, {distance}:i32
            %mine = element %tile, %id -> shared i32
            %other = element %tile, %index -> shared i32
            {}
            return
        }}",
        body.replace("; ", "\n")
    );
    let module = abreast_ir::parse(&text).unwrap();
    abreast_ir::verify(&module).unwrap();
    let starts = [0, 4].map(|first| Start { args: vec![(first..first + 4).collect()], mask: 0b1111 });
    let (mut out, mut error) = (Vec::new(), Vec::new());
    let mut machine = Machine::new(&module, Options { check: true, steps: Some(1000) }, &mut out, &mut error)?;
    machine.run_workgroup(module.find_function("main").unwrap(), &starts)?;
    Ok(String::from_utf8(out).unwrap())
}

fn exchange(distance: u32, between: &str) -> Result<String, Fault> {
    workgroup(distance, &format!("store %mine, %id; {between}; %x: i32 = load %other; print [varying signed] %x"))
}

#[test]
fn a_barrier_orders_gangs() {
    assert_eq!(exchange(4, "barrier").unwrap(), "[4,5,6,7][0,1,2,3]");
}

#[test]
fn a_fence_orders_only_the_lanes_of_a_gang() {
    assert_eq!(exchange(1, "fence").unwrap(), "[1,0,3,2][5,4,7,6]");
    assert_eq!(exchange(1, "").unwrap_err().kind, FaultKind::Race);
    assert_eq!(workgroup(4, "store %mine, %id; fence; %x: i32 = load %other").unwrap_err().kind, FaultKind::Race);
}

#[test]
fn atomics_and_equal_stores_do_not_race() {
    assert!(workgroup(4, "store %mine, 1:i32; store %other, 1:i32").is_ok());
    assert!(
        workgroup(4, "%a: i32 = atomic add per_lane %mine, %id; %b: i32 = atomic add per_lane %other, %id").is_ok()
    );
    assert_eq!(workgroup(4, "store %mine, %id; store %other, %id").unwrap_err().kind, FaultKind::Race);
}

#[test]
fn every_invocation_must_come_to_the_same_barrier() {
    for (limit, otherwise, absent) in
        [(6, "", "lane 2 of subgroup 1"), (4, "", "lane 0 of subgroup 1"), (4, "barrier", "lane 0 of subgroup 1")]
    {
        let body = format!("%is_low: bool = slt %id, {limit}:i32; if %is_low {{; barrier; }} else {{; {otherwise}; }}");
        let fault = workgroup(0, &body).unwrap_err();
        assert!(fault.kind == FaultKind::PartialBarrier && fault.to_string().contains(absent), "{fault}");
    }
}

#[test]
fn shared_memory_starts_uninitialised() {
    assert_eq!(
        workgroup(0, "%x: i32 = load %mine; print [varying signed] %x").unwrap_err().kind,
        FaultKind::Uninitialised
    );
}

#[test]
fn steps_are_limited() {
    assert_eq!(workgroup(0, "loop ^0 {; }").unwrap_err().kind, FaultKind::Limit);
}
