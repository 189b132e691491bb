//! Keeps masks as whole lanes of ones and zeros, on targets without mask registers.
//!
//! LLVM holds an `<8 x i1>` that crosses blocks as eight 16-bit lanes of which only the lowest bit counts: it packs
//! after each comparison, and unpacks and shifts before each use. This runs after the optimiser, which would undo it.
//!
//! ```text
//! %less = fcmp olt <8 x float> %x, %y         %less = sext (fcmp olt %x, %y) to <8 x i32>
//! %next = and <8 x i1> %mask, %less      =>   %next = and <8 x i32> %mask, %less
//! %x2 = select %next, %a, %b                  %x2 = select (icmp slt %next, 0), %a, %b
//! ```

use inkwell::IntPredicate;
use inkwell::basic_block::BasicBlock;
use inkwell::types::AnyTypeEnum;
use inkwell::values::{
    BasicValue, FunctionValue, InstructionOpcode as Opcode, InstructionValue as Instruction, PhiValue,
};
use rustc_hash::FxHashMap;

use crate::builder::{Builder, POISON_LANE, Type, Value, element_bits, int, lanes, poison, shaped_like};
use crate::inspect::{operand, operands, replace, reverse_postorder, shuffle_indices, value_of};

/// The size of a lane where comparisons and uses do not decide it.
const USUAL_BITS: u32 = 32;

/// What the rewriting must know of the target.
#[derive(Clone, Copy)]
pub struct MaskForm {
    pub pointer_bits: u32,
    /// Whether a blend looks only at the sign of each lane, as from SSE4.1 on.
    pub blends_by_sign: bool,
    /// Whether one instruction collects the signs of a register's lanes, as on x86.
    pub collects_signs: bool,
    pub register_bits: u32,
}

pub fn widen<'c>(builder: &Builder<'c, '_>, function: FunctionValue<'c>, form: MaskForm) {
    let instructions: Vec<_> = reverse_postorder(function).into_iter().flat_map(BasicBlock::get_instructions).collect();
    let bits = lane_sizes(&instructions, form);
    let mut pass = Widening { builder, form, bits, wide: FxHashMap::default(), ballots: FxHashMap::default() };
    if pass.bits.is_empty() {
        return;
    }
    let (mut phis, mut logic) = (Vec::new(), Vec::new());
    for instruction in instructions {
        if is_mask_logic(instruction) {
            pass.rewrite_logic(instruction, &mut phis);
            logic.push(instruction);
        } else if let Some(outcome) = pass.test_of_all_lanes(instruction) {
            replace(instruction, outcome);
        } else {
            pass.extend_source(instruction);
            pass.rewrite_uses(instruction);
        }
    }
    for (old, new) in phis {
        pass.complete_phi(old, new);
    }
    for old in logic {
        replace(old, poison(value_of(old).get_type()));
    }
}

fn is_mask(ty: Type) -> bool {
    lanes(ty).is_some() && element_bits(ty) == Some(1)
}

fn yields_mask(instruction: Instruction) -> bool {
    matches!(instruction.get_type(), AnyTypeEnum::VectorType(vector) if is_mask(vector.into()))
}

/// Whether the instruction makes a mask from masks in a way that works on lanes of any size.
fn is_mask_logic(instruction: Instruction) -> bool {
    use Opcode::*;
    yields_mask(instruction)
        && matches!(instruction.get_opcode(), And | Or | Xor | Select | Phi | Freeze | ShuffleVector | InsertElement)
}

fn mask_operands(instruction: Instruction) -> impl Iterator<Item = (u32, Instruction)> {
    let masks = operands(instruction).filter(|(_, value)| is_mask(value.get_type()));
    masks.filter_map(|(index, value)| Some((index, value.as_instruction_value()?)))
}

