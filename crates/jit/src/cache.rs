//! Compiled objects on disk, by a hash of all that decides them.
//!
//! An entry is its key, its length, a checksum of those and of the object, and the object. One that does not check is a miss.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

/// Past this, the files that were used longest ago go.
const DISK_BYTES: u64 = 256 << 20;
const EXTENSION: &str = "abreast-object";

/// The key of an object that this build makes as `description` says.
pub fn key(description: &str) -> u128 {
    static BUILD: LazyLock<u128> = LazyLock::new(|| {
        let file = own_file().and_then(|path| fs::metadata(path).ok());
        let stamp = file.and_then(|file| Some((file.len(), file.modified().ok()?))).unwrap_or((0, SystemTime::now()));
        xxh3_128(format!("{} {stamp:?}", env!("CARGO_PKG_VERSION")).as_bytes())
    });
    xxh3_128(description.as_bytes()) ^ *BUILD
}

/// The library or the program that this code is in.
#[cfg(unix)]
fn own_file() -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: the struct is plain data, and the name in it lasts as long as this library.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(own_file as *const libc::c_void, &mut info) != 0)
            .then(|| std::ffi::CStr::from_ptr(info.dli_fname))
    };
    name.map(|name| std::ffi::OsStr::from_bytes(name.to_bytes()).into())
}

#[cfg(not(unix))]
fn own_file() -> Option<PathBuf> {
    None
}

pub fn entry(key: u128, object: &[u8]) -> Vec<u8> {
    let checksum = xxh3_128_with_seed(object, object.len() as u64) ^ key;
    [&key.to_le_bytes()[..], &(object.len() as u64).to_le_bytes(), &checksum.to_le_bytes(), object].concat()
}

/// Takes the first entry off some bytes.
pub fn take_entry<'a>(bytes: &mut &'a [u8]) -> Option<(u128, &'a [u8])> {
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

pub fn get_or_make<E>(key: u128, make: impl FnOnce() -> Result<Vec<u8>, E>) -> Result<Vec<u8>, E> {
    let Some(folder) = folder() else { return make() };
    let path = folder.join(format!("{key:032x}.{EXTENSION}"));
    read(&path, key).map_or_else(|| make().inspect(|object| _ = write(&folder, &path, &entry(key, object))), Ok)
}
