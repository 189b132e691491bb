use ash::vk::{
    self, ComponentSwizzle as From, DescriptorBindingFlags as Flags, DescriptorType as Kind, SamplerAddressMode as Mode,
};

use crate::client::{Client, make};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

fn binding(binding: u32, descriptor_type: Kind, descriptor_count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    let stage_flags = vk::ShaderStageFlags::COMPUTE;
    vk::DescriptorSetLayoutBinding { binding, descriptor_type, descriptor_count, stage_flags, ..Default::default() }
}

/// Its binding 0 is a buffer of so many `vec4`, which is given too. `last` has any variable count.
unsafe fn new_set(
    client: &Client,
    layout: vk::DescriptorSetLayout,
    results: usize,
    last: &[u32],
) -> (vk::DescriptorSet, *mut [u32]) {
    let kinds =
        [Kind::STORAGE_BUFFER, Kind::COMBINED_IMAGE_SAMPLER, Kind::UNIFORM_TEXEL_BUFFER, Kind::INLINE_UNIFORM_BLOCK];
    let sizes = kinds.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 32 });
    let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(1);
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes).push_next(&mut inline);
    let pool = make!(
        client,
        create_descriptor_pool,
        destroy_descriptor_pool,
        info.flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
    );
    let (layouts, mut counts) =
        ([layout], vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(last));
    let info =
        vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts).push_next(&mut counts);
    let (set, (buffer, words)) =
        (client.device.allocate_descriptor_sets(&info).unwrap()[0], client.buffer(&vec![0; 4 * results]));
    let infos = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
    client.device.update_descriptor_sets(&[write(set, 0, Kind::STORAGE_BUFFER).buffer_info(&infos)], &[]);
    (set, words)
}

fn write(set: vk::DescriptorSet, binding: u32, kind: Kind) -> vk::WriteDescriptorSet<'static> {
    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kind)
}

unsafe fn assert_near(words: *mut [u32], wanted: &[[f32; 4]], note: &str) {
    let got: Vec<f32> = (*words).iter().map(|&word| 255.0 * f32::from_bits(word)).collect();
    assert!(
        got.iter().zip(wanted.as_flattened()).all(|(got, wanted)| (got - wanted).abs() < 0.6),
        "{note}: {got:?}, not {wanted:?}"
    );
}

/// 2×2 texels whose red is 10, 30, 50 and 70, and a second level with 200. Green is 1, blue 2 and alpha 3.
unsafe fn view(client: &Client, format: vk::Format, components: vk::ComponentMapping) -> vk::ImageView {
    let (device, aspect_mask, side) =
        (&client.device, vk::ImageAspectFlags::COLOR, |width| vk::Extent3D { width, height: width, depth: 1 });
    let info =
        vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format).extent(side(2)).mip_levels(2);
    let info = info
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
    let image = make!(client, create_image, destroy_image, info);
    device.bind_image_memory(image, client.memory(device.get_image_memory_requirements(image)), 0).unwrap();
    let all = vk::ImageSubresourceRange::default().aspect_mask(aspect_mask).level_count(2).layer_count(1);
    let (source, _) = client.buffer(&[10, 30, 50, 70, 200].map(|red| 0x0302_0100 | red));
    let regions = [0, 1].map(|mip_level| {
        let part = vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer: 0, layer_count: 1 };
        vk::BufferImageCopy::default()
            .buffer_offset(16 * u64::from(mip_level))
            .image_subresource(part)
            .image_extent(side(2 >> mip_level))
    });
    client.run(|commands| {
        let barrier = vk::ImageMemoryBarrier::default().image(image).subresource_range(all).new_layout(GENERAL);
        let stage = vk::PipelineStageFlags::TRANSFER;
        device.cmd_pipeline_barrier(commands, stage, stage, Default::default(), &[], &[], &[barrier]);
        device.cmd_copy_buffer_to_image(commands, source, image, GENERAL, &regions);
    });
    let info = vk::ImageViewCreateInfo::default().image(image).view_type(vk::ImageViewType::TYPE_2D).format(format);
    make!(client, create_image_view, destroy_image_view, info.components(components).subresource_range(all))
}

