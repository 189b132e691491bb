//! Calls a shader that is compiled into this process.

use std::marker::PhantomData;
use std::ops::Range;

use abreast_ir::{Param, Signature, Type};

use crate::Jit;

type Entry = unsafe extern "C" fn(*const u64, *const u64, u64, u64);

/// The exported function of a shader. Threads may run different ranges at once.
#[derive(Clone, Copy)]
pub struct Workgroups<'jit> {
    entry: Entry,
    code: PhantomData<&'jit ()>,
}

impl Workgroups<'_> {
    /// # Safety
    /// `bindings` and `grid` are the C structs that the shader's header declares, `range` lies within the grid, and the
    /// shader may use the memory that they describe until this returns.
    pub unsafe fn run(self, bindings: &[u64], grid: &[u64], range: Range<u64>) {
        // SAFETY: the caller vouches for the arguments, and the code is borrowed.
        unsafe { (self.entry)(bindings.as_ptr(), grid.as_ptr(), range.start, range.end.saturating_sub(range.start)) }
    }
}

impl Jit {
    /// The function of this name, if it has the signature of a shader's.
    pub fn workgroups(&self, name: &str) -> Option<Workgroups<'_>> {
        let params = [Type::PTR, Type::PTR, Type::I64, Type::I64].map(Param::uniform).to_vec();
        let address = self.function(name, &Signature { params, ..Signature::default() })?;
        // SAFETY: the function has this type, this machine runs its target, and the result borrows the code.
        let entry = unsafe { std::mem::transmute::<*const (), Entry>(address.as_ptr()) };
        Some(Workgroups { entry, code: PhantomData })
    }
}
