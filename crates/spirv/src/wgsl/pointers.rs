//! Lets a function take any pointer. naga passes only whole variables of a function or an invocation, so the callee is
//! copied for each way in which its pointers are made, and makes them itself.
//!
//! ```text
//! f(&buffer.items[i], &local[2])    =>    f'(i, &local), which starts from `buffer.items[index]` and `(*whole)[2]`
//! ```

use naga::{
    AddressSpace, Arena, Block, Expression, Function, FunctionArgument, GlobalVariable, Handle, Module, Range, Scalar,
    Span, Statement, Type, TypeInner,
};
use rustc_hash::FxHashMap;

use super::walk::{emit, emit_as_u32, operands_of_expression, operands_of_statement, rewrite};
use crate::Result;

/// Of functions, beyond those in the source.
const MOST_COPIES: usize = 10_000;

/// How a pointer is made.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Path {
    root: Root,
    /// Each is a constant index, or else one that is passed.
    steps: Vec<Option<u32>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Global(Handle<GlobalVariable>),
    /// A variable that is passed, as a pointer of this type.
    Passed(Handle<Type>),
}

/// A function, and for each argument that is not passed as it is, its path.
type Version = (Handle<Function>, Vec<Option<Path>>);

struct Specialiser<'a> {
    module: &'a mut Module,
    originals: &'a Arena<Function>,
    copies: FxHashMap<Version, Handle<Function>>,
}

pub fn specialise(module: &mut Module) -> Result<()> {
    let (originals, mut entry_points) = (module.functions.take(), std::mem::take(&mut module.entry_points));
    let mut specialiser = Specialiser { module, originals: &originals, copies: FxHashMap::default() };
    // Functions that nothing calls stay too, for their errors to be found.
    for (handle, function) in originals.iter() {
        if function.arguments.iter().all(|it| matches!(specialiser.space_of(it), None | Some(AddressSpace::Function))) {
            specialiser.copy((handle, vec![None; function.arguments.len()]));
        }
    }
    entry_points.iter_mut().for_each(|entry| specialiser.rewrite_calls(&mut entry.function));
    if specialiser.is_full() {
        return Err(format!(
            "with a copy for each pointer passed, the shader passes the limit of {MOST_COPIES} functions"
        ));
    }
    module.entry_points = entry_points;
    Ok(())
}

