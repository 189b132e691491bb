//! The call graph of an entry point.

use abreast_base::limits::BLOCK_DEPTH;
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::index::Index;
use crate::{Result, invalid};

/// Of each function; none while its callees are being visited.
#[derive(Default)]
pub struct Calls(FxHashMap<u32, Option<Summary>>);

#[derive(Clone, Copy, Default)]
struct Summary {
    /// The longest chain of calls from it.
    height: usize,
    may_terminate: bool,
}

impl Calls {
    /// Fails for recursion.
    pub fn new(index: &Index, entry: u32) -> Result<Calls> {
        let mut calls = Calls::default();
        calls.visit(index, entry, 0).map(|_| calls)
    }

    /// Whether a function, or one that it calls, may end the invocation.
    pub fn may_terminate(&self, function: u32) -> bool {
        self.0.get(&function).copied().flatten().is_some_and(|it| it.may_terminate)
    }

    fn visit(&mut self, index: &Index, id: u32, depth: usize) -> Result<Summary> {
        let known = self.0.get(&id).copied();
        if depth + known.flatten().map_or(0, |it| it.height) > BLOCK_DEPTH {
            return Err(format!("calls pass the limit of {BLOCK_DEPTH} levels"));
        }
        if let Some(known) = known {
            return known.ok_or_else(|| invalid(format!("the function %{id} calls itself")));
        }
        self.0.insert(id, None);
        let mut summary = Summary::default();
        for block in index.functions.get(&id).into_iter().flat_map(|function| function.blocks.values()) {
            summary.may_terminate |= matches!(block.terminator.op, Op::Kill | Op::TerminateInvocation);
            for call in block.body.iter().filter(|it| it.op == Op::FunctionCall) {
                let callee = self.visit(index, call.operands.word(2)?, depth + 1)?;
                summary.height = summary.height.max(callee.height + 1);
                summary.may_terminate |= callee.may_terminate;
            }
        }
        self.0.insert(id, Some(summary));
        Ok(summary)
    }
}
