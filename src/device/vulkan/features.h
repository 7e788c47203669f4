/* What Keel needs of a device, and what it uses if it is there. */
#ifndef KEEL_VULKAN_FEATURES_H
#define KEEL_VULKAN_FEATURES_H

#include "device/gpu/device.h"
#include "device/vulkan/loader.h"

/* Reads a Vulkan 1.2 device's limits and optional features. `missing` is what it lacks, or NULL.
 * With no `instance`, it does not look for matrix units. */
keel_status vulkan_examine(VkInstance instance, VkPhysicalDevice device, gpu_limits *limits,
                           const char **missing);

/* Creates a logical device with one queue, and with the features that `limits` count on. */
keel_status vulkan_create_with_features(VkPhysicalDevice physical, uint32_t queue_family,
                                        const gpu_limits *limits, VkDevice *device);

/* Whether the headers and the compiler of this build know cooperative matrices. */
#ifdef VK_KHR_cooperative_matrix
#define VULKAN_MATRICES COMPILES_MATRICES
#else
#define VULKAN_MATRICES 0
#endif
#ifdef VK_KHR_shader_bfloat16
#define VULKAN_BF16_MATRICES (VULKAN_MATRICES && COMPILES_BF16)
#else
#define VULKAN_BF16_MATRICES 0
#endif

#endif
