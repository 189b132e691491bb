//! Which variables a module writes, and which values it uses once.

use rustc_hash::FxHashMap;
use spirv::{GlslStd450Op as Glsl, Op};

use crate::binary::Instruction;

#[derive(Clone, Copy, PartialEq)]
pub enum Writes {
    None,
    /// Each stores this id to the whole variable, which is how glslang indexes a constant array.
    Only(u32),
    Any,
}

#[derive(Default)]
pub struct Usage {
    writes: FxHashMap<u32, Writes>,
    /// How often the result of each `OpCompositeInsert` is among the words of the module.
    mentions: FxHashMap<u32, usize>,
    /// For each load or store of a cooperative matrix: its type, the id of its layout, and the loops around it.
    pub matrix_accesses: Vec<(u32, u32, usize)>,
}

impl Usage {
    pub fn new(instructions: &[Instruction]) -> Usage {
        let inserts = instructions.iter().filter(|it| it.op == Op::CompositeInsert);
        let mentions = inserts.filter_map(|it| Some((it.operands.get(1)?, 0))).collect();
        let mut usage = Usage { mentions, matrix_accesses: matrix_accesses(instructions), ..Usage::default() };
        let mut roots: FxHashMap<u32, u32> = FxHashMap::default();
        for instruction in instructions {
            for &word in instruction.operands.0 {
                usage.mentions.entry(word).and_modify(|count| *count += 1);
            }
            let mut write = |pointer: &u32, writes| {
                if let Some(&root) = roots.get(pointer) {
                    usage.add(root, if root == *pointer { writes } else { Writes::Any });
                }
            };
            match (instruction.op, instruction.operands.0) {
                (Op::Variable, &[_, id, _, ref initialiser @ ..]) => {
                    roots.insert(id, id);
                    initialiser.iter().for_each(|&value| usage.add(id, Writes::Only(value)));
                }
                (
                    Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject,
                    [_, id, base, ..],
                ) => {
                    roots.extend(roots.get(base).map(|&root| (*id, root)));
                }
                (Op::Store, [pointer, value, ..]) => write(pointer, Writes::Only(*value)),
                (Op::CopyMemory | Op::AtomicStore, [pointer, ..]) => write(pointer, Writes::Any),
                (Op::ExtInst, [_, _, _, op, _, pointer]) if [Glsl::Modf as u32, Glsl::Frexp as u32].contains(op) => {
                    write(pointer, Writes::Any)
                }
                (Op::FunctionCall, [_, _, _, arguments @ ..]) => {
                    arguments.iter().for_each(|argument| write(argument, Writes::Any));
                }
                (op, [_, _, pointer, ..]) if is_atomic(op) => write(pointer, Writes::Any),
                _ => {}
            }
        }
        usage
    }

    fn add(&mut self, variable: u32, writes: Writes) {
        self.writes
            .entry(variable)
            .and_modify(|old| *old = if *old == writes { writes } else { Writes::Any })
            .or_insert(writes);
    }

    /// Whether an id is the result of an `OpCompositeInsert`, and has only one use.
    pub fn is_insert_used_once(&self, id: u32) -> bool {
        self.mentions.get(&id) == Some(&2)
    }

    pub fn writes(&self, variable: u32) -> Writes {
        self.writes.get(&variable).copied().unwrap_or(Writes::None)
    }
}

fn matrix_accesses(instructions: &[Instruction]) -> Vec<(u32, u32, usize)> {
    // The type of each id that is a matrix, and the labels that end the open loops.
    let (mut accesses, mut types, mut merges) = (Vec::new(), FxHashMap::default(), Vec::new());
    for instruction in instructions {
        match (instruction.op, instruction.operands.0) {
            (Op::TypeCooperativeMatrixKHR, &[id, ..]) => _ = types.insert(id, id),
            (Op::LoopMerge, &[merge, ..]) => merges.push(merge),
            (Op::Label, &[label]) => _ = merges.pop_if(|merge| *merge == label),
            (Op::CooperativeMatrixStoreKHR, &[_, object, layout, ..]) => {
                accesses.extend(types.get(&object).map(|&ty| (ty, layout, merges.len())));
            }
            (op, &[ty, id, ref rest @ ..]) if types.get(&ty) == Some(&ty) => {
                types.insert(id, ty);
                accesses.extend(
                    rest.get(1)
                        .filter(|_| op == Op::CooperativeMatrixLoadKHR)
                        .map(|&layout| (ty, layout, merges.len())),
                );
            }
            _ => {}
        }
    }
    accesses
}

pub fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}
