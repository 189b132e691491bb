use super::*;

fn named(name: &str) -> Target {
    Target::from_name(name).unwrap()
}

#[test]
fn every_name_prints_as_it_was_given() {
    assert_eq!(target_names().count(), 60);
    for name in target_names() {
        assert_eq!(named(&name).to_string(), name);
    }
}

#[test]
fn old_names_keep_their_suffixes() {
    for (old, modern, suffix) in [
        ("sse2", "sse2-i32x4", "sse2"),
        ("sse4", "sse4.2-i32x4", "sse4"),
        ("sse4-i16x8", "sse4.2-i16x8", "sse4"),
        ("avx", "avx1-i32x8", "avx"),
        ("avx1.1-x2", "avx1-i32x16", "avx11"),
        ("avx2-x2", "avx2-i32x16", "avx2"),
        ("avx512skx-i32x16", "avx512skx-x16", "avx512skx"),
        ("avx512knl-i32x16", "avx2-i32x16", "avx512knl"),
        ("neon-16", "neon-i16x8", "neon"),
    ] {
        assert_eq!((named(old).to_string().as_str(), named(old).suffix()), (modern, suffix));
    }
}

#[test]
fn bad_requests_are_refused_by_name() {
    let refusal = |name, arch, cpu: Option<&str>| {
        let cpu = cpu.map(|cpu| cpu.parse().unwrap());
        Target::resolve(Request { name: Some(name), arch, cpu, os: None }).unwrap_err().to_string()
    };
    assert!(refusal("xelp-x16", None, None).contains("no GPU targets"));
    assert!(refusal("avx2-i32x7", None, None).contains("unknown target `avx2-i32x7`"));
    assert!(refusal("neon-i32x4", Some(Arch::X86), None).contains("x86 has no neon"));
    assert!(refusal("avx2", None, Some("nehalem")).contains("corei7 has no avx2"));
}

#[test]
fn the_cpu_or_architecture_implies_the_instruction_set() {
    let implied = |request| Target::resolve(request).unwrap().to_string();
    assert_eq!(implied(Request { cpu: "znver3".parse().ok(), ..Request::default() }), "avx2-i32x8");
    assert_eq!(implied(Request { arch: Some(Arch::Aarch64), ..Request::default() }), "neon-i32x4");
    assert!(Target::host().runs_on_host());
}
