//! `print`, in ispc's format and through the C library alone.

use abreast_ir::{Print, PrintAs, PrintPiece, Stream};
use abreast_target::{Os, Target};
use inkwell::IntPredicate;
use inkwell::module::Linkage;
use inkwell::values::{FunctionValue, InstructionOpcode as Opcode};

use super::half::HalfConverter;
use crate::attributes;
use crate::builder::{Builder, Type, Value, element_bits, int, lanes, result, shaped_like};

pub struct Printer<'a, 'c, 'm> {
    pub builder: &'a Builder<'c, 'm>,
    pub target: &'a Target,
}

impl<'c> Printer<'_, 'c, '_> {
    /// Writes in one stretch, whatever other threads print. If any value is varying, the last one is the mask.
    pub fn print(&self, print: &Print, values: &[Value<'c>]) {
        let builder = self.builder;
        let stream = self.stream(print.stream);
        let locks = match self.target.os {
            Os::Windows => Some(["_lock_file", "_unlock_file"]),
            // The C library of WASI has none.
            Os::Web => None,
            _ => Some(["flockfile", "funlockfile"]),
        };
        locks.inspect(|[lock, _]| self.call_on_stream(lock, stream, None));
        // The text stays whole in the object, where CMake looks for it to identify the compiler.
        let (mut format, mut arguments) = (Vec::new(), Vec::new());
        let mut next = 0;
        for piece in &print.pieces {
            let (print_as, varying) = match *piece {
                PrintPiece::Value { print_as, varying } => (print_as, varying),
                PrintPiece::Text(ref text) => {
                    format.extend(escaped(text));
                    continue;
                }
            };
            let (conversion, value) = self.convert(print_as, values[next]);
            next += 1;
            if varying {
                self.write_pending(stream, &mut format, &mut arguments);
                self.write_lanes(stream, &conversion, value, values[values.len() - 1]);
            } else {
                format.extend(conversion.bytes());
                arguments.push(value);
            }
        }
        self.write_pending(stream, &mut format, &mut arguments);
        self.call_on_stream("fflush", stream, Some(builder.int_type(32)));
        locks.inspect(|[_, unlock]| self.call_on_stream(unlock, stream, None));
    }

    /// The conversion of `printf` for a value, and the value as that takes it.
    fn convert(&self, print_as: PrintAs, value: Value<'c>) -> (String, Value<'c>) {
        let (conversion, value) = match print_as {
            PrintAs::Signed => ("%lld", self.builder.resize(Opcode::SExt, value, 64)),
            PrintAs::Unsigned => ("%llu", self.builder.resize(Opcode::ZExt, value, 64)),
            PrintAs::Float => ("%f", self.as_double(value)),
            PrintAs::Bool => ("%s", self.as_word(value)),
            PrintAs::Pointer => ("%p", value),
            PrintAs::Converted(conversion) => return (conversion.to_string(), value),
        };
        (conversion.to_owned(), value)
    }

    fn as_double(&self, value: Value<'c>) -> Value<'c> {
        let double = shaped_like(self.builder.context.f64_type().into(), value.get_type());
        match element_bits(value.get_type()) {
            Some(16) => {
                HalfConverter { builder: self.builder, target: self.target }.convert(Opcode::FPExt, value, double)
            }
            _ => self.builder.cast(Opcode::FPExt, value, double),
        }
    }

    fn as_word(&self, value: Value<'c>) -> Value<'c> {
        let builder = self.builder;
        let [yes, no] = ["true", "false"].map(|word| {
            let word = builder.string(word.as_bytes());
            lanes(value.get_type()).map_or(word, |lanes| builder.splat(word, lanes))
        });
        builder.select(value, yes, no)
    }

    fn stream(&self, stream: Stream) -> Value<'c> {
        let builder = self.builder;
        let pointer = builder.pointer_type();
        let (descriptor, name) = if stream == Stream::Out { (1, "stdout") } else { (2, "stderr") };
        let name = match self.target.os {
            Os::Linux | Os::Android | Os::Web => name.to_owned(),
            Os::MacOs | Os::Ios | Os::FreeBsd => format!("__{name}p"),
            Os::Windows => {
                let ty = builder.function_type(&[builder.int_type(32)], Some(pointer));
                return result(builder.call_library("__acrt_iob_func", ty, &[builder.i32(descriptor)]));
            }
        };
        let global = builder.library_symbol(&name, || builder.module.add_global(pointer, None, &name));
        builder.load(pointer, global, self.target.pointer_bytes())
    }

    fn call_on_stream(&self, name: &str, stream: Value<'c>, result: Option<Type<'c>>) {
        self.builder.call_library(name, self.builder.function_type(&[stream.get_type()], result), &[stream]);
    }

    fn write_pending(&self, stream: Value<'c>, format: &mut Vec<u8>, arguments: &mut Vec<Value<'c>>) {
        if !format.is_empty() {
            fprintf(self.builder, stream, self.builder.string(format), arguments);
        }
        format.clear();
        arguments.clear();
    }

    fn write_lanes(&self, stream: Value<'c>, conversion: &str, values: Value<'c>, mask: Value<'c>) {
        let builder = self.builder;
        let [values, mask] =
            [values, mask].map(|it| if it.is_vector_value() { it } else { builder.splat(it, self.target.width) });
        let bits = builder.bitcast(mask, builder.int_type(self.target.width));
        let writer = self.lane_writer(conversion, values.get_type());
        builder.call(writer, &[stream, values, builder.resize(Opcode::ZExt, bits, 64)]);
    }

    /// The function `(stream, values, mask bits)` that prints `[1,((2)),3,4]`.
    fn lane_writer(&self, conversion: &str, values: Type<'c>) -> FunctionValue<'c> {
        let (module, target) = (self.builder.module, self.target);
        let name = format!("abreast.print.{}.{target}", &conversion[1..]);
        if let Some(function) = module.get_function(&name) {
            return function;
        }
        let builder = &Builder::new(self.builder.context, module);
        let counter = builder.int_type(64);
        let ty = builder.function_type(&[builder.pointer_type(), values, counter], None);
        let function = module.add_function(&name, ty, Some(Linkage::Internal));
        attributes::set_target(builder, function, target);
        attributes::add_flags(builder, function, &["noinline", "cold", "optsize"]);
        let [stream, values, mask] = function.get_params()[..] else { unreachable!("three parameters") };

        builder.begin(function);
        let (entry, done, each) = (builder.current_block(), builder.new_block(), builder.new_block());
        builder.jump(each);
        builder.enter(each);
        let phi = builder.phi(counter);
        let lane = phi.as_basic_value();
        let is_on = builder.resize(Opcode::Trunc, builder.binary(Opcode::LShr, mask, lane), 1);
        let off = if conversion == "%s" { "%c_________".to_owned() } else { format!("%c(({conversion}))") };
        let [on, off] = [format!("%c{conversion}"), off].map(|format| builder.string(format.as_bytes()));
        let separator = builder.select(builder.is_nonzero(lane), builder.i32(b','.into()), builder.i32(b'['.into()));
        fprintf(builder, stream, builder.select(is_on, on, off), &[separator, builder.extract(values, lane)]);
        let next = builder.binary(Opcode::Add, lane, int(counter, 1));
        phi.add_incoming(&[(&int(counter, 0), entry), (&next, each)]);
        builder.branch(builder.compare(IntPredicate::EQ, next, int(counter, target.width.into())), done, each);
        builder.enter(done);
        fprintf(builder, stream, builder.string(b"]"), &[]);
        builder.ret(None);
        function
    }
}

/// `text` as a part of a format of `printf`.
fn escaped(text: &[u8]) -> impl Iterator<Item = u8> {
    let text = text.iter().copied().filter(|&byte| byte != 0);
    text.flat_map(|byte| std::iter::repeat_n(byte, if byte == b'%' { 2 } else { 1 }))
}

fn fprintf<'c>(builder: &Builder<'c, '_>, stream: Value<'c>, format: Value<'c>, arguments: &[Value<'c>]) {
    let ty = builder.context.i32_type().fn_type(&[builder.pointer_type().into(); 2], true);
    builder.call_library("fprintf", ty, &[&[stream, format], arguments].concat());
}
