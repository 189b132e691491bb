//! Ways through naga's IR. They leave out ray queries and cooperative matrices, which are refused later.

use naga::{Arena, AtomicFunction, Block, Expression, GatherMode, Handle, SampleLevel, Scalar, Span, Statement};

type Operand = Handle<Expression>;

/// Rebuilds a block and those within it. `rule` adds to a block what stands for a statement.
pub fn rewrite(block: &mut Block, rule: &mut impl FnMut(Statement, Span, &mut Block)) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        match &mut statement {
            Statement::Block(inner) => rewrite(inner, rule),
            Statement::If { accept: first, reject: second, .. }
            | Statement::Loop { body: first, continuing: second, .. } => {
                [first, second].into_iter().for_each(|inner| rewrite(inner, rule));
            }
            Statement::Switch { cases, .. } => cases.iter_mut().for_each(|case| rewrite(&mut case.body, rule)),
            _ => {}
        }
        rule(statement, span, block);
    }
}

/// Computes an expression at the end of a block.
pub fn emit(expression: Expression, span: Span, expressions: &mut Arena<Expression>, block: &mut Block) -> Operand {
    let handle = expressions.append(expression, span);
    block.push(Statement::Emit(naga::Range::new_from_bounds(handle, handle)), span);
    handle
}

pub fn emit_as_u32(value: Operand, expressions: &mut Arena<Expression>, block: &mut Block) -> Operand {
    emit(Expression::As { expr: value, target: Scalar::U32 }, expressions.get_span(value), expressions, block)
}

pub fn lane_of(mode: &mut GatherMode) -> Option<&mut Operand> {
    use GatherMode::*;
    match mode {
        Broadcast(lane) | Shuffle(lane) | ShuffleDown(lane) | ShuffleUp(lane) | ShuffleXor(lane)
        | QuadBroadcast(lane) => Some(lane),
        BroadcastFirst | QuadSwap(_) => None,
    }
}

fn all<'a, const N: usize, const M: usize>(
    present: [&'a mut Operand; N],
    optional: [&'a mut Option<Operand>; M],
) -> Vec<&'a mut Operand> {
    present.into_iter().chain(optional.into_iter().flatten()).collect()
}

pub fn operands_of_expression(expression: &mut Expression) -> Vec<&mut Operand> {
    use Expression::*;
    match expression {
        Compose { components, .. } => components.iter_mut().collect(),
        AccessIndex { base: only, .. }
        | Splat { value: only, .. }
        | Swizzle { vector: only, .. }
        | Load { pointer: only }
        | Unary { expr: only, .. }
        | Derivative { expr: only, .. }
        | Relational { argument: only, .. }
        | As { expr: only, .. }
        | Bitcast { expr: only, .. }
        | ArrayLength(only) => vec![only],
        Access { base: first, index: second } | Binary { left: first, right: second, .. } => vec![first, second],
        Select { condition, accept, reject } => vec![condition, accept, reject],
        Math { arg, arg1, arg2, arg3, .. } => all([arg], [arg1, arg2, arg3]),
        ImageLoad { image, coordinate, array_index, sample, level } => {
            all([image, coordinate], [array_index, sample, level])
        }
        ImageQuery { image, query: naga::ImageQuery::Size { level } } => all([image], [level]),
        ImageQuery { image, .. } => vec![image],
        ImageSample { image, sampler, coordinate, array_index, offset, level, depth_ref, .. } => {
            let mut operands = all([image, sampler, coordinate], [array_index, offset, depth_ref]);
            match level {
                SampleLevel::Exact(only) | SampleLevel::Bias(only) => operands.push(only),
                SampleLevel::Gradient { x, y } => operands.extend([x, y]),
                SampleLevel::Auto | SampleLevel::Zero => {}
            }
            operands
        }
        _ => Vec::new(),
    }
}

/// With its result, and without the range of an `Emit`.
pub fn operands_of_statement(statement: &mut Statement) -> Vec<&mut Operand> {
    use Statement::*;
    match statement {
        If { condition: only, .. } | Switch { selector: only, .. } => vec![only],
        Loop { break_if: only, .. } | Return { value: only } => all([], [only]),
        Store { pointer: first, value: second }
        | WorkGroupUniformLoad { pointer: first, result: second }
        | SubgroupCollectiveOperation { argument: first, result: second, .. }
        | SubgroupBallotFindBit { argument: first, result: second, .. } => vec![first, second],
        ImageStore { image, coordinate, array_index, value }
        | ImageAtomic { image, coordinate, array_index, value, .. } => all([image, coordinate, value], [array_index]),
        Atomic { pointer, fun: AtomicFunction::Exchange { compare }, value, result } => {
            all([pointer, value], [compare, result])
        }
        Atomic { pointer, value, result, .. } => all([pointer, value], [result]),
        Call { arguments, result, .. } => arguments.iter_mut().chain(result).collect(),
        SubgroupBallot { result, predicate } => all([result], [predicate]),
        SubgroupGather { mode, argument, result } => [argument, result].into_iter().chain(lane_of(mode)).collect(),
        DebugPrintf { arguments, .. } => arguments.iter_mut().collect(),
        _ => Vec::new(),
    }
}
