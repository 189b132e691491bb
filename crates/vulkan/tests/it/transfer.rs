use ash::vk;

use crate::client::{Client, make};

#[test]
fn a_level_of_a_layer_is_cleared_and_copied_in_part() {
    unsafe {
        let (client, general, aspect_mask) = (Client::new(), vk::ImageLayout::GENERAL, vk::ImageAspectFlags::COLOR);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::B8G8R8A8_UNORM)
            .extent(vk::Extent3D { width: 6, height: 4, depth: 1 })
            .mip_levels(2)
            .array_layers(2)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let (image, device) = (make!(client, create_image, destroy_image, info), &client.device);
        device.bind_image_memory(image, client.memory(device.get_image_memory_requirements(image)), 0).unwrap();
        let ((source, _), (target, words)) = (client.buffer(&[1, 2, 9, 3, 4]), client.buffer(&[0; 6]));
        let all = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect_mask)
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(2);
        let part = vk::ImageSubresourceLayers { aspect_mask, mip_level: 1, base_array_layer: 1, layer_count: 1 };
        let region = |width| {
            vk::BufferImageCopy::default().image_subresource(part).image_extent(vk::Extent3D {
                width,
                height: 2,
                depth: 1,
            })
        };
        client.run(|commands| {
            let (stage, barrier) = (
                vk::PipelineStageFlags::TRANSFER,
                vk::ImageMemoryBarrier::default().image(image).subresource_range(all),
            );
            device.cmd_pipeline_barrier(
                commands,
                stage,
                stage,
                Default::default(),
                &[],
                &[],
                &[barrier.new_layout(general)],
            );
            device.cmd_clear_color_image(
                commands,
                image,
                general,
                &vk::ClearColorValue { float32: [1.0, 0.2, 0.0, 2.0] },
                &[all],
            );
            let upload = region(2).buffer_row_length(3).image_offset(vk::Offset3D { x: 1, y: 0, z: 0 });
            device.cmd_copy_buffer_to_image(commands, source, image, general, &[upload]);
            device.cmd_copy_image_to_buffer(commands, image, general, target, &[region(3)]);
        });
        assert_eq!(*words, [0xffff_3300, 1, 2, 0xffff_3300, 3, 4]);
    }
}
