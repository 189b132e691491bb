//! A `VkPipelineCache`, which has the entries of the cache on disk.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};

use abreast_jit::cache::{self, entry, take_entry};
use ash::vk;

use crate::ffi::{Allocator, Handle, Out, Result, array, created, handles, lock};

handles!(PipelineCache => Cache);

#[derive(Default)]
pub struct Cache(Mutex<BTreeMap<u128, Vec<u8>>>);

/// Tells builds of the driver apart, and machines that need different code.
pub fn build_id() -> [u8; vk::UUID_SIZE] {
    static ID: LazyLock<u128> = LazyLock::new(|| cache::key(&format!("{:?}", abreast::Target::host())));
    ID.to_le_bytes()
}

pub fn get_or_make<E>(
    own: Option<&Cache>,
    key: u128,
    make: impl FnOnce() -> std::result::Result<Vec<u8>, E>,
) -> std::result::Result<Vec<u8>, E> {
    let known = own.and_then(|it| lock(&it.0).get(&key).cloned());
    let object = known.map_or_else(|| cache::get_or_make(key, make), Ok)?;
    own.inspect(|it| _ = lock(&it.0).insert(key, object.clone()));
    Ok(object)
}

/// A `VkPipelineCacheHeaderVersionOne`.
fn header() -> Vec<u8> {
    let words = [32, vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32, 0, 0];
    words.into_iter().flat_map(u32::to_le_bytes).chain(build_id()).collect()
}

pub unsafe fn create(
    _: vk::Device,
    info: &vk::PipelineCacheCreateInfo,
    _: Allocator,
    out: Out<vk::PipelineCache>,
) -> Result {
    let data = array(info.p_initial_data.cast::<u8>(), info.initial_data_size as u32);
    let mut rest = data.strip_prefix(&header()[..]).unwrap_or_default();
    created(
        out,
        Cache(Mutex::new(std::iter::from_fn(|| take_entry(&mut rest)).map(|(key, it)| (key, it.into())).collect())),
    )
}

pub unsafe fn data(_: vk::Device, cache: vk::PipelineCache, size: *mut usize, to: *mut u8) -> Result {
    let (entries, room) = (lock(&cache.get().0), if to.is_null() { usize::MAX } else { *size });
    *size = 0;
    for part in std::iter::once(header()).chain(entries.iter().map(|(&key, object)| entry(key, object))) {
        if part.len() > room - *size {
            return Err(vk::Result::INCOMPLETE);
        } else if !to.is_null() {
            to.add(*size).copy_from(part.as_ptr(), part.len());
        }
        *size += part.len();
    }
    Ok(())
}

pub unsafe fn merge(_: vk::Device, cache: vk::PipelineCache, count: u32, first: *const vk::PipelineCache) -> Result {
    for source in array(first, count) {
        let entries = lock(&source.get().0).clone();
        lock(&cache.get().0).extend(entries);
    }
    Ok(())
}
