//! Builds LLVM instructions on values that may be scalars or vectors, where `inkwell` has a type for each.

use std::num::NonZeroU32;

use inkwell::attributes::Attribute;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::BuilderError;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::llvm_sys::core;
use inkwell::llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};
use inkwell::module::{Linkage, Module};
use inkwell::types::{AsTypeRef, BasicType, BasicTypeEnum, FunctionType, VectorType};
use inkwell::values::{
    AsValueRef, BasicMetadataValueEnum, BasicValue, BasicValueEnum, CallSiteValue, FunctionValue, GlobalValue,
    InstructionOpcode as Opcode, InstructionValue, PhiValue,
};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};

pub type Value<'c> = BasicValueEnum<'c>;
pub type Type<'c> = BasicTypeEnum<'c>;

/// An index of [`Builder::shuffle`] that gives poison.
pub const POISON_LANE: u32 = u32::MAX;

/// The number of elements, if the type is a vector.
pub fn lanes(ty: Type) -> Option<u32> {
    if let Type::VectorType(vector) = ty { Some(vector.get_size()) } else { None }
}

/// A vector's element, or a scalar itself.
pub fn element(ty: Type) -> Type {
    if let Type::VectorType(vector) = ty { vector.get_element_type() } else { ty }
}

/// The size of a scalar or of a vector's element, unless it is a pointer.
pub fn element_bits(ty: Type) -> Option<u32> {
    match element(ty) {
        Type::IntType(int) => Some(int.get_bit_width()),
        Type::FloatType(float) => Some(float.get_bit_width()),
        _ => None,
    }
}

pub fn vector(element: Type, lanes: u32) -> Type {
    match element {
        Type::IntType(int) => int.vec_type(lanes).into(),
        Type::FloatType(float) => float.vec_type(lanes).into(),
        _ => element.into_pointer_type().vec_type(lanes).into(),
    }
}

/// `element`, as a vector if `like` is one.
pub fn shaped_like<'c>(element: Type<'c>, like: Type<'c>) -> Type<'c> {
    lanes(like).map_or(element, |lanes| vector(element, lanes))
}

/// The integer `value`, in every element if the type is a vector.
pub fn int(ty: Type, value: i64) -> Value {
    let scalar = element(ty).into_int_type();
    let constant = scalar.const_int(value as u64 & (u64::MAX >> (64 - scalar.get_bit_width().min(64))), false).into();
    lanes(ty).map_or(constant, |lanes| constant_vector(&vec![constant; lanes as usize]))
}

pub fn constant_vector<'c>(elements: &[Value<'c>]) -> Value<'c> {
    VectorType::const_vector(elements).into()
}

pub fn poison(ty: Type) -> Value {
    // SAFETY: the type is live, and a constant of a basic type is a basic value.
    unsafe { Value::new(core::LLVMGetPoison(ty.as_type_ref())) }
}

/// `inkwell` fails only on a builder without a position or on operands of the wrong kind, both faults of this crate.
fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("a well-formed instruction")
}

pub struct Builder<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub inner: inkwell::builder::Builder<'c>,
}

impl<'c, 'm> Builder<'c, 'm> {
    pub fn new(context: &'c Context, module: &'m Module<'c>) -> Self {
        Builder { context, module, inner: context.create_builder() }
    }

