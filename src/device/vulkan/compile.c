/* From GLSL to a pipeline, by way of shaderc or the disk cache. */
#include "device/gpu/disk_cache.h"
#include "device/vulkan/context.h"

#include <shaderc/shaderc.h>
#include <stdlib.h>

/* Everything besides the source that decides the SPIR-V. Drivers optimise it again themselves, so
 * shaderc's optimiser would only add to the wait. */
#define TOOLCHAIN "shaderc " SHADER_COMPILER_VERSION ", Vulkan 1.2, unoptimised"

#define SPIRV_HEADER_WORDS 5
#define EXECUTION_MODE_WORDS 4
#define OP_EXECUTION_MODE (EXECUTION_MODE_WORDS << 16 | 16)
#define SIGNED_ZERO_INF_NAN_PRESERVE 4461

keel_status vulkan_open_compiler(vulkan_context *context) {
    int64_t pushed = greatest(context->gpu.limits.inline_bytes / 8, GPU_MAX_BUFFERS + 1) * 8;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, (uint32_t)pushed};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .pushConstantRangeCount = 1,
                                       .pPushConstantRanges = &range};
    return VULKAN_CREATE(CreatePipelineLayout, context->device, &info, &context->layout);
}

void vulkan_close_compiler(vulkan_context *context) {
    vk.DestroyPipelineLayout(context->device, context->layout, NULL);
    if (context->compiler) shaderc_compiler_release(context->compiler);
}

/* Repeats for another width the prelude's request to keep NaNs, infinities and signed zeros. */
static void preserve(compiled_code *code, uint32_t width) {
    uint32_t *all = code->bytes;
    size_t count = code->size / sizeof *all;
    for (size_t at = SPIRV_HEADER_WORDS; at < count; at += all[at] >> 16) {
        uint32_t *words = all + at;
        if (words[0] != OP_EXECUTION_MODE || words[2] != SIGNED_ZERO_INF_NAN_PRESERVE) continue;
        memmove(words + EXECUTION_MODE_WORDS, words, (count - at) * sizeof *words);
        words[3] = width;
        code->size += EXECUTION_MODE_WORDS * sizeof *words;
        return;
    }
}

static keel_status take_code(shaderc_compilation_result_t result, uint32_t needs,
                             compiled_code *code) {
    if (shaderc_result_get_compilation_status(result) != shaderc_compilation_status_success) {
        return FAIL(KEEL_ERROR_DEVICE, "%s", shaderc_result_get_error_message(result));
    }
    code->size = shaderc_result_get_length(result);
    code->bytes = malloc(code->size + EXECUTION_MODE_WORDS * sizeof(uint32_t));
    if (!code->bytes) return FAIL_HOST_MEMORY();
    memcpy(code->bytes, shaderc_result_get_bytes(result), code->size);
    if (needs & (NEEDS_F64 | NEEDS_F16_CONVERSIONS)) preserve(code, needs & NEEDS_F64 ? 64 : 16);
    return KEEL_OK;
}

static keel_status translate(vulkan_context *context, const gpu_source *source,
                             compiled_code *code) {
    if (!context->compiler) context->compiler = shaderc_compiler_initialize();
    shaderc_compile_options_t options =
        context->compiler ? shaderc_compile_options_initialize() : NULL;
    if (!options) return FAIL_HOST_MEMORY();
    shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan,
                                           shaderc_env_version_vulkan_1_2);
    shaderc_compilation_result_t result =
        shaderc_compile_into_spv(context->compiler, source->text, strlen(source->text),
                                 shaderc_compute_shader, "kernel", "main", options);
    shaderc_compile_options_release(options);
    if (!result) return FAIL_HOST_MEMORY();
    keel_status status = take_code(result, source->needs, code);
    shaderc_result_release(result);
    return status;
}

static keel_status create_pipeline(vulkan_context *context, compiled_code code, uint32_t needs,
                                   VkPipeline *pipeline) {
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = code.size,
                                       .pCode = code.bytes};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main"},
        .layout = context->layout};
    if (needs & NEEDS_SUBGROUPS)
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
    TRY(VULKAN_CALL(CreateShaderModule, context->device, &module, NULL, &info.stage.module));
    keel_status status = VULKAN_CALL(CreateComputePipelines, context->device, VK_NULL_HANDLE, 1,
                                     &info, NULL, pipeline);
    vk.DestroyShaderModule(context->device, info.stage.module, NULL);
    return status;
}

keel_status vulkan_compile(gpu_device *gpu, const gpu_source *source, void **program) {
    vulkan_context *context = (vulkan_context *)gpu;
    compiled_code code;
    if (!disk_cache_find(TOOLCHAIN, source->text, &code)) {
        TRY(translate(context, source, &code));
        disk_cache_store(TOOLCHAIN, source->text, code);
    }
    VkPipeline *pipeline = malloc(sizeof(VkPipeline));
    keel_status status =
        pipeline ? create_pipeline(context, code, source->needs, pipeline) : FAIL_HOST_MEMORY();
    free(code.bytes);
    if (status == KEEL_OK) {
        *program = pipeline;
    } else {
        free(pipeline);
    }
    return status;
}

void vulkan_discard(gpu_device *gpu, void *program) {
    vk.DestroyPipeline(((vulkan_context *)gpu)->device, *(VkPipeline *)program, NULL);
    free(program);
}
