#include "device/vulkan/features.h"

#include <stdlib.h>

#define MAX_PUSH_BYTES 256
#define MAX_MATRIX_KINDS 128

#define SUBGROUPS "VK_EXT_subgroup_size_control"
#define MATRICES "VK_KHR_cooperative_matrix"
#define BF16 "VK_KHR_shader_bfloat16"

/* The same chain asks what a device has, and says what is wanted of it. */
typedef struct features {
    VkPhysicalDeviceFeatures2 v10;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT subgroups;
#if VULKAN_MATRICES
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
#endif
#if VULKAN_BF16_MATRICES
    VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16;
#endif
} features;

typedef struct extensions {
    bool subgroups, matrices, bf16;
} extensions;

#define LINK(self, part, TYPE)                                    \
    (self->part.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, \
     self->part.pNext = self->v10.pNext, self->v10.pNext = &self->part)

static void link_features(features *self, extensions with) {
    self->v10.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    LINK(self, v11, VULKAN_1_1_FEATURES);
    LINK(self, v12, VULKAN_1_2_FEATURES);
    if (with.subgroups) LINK(self, subgroups, SUBGROUP_SIZE_CONTROL_FEATURES_EXT);
#if VULKAN_MATRICES
    if (with.matrices) LINK(self, matrices, COOPERATIVE_MATRIX_FEATURES_KHR);
#endif
#if VULKAN_BF16_MATRICES
    if (with.bf16) LINK(self, bf16, SHADER_BFLOAT16_FEATURES_KHR);
#endif
}

static keel_status find_extensions(VkPhysicalDevice device, extensions *found) {
    uint32_t count = 0;
    TRY(VULKAN_CALL(EnumerateDeviceExtensionProperties, device, NULL, &count, NULL));
    VkExtensionProperties *all = calloc(count + 1, sizeof *all);
    if (!all) return FAIL_HOST_MEMORY();
    keel_status status = VULKAN_CALL(EnumerateDeviceExtensionProperties, device, NULL, &count, all);
    for (uint32_t i = 0; i < count && status == KEEL_OK; i++) {
        found->subgroups |= strcmp(all[i].extensionName, SUBGROUPS) == 0;
        found->matrices |= strcmp(all[i].extensionName, MATRICES) == 0;
        found->bf16 |= strcmp(all[i].extensionName, BF16) == 0;
    }
    free(all);
    return status;
}

#if VULKAN_MATRICES
/* The kernel's shared memory holds packs of eight. */
static bool suits_kernel(uint32_t side) { return side == 8 || side == 16 || side == 32; }

