//! Kernels called from Rust.

use crate::support::{ABREAST, Folder, write_examples};

const EVERY_RESOURCE: &str = "#version 450
    layout(local_size_x = 2) in;
    struct Body { vec3 place; double type; float mass; };
    layout(binding = 0, std140) uniform Table { int count; float weights[2]; } table;
    layout(binding = 1) buffer Bodies { Body bodies[]; };
    layout(binding = 2) buffer List { uint count; uint items[]; } list;
    layout(binding = 3) readonly buffer Part { uint first; } parts[2];
    layout(binding = 4, r32f) uniform writeonly image2D field;
    void main() {
        uint i = gl_LocalInvocationIndex;
        bodies[i + 1].type = table.weights[1] + bodies[i + 1].mass;
        list.items[i] = parts[i].first;
        atomicAdd(list.count, 1);
        imageStore(field, ivec2(i, 0), vec4(i + 5));
    }";

const USES_EVERY_RESOURCE: &str = r#"#![deny(warnings)]
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
    fn main() {
        let (mut table, mut list, mut field) = (shift::Table::default(), [0; 3], [0.0; 2]);
        table.weights[1].value = 3.0;
        let mut bodies = [shift::Body { mass: 4.0, ..Default::default() }; 3];
        for length in [1, 2] {
            let bindings = shift::Bindings {
                table: &table,
                bodies: &mut bodies[..2],
                list: &mut list,
                parts: [&shift::Part { first: 30 }, &shift::Part { first: 31 }],
                field: abreast_runtime::Image { texels: &mut field[..length], size: [2, 1, 1] },
            };
            shift::dispatch(bindings, [1, 1, 1]).unwrap_or_else(|error| println!("{error}"));
        }
        let mut pixel = [0; 4];
        paint::draw(paint::Bindings {}, &mut pixel, [1, 1]).unwrap();
        println!("{} {} {list:?} {field:?} {pixel:?}", bodies[1].type_, bodies[2].type_);
    }"#;

