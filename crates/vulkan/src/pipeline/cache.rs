//! Compiled objects by a hash of all that decides them: in a `VkPipelineCache`, and on disk.
//!
//! An entry is its key, its length, a checksum of those and of the object, and the object. One that does not check is a miss.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr, c_void};
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::SystemTime;

use ash::vk;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::ffi::{Allocator, Handle, Out, Result, array, created, handles, lock};

handles!(PipelineCache => Cache);

/// Past this, the files that were used longest ago go.
const DISK_BYTES: u64 = 256 << 20;
const EXTENSION: &str = "abreast-object";

#[derive(Default)]
pub struct Cache(Mutex<BTreeMap<u128, Vec<u8>>>);

/// Tells builds of the driver apart, and machines that need different code.
pub fn build_id() -> [u8; vk::UUID_SIZE] {
    static ID: LazyLock<u128> = LazyLock::new(|| {
        // SAFETY: the struct is plain data, and the name in it lasts as long as this library.
        let library = unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            (libc::dladdr(build_id as *const c_void, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))
        };
        let file = library.and_then(|name| fs::metadata(OsStr::from_bytes(name.to_bytes())).ok());
        let stamp = file.and_then(|file| Some((file.len(), file.modified().ok()?))).unwrap_or((0, SystemTime::now()));
        xxh3_128(format!("{} {stamp:?} {:?}", env!("CARGO_PKG_VERSION"), abreast::Target::host()).as_bytes())
    });
    ID.to_le_bytes()
}

fn entry(key: u128, object: &[u8]) -> Vec<u8> {
    let checksum = xxh3_128_with_seed(object, object.len() as u64) ^ key;
    [&key.to_le_bytes()[..], &(object.len() as u64).to_le_bytes(), &checksum.to_le_bytes(), object].concat()
}

/// Takes the first entry off some bytes.
fn take_entry<'a>(bytes: &mut &'a [u8]) -> Option<(u128, &'a [u8])> {
    let (key, rest) = bytes.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (key, length) = (u128::from_le_bytes(*key), usize::try_from(u64::from_le_bytes(*length)).ok()?);
    let object = rest.get(size_of::<u128>()..)?.get(..length)?;
    *bytes = bytes.strip_prefix(&entry(key, object)[..])?;
    Some((key, object))
}

/// `ABREAST_CACHE` names it; set to nothing, it turns the cache off.
fn folder() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let usual = || {
        Some(
            variable("XDG_CACHE_HOME")
                .filter(|it| it.is_absolute())
                .or(Some(variable("HOME")?.join(".cache")))?
                .join("abreast"),
        )
    };
    variable("ABREAST_CACHE").or_else(usual).filter(|it| !it.as_os_str().is_empty())
}

fn read(path: &Path, key: u128) -> Option<Vec<u8>> {
    let bytes = fs::read(path).ok()?;
    let (_, object) = take_entry(&mut &bytes[..]).filter(|it| it.0 == key)?;
    _ = fs::File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(object.into())
}

/// By renaming, so that other processes see a whole file or none.
fn write(folder: &Path, path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    let ours = fs::read_dir(folder)?.flatten().filter(|it| it.path().extension() == Some(EXTENSION.as_ref()));
    let mut files: Vec<_> = ours
        .filter_map(|it| it.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len(), it.path()))))
        .collect();
    files.sort();
    let mut kept = 0;
    for (_, length, path) in files.into_iter().rev() {
        kept += length;
        if kept > DISK_BYTES {
            _ = fs::remove_file(path);
        }
    }
    Ok(())
}

pub fn get_or_make<E>(
    own: Option<&Cache>,
    key: u128,
    make: impl FnOnce() -> std::result::Result<Vec<u8>, E>,
) -> std::result::Result<Vec<u8>, E> {
    let place = folder().map(|folder| (folder.join(format!("{key:032x}.{EXTENSION}")), folder));
    let known = own.and_then(|it| lock(&it.0).get(&key).cloned()).or_else(|| read(&place.as_ref()?.0, key));
    let object = match known {
        Some(object) => object,
        None => make().inspect(|object| _ = place.map(|(path, folder)| write(&folder, &path, &entry(key, object))))?,
    };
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