/* Of those that multiply `type` and add in f32, the largest. */
static gpu_matrix find_matrix(VkPhysicalDevice device, VkComponentTypeKHR type) {
    PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list =
        (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vk.GetInstanceProcAddr(
            vk.instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
    VkCooperativeMatrixPropertiesKHR kinds[MAX_MATRIX_KINDS] = {0};
    uint32_t count = MAX_MATRIX_KINDS;
    for (uint32_t i = 0; i < count; i++)
        kinds[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    gpu_matrix best = {0};
    if (!list || list(device, &count, kinds) < 0) return best;
    for (const VkCooperativeMatrixPropertiesKHR *kind = kinds; kind < kinds + count; kind++) {
        if (kind->AType != type || kind->BType != type || kind->scope != VK_SCOPE_SUBGROUP_KHR ||
            kind->CType != VK_COMPONENT_TYPE_FLOAT32_KHR || kind->ResultType != kind->CType ||
            !suits_kernel(kind->MSize) || !suits_kernel(kind->NSize) || !suits_kernel(kind->KSize))
            continue;
        if (kind->MSize * kind->NSize * kind->KSize > best.rows * best.columns * best.depth)
            best = (gpu_matrix){kind->MSize, kind->NSize, kind->KSize};
    }
    return best;
}
#endif

static void find_matrices(VkPhysicalDevice device, const features *has, gpu_limits *limits) {
#if VULKAN_MATRICES
    if (!limits->subgroups || !has->matrices.cooperativeMatrix || !has->v12.vulkanMemoryModel)
        return;
    if (has->v12.shaderFloat16)
        limits->f16_matrix = find_matrix(device, VK_COMPONENT_TYPE_FLOAT16_KHR);
#endif
#if VULKAN_BF16_MATRICES
    if (has->bf16.shaderBFloat16Type && has->bf16.shaderBFloat16CooperativeMatrix)
        limits->bf16_matrix = find_matrix(device, VK_COMPONENT_TYPE_BFLOAT16_KHR);
#endif
    (void)device, (void)has;
    limits->matrices = limits->f16_matrix.rows || limits->bf16_matrix.rows;
}

static bool converts_f16_exactly(const VkPhysicalDeviceVulkan12Properties *is) {
    return is->shaderSignedZeroInfNanPreserveFloat16 && is->shaderDenormPreserveFloat16 &&
           is->shaderRoundingModeRTEFloat16 &&
           is->denormBehaviorIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE &&
           is->roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE;
}

keel_status vulkan_examine(VkInstance instance, VkPhysicalDevice device, gpu_limits *limits,
                           const char **missing) {
    extensions offered = {0};
    TRY(find_extensions(device, &offered));
    features has = {0};
    link_features(&has, offered);
    vk.GetPhysicalDeviceFeatures2(device, &has.v10);
    VkPhysicalDeviceVulkan12Properties is12 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Properties is11 = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, .pNext = &is12};
    VkPhysicalDeviceProperties2 is = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                      .pNext = &is11};
    vk.GetPhysicalDeviceProperties2(device, &is);

    const VkPhysicalDeviceLimits *allows = &is.properties.limits;
    limits->group_size =
        least(allows->maxComputeWorkGroupInvocations, allows->maxComputeWorkGroupSize[0]);
    limits->group_count = least(allows->maxComputeWorkGroupCount[0], limits->group_count);
    limits->shared_bytes = allows->maxComputeSharedMemorySize;
    limits->inline_bytes = least(allows->maxPushConstantsSize, MAX_PUSH_BYTES);
    limits->buffer_bytes = gpu_reported(is11.maxMemoryAllocationSize);
    limits->f64 = has.v10.features.shaderFloat64 && is12.shaderSignedZeroInfNanPreserveFloat64;
    limits->f16 = has.v12.shaderFloat16 && converts_f16_exactly(&is12);
    limits->subgroup_size = is11.subgroupSize;
    limits->subgroups = has.subgroups.computeFullSubgroups && is11.subgroupSize > 1 &&
                        is11.subgroupSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT &&
                        is11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    if (instance) find_matrices(device, &has, limits);

    *missing = NULL;
#define REQUIRE(where, name) *missing = (where).name ? *missing : #name
    REQUIRE(has.v10.features, shaderInt64);
    REQUIRE(has.v11, storageBuffer16BitAccess);
    REQUIRE(has.v12, storageBuffer8BitAccess);
    REQUIRE(has.v12, bufferDeviceAddress);
    REQUIRE(has.v12, timelineSemaphore);
    REQUIRE(is12, shaderSignedZeroInfNanPreserveFloat32);
#undef REQUIRE
    return KEEL_OK;
}

keel_status vulkan_create_with_features(VkPhysicalDevice physical, uint32_t queue_family,
                                        const gpu_limits *limits, VkDevice *device) {
    extensions with = {limits->subgroups, limits->matrices,
                       limits->matrices && limits->bf16_matrix.rows};
    features wants = {
        .v10.features = {.shaderInt64 = VK_TRUE, .shaderFloat64 = limits->f64 != 0},
        .v11.storageBuffer16BitAccess = VK_TRUE,
        .v12 = {.storageBuffer8BitAccess = VK_TRUE,
                .shaderFloat16 = limits->f16 || (with.matrices && limits->f16_matrix.rows),
                .timelineSemaphore = VK_TRUE,
                .bufferDeviceAddress = VK_TRUE,
                .vulkanMemoryModel = with.matrices},
        .subgroups.computeFullSubgroups = VK_TRUE,
#if VULKAN_MATRICES
        .matrices.cooperativeMatrix = VK_TRUE,
#endif
#if VULKAN_BF16_MATRICES
        .bf16 = {.shaderBFloat16Type = VK_TRUE, .shaderBFloat16CooperativeMatrix = VK_TRUE},
#endif
    };
    link_features(&wants, with);
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &(float){0.5f}};
    /* Each of these is used only with those before it. */
    static const char *const names[] = {SUBGROUPS, MATRICES, BF16};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &wants.v10,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = with.subgroups + with.matrices + with.bf16,
                               .ppEnabledExtensionNames = names};
    return VULKAN_CALL(CreateDevice, physical, &info, NULL, device);
}
