//! Says why a command failed: on standard error, and to the messengers of `VK_EXT_debug_utils`.

use std::ffi::CString;
use std::fmt::Display;
use std::io::Write;
use std::sync::{Arc, Mutex};

use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};

use crate::ffi::{Allocator, Handle, Out, Result, handles, lock};

handles!(DebugUtilsMessengerEXT => Messenger);

pub struct Messenger {
    callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    user_data: usize,
}

#[derive(Default)]
pub struct Reporter(Mutex<Vec<Arc<Messenger>>>);

impl Reporter {
    /// Gives `code` back, for the command to return.
    pub fn fail(&self, code: vk::Result, reason: impl Display) -> vk::Result {
        let text = reason.to_string();
        _ = writeln!(std::io::stderr(), "abreast: {}", text.trim_end());
        let message = CString::new(text.replace('\0', " ")).unwrap_or_default();
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(c"abreast").message(&message);
        for messenger in lock(&self.0).iter() {
            if let Some(callback) = messenger.callback {
                let user_data = std::ptr::with_exposed_provenance_mut(messenger.user_data);
                // SAFETY: the program has asked for this call, until it destroys the messenger.
                unsafe { callback(Severity::ERROR, Kind::GENERAL, &data, user_data) };
            }
        }
        code
    }
}

pub unsafe fn create_messenger(
    instance: vk::Instance,
    info: &vk::DebugUtilsMessengerCreateInfoEXT,
    _: Allocator,
    out: Out<vk::DebugUtilsMessengerEXT>,
) -> Result {
    let wants_errors = info.message_severity.contains(Severity::ERROR) && info.message_type.contains(Kind::GENERAL);
    let callback = info.pfn_user_callback.filter(|_| wants_errors);
    let messenger = Arc::new(Messenger { callback, user_data: info.p_user_data.expose_provenance() });
    lock(&instance.get().reporter().0).push(messenger.clone());
    out.write(Handle::from_arc(messenger));
    Ok(())
}

pub unsafe fn destroy_messenger(instance: vk::Instance, messenger: vk::DebugUtilsMessengerEXT, _: Allocator) {
    lock(&instance.get().reporter().0).retain(|it| Arc::as_ptr(it) != messenger.address());
    messenger.release();
}
