//! The parser of regions and instructions.

use abreast_base::limits;

use super::parse::Parser;
use super::tokens::{NEWLINE, Parsed};
use crate::{
    Access, Conversion, Deref, Flags, Function, Gangs, Inst, InstKind, Local, MemType, Mode, Op, Print, PrintAs,
    PrintPiece, Region, Scalar, Span, Step, Type, Unroll, Value,
};

/// A source statement may become several regions.
const REGION_DEPTH: usize = 4 * limits::BLOCK_DEPTH;

type Named<'t> = (&'t str, Type);

impl<'t> Parser<'t> {
    /// `{ instruction* }`
    pub fn region(&mut self, function: &mut Function, params: &[Named<'t>], depth: usize) -> Parsed<Region> {
        if depth > REGION_DEPTH {
            return self.tokens.error(format!("regions are nested more than {REGION_DEPTH} deep"));
        }
        let region = function.new_region(&[]);
        for &(name, ty) in params {
            self.define(name, function.add_param(region, ty))?;
        }
        self.tokens.expect("{")?;
        self.tokens.end_line()?;
        while !self.tokens.eat("}") {
            let inst = self.inst(function, depth)?;
            function[region].insts.push(inst);
            self.tokens.end_line()?;
        }
        end_with_yield(function, region);
        Ok(region)
    }

    fn define(&mut self, name: &'t str, value: Value) -> Parsed<()> {
        self.values.insert(name, value).map_or(Ok(()), |_| self.tokens.error(format!("`{name}` is defined twice")))
    }

    /// `%name: type`, or only the name for a pointer.
    fn named(&mut self) -> Parsed<Named<'t>> {
        Ok((self.tokens.sigil('%')?, if self.tokens.eat(":") { self.ty()? } else { Type::PTR }))
    }

    /// `(named, ... =)? kind ((named, ...) from)? operand, ... (-> mode memory)? (region (else region)?)?`
    fn inst(&mut self, function: &mut Function, depth: usize) -> Parsed<Inst> {
        let results = if self.tokens.peek().starts_with('%') { self.list("=", Self::named)? } else { Vec::new() };
        let inst = function.new_inst(InstKind::Unreachable, &[], &[], Span::NONE);
        function[inst].kind = self.kind(inst)?;
        let mut params = Vec::new();
        if self.tokens.eat("(") {
            params = self.list(")", Self::named)?;
            self.tokens.expect("from")?;
        }
        function[inst].args = self.operands(function)?.into();
        for (name, ty) in results {
            self.define(name, function.add_result(inst, ty))?;
        }
        match &mut function[inst].kind {
            InstKind::Deref(deref) => {
                self.tokens.expect("->")?;
                (deref.mode, deref.ty) = (self.tokens.word()?, self.mem_type()?);
            }
            InstKind::If(_) => {
                let then = self.region(function, &params, depth + 1)?;
                let has_else = self.tokens.eat("else");
                let otherwise =
                    if has_else { self.region(function, &[], depth + 1)? } else { function.new_region(&[]) };
                end_with_yield(function, otherwise);
                function[inst].regions.extend([then, otherwise]);
            }
            InstKind::Block | InstKind::Loop(_) | InstKind::Unmasked | InstKind::Foreach(_) => {
                let region = self.region(function, &params, depth + 1)?;
                function[inst].regions.push(region);
            }
            _ => {}
        }
        Ok(inst)
    }

    fn operands(&mut self, function: &mut Function) -> Parsed<Vec<Value>> {
        let mut operands = Vec::new();
        let mut has_more = !matches!(self.tokens.peek(), "" | NEWLINE | "{" | "->");
        while has_more {
            operands.push(self.operand(function)?);
            has_more = self.tokens.eat(",");
        }
        Ok(operands)
    }

    /// `%name | true | false | number:type | <number, ...>:type | ?:type`
    fn operand(&mut self, function: &mut Function) -> Parsed<Value> {
        let is_number = |token: &str| token.starts_with(|it: char| it.is_ascii_digit() || it == '-').then_some(());
        let numbers = match self.tokens.peek() {
            name if name.starts_with('%') => {
                return self.tokens.read("a defined value", |_| self.values.get(name).copied());
            }
            "true" | "false" => return Ok(function.constant(Type::BOOL, (self.tokens.take() == "true").into())),
            _ if self.tokens.eat("?") => None,
            _ if self.tokens.eat("<") => {
                Some(self.list(">", |it| it.tokens.read("a number", |token| is_number(token).map(|()| token)))?)
            }
            token => Some(self.tokens.read("an operand", |_| is_number(token).map(|()| vec![token]))?),
        };
        self.tokens.expect(":")?;
        let ty = self.ty()?;
        let Some(numbers) = numbers else { return Ok(function.unspecified(ty)) };
        match numbers.iter().map(|number| bits(number, ty.scalar)).collect::<Option<Vec<u64>>>() {
            Some(lanes) if lanes.len() == 1 => Ok(function.constant(ty, lanes[0])),
            Some(lanes) if lanes.len() == ty.lanes as usize => Ok(function.constant_lanes(ty, lanes)),
            _ => self.tokens.error(format!("the constant is no {ty}")),
        }
    }

