//! The code of a shader grows no faster than its text.

use abreast::Emit;
use abreast::shader::Width;

use super::{at_width, compute};

const DATA: &str = "layout(local_size_x = 64) in; layout(binding = 0) buffer Data { float a[]; };";

fn compiled(text: &str, emit: Emit) -> Vec<u8> {
    let mut options = at_width(8);
    options.emit = emit;
    if emit == Emit::Object {
        options.shader.width = Width::Cheapest;
    }
    abreast::compile(&compute(&format!("{DATA}{text}")), &options).unwrap().code
}

fn instructions(text: &str) -> usize {
    compiled(text, Emit::Ir).iter().filter(|&&byte| byte == b'\n').count()
}

#[test]
fn a_switch_costs_what_its_cases_do() {
    for end in ["break;", "if (x > 9) break;"] {
        let [few, many] = [12, 120].map(|count| {
            let cases: String = (0..count).map(|k| format!("case {k}: x = x * {k}.5 + a[{k}]; {end}\n")).collect();
            instructions(&format!(
                "void main() {{ float x = a[gl_GlobalInvocationID.x]; switch (int(x)) {{ {cases} }} a[0] = x; }}"
            ))
        });
        assert!(many < 12 * few, "with `{end}`, {few} lines become {many}");
    }
}

#[test]
fn a_copy_costs_the_same_at_any_size() {
    let [few, many] = [400, 4000].map(|words| {
        instructions(&format!(
            "struct Page {{ int words[{words}]; }};
            layout(binding = 1) buffer Pages {{ Page pages[]; }};
            void main() {{ uint i = gl_LocalInvocationIndex; Page mine = pages[i]; mine.words[i] = 7; pages[i + 64] = mine; }}"
        ))
    });
    assert!(many < 2 * few, "{few} lines become {many}");
}

#[test]
fn a_large_function_is_compiled_once() {
    let steps: String =
        (0..100).map(|k| format!("x = max(x * {k}.5 + y, abs(y) - x); y = sqrt(x + {k}) * y;\n")).collect();
    let [once, often] = [1, 20].map(|count| {
        let calls: String = (0..count).map(|k| format!("x = large(x, {k});")).collect();
        let main =
            format!("void main() {{ float x = a[gl_GlobalInvocationID.x]; {calls} a[gl_GlobalInvocationID.x] = x; }}");
        compiled(&format!("float large(float x, float y) {{ y += a[0]; {steps} return x + y; }} {main}"), Emit::Object)
            .len()
    });
    assert!(often < 2 * once, "{once} bytes become {often}");
}
