//! The shapes of cooperative matrices. The compiler takes any, so the list only guides programs.

use ash::vk::{self, ComponentTypeKHR as Component};

use crate::ffi::{Result, enumerate_with};

/// The rows, the columns and the terms of a product. Programs take the first that suits them, and give each lane of a
/// subgroup at most one row. Large products load their sums the least often.
const SHAPES: [[u32; 3]; 2] = [[8, 32, 32], [8, 8, 8]];

/// Of the factors and of the sums. Sums of halves would be converted for each product, and integers are slower than floats.
const COMPONENTS: [[Component; 2]; 2] = [[Component::FLOAT16, Component::FLOAT32], [Component::FLOAT32; 2]];

pub unsafe fn list(_: vk::PhysicalDevice, count: *mut u32, first: *mut vk::CooperativeMatrixPropertiesKHR) -> Result {
    let all: Vec<_> = SHAPES.into_iter().flat_map(|shape| COMPONENTS.map(|components| (shape, components))).collect();
    enumerate_with(count, first, &all, |place, &([m_size, n_size, k_size], [factors, sums])| {
        place.write(vk::CooperativeMatrixPropertiesKHR {
            p_next: (*place).p_next,
            m_size,
            n_size,
            k_size,
            a_type: factors,
            b_type: factors,
            c_type: sums,
            result_type: sums,
            scope: vk::ScopeKHR::SUBGROUP,
            ..Default::default()
        })
    })
}