/// Groups the masks that logic connects, and gives each group the lane size that most of its ends have.
fn lane_sizes<'c>(instructions: &[Instruction<'c>], form: MaskForm) -> FxHashMap<Instruction<'c>, u32> {
    let masks: Vec<_> = instructions.iter().copied().filter(|&instruction| yields_mask(instruction)).collect();
    let numbers: FxHashMap<_, _> = masks.iter().copied().zip(0..).collect();
    let numbered_operands = |user| mask_operands(user).filter_map(|(_, mask)| numbers.get(&mask).copied());
    let mut groups = Groups((0..masks.len()).collect());
    for (number, &mask) in masks.iter().enumerate().filter(|&(_, &mask)| is_mask_logic(mask)) {
        numbered_operands(mask).for_each(|other| groups.join(number, other));
    }

    let mut votes = vec![[0u32; 4]; masks.len()];
    for &instruction in instructions.iter().filter(|&&instruction| !is_mask_logic(instruction)) {
        let Some(bits @ (8 | 16 | 32 | 64)) = natural_bits(instruction, form) else { continue };
        for number in numbered_operands(instruction).chain(numbers.get(&instruction).copied()) {
            votes[groups.root(number)][(bits / 8).ilog2() as usize] += 1;
        }
    }
    let winner = |votes: [u32; 4]| {
        let sizes = [8, 16, 32, 64].into_iter().zip(votes);
        sizes.max_by_key(|&(bits, count)| (count, bits == USUAL_BITS)).map_or(USUAL_BITS, |(bits, _)| bits)
    };
    masks.iter().enumerate().map(|(number, &mask)| (mask, winner(votes[groups.root(number)]))).collect()
}

/// The size of the lanes of the data that an instruction compares, or applies a mask to.
fn natural_bits(instruction: Instruction, form: MaskForm) -> Option<u32> {
    let is_data = |ty: &Type| lanes(*ty).is_some() && !is_mask(*ty);
    let result = Type::try_from(instruction.get_type()).ok();
    let data = result.into_iter().chain(operands(instruction).map(|(_, value)| value.get_type())).find(is_data)?;
    Some(element_bits(data).unwrap_or(form.pointer_bits))
}

/// Disjoint sets, by each member's parent.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let root = self.root(a);
        self.0[root] = self.root(b);
    }
}

struct Widening<'a, 'c, 'm> {
    builder: &'a Builder<'c, 'm>,
    form: MaskForm,
    bits: FxHashMap<Instruction<'c>, u32>,
    wide: FxHashMap<Instruction<'c>, Value<'c>>,
    /// The wide mask behind each integer that has a bit for each lane.
    ballots: FxHashMap<Instruction<'c>, Value<'c>>,
}

