//! The printer. It copes with broken IR, which is when it is needed most.

use std::fmt::{self, Display};

use rustc_hash::FxHashMap;

use super::words::{Word, is_name_byte};
use crate::{
    Access, Address, Deref, Flags, Func, Function, Global, GlobalData, Inst, InstKind, MemKind, MemType, Module, Param,
    Print, PrintAs, PrintPiece, Record, Region, Scalar, Signature, Step, Type, Unroll, Value, ValueDef,
};

/// Deeper regions are indented no further, so that the text stays linear in the size of the IR.
const DEEPEST_INDENT: usize = 40;

impl Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let width = self.width.map_or("?".into(), |width| width.to_string());
        writeln!(out, "module {} width {width} pointer {}", self.form.word(), self.pointer_bytes)?;
        let mut printer = Printer { module: Some(self), ..Printer::default() };
        self.globals.values().for_each(|global| printer.global(global));
        for function in self.functions.values() {
            printer.text.push('\n');
            printer.function(function);
        }
        out.write_str(&printer.finish())
    }
}

/// Without its module a function shows the functions and globals that it uses by number.
impl Display for Function {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&marked(None, self, None))
    }
}

/// The text of a function, with a comment that points at one instruction.
pub(crate) fn marked(module: Option<&Module>, function: &Function, mark: Option<Inst>) -> String {
    let mut printer = Printer { module, mark, ..Printer::default() };
    printer.function(function);
    printer.finish()
}

#[derive(Default)]
struct Printer<'m> {
    module: Option<&'m Module>,
    mark: Option<Inst>,
    struct_lines: String,
    text: String,
    structs: FxHashMap<MemType, usize>,
    values: FxHashMap<Value, usize>,
    labels: FxHashMap<Inst, usize>,
}

