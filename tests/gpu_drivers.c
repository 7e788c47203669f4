/* What a graphics card does and a software driver never will: run late, keep the host's caches
 * apart, run short of memory at a launch, and be lost. This program holds the library's own
 * objects, so it can stand between the back ends and their loaders. */
#include "device/device.h"
#include "device/gpu/device.h"
#include "device/opencl/loader.h"
#include "device/vulkan/context.h"
#include "device/vulkan/features.h"
#include "device/vulkan/loader.h"
#include "support/test.h"
#include "support/workload.h"

#include <conformance/conformance.h>
#include <stdlib.h>
#include <string.h>

static vulkan_functions real_vk;
static opencl_functions real_cl;

/* The loaders' tables are filled when the devices are listed, and can be changed after that. */
#define TEST_OF_DRIVER(name, backend)            \
    static void name##_body(void);               \
    TEST(name) {                                 \
        if (!backend_available(backend)) return; \
        real_vk = vk;                            \
        real_cl = cl;                            \
        name##_body();                           \
    }                                            \
    static void name##_body(void)

static void run_stream_cases(keel_device *device) {
    static const char *const wanted[] = {"transfer/", "write/", "scale/a_long_queue"};
    for (int i = 0; i < COUNT(wanted); i++) {
        int found = 0;
        for (int j = 0; j < conformance_count(); j++) {
            if (strncmp(conformance_name(j).text, wanted[i], strlen(wanted[i])) != 0) continue;
            conformance_text failure;
            ck_assert_msg(conformance_run(j, device, (conformance_effort){.one_in = 1}, &failure),
                          "%s", failure.text);
            found++;
        }
        ck_assert_msg(found > 0, "no case is named %s", wanted[i]);
    }
}

/* Goes round the staging ring many times before it reads anything. */
static void run_ahead_of_the_device(keel_device *device) {
    enum { UPLOADS = 300, LENGTH = 1000 };
    keel_tensor *sum = keel_zeros(device, KEEL_I32, KEEL_SHAPE(LENGTH));
    for (int32_t upload = 1; upload <= UPLOADS; upload++) {
        int32_t values[LENGTH];
        for (int i = 0; i < LENGTH; i++) values[i] = upload;
        sum = keel_add(
            sum, keel_from_bytes(device, KEEL_I32, KEEL_SHAPE(LENGTH), values, sizeof values));
    }
    assert_values(keel_slice(sum, 0, 0, LENGTH, LENGTH - 1), 45150, 45150);
}

static void run_on_late_device(keel_device *device) {
    run_ahead_of_the_device(device);
    run_stream_cases(device);
}

static void expect_loss(keel_device *device, const keel_tensor *x, const char *cause) {
    assert_fails(keel_to_bytes(x, &(float){0}, sizeof(float)), KEEL_ERROR_DEVICE_LOST, cause);
    assert_error(keel_ones(device, KEEL_F32, KEEL_SHAPE(2)), KEEL_ERROR_DEVICE_LOST, cause);
}

static void compute_something(keel_device *device) {
    assert_values(keel_full(device, KEEL_F32, KEEL_SHAPE(), keel_f32(3)), 3);
}

/* ---- Vulkan: a device that starts a batch only when the host waits for it ---- */

static struct {
    VkQueue queue;
    VkSemaphore timeline;
    VkCommandBuffer batches[1024];
    uint64_t held, started;
} late;

static VkResult hold_batch(VkQueue queue, uint32_t count, const VkSubmitInfo *info, VkFence fence) {
    ck_assert(count == 1 && info->commandBufferCount == 1 && !fence);
    late.queue = queue;
    late.timeline = info->pSignalSemaphores[0];
    late.batches[++late.held % 1024] = info->pCommandBuffers[0];
    return VK_SUCCESS;
}

static VkResult start_and_wait(VkDevice device, const VkSemaphoreWaitInfo *wait, uint64_t timeout) {
    ck_assert_msg(wait->pValues[0] <= late.held, "a wait for a batch that was never submitted");
    while (late.started < wait->pValues[0]) {
        const uint64_t number = ++late.started;
        const VkTimelineSemaphoreSubmitInfo timeline = {
            .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
            .signalSemaphoreValueCount = 1,
            .pSignalSemaphoreValues = &number};
        const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                   .pNext = &timeline,
                                   .commandBufferCount = 1,
                                   .pCommandBuffers = &late.batches[number % 1024],
                                   .signalSemaphoreCount = 1,
                                   .pSignalSemaphores = &late.timeline};
        ck_assert_int_eq(real_vk.QueueSubmit(late.queue, 1, &info, VK_NULL_HANDLE), VK_SUCCESS);
    }
    return real_vk.WaitSemaphores(device, wait, timeout);
}

