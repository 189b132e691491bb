//! The time of each pipeline, if `ABREAST_VULKAN_PROFILE` is set. It is printed when the program ends, as many never destroy
//! their devices.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, Once};
use std::time::Duration;

use crate::ffi::lock;

static TIMES: Mutex<BTreeMap<String, (u64, Duration)>> = Mutex::new(BTreeMap::new());

pub struct Profile {
    is_on: bool,
}

impl Profile {
    pub fn new() -> Profile {
        static ONCE: Once = Once::new();
        let is_on = std::env::var_os("ABREAST_VULKAN_PROFILE").is_some();
        if is_on {
            // SAFETY: this library is never unloaded.
            ONCE.call_once(|| _ = unsafe { libc::atexit(print) });
        }
        Profile { is_on }
    }

    pub fn add(&self, name: impl FnOnce() -> String, taken: Duration) {
        if self.is_on {
            let mut times = lock(&TIMES);
            let (count, total) = times.entry(name()).or_default();
            (*count, *total) = (*count + 1, *total + taken);
        }
    }
}

extern "C" fn print() {
    let mut times = Vec::from_iter(std::mem::take(&mut *lock(&TIMES)));
    times.sort_by_key(|(_, (_, total))| std::cmp::Reverse(*total));
    let row = |(name, (count, total)): &(String, (u64, Duration))| {
        format!("{:10.2} {count:10}  {name}\n", 1e3 * total.as_secs_f64())
    };
    _ = write!(std::io::stderr(), "{:>10} dispatches  pipeline\n{}", "ms", times.iter().map(row).collect::<String>());
}