impl Printer<'_> {
    fn finish(self) -> String {
        self.struct_lines + &self.text
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", depth.min(DEEPEST_INDENT)));
        self.text.extend([line, "\n"]);
    }

    fn function_name(&self, func: Func) -> String {
        self.module.and_then(|module| module.functions.get(func)).map_or(format!("@{func}"), |it| symbol(&it.name))
    }

    fn global_name(&self, global: Global) -> String {
        self.module.and_then(|module| module.globals.get(global)).map_or(format!("@{global}"), |it| symbol(&it.name))
    }

    fn mem_type(&mut self, ty: &MemType) -> String {
        match ty.kind() {
            MemKind::Value(ty) => ty.to_string(),
            MemKind::Lanes(inner) => format!("lanes<{}>", self.mem_type(inner)),
            MemKind::Array { element, length, stride } => {
                format!("[{length} x {} by {stride}]", self.mem_type(element))
            }
            MemKind::Struct { members, size } => {
                if !self.structs.contains_key(ty) {
                    let members = list(members.iter().map(|it| format!("{}: {}", it.offset, self.mem_type(&it.ty))));
                    self.struct_lines += &format!("struct ${} size {size} {{{members}}}\n", self.structs.len());
                    self.structs.insert(ty.clone(), self.structs.len());
                }
                format!("${}", self.structs[ty])
            }
        }
    }

    fn global(&mut self, global: &GlobalData) {
        let (name, ty) = (symbol(&global.name), self.mem_type(&global.ty));
        let declaration = format!("var {name}: {} {ty} align {}", global.mode.word(), global.align);
        let mut line = join([global.linkage.word(), &declaration]);
        if let Some(initialiser) = &global.initialiser {
            line += " = \"";
            line.extend(initialiser.bytes.iter().map(|byte| format!("{byte:02x}")));
            line += "\"";
            for relocation in &initialiser.relocations {
                let address = match relocation.address {
                    Address::Function(func) => self.function_name(func),
                    Address::Global(global, offset) => format!("{} plus {offset}", self.global_name(global)),
                };
                line += &format!(", {}: {address}", relocation.offset);
            }
        }
        self.line(0, &line);
    }

    fn function(&mut self, function: &Function) {
        (self.values, self.labels) = Default::default();
        let names: Vec<String> =
            function.body.iter().flat_map(|&body| &function[body].params).map(|&it| self.define(it)).collect();
        let head = format!("fn {}{}", symbol(&function.name), signature(&function.signature, &names));
        let source = function.source_name.as_ref().map(|name| format!("source {}", quoted(name.as_bytes())));
        let brace = if function.body.is_some() { "{" } else { "" };
        self.line(
            0,
            &join([function.linkage.word(), function.inlining.word(), &head, &source.unwrap_or_default(), brace]),
        );
        if let Some(body) = function.body {
            self.region(function, body, 1);
            self.line(0, "}");
        }
    }

    fn define(&mut self, value: Value) -> String {
        let number = self.values.len();
        format!("%{}", self.values.entry(value).or_insert(number))
    }

    fn typed(&mut self, function: &Function, values: &[Value]) -> String {
        list(values.iter().map(|&value| format!("{}: {}", self.define(value), function.ty(value))))
    }

    fn operand(&self, function: &Function, value: Value) -> String {
        let ty = function.ty(value);
        match function.def(value) {
            ValueDef::Constant(bits) if ty == Type::BOOL => (*bits != 0).to_string(),
            ValueDef::Constant(bits) => format!("{}:{ty}", number(ty.scalar, *bits)),
            ValueDef::Lanes(lanes) => format!("<{}>:{ty}", list(lanes.iter().map(|&bits| number(ty.scalar, bits)))),
            ValueDef::Unspecified => format!("?:{ty}"),
            _ => self.values.get(&value).map_or(format!("%undefined.{}", value.as_u32()), |it| format!("%{it}")),
        }
    }

    fn region(&mut self, function: &Function, region: Region, depth: usize) {
        for &inst in &function[region].insts {
            if !self.is_left_out(function, inst) {
                self.inst(function, inst, depth);
            }
        }
    }

    fn is_left_out(&self, function: &Function, inst: Inst) -> bool {
        function[inst].kind == InstKind::Yield && function[inst].args.is_empty() && self.mark != Some(inst)
    }

    fn inst(&mut self, function: &Function, inst: Inst, depth: usize) {
        let data = &function[inst];
        let mut args = list(data.args.iter().map(|&arg| self.operand(function, arg)));
        let (mut results, pointee) = match &data.kind {
            InstKind::Deref(Deref { mode, ty, .. }) => (
                list(data.results.iter().map(|&result| self.define(result))),
                format!("-> {} {}", mode.word(), self.mem_type(ty)),
            ),
            _ => (self.typed(function, &data.results), String::new()),
        };
        if !results.is_empty() {
            results += " =";
        }
        if let Some(&region) = data.regions.first().filter(|&&region| !function[region].params.is_empty()) {
            args = format!("({}) from {args}", self.typed(function, &function[region].params));
        }
        let brace = if data.regions.is_empty() { "" } else { "{" };
        let mark = if self.mark == Some(inst) { "// <-- here" } else { "" };
        let line = join([&results, &self.kind(inst, &data.kind), &args, &pointee, brace, mark]);
        self.line(depth, &line);
        for (index, &region) in data.regions.iter().enumerate() {
            if index > 0 && !matches!(function[region].insts[..], [only] if self.is_left_out(function, only)) {
                self.line(depth, "} else {");
            }
            self.region(function, region, depth + 1);
        }
        if !data.regions.is_empty() {
            self.line(depth, "}");
        }
    }

    fn new_label(&mut self, inst: Inst) -> String {
        let number = self.labels.len();
        format!("^{}", self.labels.entry(inst).or_insert(number))
    }

    /// The name and the attributes.
    fn kind(&mut self, inst: Inst, kind: &InstKind) -> String {
        match kind {
            InstKind::Op(op, flags) => {
                let words = Flags::WORDS.iter().filter(|(flag, _)| flags.has(*flag));
                words.fold(op.name().into(), |text, (_, word)| text + " " + word)
            }
            InstKind::Deref(deref) => self.step(&deref.step),
            InstKind::FunctionAddress(func) => format!("address {}", self.function_name(*func)),
            InstKind::Load(access) => access_text("load", *access),
            InstKind::Store(access) => access_text("store", *access),
            InstKind::Atomic { op, per_lane } => join(["atomic", op.word(), flag(*per_lane, "per_lane")]),
            InstKind::Call(func) => format!("call {}", self.function_name(*func)),
            InstKind::CallIndirect(callee) => format!("call_indirect {}", signature(callee, &[])),
            InstKind::Print(print) => print_text(print),
            InstKind::Shader(op) => join(["shader", op.word()]),
            InstKind::Gather { scale } => format!("gather scale {scale}"),
            InstKind::Scatter { scale } => format!("scatter scale {scale}"),
            InstKind::StridedLoad { offset, stride } => format!("strided_load offset {offset} stride {stride}"),
            InstKind::StridedStore { offset, stride } => format!("strided_store offset {offset} stride {stride}"),
            InstKind::Splat => "splat".into(),
            InstKind::Permute(indices) => {
                let index = |&index: &u32| if index == InstKind::ANY_LANE { "?".into() } else { index.to_string() };
                format!("permute [{}]", list(indices.iter().map(index)))
            }
            InstKind::Reinterpret => "reinterpret".into(),
            InstKind::Intrinsic { name, pure } => join(["intrinsic", &symbol(name), flag(*pure, "pure")]),
            InstKind::Block => format!("block {}", self.new_label(inst)),
            InstKind::Loop(unroll) => join(["loop", &self.new_label(inst), &unroll_text(*unroll)]),
            InstKind::If(hint) => join(["if", hint.word()]),
            InstKind::Unmasked => "unmasked".into(),
            InstKind::Foreach(gangs) => {
                let interleave = format!("interleave {}", gangs.interleaved);
                let interleave = flag(gangs.interleaved > 1, &interleave);
                join(["foreach", &unroll_text(gangs.unroll), interleave, gangs.fill.word()])
            }
            InstKind::Yield => "yield".into(),
            InstKind::Exit(label) => {
                self.labels.get(label).map_or("exit ^undefined".into(), |it| format!("exit ^{it}"))
            }
            InstKind::Return => "return".into(),
            InstKind::Unreachable => "unreachable".into(),
        }
    }

    fn step(&self, step: &Step) -> String {
        match step {
            Step::Local(local) => join(["var", &align_text(local.align)]),
            Step::Global(global) => format!("global {}", self.global_name(*global)),
            Step::Member(index) => format!("member {index}"),
            Step::Element => "element".into(),
            Step::Offset => "offset".into(),
            Step::Cast => "cast".into(),
        }
    }
}

