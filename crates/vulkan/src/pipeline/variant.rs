//! The code of a pipeline for one choice of all that is bound late.

use std::sync::{Arc, Mutex, OnceLock};

use abreast::shader::{self, Interface, Overlap};
use abreast::{Options, Pic};
use abreast_ir::{Param, Signature, Type};
use abreast_jit::{Export, Jit, Workgroups};
use xxhash_rust::xxh3::xxh3_128;

use super::late::Late;
use super::{Recipe, cache};
use abreast_runtime::Pace;

const ENTRY: &str = "abreast_shader_entry";

pub struct Variant {
    pub(super) recipe: Arc<Recipe>,
    pub late: Late,
    code: OnceLock<Result<Code, String>>,
    /// In the checked mode; `None` if it cannot be checked.
    pub checked: OnceLock<Option<shader::Kernel>>,
    pub pace: Mutex<Pace>,
}

pub struct Code {
    jit: Jit,
    pub interface: Interface,
}

impl Code {
    pub fn workgroups(&self) -> Workgroups<'_> {
        self.jit.workgroups(ENTRY).expect("it was loaded with this name")
    }
}

impl Variant {
    pub(super) fn new(recipe: Arc<Recipe>, late: Late) -> Variant {
        Variant { recipe, late, code: OnceLock::new(), checked: OnceLock::new(), pace: Mutex::default() }
    }

    /// Compiles it, or waits for the thread that does.
    pub fn code(&self) -> &Result<Code, String> {
        self.code.get_or_init(|| self.load())
    }

    pub fn options(&self) -> Options {
        let mut options = self.recipe.options.clone();
        (options.code.pic, options.shader.name) = (Pic::Small, Some(ENTRY.into()));
        options.shader.settings.overlap = if self.late.overlaps { Overlap::Any } else { Overlap::ByAddress };
        options.shader.settings.workgroup_count = self.late.workgroup_count;
        options.shader.settings.resources =
            self.late.resources.iter().map(|&(slot, it)| (slot.to_string(), it)).collect();
        options
    }

    fn load(&self) -> Result<Code, String> {
        let (Recipe { source, hash, cache: own, .. }, options) = (&*self.recipe, self.options());
        let key = xxh3_128(format!("{:?} {hash} {options:?}", cache::build_id()).as_bytes());
        let compile = || abreast::compile(source, &options).map(|it| it.code).map_err(|error| error.to_string());
        let object = cache::get_or_make(own.as_deref(), key, compile)?;
        let interface = shader::interface(source, &options).map_err(|error| error.to_string())?;
        super::save::shader(self, &interface)?;
        let params = [Type::PTR, Type::PTR, Type::I64, Type::I64].map(Param::uniform).to_vec();
        let exports =
            vec![Export { name: ENTRY.into(), signature: Some(Signature { params, ..Signature::default() }) }];
        // SAFETY: this build of the compiler made the object, of a shader and for this machine.
        Ok(Code { jit: unsafe { Jit::load(&object, exports, &[]) }?, interface })
    }
}
