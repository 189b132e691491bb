//! The numbers that a program attaches to objects.

use std::sync::Mutex;

use ash::vk;
use rustc_hash::FxHashMap;

use crate::ffi::{Allocator, Handle, Out, Result, created, handles, lock};

handles!(PrivateDataSlot => Slot);

/// By handle. An entry goes with its object, whose address another may get.
#[derive(Default)]
pub struct Slot(Mutex<FxHashMap<u64, u64>>);

static SLOTS: Mutex<Vec<vk::PrivateDataSlot>> = Mutex::new(Vec::new());

pub unsafe fn create(
    _: vk::Device,
    _: &vk::PrivateDataSlotCreateInfo,
    _: Allocator,
    out: Out<vk::PrivateDataSlot>,
) -> Result {
    created(out, Slot::default()).map(|()| lock(&SLOTS).push(out.assume_init()))
}

pub unsafe fn destroy(_: vk::Device, slot: vk::PrivateDataSlot, _: Allocator) {
    lock(&SLOTS).retain(|&it| it != slot);
    slot.release();
}

pub unsafe fn forget(object: u64) {
    lock(&SLOTS).iter().for_each(|slot| _ = lock(&slot.get().0).remove(&object));
}

pub unsafe fn set(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, data: u64) -> Result {
    lock(&slot.get().0).insert(object, data);
    Ok(())
}

pub unsafe fn get(_: vk::Device, _: vk::ObjectType, object: u64, slot: vk::PrivateDataSlot, out: Out<u64>) {
    out.write(lock(&slot.get().0).get(&object).copied().unwrap_or(0));
}