/* ---- Vulkan: mapped memory that the host sees only through a cache of its own ---- */

enum { RING_BYTES = 1 << 16 };
static unsigned char host_cache[RING_BYTES], *device_side;

static VkResult map_cache(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                          VkDeviceSize size, VkMemoryMapFlags flags, void **mapped) {
    *mapped = host_cache;
    return real_vk.MapMemory(device, memory, offset, size, flags, (void **)&device_side);
}

static VkResult flush_cache(VkDevice device, uint32_t count, const VkMappedMemoryRange *range) {
    ck_assert(count == 1 && range->offset + range->size <= RING_BYTES);
    memcpy(device_side + range->offset, host_cache + range->offset, range->size);
    return real_vk.FlushMappedMemoryRanges(device, count, range);
}

static VkResult refill_cache(VkDevice device, uint32_t count, const VkMappedMemoryRange *range) {
    ck_assert(count == 1 && range->offset + range->size <= RING_BYTES);
    const VkResult result = real_vk.InvalidateMappedMemoryRanges(device, count, range);
    memcpy(host_cache + range->offset, device_side + range->offset, range->size);
    return result;
}

TEST_OF_DRIVER(vulkan_is_right_on_a_late_device_with_no_coherent_memory, "vulkan") {
    setenv("KEEL_GPU_TEST", "staging_bytes=65536,coherent=0,inline_bytes=0,unified=0", 1);
    vk.QueueSubmit = hold_batch;
    vk.WaitSemaphores = start_and_wait;
    vk.MapMemory = map_cache;
    vk.FlushMappedMemoryRanges = flush_cache;
    vk.InvalidateMappedMemoryRanges = refill_cache;
    keel_device *device = open_device_or_fail("vulkan", NULL);
    const keel_scope scope = keel_scope_begin();
    run_on_late_device(device);
    keel_scope_end(scope, NULL);
    keel_device_release(device);
}

/* ---- Vulkan: barriers, which validation cannot check for accesses by address ---- */

static int unordered_dispatches, dispatches, submissions;

static void note_barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                         VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t count,
                         const VkMemoryBarrier *memory, uint32_t buffer_count,
                         const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                         const VkImageMemoryBarrier *images) {
    const VkAccessFlags both = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT;
    if (before & after & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT && count == 1 &&
        memory->srcAccessMask & VK_ACCESS_SHADER_WRITE_BIT &&
        (memory->dstAccessMask & both) == both)
        unordered_dispatches = 0;
    real_vk.CmdPipelineBarrier(commands, before, after, flags, count, memory, buffer_count, buffers,
                               image_count, images);
}

static void note_dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    ck_assert_msg(unordered_dispatches++ == 0, "dispatch %d follows another with no barrier",
                  dispatches);
    dispatches++;
    real_vk.CmdDispatch(commands, x, y, z);
}

static VkResult note_submission(VkQueue queue, uint32_t count, const VkSubmitInfo *info,
                                VkFence fence) {
    submissions++;
    return real_vk.QueueSubmit(queue, count, info, fence);
}

static void queue_a_chain(keel_device *device) {
    enum { STEPS = 1000 };
    dispatches = submissions = 0;
    keel_tensor *x = keel_zeros(device, KEEL_I32, KEEL_SHAPE());
    for (int i = 0; i < STEPS; i++) x = keel_cast(x, i % 2 ? KEEL_I32 : KEEL_I64);
    assert_values(x, 0);
    ck_assert_int_gt(dispatches, STEPS);
    ck_assert_msg(submissions > 4 && submissions < STEPS / 10, "%d submissions", submissions);
}

TEST_OF_DRIVER(vulkan_orders_a_long_chain_and_submits_it_in_batches, "vulkan") {
    vk.CmdPipelineBarrier = note_barrier;
    vk.CmdDispatch = note_dispatch;
    vk.QueueSubmit = note_submission;
    on_each_device("vulkan", queue_a_chain);
}

/* ---- Vulkan: what a card offers, and lavapipe does not say that it can do ---- */

