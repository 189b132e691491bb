//! Mends the statements that naga refuses or mistranslates.

use naga::{Block, Expression, Function, Literal, Statement};

use super::walk::{emit_as_u32, lane_of, rewrite};

pub fn mend(function: &mut Function) {
    let expressions = &mut function.expressions;
    rewrite(&mut function.body, &mut |mut statement, span, block| {
        match &mut statement {
            // naga drops the rest of a block after `discard`, which a helper invocation must still run.
            Statement::Kill => {
                let condition = expressions.append(Expression::Literal(Literal::Bool(true)), span);
                statement = Statement::If { condition, accept: Block::from_vec(vec![statement]), reject: Block::new() };
            }
            Statement::SubgroupGather { mode, .. } => {
                if let Some(lane) = lane_of(mode) {
                    *lane = emit_as_u32(*lane, expressions, block);
                }
            }
            _ => {}
        }
        block.push(statement, span);
    });
    if function.result.is_some() {
        drop_unreached_returns(&mut function.body, true, &mut false);
    }
}

/// naga ends a function with a bare `return` even after a loop that has no `break`, and then finds it of the wrong
/// type. Gives whether the end of the block is reached, and sets `breaks` if a `break` that leaves it is.
fn drop_unreached_returns(block: &mut Block, mut is_reached: bool, breaks: &mut bool) -> bool {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        is_reached = match &mut statement {
            Statement::Return { value: None } if !is_reached => continue,
            Statement::Return { .. } | Statement::Continue => false,
            Statement::Break => {
                *breaks |= is_reached;
                false
            }
            Statement::Block(inner) => drop_unreached_returns(inner, is_reached, breaks),
            Statement::If { accept, reject, .. } => {
                drop_unreached_returns(accept, is_reached, breaks) | drop_unreached_returns(reject, is_reached, breaks)
            }
            Statement::Loop { body, break_if, .. } => {
                let mut ends = is_reached && break_if.is_some();
                drop_unreached_returns(body, is_reached, &mut ends);
                ends
            }
            Statement::Switch { cases, .. } => {
                let mut ends = false;
                for case in cases.iter_mut().filter(|case| !case.fall_through) {
                    let is_completed = drop_unreached_returns(&mut case.body, is_reached, &mut ends);
                    ends |= is_completed;
                }
                ends
            }
            _ => is_reached,
        };
        block.push(statement, span);
    }
    is_reached
}