/// Each case runs with its sampler compiled in, and then all do from one table that is written after it is bound.
#[test]
fn samplers_and_views_hold_alone_and_in_a_table() {
    let (plain, linear) = (vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE), vk::Filter::LINEAR);
    let (bordered, unorm) =
        (plain.address_mode_v(Mode::CLAMP_TO_BORDER), (vk::Format::R8G8B8A8_UNORM, Default::default()));
    let swizzled = (unorm.0, vk::ComponentMapping { r: From::B, g: From::ONE, b: From::R, a: From::IDENTITY });
    let red = |red| [red, 1.0, 2.0, 3.0];
    let cases = [
        (plain.mag_filter(linear), unorm, [0.5, 0.25, 0.0], red(20.0)),
        (plain.mag_filter(linear), unorm, [0.55, 0.25, 0.25], red(30.0)),
        (plain.mipmap_mode(vk::SamplerMipmapMode::LINEAR), unorm, [0.25, 0.25, 0.5], red(105.0)),
        (plain.mip_lod_bias(1.0), unorm, [0.25, 0.25, 0.0], red(200.0)),
        (plain.max_lod(0.25), unorm, [0.25, 0.75, 1.0], red(50.0)),
        (plain.min_lod(1.0), unorm, [0.25, 0.75, 0.0], red(200.0)),
        (bordered, unorm, [1.75, 0.25, 0.0], red(30.0)),
        (bordered.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE), unorm, [0.25, 1.25, 0.0], [255.0; 4]),
        (bordered.border_color(vk::BorderColor::FLOAT_OPAQUE_BLACK), unorm, [0.25, -0.25, 0.0], [0.0, 0.0, 0.0, 255.0]),
        (plain, swizzled, [0.75, 0.75, 0.0], [2.0, 255.0, 70.0, 3.0]),
        (plain, (vk::Format::B8G8R8A8_SRGB, Default::default()), [0.5, 0.5, 1.0], [0.15, 0.08, 147.3, 3.0]),
    ];
    let places: Vec<_> = cases.iter().map(|(_, _, [u, v, level], _)| format!("vec3({u}, {v}, {level})")).collect();
    let shader = format!(
        "#extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = {}) in;
        layout(binding = 0) buffer Out {{ vec4 results[]; }}; layout(binding = 1) uniform sampler2D images[];
        layout(push_constant) uniform P {{ uint spread; }};
        const vec3 PLACES[] = {{ {} }};
        void main() {{ uint i = gl_LocalInvocationIndex; results[i] = textureLod(images[nonuniformEXT(i * spread)], PLACES[i].xy, PLACES[i].z); }}",
        cases.len(),
        places.join(", ")
    );
    unsafe {
        let client = Client::new();
        let (device, bindings) =
            (&client.device, [binding(0, Kind::STORAGE_BUFFER, 1), binding(1, Kind::COMBINED_IMAGE_SAMPLER, 1000)]);
        let flags =
            [Flags::empty(), Flags::UPDATE_AFTER_BIND | Flags::PARTIALLY_BOUND | Flags::VARIABLE_DESCRIPTOR_COUNT];
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
        let (set_layout, layout) =
            client.layouts_of(info.flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL));
        let pipeline = client.pipeline(&shader, layout, Default::default(), Default::default()).unwrap();
        let (set, words) = new_set(&client, set_layout, cases.len(), &[20]);
        let infos = cases.map(|(sampler, (format, components), ..)| vk::DescriptorImageInfo {
            sampler: make!(client, create_sampler, destroy_sampler, sampler),
            image_view: view(&client, format, components),
            image_layout: GENERAL,
        });
        let run = |infos: &[vk::DescriptorImageInfo]| {
            client.run(|commands| {
                device.cmd_bind_pipeline(commands, COMPUTE, pipeline);
                device.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
                device.cmd_push_constants(
                    commands,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &u32::from(infos.len() > 1).to_ne_bytes(),
                );
                device.cmd_dispatch(commands, 1, 1, 1);
                device.update_descriptor_sets(&[write(set, 1, Kind::COMBINED_IMAGE_SAMPLER).image_info(infos)], &[]);
            })
        };
        for (at, (.., wanted)) in cases.iter().enumerate() {
            run(&infos[at..=at]);
            assert_near(&raw mut (&mut *words)[4 * at..], &[*wanted], &format!("case {at}"));
        }
        run(&infos);
        assert_near(words, &cases.map(|(.., wanted)| wanted), "the table");
    }
}

#[test]
fn a_texel_buffer_an_inline_block_and_unnormalised_coordinates_are_read() {
    let shader = "layout(binding = 0) buffer Out { vec4 results[]; }; layout(binding = 1) uniform samplerBuffer texels;
        layout(binding = 2) uniform Inline { float gain; int index; }; layout(binding = 3) uniform sampler2D image;
        void main() { results[0] = gain * texelFetch(texels, index); results[1] = textureLod(image, vec2(1, 1.5), 0); }";
    unsafe {
        let (client, kinds) = (
            Client::new(),
            [
                Kind::STORAGE_BUFFER,
                Kind::UNIFORM_TEXEL_BUFFER,
                Kind::INLINE_UNIFORM_BLOCK,
                Kind::COMBINED_IMAGE_SAMPLER,
            ],
        );
        let bindings = [0, 1, 2, 3].map(|at| binding(at, kinds[at as usize], if at == 2 { 8 } else { 1 }));
        let (set_layout, layout) = client.layouts_of(vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
        let pipeline = client.pipeline(shader, layout, Default::default(), Default::default()).unwrap();
        let ((set, words), (buffer, _), device) =
            (new_set(&client, set_layout, 2, &[]), client.buffer(&[0, 0, 0, 0, 0x0403_0201]), &client.device);
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer)
            .format(vk::Format::R8G8_UNORM)
            .offset(16)
            .range(vk::WHOLE_SIZE);
        let (texels, bytes) =
            ([make!(client, create_buffer_view, destroy_buffer_view, info)], [2f32.to_ne_bytes(), 1i32.to_ne_bytes()]);
        let mut block = vk::WriteDescriptorSetInlineUniformBlock::default().data(bytes.as_flattened());
        let info = vk::SamplerCreateInfo::default()
            .unnormalized_coordinates(true)
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR);
        let sampler = make!(
            client,
            create_sampler,
            destroy_sampler,
            info.address_mode_u(Mode::CLAMP_TO_EDGE).address_mode_v(Mode::CLAMP_TO_EDGE)
        );
        let images = [vk::DescriptorImageInfo {
            sampler,
            image_view: view(&client, vk::Format::R8G8B8A8_UNORM, Default::default()),
            image_layout: GENERAL,
        }];
        let writes = [
            write(set, 1, kinds[1]).texel_buffer_view(&texels),
            write(set, 2, kinds[2]).descriptor_count(8).push_next(&mut block),
            write(set, 3, kinds[3]).image_info(&images),
        ];
        device.update_descriptor_sets(&writes, &[]);
        client.run(|commands| {
            device.cmd_bind_pipeline(commands, COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(commands, COMPUTE, layout, 0, &[set], &[]);
            device.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_near(words, &[[6.0, 8.0, 0.0, 510.0], [60.0, 1.0, 2.0, 3.0]], "the texels");
    }
}
