//! `print`, in ispc's format.

use abreast_ir::{Form, Print, PrintAs, PrintPiece, Scalar, Stream, Value};
use fish_printf::sprintf;

use crate::datum::{Datum, all_on, first_lane, is_on};
use crate::gang::Frame;
use crate::{Fault, FaultKind, Machine};

/// What an inactive lane of a `bool` prints as.
const INACTIVE_BOOL: &str = "_________";

impl Machine<'_> {
    pub(crate) fn print(
        &mut self,
        frame: &Frame,
        print: &Print,
        values: &[Value],
        args: &[Datum],
    ) -> Result<(), Fault> {
        let width = self.layout.width as usize;
        let mut operands = values.iter().map(|&value| frame.scalar(value)).zip(args);
        let mut text = Vec::new();
        for piece in &print.pieces {
            let (print_as, varying) = match piece {
                PrintPiece::Text(bytes) => {
                    text.extend(bytes);
                    continue;
                }
                PrintPiece::Value { print_as, varying } => (*print_as, *varying),
            };
            let (scalar, datum) = operands.next().expect("each piece has its value");
            let mask = match self.module.form {
                _ if !varying => 1 << first_lane(frame.mask),
                Form::Lane => frame.mask,
                Form::Gang => args[args.len() - 1].true_lanes(all_on(width)),
            };
            self.observe(datum, scalar, mask, "is printed")?;
            let lane_text = |lane: usize| match number(print_as, scalar, datum.at(lane).bits) {
                number if is_on(mask, lane) => number,
                _ if print_as == PrintAs::Bool => INACTIVE_BOOL.into(),
                number => format!("(({number}))"),
            };
            let lanes = || (0..width).map(lane_text).collect::<Vec<_>>().join(",");
            text.extend(if varying { format!("[{}]", lanes()) } else { lane_text(first_lane(mask)) }.bytes());
        }
        self.emit(print.stream, &text)
    }

    pub(crate) fn emit(&mut self, stream: Stream, text: &[u8]) -> Result<(), Fault> {
        let written = if stream == Stream::Out { self.out.write_all(text) } else { self.error.write_all(text) };
        written
            .map_err(|error| Fault::new(FaultKind::Unsupported, format!("cannot write the program's output: {error}")))
    }
}

/// As the GNU C library's `%d`, `%u`, `%f` and `%p`.
fn number(print_as: PrintAs, scalar: Scalar, bits: u64) -> String {
    match print_as {
        PrintAs::Bool => (bits != 0).to_string(),
        PrintAs::Signed => scalar.signed(bits).to_string(),
        PrintAs::Unsigned => bits.to_string(),
        PrintAs::Pointer if bits == 0 => "(nil)".into(),
        PrintAs::Pointer => format!("{bits:#x}"),
        PrintAs::Converted(conversion) => match conversion.to_string().as_str() {
            format if scalar.is_float() => sprintf!(format, scalar.decode_float(bits)),
            format if conversion.is_signed_integer() => sprintf!(format, scalar.signed(bits)),
            format => sprintf!(format, bits),
        },
        PrintAs::Float => match scalar.decode_float(bits) {
            value if value.is_nan() => if bits & scalar.sign_bit() == 0 { "nan" } else { "-nan" }.into(),
            value => format!("{value:.6}"),
        },
    }
}
