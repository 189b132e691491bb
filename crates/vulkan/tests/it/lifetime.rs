//! What outlasts a submission, a device or a process. Tests of a whole process run themselves again, alone.

use std::process::Command;
use std::sync::Mutex;

use ash::vk::{self, DescriptorSetLayoutCreateFlags as Flags, DescriptorType as Kind};

use crate::client::{Client, LOADER, make};
use crate::compute::COPY;

const IS_ALONE: &str = "ABREAST_TEST_ALONE";

fn run_alone(name: &str, cache: &std::path::Path, variables: &[&str]) -> String {
    std::sync::LazyLock::force(&LOADER);
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.envs(variables.iter().map(|name| (name, "1")));
    let output = command.args(["--exact", name]).env(IS_ALONE, "1").env("ABREAST_CACHE", cache).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    String::from_utf8_lossy(&output.stderr).into()
}

/// Checks a dispatch, and gives what the pipeline cache holds afterwards.
unsafe fn dispatch_with_cache(client: &Client, data: &[u8]) -> Vec<u8> {
    let cache = make!(
        client,
        create_pipeline_cache,
        destroy_pipeline_cache,
        vk::PipelineCacheCreateInfo::default().initial_data(data)
    );
    let (_, layout) = client.layouts(&[Kind::STORAGE_BUFFER; 2], Flags::PUSH_DESCRIPTOR_KHR);
    let (pipeline, (buffer, words)) =
        (client.pipeline(COPY, layout, Default::default(), cache).unwrap(), client.buffer(&[1, 2]));
    client.run(|commands| {
        client.bind(commands, pipeline, layout, &[buffer; 2]);
        client.device.cmd_dispatch(commands, 1, 1, 1);
    });
    assert_eq!(*words, [7, 7]);
    client.device.get_pipeline_cache_data(cache).unwrap()
}

fn damaged(whole: &[u8]) -> [Vec<u8>; 3] {
    let mut flipped = whole.to_vec();
    flipped[whole.len() / 4..].iter_mut().for_each(|byte| *byte ^= 0x55);
    [flipped, whole[..whole.len() - 1].into(), whole[..35].into()]
}

#[test]
fn a_damaged_pipeline_cache_is_a_miss() {
    unsafe {
        let client = Client::new();
        let whole = dispatch_with_cache(&client, &[]);
        assert!(whole.len() > 200 && dispatch_with_cache(&client, &whole) == whole);
        damaged(&whole).iter().for_each(|data| assert_eq!(dispatch_with_cache(&client, data), whole));
    }
}

#[test]
fn a_damaged_file_of_the_cache_is_a_miss() {
    if std::env::var_os(IS_ALONE).is_some() {
        return unsafe { drop(dispatch_with_cache(&Client::with_layers(&[]), &[])) };
    }
    let (name, folder) = ("lifetime::a_damaged_file_of_the_cache_is_a_miss", tempfile::tempdir().unwrap());
    run_alone(name, folder.path(), &[]);
    let path = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&path).unwrap();
    for data in damaged(&whole) {
        std::fs::write(&path, data).unwrap();
        run_alone(name, folder.path(), &[]);
        assert_eq!(std::fs::read(&path).unwrap(), whole);
    }
}

