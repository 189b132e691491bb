//! `debugPrintfEXT`: each invocation writes a line to standard output.

use abreast_ir::{Conversion, InstKind, Op, Print, PrintAs, PrintPiece, Scalar, Stream, Unroll, Value};
use spirv::ExecutionModel;

use super::Translator;
use super::emit::Emitter;
use crate::binary::Operands;
use crate::{Result, invalid};

pub const INSTRUCTION_SET: &str = "NonSemantic.DebugPrintf";

impl Translator<'_> {
    /// `operands` are the format and its arguments. What is no conversion, or has no argument, is printed as it stands.
    pub(super) fn printf(&mut self, operands: Operands) -> Result<()> {
        let format = self.index.strings.get(&operands.word(0)?).ok_or_else(|| invalid("a format is not a string"))?;
        let (emit, mut arguments, mut rest) = (self.emit, operands.skip(1).0, format.as_str());
        let (mut pieces, mut values) = (Vec::new(), Vec::new());
        let text = |text: &str| PrintPiece::Text(text.into());
        while let Some((before, after)) = rest.split_once('%') {
            pieces.push(text(before));
            let scalars = arguments.first().map(|&id| self.scalars(id)).transpose()?;
            let found = scalars.and_then(|it| Some((conversion_at(after, emit.scalar(it[0]))?, it)));
            let Some(((conversion, after), scalars)) = found else {
                pieces.push(text("%"));
                rest = after.strip_prefix('%').unwrap_or(after);
                continue;
            };
            for (position, &scalar) in scalars.iter().enumerate() {
                pieces.extend((position > 0).then(|| text(", ")));
                pieces.push(PrintPiece::Value { print_as: PrintAs::Converted(conversion), varying: false });
                values.push(converted(emit, scalar, conversion));
            }
            (arguments, rest) = (&arguments[1..], after);
        }
        pieces.push(text(&format!("{rest}{}", if rest.ends_with('\n') { "" } else { "\n" })));
        self.check_types()?;

        let mut prints = emit.op(Op::Active, &[]);
        if self.input.entry.model == ExecutionModel::Fragment {
            prints = emit.and(prints, emit.not(self.is_helper()?));
        }
        print_each_lane(emit, prints, Print { stream: Stream::Out, pieces }, &values);
        Ok(())
    }
}

/// The conversion that `text` starts with, as in `1.2v4f`, for an argument of this type; and what follows it.
fn conversion_at(text: &str, argument: Scalar) -> Option<(Conversion, &str)> {
    let (layout, rest) = text.split_at(text.find(|it: char| it.is_alphabetic() || it == '%')?);
    // The argument itself tells how many components it has, and how many bits.
    let rest = rest.strip_prefix('v').and_then(|it| it.strip_prefix(['2', '3', '4'])).unwrap_or(rest);
    let mut letters = rest.trim_start_matches('l').chars();
    let conversion = match (letters.next()?, letters.as_str().strip_prefix('l')) {
        ('u', Some(rest)) if argument == Scalar::I64 => return Some((Conversion::new(layout, 'x')?, rest)),
        ('p', _) => Conversion::new(&format!("#{layout}"), 'x'),
        (letter, _) => Conversion::new(layout, letter),
    };
    Some((conversion?, letters.as_str()))
}

/// An integer conversion shows the bits of a float, and a float conversion the value of an integer.
fn converted(emit: &Emitter, value: Value, conversion: Conversion) -> Value {
    let (from, to) = (emit.scalar(value), conversion.scalar());
    let wide = |value, signed| emit.resize(value, Scalar::I64, signed && from != Scalar::Bool);
    match (from.is_float(), to.is_float()) {
        (true, true) => emit.convert(Op::FConvert, value, to),
        (true, false) => wide(emit.to_bits(value), conversion.is_signed_integer()),
        (false, true) => emit.convert(Op::SToF, wide(value, true), to),
        (false, false) => wide(value, conversion.is_signed_integer()),
    }
}

fn print_each_lane(emit: &Emitter, prints: Value, print: Print, values: &[Value]) {
    let all = emit.op(Op::Ballot, &[prints]);
    let label = emit.build().open_loop(Unroll::Never, &[all], &[]);
    let left = emit.build().params()[0];
    let is_done = emit.op_int(Op::Eq, left, 0);
    emit.build().exit_if(is_done, label, &[]);
    let lane = emit.resize(emit.op(Op::TrailingZeros, &[left]), Scalar::I32, false);
    let values: Vec<Value> = values.iter().map(|&value| emit.op(Op::Extract, &[value, lane])).collect();
    emit.build().inst(InstKind::Print(print.into()), &values, &[]);
    let later = emit.and(left, emit.op_int(Op::Sub, left, 1));
    emit.build().yield_values(&[later]);
    emit.build().close();
}