#[test]
fn a_crate_that_follows_the_manual_runs_and_rebuilds() {
    let (folder, repository) = (Folder::with(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    write_examples(&folder, &include_str!("../../../../docs/rust.md").replace("REPOSITORY", repository));
    // Offline, only the versions that abreast itself is built with are at hand.
    folder.write("Cargo.lock", include_str!("../../../../Cargo.lock"));
    let run = format!("ABREAST='{ABREAST}' cargo run --quiet --offline --target-dir target");
    assert_eq!(folder.run(&run), "[2.5, 4.5, 6.5]\n");
    folder.write("src/scale.ispc", folder.text("src/scale.ispc").replace("*=", "+="));
    assert_eq!(folder.run(&run), "[3.5, 4.5, 5.5]\n");

    // Another crate has a kernel of the same name.
    let (manifest, main) = (folder.text("Cargo.toml"), folder.text("src/main.rs"));
    folder.write("other/Cargo.toml", manifest.replace("numbers", "other"));
    folder.write("other/build.rs", folder.text("build.rs").replace(r#".file("src/shift.comp")"#, ""));
    folder.write("other/src/scale.ispc", folder.text("src/scale.ispc").replace("+=", "*="));
    folder.write("other/src/lib.rs", main.lines().next().unwrap());
    folder.write("Cargo.toml", manifest.replace("[dependencies]", "[dependencies]\nother.path = 'other'"));
    folder.write(
        "src/main.rs",
        main.replace("2.0)?;", "2.0)?; unsafe { other::scale::scale(values.as_mut_ptr(), 3, 10.0) };"),
    );
    assert_eq!(folder.run(&run), "[30.5, 40.5, 50.5]\n");

    // With prebuilt objects it needs no compiler, until a source changes.
    let (script, scale) = (folder.text("build.rs"), folder.text("src/scale.ispc"));
    for root in [".", "other"] {
        let path = format!("{root}/build.rs");
        folder.write(&path, folder.text(&path).replace(".compile", r#".prebuilt("prebuilt").compile"#));
    }
    folder.run(&format!("ABREAST_PREBUILD=1 {run}"));
    let alone = run.replace(ABREAST, "/nonexistent");
    assert_eq!(folder.run(&alone), "[30.5, 40.5, 50.5]\n");
    folder.write("src/scale.ispc", scale.replace("+=", "-="));
    folder.fails(&format!("{alone} || exit 1"), "has no prebuilt object for these sources");
    folder.write("build.rs", script);

    // A variable keeps its name, so a second one is an error, even in an object that nothing else pulls in.
    let build = folder.text("build.rs");
    for root in [".", "other"] {
        let script = format!("{root}/build.rs");
        folder.write(&format!("{root}/src/data.ispc"), "uniform int counter = 1;");
        folder.write(&script, folder.text(&script).replace(".compile", r#".file("src/data.ispc").compile"#));
    }
    folder.fails(&format!("{run} || exit 1"), "counter");
    folder.write("build.rs", build);

    // The crates are built by now, so the other forms of a shader's bindings are tried here too.
    folder.write("src/shift.comp", EVERY_RESOURCE);
    folder.write("src/paint.wgsl", "@fragment fn main() -> @location(0) vec4f { return vec4f(0, 0.2, 1, 1); }");
    folder.write("build.rs", folder.text("build.rs").replace("scale.ispc", "paint.wgsl"));
    folder.write("src/main.rs", USES_EVERY_RESOURCE);
    let wanted = "4 bytes do not hold 2 texels of 4 bytes\n7 0 [2, 30, 31] [5.0, 6.0] [0, 51, 255, 255]\n";
    assert_eq!(folder.run(&run), wanted);
}

#[test]
fn wrong_calls_of_the_safe_functions_are_errors() {
    let folder = Folder::with(&[
        ("kernels.ispc", include_str!("../checked/kernels.ispc")),
        ("main.rs", include_str!("../checked/calls.rs")),
    ]);
    let targets = if cfg!(target_arch = "x86_64") { "sse2,avx2 --single-object" } else { "neon" };
    folder.run(&format!(
        "abreast kernels.ispc --woff --target={targets} --pic -o k.o --rust-bindings k.rs --checked-functions"
    ));
    assert_eq!(folder.run("rustc --edition 2021 -D warnings main.rs -C link-arg=k.o && ./main"), "32 errors\n");
    assert!(folder.text("k.rs").contains("`peeks` has no checked version: it makes a pointer from an integer"));

    // Overlap is the borrow checker's.
    folder
        .write("main.rs", "include!(\"k.rs\"); fn main() { let a = &mut [0; 9]; _ = checked::twice(&a[1..], a, 8); }");
    folder.fails("rustc --edition 2021 main.rs --emit=metadata", "also borrowed");
}

#[test]
fn checks_leave_the_loops_whose_indices_have_bounds() {
    let kernel =
        "export void blur(const uniform float from[], uniform float to[], uniform int height, uniform int width) {
        foreach (y = 0 ... height, x = 0 ... width)
            to[y * width + x] = from[max(y - 1, 0) * width + x] + (x > 0 ? from[y * width + x - 1] : 0);
    }";
    let folder = Folder::with(&[("k.ispc", kernel)]);
    let dump =
        folder.run("abreast k.ispc --woff --target=avx2-i32x8 --checked-functions --dump-after=guard -o k.o 2>&1");
    let copy = dump.split_once("fn @blur.checked").unwrap().1;
    let fast = copy.split_once("foreach").unwrap().1.split_once("\n  } else {").unwrap().0;
    assert!(fast.contains("store") && fast.contains("add nsw") && !fast.contains("guard_access"), "{fast}");
}

#[test]
fn bindings_have_the_layouts_of_the_kernel() {
    let kernel = "
        enum Mode { Add, Multiply = 5 };
        struct Inner { int8 tag; double weight; };
        struct Job { bool on; float<3> at; Inner inner[2]; Mode type; int16 last; varying int lanes; };
        export uniform double match(const uniform Job &job, uniform int64 out[]) {
            out[0] = job.last + reduce_add(job.lanes);
            return job.on && job.type == Multiply ? job.at.z * job.inner[1].weight : 0;
        }";
    let main = r#"
        include!("k.rs");
        fn main() {
            let inner = [Inner { tag: 1, weight: 2.0 }, Inner { tag: 3, weight: 4.0 }];
            let at = f32x3 { v: [1.0, 2.0, 3.0] };
            let job = Job { on: true, at, inner, type_: Multiply, last: 7, _align_lanes: [], lanes: [10; 4] };
            let mut out = 0;
            println!("{} {out}", unsafe { match_(&job, &mut out) });
        }"#;
    let folder = Folder::with(&[("k.ispc", kernel), ("main.rs", main)]);
    folder.run("abreast k.ispc --target=generic-i32x4 --pic -o k.o --rust-bindings k.rs");
    assert_eq!(folder.run("rustc --edition 2024 -D warnings main.rs -C link-arg=k.o && ./main"), "12 47\n");
}
