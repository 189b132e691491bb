//! A module with a function for each case, which prints the bytes of the results as 64-bit words.

use abreast_ir::Scalar;

use super::operands::{COUNT, TABLES, bytes, entry};
use super::{Case, Operands};

const DUMP: &str = r#"
noinline fn @dump(%words: i32) {
  %start = global @results -> global [4096 x i64 by 8]
  loop ^each unroll never (%index: i32) from 0:i32 {
    %is_done: bool = eq %index, %words
    if %is_done {
      return
    }
    %at = element %start, %index -> global i64
    %word: i64 = load %at
    print [unsigned, "\n"] %word
    %next: i32 = add %index, 1:i32
    yield %next
  }
  unreachable
}
external var @results: global [4096 x i64 by 8] align 64 = ""
"#;

pub fn text(cases: &[Case], width: u32) -> String {
    let mut text = format!("module lane width {width} pointer 8\n{DUMP}");
    for (scalar, table) in Scalar::ALL.into_iter().flat_map(|scalar| (0..TABLES).map(move |table| (scalar, table))) {
        let entries =
            (0..COUNT).flat_map(|index| entry(scalar, table, index).to_le_bytes().into_iter().take(bytes(scalar)));
        let hex: String = entries.map(|byte| format!("{byte:02x}")).collect();
        text += &format!("external var @{}.{table}: global {} align 64 = \"{hex}\"\n", scalar.name(), array(scalar));
    }
    text.extend(cases.iter().enumerate().map(|(number, case)| function(number, case, width)));
    text += "exported fn @run() {\n";
    for (number, case) in cases.iter().enumerate() {
        text += &format!("call @case{number}\ncall @dump {}:i32\n", case.count() * bytes(case.result) / 8);
    }
    text + "return\n}\n"
}

fn array(scalar: Scalar) -> String {
    format!("[{COUNT} x {} by {}]", scalar.name(), bytes(scalar))
}

fn function(number: usize, case: &Case, width: u32) -> String {
    let is_uniform = case.operands == Operands::Uniform;
    let (lane, step) = if is_uniform { ("0:i32", 1) } else { ("%lane", width) };
    let (mut loads, mut operands) = (String::new(), Vec::new());
    for (position, (&scalar, slot)) in case.types.iter().zip(case.op.row().operands).enumerate() {
        let (ty, table, index) =
            (scalar.name(), case.table(position), if slot.is_per_lane() { "%index" } else { "%first" });
        operands.push(case.constant(position).map_or(format!("%x{position}"), |bits| format!("{bits:#x}:{ty}")));
        loads += &format!(
            "%table{position} = global @{ty}.{table} -> global {}
            %at{position} = element %table{position}, {index} -> global {ty}
            %x{position}: {ty} = load %at{position}\n",
            array(scalar)
        );
    }
    let (name, operands, result, results) =
        (case.op.name(), operands.join(", "), case.result.name(), array(case.result));
    let store = match case.op.row().result.is_some_and(|slot| slot.is_per_lane())
        && case.op.row().reads_other_lanes()
        && is_uniform
    {
        true => format!("%lowest: {result} = extract %result, 0:i32\nstore %to, %lowest"),
        false => "store %to, %result".into(),
    };
    format!(
        "noinline fn @case{number}() {{
            %words = global @results -> global [4096 x i64 by 8]
            %results = cast %words -> global {results}
            %lane: i32 = lane_index
            loop ^each unroll never (%first: i32) from 0:i32 {{
                %index: i32 = add nsw %first, {lane}
                {loads}
                %result: {result} = {name} {operands}
                %to = element %results, %index -> global {result}
                {store}
                %next: i32 = add nsw %first, {step}:i32
                %is_done: bool = sle {}:i32, %next
                if %is_done {{
                    return
                }}
                yield %next
            }}
            unreachable
        }}\n",
        case.count()
    )
}