static gpu_limits *limits_of(keel_device *device) {
    return &((gpu_device *)device->context)->limits;
}

static void convert_f16_in_hardware(keel_device *device) {
    limits_of(device)->f16 = 1;
    enum { PATTERNS = 1 << 16 };
    keel_device *cpu = keel_device_open("cpu");
    keel_tensor *all =
        keel_bitcast(keel_cast(keel_arange(cpu, KEEL_I32, 0, PATTERNS, 1), KEEL_U16), KEEL_F16);
    keel_tensor *wide = keel_cast(all, KEEL_F32);
    ck_assert(keel_equal(keel_to(keel_cast(keel_to(all, device), KEEL_F32), cpu), wide));
    /* Half-way between each f16 and the next. */
    keel_tensor *ties = keel_mul(
        keel_add(keel_narrow(wide, 0, 0, PATTERNS - 1), keel_narrow(wide, 0, 1, PATTERNS - 1)),
        keel_const(0.5));
    ck_assert(keel_equal(keel_to(keel_cast(keel_to(ties, device), KEEL_F16), cpu),
                         keel_cast(ties, KEEL_F16)));
    keel_device_release(cpu);
}

TEST(vulkan_converts_f16_with_the_instructions_of_a_card) {
    unsetenv("VK_INSTANCE_LAYERS");
    keel_device_info info;
    if (backend_available("vulkan") && keel_device_find("vulkan", &info) == KEEL_OK &&
        info.type == KEEL_DEVICE_SOFTWARE)
        on_each_device(info.id, convert_f16_in_hardware);
}

#if VULKAN_MATRICES
static void multiply_in_the_shapes_of_cards(keel_device *device) {
    static const gpu_matrix shapes[] = {{16, 16, 16}, {16, 8, 16}};
    ck_assert_msg(limits_of(device)->matrices, "%s has no cooperative matrices",
                  keel_device_name(device));
    keel_device *cpu = keel_device_open("cpu");
    keel_tensor *numbers = keel_remainder(keel_arange(cpu, KEEL_I32, 0, 72 * 40, 1), keel_const(7));
    numbers = keel_reshape(numbers, KEEL_SHAPE(72, 40));
    keel_device_release(cpu);
    for (int i = 0; i < COUNT(shapes); i++) {
        limits_of(device)->f16_matrix = shapes[i];
        keel_tensor *x = keel_cast(keel_to(numbers, device), KEEL_F16);
        keel_tensor *product = keel_cast(keel_to(keel_linear(x, x, NULL), cpu), KEEL_I32);
        ck_assert(keel_equal(product, keel_linear(numbers, numbers, NULL)));
    }
}

static bool asks_for_bf16_matrices;

static VkResult note_capabilities(VkDevice device, const VkShaderModuleCreateInfo *info,
                                  const VkAllocationCallbacks *callbacks, VkShaderModule *module) {
    (void)device, (void)callbacks, (void)module;
    const uint32_t capability = 2 << 16 | 17, bf16_matrices = 5118;
    for (const uint32_t *word = info->pCode + 5; *word == capability; word += 2)
        asks_for_bf16_matrices |= word[1] == bf16_matrices;
    return VK_ERROR_UNKNOWN;
}

/* No software driver runs these, so the kernel is only compiled. */
static void compile_for_bf16_matrices(keel_device *device) {
    limits_of(device)->bf16_matrix = (gpu_matrix){16, 16, 16};
    keel_tensor *x = keel_ones(device, KEEL_BF16, KEEL_SHAPE(64, 64));
    vk.CreateShaderModule = note_capabilities;
    assert_error(keel_matmul(x, x), KEEL_ERROR_DEVICE, "vkCreateShaderModule");
    ck_assert(asks_for_bf16_matrices);
}

TEST_LOOP(vulkan_has_kernels_for_the_matrix_units_of_cards, 1 + VULKAN_BF16_MATRICES) {
    unsetenv("VK_INSTANCE_LAYERS");
    setenv("KEEL_GPU_TEST", "software=0", 1);
    on_each_device("vulkan", _i ? compile_for_bf16_matrices : multiply_in_the_shapes_of_cards);
}
#endif

/* ---- Vulkan: unified memory ---- */

static void refuse_copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, uint32_t count,
                        const VkBufferCopy *regions) {
    (void)commands, (void)from, (void)to, (void)count, (void)regions;
    ck_abort_msg("a transfer went through the staging ring");
}

