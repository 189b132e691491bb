//! Kernels called from Rust.

use crate::support::{ABREAST, Folder};

/// Makes a crate of the examples on the page, each of which starts with a comment that names its file.
#[test]
fn a_crate_that_follows_the_manual_runs_and_rebuilds() {
    let dependency = format!("abreast-build = {{ path = '{}/../abreast-build' }}", env!("CARGO_MANIFEST_DIR"));
    let manifest = format!("[package]\nname = 'user'\nedition = '2024'\n[build-dependencies]\n{dependency}\n");
    let folder = Folder::with(&[("Cargo.toml", &manifest)]);
    for block in include_str!("../../../../docs/rust.md").split("```").skip(1).step_by(2) {
        let (name, text) = block.split_once("\n// ").unwrap().1.split_once('\n').unwrap();
        folder.write(name, text);
    }
    let run = format!("ABREAST='{ABREAST}' cargo run --quiet --offline --target-dir target");
    assert_eq!(folder.run(&run), "[2.0, 4.0, 6.0]\n");
    folder.write("src/scale.ispc", folder.text("src/scale.ispc").replace("*=", "+="));
    assert_eq!(folder.run(&run), "[3.0, 4.0, 5.0]\n");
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
