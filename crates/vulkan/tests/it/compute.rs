use ash::vk::{self, DescriptorSetLayoutCreateFlags as Flags, DescriptorType as Kind};

use crate::client::{Client, make};

pub const COPY: &str = "layout(local_size_x = 1) in;
    layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };
    void main() { b[0] = 7; b[1] = a[0] + a[1000]; }";

#[test]
fn descriptors_may_overlap_and_accesses_stay_within_them() {
    unsafe {
        let client = Client::new();
        let (_, layout) = client.layouts(&[Kind::STORAGE_BUFFER; 2], Flags::PUSH_DESCRIPTOR_KHR);
        let pipeline = client.pipeline(COPY, layout, Default::default(), Default::default()).unwrap();
        let [(a, first), (b, second)] = [client.buffer(&[1, 2]), client.buffer(&[3, 4])];
        client.run(|commands| {
            for buffers in [[a, b], [a, a]] {
                client.bind(commands, pipeline, layout, &buffers);
                client.device.cmd_dispatch(commands, 1, 1, 1);
            }
        });
        assert_eq!([&*first, &*second], [[7, 7], [7, 1]]);
    }
}

#[test]
fn constants_sizes_and_offsets_reach_an_indirect_dispatch() {
    let shader = "#extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 32) in;
        layout(constant_id = 3) const float GAIN = 1; layout(push_constant) uniform P { uint add; };
        layout(binding = 0) buffer A { uint a[]; };
        void main() { a[gl_WorkGroupID.x] = uint(GAIN * gl_SubgroupSize) + add + gl_WorkGroupID.x; }";
    unsafe {
        let (client, kind) = (Client::new(), Kind::STORAGE_BUFFER_DYNAMIC);
        let ((set_layout, layout), device) = (client.layouts(&[kind], Flags::empty()), &client.device);
        let (entries, gain) =
            ([vk::SpecializationMapEntry { constant_id: 3, offset: 0, size: 4 }], 2.5f32.to_ne_bytes());
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&gain);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(32);
        let stage = vk::PipelineShaderStageCreateInfo::default().specialization_info(&constants).push_next(&mut size);
        let pipeline = client.pipeline(shader, layout, stage, Default::default()).unwrap();

        let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
        let pool = make!(
            client,
            create_descriptor_pool,
            destroy_descriptor_pool,
            vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes)
        );
        let set = device
            .allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&[set_layout]),
            )
            .unwrap();
        let ((buffer, words), (groups, _)) = (client.buffer(&[0; 8]), client.buffer(&[4, 1, 1]));
        let infos = [vk::DescriptorBufferInfo { buffer, offset: 0, range: 12 }];
        device.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default().dst_set(set[0]).descriptor_type(kind).buffer_info(&infos)],
            &[],
        );
        client.run(|commands| {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::COMPUTE, layout, 0, &set, &[16]);
            device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, &100u32.to_ne_bytes());
            device.cmd_dispatch_indirect(commands, groups, 0);
        });
        assert_eq!(*words, [0, 0, 0, 0, 180, 181, 182, 0]);
    }
}

#[test]
fn a_dispatch_from_a_base_waits_for_an_event() {
    let shader = "layout(binding = 0) buffer A { uint a[]; };
        void main() { uvec3 at = gl_WorkGroupID; a[(at.z * 3 + at.y) * 3 + at.x] += gl_NumWorkGroups.x * 10 + gl_NumWorkGroups.y; }";
    unsafe {
        let client = Client::new();
        let ((_, layout), device) =
            (client.layouts(&[Kind::STORAGE_BUFFER], Flags::PUSH_DESCRIPTOR_KHR), &client.device);
        let pipeline = client.pipeline(shader, layout, Default::default(), Default::default()).unwrap();
        let (buffer, words) = client.buffer(&[0; 18]);
        let [start, end] = [(); 2].map(|()| make!(client, create_event, destroy_event, vk::EventCreateInfo::default()));
        device.set_event(start).unwrap();
        client.run(|commands| {
            let stage = vk::PipelineStageFlags::COMPUTE_SHADER;
            device.cmd_wait_events(commands, &[start], vk::PipelineStageFlags::HOST, stage, &[], &[], &[]);
            client.bind(commands, pipeline, layout, &[buffer]);
            device.cmd_dispatch_base(commands, 2, 1, 1, 1, 2, 1);
            device.cmd_set_event(commands, end, stage);
        });
        assert_eq!((&*words, device.get_event_status(end)), (&[&[0; 14][..], &[12, 0, 0, 12]].concat()[..], Ok(true)));

        let slot = make!(
            client,
            create_private_data_slot,
            destroy_private_data_slot,
            vk::PrivateDataSlotCreateInfo::default()
        );
        device.set_private_data(start, slot, 5).unwrap();
        assert_eq!([start, end].map(|event| device.get_private_data(event, slot)), [5, 0]);
    }
}

#[test]
fn what_cannot_be_done_fails_with_its_reason() {
    let shader = "#extension GL_ARB_shader_clock : require\n layout(binding = 0) buffer A { uvec2 a; }; void main() { a = clock2x32ARB(); }";
    unsafe {
        let client = Client::with_layers(&[]);
        let (_, layout) = client.layouts(&[Kind::STORAGE_BUFFER], Flags::empty());
        assert!(client.pipeline(shader, layout, Default::default(), Default::default()).is_err());
        assert!(client.take_messages().to_lowercase().contains("clock"));
        assert!(client.record(|commands| client.device.cmd_draw(commands, 3, 1, 0, 0)).is_err());
        assert!(client.take_messages().contains("has no vkCmdDraw"));
        let all = client.device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(1 << 60), None);
        assert_eq!(all, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    }
}

#[test]
fn a_submission_waits_for_the_host_and_takes_timestamps() {
    unsafe {
        let client = Client::new();
        let (device, mut timeline) =
            (&client.device, vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE));
        let semaphores = [make!(
            client,
            create_semaphore,
            destroy_semaphore,
            vk::SemaphoreCreateInfo::default().push_next(&mut timeline)
        )];
        let fence = make!(client, create_fence, destroy_fence, vk::FenceCreateInfo::default());
        let queries = make!(
            client,
            create_query_pool,
            destroy_query_pool,
            vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2)
        );
        let (buffer, words) = client.buffer(&[0; 3]);
        let commands = client.record(|commands| {
            device.cmd_reset_query_pool(commands, queries, 0, 2);
            device.cmd_write_timestamp(commands, vk::PipelineStageFlags::TOP_OF_PIPE, queries, 0);
            device.cmd_fill_buffer(commands, buffer, 4, vk::WHOLE_SIZE, 0x0102);
            device.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, queries, 1);
        });
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]).signal_semaphore_values(&[2]);
        let (commands, stages) = ([commands.unwrap()], [vk::PipelineStageFlags::ALL_COMMANDS]);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&semaphores)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&semaphores);
        device.queue_submit(client.queue, &[info.command_buffers(&commands).push_next(&mut values)], fence).unwrap();
        assert_eq!((device.get_fence_status(fence), &*words), (Ok(false), &[0; 3][..]));

        device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphores[0]).value(1)).unwrap();
        device.wait_for_fences(&[fence], true, u64::MAX).unwrap();
        assert_eq!((device.get_semaphore_counter_value(semaphores[0]), &*words), (Ok(2), &[0, 0x0102, 0x0102][..]));
        let mut times = [0u64; 2];
        device.get_query_pool_results(queries, 0, &mut times, vk::QueryResultFlags::TYPE_64).unwrap();
        assert!(0 < times[0] && times[0] <= times[1]);
    }
}
