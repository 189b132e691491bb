//! Calls, and the two ends of a function.

use abreast_base::Diagnostic;
use abreast_ir::{Func, InstData, Linkage, Record, Region, Signature};
use inkwell::values::{CallSiteValue, InstructionOpcode as Opcode};

use super::body::Body;
use super::records::Passing;
use crate::builder::{Value, address_of, int, result};
use crate::intrinsics;

impl<'c> Body<'_, '_, 'c> {
    pub fn enter_function(&mut self, body: Region) {
        let (signature, abi) = (&self.function.signature, self.translator.abi);
        let mut passed = self.declared.get_param_iter();
        let mut next = || passed.next().expect("a parameter");
        for ((&value, param), passing) in
            self.function[body].params.iter().zip(&signature.params).zip(abi.passings(signature))
        {
            self.values[value] = Some(match (param.record, passing) {
                (Some(record), Passing::Value(_)) => self.spilled(record, next()),
                (Some(record), Passing::Stack(align)) if align < record.align => self.copied(record, next()),
                (Some(record), Passing::ResultValue(ty)) => {
                    let slot = self.record_slot(record);
                    self.returned_record = Some((ty, slot));
                    slot
                }
                _ => abi.receive(next(), param.ty),
            });
        }
        // WebAssembly has no such mode.
        let has_mode = self.translator.unit.target.os != abreast_target::Os::Web;
        if self.translator.options.reset_ftz_daz && self.function.linkage == Linkage::Exported && has_mode {
            let saved = self.float_mode();
            let flush_to_zero = if self.is_x86() { 0x8040 } else { 1 << 24 };
            self.set_float_mode(self.builder.binary(Opcode::Or, saved, int(saved.get_type(), flush_to_zero)));
            self.saved_float_mode = Some(saved);
        }
    }

    pub fn leave_function(&mut self, data: &InstData) {
        let mut results: Vec<_> = self.arguments(data).into_iter().map(|it| self.translator.abi.pass(it)).collect();
        results.extend(self.returned_record.map(|(ty, slot)| self.builder.load(ty, slot, 1)));
        if let Some(saved) = self.saved_float_mode {
            self.set_float_mode(saved);
        }
        self.builder.ret(if results.len() > 1 {
            Some(self.builder.record(&results))
        } else {
            results.first().copied()
        });
    }

    fn is_x86(&self) -> bool {
        self.translator.unit.target.arch.is_x86()
    }

    fn float_mode(&self) -> Value<'c> {
        let builder = self.builder;
        if !self.is_x86() {
            return result(builder.call_intrinsic("llvm.aarch64.get.fpcr", &[], &[]));
        }
        let slot = self.frame_slot(4, 4);
        builder.call_intrinsic("llvm.x86.sse.stmxcsr", &[], &[slot]);
        builder.load(builder.int_type(32), slot, 4)
    }

    fn set_float_mode(&self, mode: Value<'c>) {
        if self.is_x86() {
            let slot = self.frame_slot(4, 4);
            self.builder.store(slot, mode, 4);
            self.builder.call_intrinsic("llvm.x86.sse.ldmxcsr", &[], &[slot]);
        } else {
            self.builder.call_intrinsic("llvm.aarch64.set.fpcr", &[], &[mode]);
        }
    }

    pub fn call(&mut self, func: Func, arguments: &[Value<'c>], data: &InstData) -> Result<(), Diagnostic> {
        let callee = &self.translator.unit.module.functions[func];
        if callee.name.starts_with("llvm.") {
            return self.call_named_intrinsic(&callee.name, arguments, data);
        }
        let address = address_of(self.translator.function(func)?);
        self.call_pointer(&callee.signature, address, arguments, data);
        Ok(())
    }

    pub fn call_pointer(&mut self, signature: &Signature, callee: Value<'c>, arguments: &[Value<'c>], data: &InstData) {
        let abi = self.translator.abi;
        let (mut passed, mut returned_record) = (Vec::new(), None);
        for ((&argument, param), passing) in arguments.iter().zip(&signature.params).zip(abi.passings(signature)) {
            match (param.record, passing) {
                (Some(record), Passing::Value(ty)) => {
                    passed.push(self.builder.load(ty, self.copied(record, argument), 1))
                }
                (Some(record), Passing::Stack(align)) if align > record.align => {
                    passed.push(self.copied(record, argument))
                }
                (Some(record), Passing::ResultValue(_)) => returned_record = Some((record, argument)),
                _ => passed.push(abi.pass(argument)),
            }
        }
        let call = abi.call(signature, callee, &passed);
        if let Some((record, address)) = returned_record {
            self.copy_record(record, address, self.spilled(record, result(call)));
        }
        for (&value, returned) in data.results.iter().zip(self.returned_values(call, data)) {
            self.values[value] = Some(abi.receive(returned, self.function.ty(value)));
        }
    }

    pub fn call_named_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value<'c>],
        data: &InstData,
    ) -> Result<(), Diagnostic> {
        let builder = self.builder;
        let results: Vec<_> = data.results.iter().map(|&value| builder.value_type(self.function.ty(value))).collect();
        let call = intrinsics::checked_call(builder, name, arguments, builder.return_type(&results))
            .map_err(|message| Diagnostic::error(data.span, message))?;
        for (&value, returned) in data.results.iter().zip(self.returned_values(call, data)) {
            self.values[value] = Some(returned);
        }
        Ok(())
    }

    /// Room for a struct, and for the whole of any registers that hold it.
    fn record_slot(&self, record: Record) -> Value<'c> {
        self.frame_slot(record.bytes.next_multiple_of(16), record.align.max(16))
    }

    fn spilled(&self, record: Record, registers: Value<'c>) -> Value<'c> {
        let slot = self.record_slot(record);
        self.builder.store(slot, registers, 1);
        slot
    }

    fn copied(&self, record: Record, address: Value<'c>) -> Value<'c> {
        let slot = self.record_slot(record);
        self.copy_record(record, slot, address);
        slot
    }

    fn copy_record(&self, record: Record, to: Value<'c>, from: Value<'c>) {
        self.builder.copy("llvm.memcpy", to, from, int(self.builder.int_type(64), record.bytes as i64));
    }

    fn returned_values(&self, call: CallSiteValue<'c>, data: &InstData) -> Vec<Value<'c>> {
        match data.results.len() as u32 {
            1 => vec![result(call)],
            count => (0..count).map(|index| self.builder.field(result(call), index)).collect(),
        }
    }
}