    /// The name and the attributes.
    fn kind(&mut self, inst: Inst) -> Parsed<InstKind> {
        let before = self.tokens.clone();
        Ok(match self.tokens.take() {
            "var" => deref(Step::Local(Local { align: self.align()?, debug: None })),
            "global" => deref(Step::Global(self.variable()?)),
            "member" => deref(Step::Member(self.tokens.number()?)),
            "element" => deref(Step::Element),
            "offset" => deref(Step::Offset),
            "cast" => deref(Step::Cast),
            "address" => InstKind::FunctionAddress(self.func()?),
            "load" => InstKind::Load(self.access()?),
            "store" => InstKind::Store(self.access()?),
            "atomic" => InstKind::Atomic { op: self.tokens.word()?, per_lane: self.tokens.eat("per_lane") },
            "call" => InstKind::Call(self.func()?),
            "call_indirect" => InstKind::CallIndirect(self.signature(&mut Vec::new())?.into()),
            "print" => {
                InstKind::Print(Print { stream: self.tokens.word()?, pieces: self.bracketed(Self::piece)? }.into())
            }
            "shader" => InstKind::Shader(self.tokens.word()?),
            "gather" => InstKind::Gather { scale: self.tokens.labelled("scale")? },
            "scatter" => InstKind::Scatter { scale: self.tokens.labelled("scale")? },
            "strided_load" => InstKind::StridedLoad {
                offset: self.tokens.labelled("offset")?,
                stride: self.tokens.labelled("stride")?,
            },
            "strided_store" => InstKind::StridedStore {
                offset: self.tokens.labelled("offset")?,
                stride: self.tokens.labelled("stride")?,
            },
            "splat" => InstKind::Splat,
            "permute" => InstKind::Permute(self.bracketed(Self::lane)?.into()),
            "reinterpret" => InstKind::Reinterpret,
            "intrinsic" => InstKind::Intrinsic { name: self.tokens.symbol()?.into(), pure: self.tokens.eat("pure") },
            "block" => self.label(inst).map(|()| InstKind::Block)?,
            "loop" => self.label(inst).and_then(|()| self.unroll()).map(InstKind::Loop)?,
            "if" => InstKind::If(self.tokens.word()?),
            "unmasked" => InstKind::Unmasked,
            "foreach" => InstKind::Foreach(self.gangs()?),
            "yield" => InstKind::Yield,
            "exit" => InstKind::Exit(self.tokens.read("a defined label", |name| self.labels.get(name).copied())?),
            "return" => InstKind::Return,
            "unreachable" => InstKind::Unreachable,
            name => {
                let op = Op::from_name(name).map_or_else(|| before.expected("an instruction"), Ok)?;
                InstKind::Op(
                    op,
                    std::iter::from_fn(|| self.tokens.optional_word()).fold(Flags::NONE, |all, flag| all | flag),
                )
            }
        })
    }

    fn label(&mut self, inst: Inst) -> Parsed<()> {
        let name = self.tokens.sigil('^')?;
        self.labels.insert(name, inst).map_or(Ok(()), |_| self.tokens.error(format!("`{name}` is defined twice")))
    }

    fn bracketed<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.tokens.expect("[")?;
        self.list("]", item)
    }

    fn lane(&mut self) -> Parsed<u32> {
        if self.tokens.eat("?") { Ok(InstKind::ANY_LANE) } else { self.tokens.number() }
    }

    fn piece(&mut self) -> Parsed<PrintPiece> {
        if self.tokens.peek().starts_with('"') {
            return self.tokens.string().map(PrintPiece::Text);
        }
        if self.tokens.eat("as") {
            let conversion = Conversion::parse(&String::from_utf8_lossy(&self.tokens.string()?));
            let Some(conversion) = conversion else { return self.tokens.error("the string converts no number") };
            return Ok(PrintPiece::Value { varying: false, print_as: PrintAs::Converted(conversion) });
        }
        Ok(PrintPiece::Value { varying: self.tokens.eat("varying"), print_as: self.tokens.word()? })
    }

    fn align(&mut self) -> Parsed<u32> {
        if self.tokens.eat("align") { self.tokens.number() } else { Ok(0) }
    }

    fn access(&mut self) -> Parsed<Access> {
        Ok(Access {
            align: self.align()?,
            streaming: self.tokens.eat("streaming"),
            all_lanes: self.tokens.eat("all_lanes"),
            padded: self.tokens.eat("padded"),
        })
    }

    fn gangs(&mut self) -> Parsed<Gangs> {
        let (unroll, is_interleaved) = (self.unroll()?, self.tokens.eat("interleave"));
        let count = |token: &str| token.parse().ok().filter(|count: &u32| count.is_power_of_two() && *count <= 16);
        let interleaved = if is_interleaved { self.tokens.read("a power of two up to 16", count)? } else { 1 };
        Ok(Gangs { unroll, interleaved, fill: self.tokens.word()? })
    }

    fn unroll(&mut self) -> Parsed<Unroll> {
        Ok(match self.tokens.eat("unroll") {
            false => Unroll::Auto,
            true if self.tokens.eat("never") => Unroll::Never,
            true if self.tokens.eat("fully") => Unroll::Fully,
            true => Unroll::By(self.tokens.number()?),
        })
    }
}

/// The pointee follows the operands, and is filled in then.
fn deref(step: Step) -> InstKind {
    InstKind::Deref(Deref { step, mode: Mode::Generic, ty: MemType::value(Type::I8) })
}

fn end_with_yield(function: &mut Function, region: Region) {
    if !function[region].insts.last().is_some_and(|&last| function[last].kind.is_terminator()) {
        let last = function.new_inst(InstKind::Yield, &[], &[], Span::NONE);
        function[region].insts.push(last);
    }
}

/// Hexadecimal numbers give the bits of any type.
fn bits(number: &str, scalar: Scalar) -> Option<u64> {
    match number.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= scalar.all_ones()),
        None if scalar == Scalar::F64 => number.parse().ok().map(f64::to_bits),
        None if scalar.is_float() => number.parse::<f32>().ok().map(|value| scalar.encode_float(value.into())),
        None => {
            let range = -i128::from(scalar.sign_bit())..=i128::from(scalar.all_ones());
            number.parse().ok().filter(|value| range.contains(value)).map(|value| value as u64)
        }
    }
}