#[test]
fn the_checked_mode_stops_at_a_stray_access() {
    if std::env::var_os(IS_ALONE).is_none() {
        let errors =
            run_alone("lifetime::the_checked_mode_stops_at_a_stray_access", "".as_ref(), &["ABREAST_VULKAN_CHECK"]);
        return assert!(errors.contains("out of bounds") && !errors.contains("unchecked"), "{errors}");
    }
    unsafe {
        let client = Client::with_layers(&[]);
        let (_, layout) = client.layouts(&[Kind::STORAGE_BUFFER; 2], Flags::PUSH_DESCRIPTOR_KHR);
        let pipeline = client.pipeline(COPY, layout, Default::default(), Default::default()).unwrap();
        let [(long, _), (short, _), (target, words)] = [&[2; 1001][..], &[2], &[0; 2]].map(|it| client.buffer(it));
        let dispatch = |commands, source| {
            client.bind(commands, pipeline, layout, &[source, target]);
            client.device.cmd_dispatch(commands, 1, 1, 1);
        };
        client.run(|commands| dispatch(commands, long));
        assert_eq!(*words, [7, 4]);
        let (both, words) = client.buffer(&[2; 1001]);
        client.run(|commands| {
            client.bind(commands, pipeline, layout, &[both; 2]);
            client.device.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!((&*words)[..3], [7, 9, 2]);
        let commands = [client.record(|commands| dispatch(commands, short)).unwrap()];
        client
            .device
            .queue_submit(client.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], Default::default())
            .unwrap();
        assert_eq!(client.device.queue_wait_idle(client.queue), Err(vk::Result::ERROR_DEVICE_LOST));
        assert!(client.take_messages().contains("out of bounds"));
    }
}

#[test]
fn no_signal_gets_a_handler() {
    if std::env::var_os(IS_ALONE).is_none() {
        return drop(run_alone("lifetime::no_signal_gets_a_handler", "".as_ref(), &[]));
    }
    let caught = || {
        std::fs::read_to_string("/proc/self/status")
            .unwrap()
            .lines()
            .find(|it| it.starts_with("SigCgt"))
            .unwrap()
            .to_owned()
    };
    // The C library takes two signals with its first thread.
    std::thread::spawn(|| ()).join().unwrap();
    let before = caught();
    unsafe { dispatch_with_cache(&Client::with_layers(&[]), &[]) };
    assert_eq!(caught(), before);
}

fn resident_pages() -> usize {
    std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap()
}

/// Runs `work` ten times, and allows the last nine to add a megabyte.
fn assert_flat(work: impl Fn()) {
    work();
    let before = resident_pages();
    (1..10).for_each(|_| work());
    assert!(resident_pages() < before + 256, "from {before} pages to {}", resident_pages());
}

#[test]
fn submissions_and_devices_leave_memory_flat() {
    if std::env::var_os(IS_ALONE).is_none() {
        let profile =
            run_alone("lifetime::submissions_and_devices_leave_memory_flat", "".as_ref(), &["ABREAST_VULKAN_PROFILE"]);
        return assert!(profile.contains(" 100000  "), "{profile}");
    }
    unsafe {
        let client = Client::with_layers(&[]);
        let (_, layout) = client.layouts(&[Kind::STORAGE_BUFFER; 2], Flags::PUSH_DESCRIPTOR_KHR);
        let pipeline = client.pipeline(COPY, layout, Default::default(), Default::default()).unwrap();
        let (device, queue, buffer) = (&client.device, &Mutex::new(client.queue), client.buffer(&[0; 2]).0);
        let senders = [(); 4].map(|()| {
            let commands = client.record(|commands| {
                client.bind(commands, pipeline, layout, &[buffer; 2]);
                device.cmd_dispatch(commands, 1, 1, 1);
            });
            ([commands.unwrap()], make!(client, create_fence, destroy_fence, vk::FenceCreateInfo::default()))
        });
        let submit = |(commands, fence): &([vk::CommandBuffer; 1], vk::Fence)| {
            device
                .queue_submit(*queue.lock().unwrap(), &[vk::SubmitInfo::default().command_buffers(commands)], *fence)
                .unwrap();
            device.wait_for_fences(&[*fence], true, u64::MAX).and_then(|()| device.reset_fences(&[*fence])).unwrap();
        };
        assert_flat(|| {
            std::thread::scope(|scope| {
                senders.iter().for_each(|it| _ = scope.spawn(|| (0..2500).for_each(|_| submit(it))))
            })
        });

        let (physical, queues) = (
            client.instance.enumerate_physical_devices().unwrap()[0],
            [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])],
        );
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        assert_flat(|| {
            (0..100).for_each(|_| client.instance.create_device(physical, &info, None).unwrap().destroy_device(None))
        });
    }
}