    pub fn int_type(&self, bits: u32) -> Type<'c> {
        let bits = NonZeroU32::new(bits).expect("a positive size");
        self.context.custom_width_int_type(bits).expect("a size within LLVM's limit").into()
    }

    pub fn pointer_type(&self) -> Type<'c> {
        self.context.ptr_type(AddressSpace::default()).into()
    }

    pub fn function_type(&self, parameters: &[Type<'c>], result: Option<Type<'c>>) -> FunctionType<'c> {
        let parameters: Vec<_> = parameters.iter().map(|&ty| ty.into()).collect();
        match result {
            Some(result) => result.fn_type(&parameters, false),
            None => self.context.void_type().fn_type(&parameters, false),
        }
    }

    pub fn i32(&self, value: u32) -> Value<'c> {
        int(self.int_type(32), value.into())
    }

    pub fn bool(&self, value: bool) -> Value<'c> {
        int(self.int_type(1), value.into())
    }

    /// The attribute `name`, which takes no value.
    pub fn flag(&self, name: &str) -> Attribute {
        self.attribute(name, 0)
    }

    pub fn attribute(&self, name: &str, value: u64) -> Attribute {
        self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value)
    }

    // Blocks and branches.

    pub fn current_block(&self) -> BasicBlock<'c> {
        self.inner.get_insert_block().expect("a positioned builder")
    }

    /// A new block, placed after the current one.
    pub fn new_block(&self) -> BasicBlock<'c> {
        self.context.insert_basic_block_after(self.current_block(), "")
    }

    pub fn enter(&self, block: BasicBlock<'c>) {
        self.inner.position_at_end(block);
    }

    /// Gives `function` its first block, and goes on there.
    pub fn begin(&self, function: FunctionValue<'c>) {
        self.enter(self.context.append_basic_block(function, ""));
    }

    pub fn jump(&self, to: BasicBlock<'c>) -> InstructionValue<'c> {
        built(self.inner.build_unconditional_branch(to))
    }

    pub fn branch(&self, condition: Value<'c>, then: BasicBlock<'c>, other: BasicBlock<'c>) -> InstructionValue<'c> {
        built(self.inner.build_conditional_branch(condition.into_int_value(), then, other))
    }

    pub fn ret(&self, value: Option<Value<'c>>) {
        built(self.inner.build_return(value.as_ref().map(|value| value as _)));
    }

    pub fn unreachable(&self) {
        built(self.inner.build_unreachable());
    }

    pub fn phi(&self, ty: Type<'c>) -> PhiValue<'c> {
        built(self.inner.build_phi(ty, ""))
    }

    /// `then()` if the scalar `condition` holds, and `other` without running it if not.
    pub fn when(&self, condition: Value<'c>, then: impl FnOnce() -> Value<'c>, other: Value<'c>) -> Value<'c> {
        let (before, after, inside) = (self.current_block(), self.new_block(), self.new_block());
        self.branch(condition, inside, after);
        self.enter(inside);
        let (value, last) = (then(), self.current_block());
        self.jump(after);
        self.enter(after);
        let phi = self.phi(other.get_type());
        phi.add_incoming(&[(&value, last), (&other, before)]);
        phi.as_basic_value()
    }

    pub fn only_if(&self, condition: Value<'c>, then: impl FnOnce()) {
        let (after, inside) = (self.new_block(), self.new_block());
        self.branch(condition, inside, after);
        self.enter(inside);
        then();
        self.jump(after);
        self.enter(after);
    }

    /// Attaches metadata of the `kind` that LLVM writes after `!`.
    pub fn annotate(&self, instruction: InstructionValue<'c>, kind: &str, operands: &[BasicMetadataValueEnum<'c>]) {
        let node = self.context.metadata_node(operands);
        instruction.set_metadata(node, self.context.get_kind_id(kind)).expect("a metadata node");
    }

    // Arithmetic.

    pub fn binary(&self, opcode: Opcode, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        built(self.inner.build_binop(opcode, a, b, ""))
    }

    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        self.binary(Opcode::Xor, value, int(value.get_type(), -1))
    }

    pub fn cast(&self, opcode: Opcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        built(self.inner.build_cast(opcode, value, to, ""))
    }

    pub fn bitcast(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        self.cast(Opcode::BitCast, value, to)
    }

    /// Integers truncated, or extended by `extension`, to `bits`.
    pub fn resize(&self, extension: Opcode, value: Value<'c>, bits: u32) -> Value<'c> {
        let opcode = if element_bits(value.get_type()) > Some(bits) { Opcode::Trunc } else { extension };
        self.cast(opcode, value, shaped_like(self.int_type(bits), value.get_type()))
    }

    pub fn select(&self, condition: Value<'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        built(match condition {
            Value::VectorValue(mask) => self.inner.build_select(mask, a, b, ""),
            _ => self.inner.build_select(condition.into_int_value(), a, b, ""),
        })
    }

    pub fn compare(&self, predicate: IntPredicate, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        // SAFETY: see `raw`.
        self.raw(|at| unsafe { core::LLVMBuildICmp(at, predicate.into(), a.as_value_ref(), b.as_value_ref(), NAME) })
    }

    pub fn is_nonzero(&self, value: Value<'c>) -> Value<'c> {
        self.compare(IntPredicate::NE, value, value.get_type().const_zero())
    }

    pub fn is_negative(&self, value: Value<'c>) -> Value<'c> {
        self.compare(IntPredicate::SLT, value, value.get_type().const_zero())
    }

    pub fn compare_floats(&self, predicate: FloatPredicate, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        // SAFETY: see `raw`.
        self.raw(|at| unsafe { core::LLVMBuildFCmp(at, predicate.into(), a.as_value_ref(), b.as_value_ref(), NAME) })
    }

    pub fn negate_float(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: see `raw`.
        self.raw(|at| unsafe { core::LLVMBuildFNeg(at, value.as_value_ref(), NAME) })
    }

    /// Turns poison into some fixed value.
    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: see `raw`.
        self.raw(|at| unsafe { core::LLVMBuildFreeze(at, value.as_value_ref(), NAME) })
    }

    // Vectors and aggregates.

    pub fn extract(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        built(self.inner.build_extract_element(vector.into_vector_value(), index.into_int_value(), ""))
    }

    pub fn insert(&self, vector: Value<'c>, index: Value<'c>, value: Value<'c>) -> Value<'c> {
        built(self.inner.build_insert_element(vector.into_vector_value(), value, index.into_int_value(), "")).into()
    }

    /// Picks from the elements of `a` and then of `b`.
    pub fn shuffle(&self, a: Value<'c>, b: Value<'c>, indices: impl IntoIterator<Item = u32>) -> Value<'c> {
        let index = |index| if index == POISON_LANE { poison(self.int_type(32)) } else { self.i32(index) };
        let indices: Vec<_> = indices.into_iter().map(index).collect();
        let [a, b, indices] = [a, b, constant_vector(&indices)].map(Value::into_vector_value);
        built(self.inner.build_shuffle_vector(a, b, indices, "")).into()
    }

    pub fn splat(&self, value: Value<'c>, lanes: u32) -> Value<'c> {
        let nothing = poison(vector(value.get_type(), lanes));
        self.shuffle(self.insert(nothing, self.i32(0), value), nothing, (0..lanes).map(|_| 0))
    }

    pub fn field(&self, record: Value<'c>, index: u32) -> Value<'c> {
        built(self.inner.build_extract_value(record.into_struct_value(), index, ""))
    }

    pub fn record(&self, fields: &[Value<'c>]) -> Value<'c> {
        let types: Vec<_> = fields.iter().map(Value::get_type).collect();
        let empty = poison(self.context.struct_type(&types, false).into());
        (0..).zip(fields).fold(empty, |record, (index, &field)| {
            built(self.inner.build_insert_value(record.into_struct_value(), field, index, "")).as_basic_value_enum()
        })
    }

    // Memory.

    pub fn alloca(&self, ty: Type<'c>, align: u32) -> Value<'c> {
        aligned(built(self.inner.build_alloca(ty, "")).into(), align)
    }

    pub fn alloca_bytes(&self, count: Value<'c>, align: u32) -> Value<'c> {
        aligned(built(self.inner.build_array_alloca(self.context.i8_type(), count.into_int_value(), "")).into(), align)
    }

    pub fn load(&self, ty: Type<'c>, address: Value<'c>, align: u32) -> Value<'c> {
        aligned(built(self.inner.build_load(ty, address.into_pointer_value(), "")), align)
    }

    pub fn store(&self, address: Value<'c>, value: Value<'c>, align: u32) -> InstructionValue<'c> {
        let store = built(self.inner.build_store(address.into_pointer_value(), value));
        store.set_alignment(align).expect("an alignment that is a power of two");
        store
    }

    /// `base + index * stride`, where either operand may be a vector. The result may lie outside the object.
    pub fn offset(&self, base: Value<'c>, index: Value<'c>, stride: u64) -> Value<'c> {
        let step = self.bytes_type(stride).as_type_ref();
        // SAFETY: see `raw`; the list has one index.
        self.raw(|at| unsafe { core::LLVMBuildGEP2(at, step, base.as_value_ref(), &mut index.as_value_ref(), 1, NAME) })
    }

    pub fn bytes_type(&self, count: u64) -> Type<'c> {
        // SAFETY: the element type is live, and an array is a basic type.
        unsafe { Type::new(core::LLVMArrayType2(self.context.i8_type().as_type_ref(), count)) }
    }

    pub fn atomic(&self, op: AtomicRMWBinOp, address: Value<'c>, value: Value<'c>) -> Value<'c> {
        let (address, value) = (address.as_value_ref(), value.as_value_ref());
        // SAFETY: see `raw`.
        self.raw(|at| unsafe { core::LLVMBuildAtomicRMW(at, op.into(), address, value, SEQUENTIAL.into(), 0) })
    }

    /// Gives the old value.
    pub fn compare_exchange(&self, address: Value<'c>, expected: Value<'c>, new: Value<'c>) -> Value<'c> {
        let pair = self.inner.build_cmpxchg(address.into_pointer_value(), expected, new, SEQUENTIAL, SEQUENTIAL);
        self.field(built(pair).into(), 0)
    }

    /// Copies bytes by `llvm.memcpy` or `llvm.memmove`.
    pub fn copy(&self, intrinsic: &str, to: Value<'c>, from: Value<'c>, count: Value<'c>) {
        let overloads = [to, from, count].map(|operand| operand.get_type());
        self.call_intrinsic(intrinsic, &overloads, &[to, from, count, self.bool(false)]);
    }

    pub fn fence(&self, is_for_one_thread: bool) {
        built(self.inner.build_fence(SEQUENTIAL, is_for_one_thread, ""));
    }

    /// The address of a private copy of `text`, with a zero at its end.
    pub fn string(&self, text: &[u8]) -> Value<'c> {
        let bytes = self.context.const_string(text, true);
        let global = self.module.add_global(bytes.get_type(), None, ".text");
        global.set_initializer(&bytes);
        global.set_constant(true);
        global.set_alignment(1);
        global.set_linkage(Linkage::Private);
        global.set_unnamed_addr(true);
        global.as_pointer_value().into()
    }

    // Calls.

    pub fn call_pointer(&self, ty: FunctionType<'c>, callee: Value<'c>, arguments: &[Value<'c>]) -> CallSiteValue<'c> {
        let arguments: Vec<_> = arguments.iter().map(|&argument| argument.into()).collect();
        built(self.inner.build_indirect_call(ty, callee.into_pointer_value(), &arguments, ""))
    }

    pub fn call(&self, function: FunctionValue<'c>, arguments: &[Value<'c>]) -> CallSiteValue<'c> {
        self.call_pointer(function.get_type(), address_of(function), arguments)
    }

    /// Calls a function of the C library, which the program may have declared too, and with another type.
    pub fn call_library(&self, name: &str, ty: FunctionType<'c>, arguments: &[Value<'c>]) -> CallSiteValue<'c> {
        let function = self.library_symbol(name, || self.module.add_function(name, ty, None).as_global_value());
        self.call_pointer(ty, function, arguments)
    }

    /// The address of a symbol of the C library. A private variable of that name makes way for it.
    pub fn library_symbol(&self, name: &str, declare: impl FnOnce() -> GlobalValue<'c>) -> Value<'c> {
        let known = self.module.get_function(name).map(FunctionValue::as_global_value).or(self.module.get_global(name));
        let symbol = match known {
            Some(known) if known.get_linkage() == Linkage::External => known,
            Some(private) => {
                private.set_name(&format!("{name}.local"));
                declare()
            }
            None => declare(),
        };
        symbol.as_pointer_value().into()
    }

    /// Calls the intrinsic `name`, such as `llvm.sqrt`, for the types that its variants differ in.
    pub fn call_intrinsic(&self, name: &str, overloads: &[Type<'c>], arguments: &[Value<'c>]) -> CallSiteValue<'c> {
        let function = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module, overloads));
        self.call(function.unwrap_or_else(|| panic!("LLVM has the intrinsic {name}")), arguments)
    }

    /// The result of an intrinsic whose variants differ in the type of the first argument.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
        result(self.call_intrinsic(name, &[arguments[0].get_type()], arguments))
    }

    /// Runs a call of LLVM's C interface that `inkwell` lacks, or has only for scalars.
    ///
    /// Such calls are sound because the lifetime `'c` keeps their operands alive, and they copy the name.
    fn raw(&self, build: impl FnOnce(LLVMBuilderRef) -> LLVMValueRef) -> Value<'c> {
        // SAFETY: each caller builds an instruction or a constant of a basic type.
        unsafe { Value::new(build(self.inner.as_mut_ptr())) }
    }
}

const SEQUENTIAL: AtomicOrdering = AtomicOrdering::SequentiallyConsistent;

/// Values are not named.
const NAME: *const std::ffi::c_char = c"".as_ptr();

pub fn address_of(function: FunctionValue) -> Value {
    function.as_global_value().as_pointer_value().into()
}

/// The value of a call that has one.
pub fn result(call: CallSiteValue) -> Value {
    call.try_as_basic_value().unwrap_basic()
}

fn aligned(value: Value, align: u32) -> Value {
    let instruction = value.as_instruction_value().expect("an access");
    instruction.set_alignment(align).expect("an alignment that is a power of two");
    value
}