static void transfer_directly(keel_device *device) {
    if (!limits_of(device)->unified) return;
    vk.CmdCopyBuffer = refuse_copy;
    assert_values(keel_neg(keel_from_bytes(device, KEEL_F32, KEEL_SHAPE(), &(float){3}, 4)), -3);
    vk = real_vk;
}

TEST_OF_DRIVER(unified_memory_needs_no_staging, "vulkan") {
    on_each_device("vulkan", transfer_directly);
}

/* ---- Vulkan: a device of the program's own, for which one that Keel has made stands in ---- */

static void adopt_it(keel_device *maker) {
    const vulkan_context *made = maker->context;
    VkPhysicalDevice all[GPU_MAX_DEVICES];
    ck_assert_int_eq(vk.EnumeratePhysicalDevices(vk.instance, &(uint32_t){GPU_MAX_DEVICES}, all),
                     0);
    keel_vulkan_handles own = {all[strtol(strchr(keel_device_id(maker), ':') + 1, NULL, 10)],
                               made->device, 99, made->queue, false};
    ck_assert_ptr_null(keel_vulkan_open(&own, NULL));
    assert_contains(keel_last_error(), "queue family 99");
    own.queue_family = made->queue_family;
    setenv("KEEL_GPU_TEST", "heap_bytes=8388608,block_bytes=1048576", 1);
    keel_device *device = keel_vulkan_open(&own, NULL);
    ck_assert_msg(device, "%s", keel_last_error());
    for (int64_t size = 6 << 20; size > 3 << 20; size -= 1 << 20) {
        keel_tensor *x = keel_ones(device, KEEL_U8, KEEL_SHAPE(size));
        assert_ok(keel_eval(x));
        keel_scope_drop(x);
    }
    float result = 0;
    assert_ok(run_every_primitive(device, 3, &result));
    ck_assert_float_eq(result, 3);
    keel_device_release(device);
}

TEST_OF_DRIVER(an_adopted_vulkan_device_runs_every_primitive_and_gets_its_memory_back, "vulkan") {
    on_each_device("vulkan", adopt_it);
}

/* ---- Vulkan: failures ---- */

static VkResult lose_at_submission(VkQueue queue, uint32_t count, const VkSubmitInfo *info,
                                   VkFence fence) {
    (void)queue, (void)count, (void)info, (void)fence;
    return VK_ERROR_DEVICE_LOST;
}

static VkResult lose_at_wait(VkDevice device, const VkSemaphoreWaitInfo *info, uint64_t timeout) {
    (void)device, (void)info, (void)timeout;
    return VK_ERROR_DEVICE_LOST;
}

static void lose_vulkan(keel_device *device) {
    expect_loss(device, keel_ones(device, KEEL_F32, KEEL_SHAPE()), "the device was lost");
}

TEST_OF_DRIVER(a_lost_vulkan_device_fails_and_opens_again, "vulkan") {
    vk.QueueSubmit = lose_at_submission;
    on_each_device("vulkan", lose_vulkan);
    vk = real_vk;
    vk.WaitSemaphores = lose_at_wait;
    on_each_device("vulkan", lose_vulkan);
    vk = real_vk;
    on_each_device("vulkan", compute_something);
}

static VkDeviceSize largest_allocation;
static int allocations;

static VkResult allocate_little(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
    if (info->allocationSize > largest_allocation) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    allocations++;
    return real_vk.AllocateMemory(device, info, callbacks, memory);
}

static void run_short_on_vulkan(keel_device *device) {
    largest_allocation = 1 << 20;
    vk.AllocateMemory = allocate_little;
    assert_error(keel_ones(device, KEEL_U8, KEEL_SHAPE(2 << 20)), KEEL_ERROR_MEMORY,
                 "vkAllocateMemory");
    keel_tensor *small = keel_ones(device, KEEL_U8, KEEL_SHAPE(1));
    assert_ok(keel_eval(small));
    vk = real_vk;
    assert_values(small, 1);
}

TEST_OF_DRIVER(vulkan_uses_what_memory_is_left, "vulkan") {
    on_each_device("vulkan", run_short_on_vulkan);
}