/// The words that are not empty, with spaces between.
fn join<const N: usize>(words: [&str; N]) -> String {
    words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn flag(is_set: bool, word: &str) -> &str {
    if is_set { word } else { "" }
}

fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.escape_ascii())
}

fn symbol(name: &str) -> String {
    let is_plain = !name.is_empty() && name.bytes().all(is_name_byte);
    if is_plain { format!("@{name}") } else { format!("@{}", quoted(name.as_bytes())) }
}

fn number(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Bool | Scalar::Ptr => bits.to_string(),
        _ if scalar.is_int() => scalar.signed(bits).to_string(),
        _ if !scalar.decode_float(bits).is_finite() => format!("{bits:#x}"),
        Scalar::F64 => format!("{:?}", scalar.decode_float(bits)),
        _ => format!("{:?}", scalar.decode_float(bits) as f32),
    }
}

fn signature(signature: &Signature, names: &[String]) -> String {
    let param = |param: &Param| {
        let ty = param.ty.to_string();
        let record = param.record.map(record_text).unwrap_or_default();
        join([flag(param.varying, "varying"), &ty, param.extension.word(), flag(param.no_alias, "noalias"), &record])
    };
    let named = |(index, it)| names.get(index).map_or(param(it), |name: &String| format!("{name}: {}", param(it)));
    let mut text = format!("({})", list(signature.params.iter().enumerate().map(named)));
    if !signature.results.is_empty() {
        text += &format!(" -> ({})", list(signature.results.iter().map(param)));
    }
    join([&text, flag(signature.takes_mask, "masked"), signature.convention.word()])
}

fn record_text(record: Record) -> String {
    let Record { is_result, bytes, align, member_align, explicit_align, has_odd_member, words, only_float } = record;
    let sizes = format!("size {bytes} align {align} members {member_align} explicit {explicit_align}");
    let scalars = join([words[0], words[1], only_float].map(|scalar| scalar.map_or("?", Scalar::name)));
    join(["record", flag(is_result, "result"), &sizes, flag(has_odd_member, "odd"), &scalars])
}

fn align_text(align: u32) -> String {
    if align == 0 { String::new() } else { format!("align {align}") }
}

fn access_text(name: &str, access: Access) -> String {
    join([
        name,
        &align_text(access.align),
        flag(access.streaming, "streaming"),
        flag(access.all_lanes, "all_lanes"),
        flag(access.padded, "padded"),
    ])
}

fn unroll_text(unroll: Unroll) -> String {
    match unroll {
        Unroll::Auto => String::new(),
        Unroll::Never => "unroll never".into(),
        Unroll::Fully => "unroll fully".into(),
        Unroll::By(count) => format!("unroll {count}"),
    }
}

fn print_text(print: &Print) -> String {
    let piece = |piece: &PrintPiece| match piece {
        PrintPiece::Text(text) => quoted(text),
        PrintPiece::Value { print_as: PrintAs::Converted(conversion), .. } => format!("as \"{conversion}\""),
        PrintPiece::Value { print_as, varying } => join([flag(*varying, "varying"), print_as.word()]),
    };
    join(["print", print.stream.word(), &format!("[{}]", list(print.pieces.iter().map(piece)))])
}