impl<'c> Widening<'_, 'c, '_> {
    /// A mask or a scalar condition as lanes of `bits`, made at the builder's position if need be.
    fn lanes_of(&self, mask: Value<'c>, bits: u32) -> Value<'c> {
        let wide = mask.as_instruction_value().and_then(|mask| self.wide.get(&mask));
        self.builder.resize(Opcode::SExt, wide.copied().unwrap_or(mask), bits)
    }

    /// Extends a comparison, or any other mask that logic does not make, right where it is made.
    fn extend_source(&mut self, source: Instruction<'c>) {
        let (Some(&bits), Some(next)) = (self.bits.get(&source), source.get_next_instruction()) else { return };
        self.builder.inner.position_before(&next);
        let wide = self.builder.resize(Opcode::SExt, value_of(source), bits);
        self.wide.insert(source, wide);
    }

    fn rewrite_logic(&mut self, old: Instruction<'c>, phis: &mut Vec<(PhiValue<'c>, PhiValue<'c>)>) {
        let (builder, bits) = (self.builder, self.bits[&old]);
        builder.inner.position_before(&old);
        let wide = |index| self.lanes_of(operand(old, index), bits);
        let new = match old.get_opcode() {
            Opcode::Phi => {
                let phi = builder.phi(shaped_like(builder.int_type(bits), value_of(old).get_type()));
                phis.extend(PhiValue::try_from(old).map(|old| (old, phi)));
                phi.as_basic_value()
            }
            Opcode::Freeze => builder.freeze(wide(0)),
            Opcode::Select if operand(old, 0).is_vector_value() => self.select_bits(wide(0), wide(1), wide(2)),
            Opcode::Select => builder.select(operand(old, 0), wide(1), wide(2)),
            Opcode::InsertElement => builder.insert(wide(0), operand(old, 2), wide(1)),
            Opcode::ShuffleVector => {
                let indices =
                    shuffle_indices(old).into_iter().map(|index| if index == POISON_LANE { 0 } else { index });
                builder.shuffle(wide(0), wide(1), indices)
            }
            bitwise => builder.binary(bitwise, wide(0), wide(1)),
        };
        self.wide.insert(old, new);
    }

    fn complete_phi(&self, old: PhiValue<'c>, new: PhiValue<'c>) {
        let bits = self.bits[&old.as_instruction()];
        for (value, block) in old.get_incomings() {
            self.builder.inner.position_before(&block.get_terminator().expect("a finished block"));
            new.add_incoming(&[(&self.lanes_of(value, bits), block)]);
        }
    }

    fn rewrite_uses(&mut self, user: Instruction<'c>) {
        let builder = self.builder;
        for (index, mask) in mask_operands(user).collect::<Vec<_>>() {
            if user.get_opcode() == Opcode::BitCast && value_of(user).is_int_value() {
                self.ballots.extend(self.wide.get(&mask).map(|&wide| (user, wide)));
            }
            let is_local_source = !is_mask_logic(mask) && mask.get_parent() == user.get_parent();
            let Some(&wide) = self.wide.get(&mask).filter(|_| !is_local_source) else { continue };
            builder.inner.position_before(&user);
            if let Some(replacement) = self.arithmetic_use(user, wide) {
                return replace(user, replacement);
            }
            let bits = natural_bits(user, self.form).filter(|bits| matches!(bits, 8 | 16 | 32 | 64));
            let sized = bits.map_or(wide, |bits| builder.resize(Opcode::SExt, wide, bits));
            user.set_operand(index, builder.is_negative(sized));
        }
    }

    /// "Any" or "all" of a mask, whose registers are combined first so that only one is tested.
    fn test_of_all_lanes(&self, comparison: Instruction<'c>) -> Option<Value<'c>> {
        let predicate =
            comparison.get_icmp_predicate().filter(|it| matches!(it, IntPredicate::EQ | IntPredicate::NE))?;
        let mut mask = *self.ballots.get(&operand(comparison, 0).as_instruction_value()?)?;
        let (builder, expected) = (self.builder, operand(comparison, 1));
        let (expected, opcode, reduction) =
            [(0, Opcode::Or, "llvm.vector.reduce.umax"), (-1, Opcode::And, "llvm.vector.reduce.umin")]
                .into_iter()
                .find(|&(bits, ..)| expected == int(expected.get_type(), bits))?;
        let (mut count, bits) = (lanes(mask.get_type())?, element_bits(mask.get_type())?);
        builder.inner.position_before(&comparison);
        while count * bits > self.form.register_bits && count % 2 == 0 {
            count /= 2;
            let [low, high] = [0, count].map(|start| builder.shuffle(mask, mask, start..start + count));
            mask = builder.binary(opcode, low, high);
        }
        let summary = if self.form.collects_signs || bits == 64 {
            builder.bitcast(builder.is_negative(mask), builder.int_type(count))
        } else {
            builder.intrinsic(reduction, &[mask])
        };
        Some(builder.compare(predicate, summary, int(summary.get_type(), expected)))
    }

    /// The value of `user` from whole lanes, where that is cheaper than a test of their signs.
    fn arithmetic_use(&self, user: Instruction<'c>, mask: Value<'c>) -> Option<Value<'c>> {
        let builder = self.builder;
        let ty = Type::try_from(user.get_type()).ok()?;
        let sized = || Some(builder.resize(Opcode::SExt, mask, element_bits(ty)?));
        match user.get_opcode() {
            Opcode::SExt => sized(),
            Opcode::ZExt => Some(builder.binary(Opcode::Sub, ty.const_zero(), sized()?)),
            Opcode::Select => {
                let arms = [operand(user, 1), operand(user, 2)];
                if self.form.blends_by_sign && !arms.contains(&ty.const_zero()) {
                    return None;
                }
                let mask = sized()?;
                let [a, b] = arms.map(|arm| builder.bitcast(arm, mask.get_type()));
                Some(builder.bitcast(self.select_bits(mask, a, b), ty))
            }
            _ => None,
        }
    }

    fn select_bits(&self, mask: Value<'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
        let builder = self.builder;
        let (zeros, ones) = (mask.get_type().const_zero(), int(mask.get_type(), -1));
        let taken = || builder.binary(Opcode::And, mask, a);
        let left = || builder.binary(Opcode::And, builder.not(mask), b);
        if b == zeros {
            taken()
        } else if a == zeros {
            left()
        } else if a == ones {
            builder.binary(Opcode::Or, mask, b)
        } else {
            builder.binary(Opcode::Or, taken(), left())
        }
    }
}