static void free_and_ask_again(keel_device *device) {
    largest_allocation = UINT64_MAX;
    allocations = 0;
    vk.AllocateMemory = allocate_little;
    for (int i = 0; i < 5; i++) {
        const keel_scope scope = keel_scope_begin();
        assert_ok(keel_tensor_status(keel_ones(device, KEEL_U8, KEEL_SHAPE(100))));
        keel_scope_end(scope, NULL);
        keel_device_trim(device);
    }
    ck_assert_int_eq(allocations, 1);
    vk = real_vk;
}

TEST_OF_DRIVER(vulkan_reuses_a_block_that_queued_work_holds, "vulkan") {
    on_each_device("vulkan", free_and_ask_again);
}

/* ---- OpenCL: a queue that moves only when the host waits ---- */

TEST_OF_DRIVER(opencl_is_right_on_a_late_device, "opencl") {
    setenv("KEEL_GPU_TEST", "staging_bytes=65536,unified=0,prompt=0", 1);
    on_each_device("opencl", run_on_late_device);
}

/* ---- OpenCL: failures ---- */

/* Kernels are counted from 1, and those in this range find no memory. */
static int kernels, first_refused, last_refused;
static cl_event first_event;

static cl_int launch_or_refuse(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                               const size_t *offset, const size_t *global, const size_t *local,
                               cl_uint count, const cl_event *after, cl_event *event) {
    kernels++;
    if (kernels >= first_refused && kernels <= last_refused)
        return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    const cl_int result = real_cl.EnqueueNDRangeKernel(queue, kernel, rank, offset, global, local,
                                                       count, after, event);
    if (kernels == 1) first_event = *event;
    return result;
}

static void refuse_kernels(int first, int last) {
    cl.EnqueueNDRangeKernel = launch_or_refuse;
    kernels = 0;
    first_refused = first;
    last_refused = last;
}

static void run_short_on_opencl(keel_device *device) {
    refuse_kernels(1, INT32_MAX);
    assert_error(keel_ones(device, KEEL_F32, KEEL_SHAPE(2)), KEEL_ERROR_MEMORY,
                 "out of device memory");
    refuse_kernels(0, 0);
    compute_something(device);
}

TEST_OF_DRIVER(opencl_is_usable_after_a_launch_finds_no_memory, "opencl") {
    on_each_device("opencl", run_short_on_opencl);
}

/* Keel tries a launch again when it has cached memory to give back. */
static void refuse_each_kernel_of_a_scatter(keel_device *device) {
    enum { LENGTH = 50000 };
    keel_tensor *zero = keel_zeros(device, KEEL_I32, KEEL_SHAPE(1));
    keel_tensor *indices = keel_zeros(device, KEEL_I32, KEEL_SHAPE(LENGTH));
    keel_tensor *ones = keel_ones(device, KEEL_I32, KEEL_SHAPE(LENGTH));
    for (int refused = 1; refused == 1 || kernels >= refused - 1; refused++) {
        refuse_kernels(0, 0);
        const keel_scope scope = keel_scope_begin();
        keel_ones(device, KEEL_I32, KEEL_SHAPE(5000));
        keel_scope_end(scope, NULL);
        refuse_kernels(refused, refused);
        keel_tensor *sum = keel_scatter_add(zero, 0, indices, ones);
        if (keel_tensor_status(sum) == KEEL_OK) {
            assert_values(sum, LENGTH);
        } else {
            assert_fails(keel_eval(sum), keel_tensor_status(sum), "out of device memory");
        }
    }
}

TEST_OF_DRIVER(a_scatter_that_runs_short_adds_nothing_twice, "opencl") {
    on_each_device("opencl", refuse_each_kernel_of_a_scatter);
}

static cl_int fail_first_event(cl_event event, cl_event_info name, size_t size, void *value,
                               size_t *used) {
    if (event != first_event) return real_cl.GetEventInfo(event, name, size, value, used);
    *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return CL_SUCCESS;
}

static void fail_an_early_kernel(keel_device *device) {
    refuse_kernels(0, 0);
    cl.GetEventInfo = fail_first_event;
    keel_tensor *x = keel_ones(device, KEEL_F32, KEEL_SHAPE());
    keel_zeros(device, KEEL_F32, KEEL_SHAPE());
    expect_loss(device, x, "a queued command");
}

TEST_OF_DRIVER(a_failed_kernel_is_not_hidden_by_the_next, "opencl") {
    on_each_device("opencl", fail_an_early_kernel);
    cl = real_cl;
    on_each_device("opencl", compute_something);
}