impl Specialiser<'_> {
    fn is_full(&self) -> bool {
        self.copies.len() > self.originals.len() + MOST_COPIES
    }

    fn space_of(&self, argument: &FunctionArgument) -> Option<AddressSpace> {
        self.module.types[argument.ty].inner.pointer_space()
    }

    fn unnamed_type(&mut self, inner: TypeInner) -> Handle<Type> {
        self.module.types.insert(Type { name: None, inner }, Span::UNDEFINED)
    }

    /// Comes after its callees, as naga demands.
    fn copy(&mut self, version: Version) -> Handle<Function> {
        match self.copies.get(&version) {
            Some(&known) => return known,
            None if self.is_full() => return version.0,
            None => {}
        }
        let mut function = self.with_paths(self.originals[version.0].clone(), &version.1);
        self.rewrite_calls(&mut function);
        let copy = self.module.functions.append(function, self.originals.get_span(version.0));
        self.copies.insert(version, copy);
        copy
    }

    fn rewrite_calls(&mut self, caller: &mut Function) {
        let mut body = std::mem::take(&mut caller.body);
        rewrite(&mut body, &mut |mut statement, span, block| {
            if let Statement::Call { function, arguments, result } = &mut statement {
                let (params, mut paths) = (&self.originals[*function].arguments, Vec::new());
                for (position, argument) in std::mem::take(arguments).into_iter().enumerate() {
                    let is_pointer = params.get(position).is_some_and(|it| self.space_of(it).is_some());
                    let traced = if is_pointer { self.trace(caller, argument, block) } else { None };
                    let (path, passed) = traced.map_or((None, vec![argument]), |(path, passed)| (Some(path), passed));
                    paths.push(path);
                    arguments.extend(passed);
                }
                paths.resize(params.len(), None);
                *function = self.copy((*function, paths));
                if let Some(result) = *result {
                    caller.expressions[result] = Expression::CallResult(*function);
                }
            }
            block.push(statement, span);
        });
        caller.body = body;
    }

    /// The path of a pointer that cannot be passed, and what is passed in its place.
    fn trace(
        &mut self,
        caller: &mut Function,
        mut pointer: Handle<Expression>,
        block: &mut Block,
    ) -> Option<(Path, Vec<Handle<Expression>>)> {
        let (mut steps, mut passed) = (Vec::new(), Vec::new());
        let root = loop {
            pointer = match caller.expressions[pointer] {
                Expression::Access { base, index } => {
                    steps.push(None);
                    passed.push(emit_as_u32(index, &mut caller.expressions, block));
                    base
                }
                Expression::AccessIndex { base, index } => {
                    steps.push(Some(index));
                    base
                }
                Expression::GlobalVariable(global) => break Root::Global(global),
                _ if steps.is_empty() => return None,
                Expression::FunctionArgument(position) => break Root::Passed(caller.arguments[position as usize].ty),
                Expression::LocalVariable(local) => {
                    let base = caller.local_variables[local].ty;
                    break Root::Passed(self.unnamed_type(TypeInner::Pointer { base, space: AddressSpace::Function }));
                }
                _ => return None,
            };
        };
        passed.extend(matches!(root, Root::Passed(_)).then_some(pointer));
        steps.reverse();
        passed.reverse();
        Some((Path { root, steps }, passed))
    }

    /// An expression must follow its operands, so the pointers go first and all the rest are numbered anew.
    fn with_paths(&mut self, mut function: Function, paths: &[Option<Path>]) -> Function {
        let (mut old, mut start) = (function.expressions.take(), Block::new());
        let mut arguments = Vec::new();
        for (argument, path) in std::mem::take(&mut function.arguments).into_iter().zip(paths) {
            arguments.push(match path {
                Some(path) => self.make_pointer(&mut function, argument, path, &mut start),
                None => add_argument(&mut function, argument),
            });
        }
        let mut moved: Vec<Handle<Expression>> = Vec::new();
        for (_, mut expression, span) in old.drain() {
            operands_of_expression(&mut expression).into_iter().for_each(|it| *it = moved[it.index()]);
            moved.push(match expression {
                Expression::FunctionArgument(position) => arguments[position as usize],
                _ => function.expressions.append(expression, span),
            });
        }
        let renumber = |handle: &mut Handle<Expression>| *handle = moved[handle.index()];
        rewrite(&mut function.body, &mut |mut statement, span, block| {
            operands_of_statement(&mut statement).into_iter().for_each(renumber);
            if let Statement::Emit(range) = &mut statement {
                let Some((first, last)) = range.first_and_last() else { return };
                *range = Range::new_from_bounds(moved[first.index()], moved[last.index()]);
            }
            block.push(statement, span);
        });
        function.body.splice(0..0, start);
        function.local_variables.iter_mut().flat_map(|(_, local)| &mut local.init).for_each(renumber);
        let names = std::mem::take(&mut function.named_expressions);
        function.named_expressions.extend(names.into_iter().map(|(handle, name)| (moved[handle.index()], name)));
        function
    }

    fn make_pointer(
        &mut self,
        function: &mut Function,
        argument: FunctionArgument,
        path: &Path,
        start: &mut Block,
    ) -> Handle<Expression> {
        let root = match path.root {
            Root::Global(global) => function.expressions.append(Expression::GlobalVariable(global), Span::UNDEFINED),
            Root::Passed(ty) => add_argument(function, FunctionArgument { ty, ..argument }),
        };
        let ty = self.unnamed_type(TypeInner::Scalar(Scalar::U32));
        path.steps.iter().fold(root, |base, &step| {
            let part = match step {
                Some(index) => Expression::AccessIndex { base, index },
                None => Expression::Access {
                    base,
                    index: add_argument(function, FunctionArgument { name: None, ty, binding: None }),
                },
            };
            emit(part, Span::UNDEFINED, &mut function.expressions, start)
        })
    }
}

fn add_argument(function: &mut Function, argument: FunctionArgument) -> Handle<Expression> {
    function.arguments.push(argument);
    function.expressions.append(Expression::FunctionArgument(function.arguments.len() as u32 - 1), Span::UNDEFINED)
}
