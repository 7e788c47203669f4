/* A whole back end, with only the required slots. Its device is a model of a simple accelerator:
 * memory that the host reaches only by copying, and a converter. Keel runs every other op on the
 * CPU.
 *
 *     cc -shared -fPIC toy.c -o toy.so $(pkg-config --cflags --libs keel)
 *     keel check --plugin ./toy.so */
#include <keel/backend.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY ((size_t)1 << 31)

/* What `open` gives, and every other slot gets. Keel makes one call on it at a time. */
typedef struct toy {
    size_t bytes_used;
} toy;

/* What `alloc` gives. To Keel it is only a handle. */
typedef struct toy_buffer {
    size_t size;
    unsigned char bytes[];
} toy_buffer;

static keel_status list(keel_device_info *infos, int capacity, int *count) {
    *count = capacity > 0;
    if (*count == 0) return KEEL_OK;
    snprintf(infos[0].name, sizeof infos[0].name, "Toy accelerator");
    infos[0].type = KEEL_DEVICE_SOFTWARE; /* so that "auto" never picks it */
    infos[0].memory = CAPACITY;
    return KEEL_OK;
}

static keel_status open_device(int index, const keel_device_options *options, void **context) {
    (void)index, (void)options;
    *context = calloc(1, sizeof(toy));
    return *context ? KEEL_OK : keel_fail(KEEL_ERROR_MEMORY, "out of host memory");
}

static void close_device(void *context) { free(context); }

/* After KEEL_ERROR_MEMORY, Keel gives its cached buffers back and asks again. */
static keel_status allocate(void *context, size_t size, void **handle) {
    toy *device = context;
    if (size > CAPACITY - device->bytes_used)
        return keel_fail(KEEL_ERROR_MEMORY, "the toy holds only %zu bytes", CAPACITY);
    toy_buffer *buffer = malloc(sizeof *buffer + size);
    if (!buffer) return keel_fail(KEEL_ERROR_MEMORY, "out of host memory");
    buffer->size = size;
    device->bytes_used += size;
    *handle = buffer;
    return KEEL_OK;
}

static void give_back(void *context, void *handle, size_t size) {
    toy *device = context;
    device->bytes_used -= size;
    free(handle);
}

/* A range counts elements, not bytes. Keel has checked that it lies inside its buffer. */
static unsigned char *element(keel_range range, size_t index) {
    toy_buffer *buffer = range.buffer;
    return buffer->bytes + (range.offset + index) * keel_dtype_size(range.dtype);
}

static size_t size_of(keel_range range) { return range.length * keel_dtype_size(range.dtype); }

static keel_status upload(void *context, keel_range to, const void *from) {
    (void)context;
    memcpy(element(to, 0), from, size_of(to));
    return KEEL_OK;
}

static keel_status download(void *context, void *to, keel_range from) {
    (void)context;
    memcpy(to, element(from, 0), size_of(from));
    return KEEL_OK;
}

/* A scalar's bits are the element as it is stored, which is little-endian. */
static keel_scalar load(keel_range range, size_t index) {
    keel_scalar value = {.dtype = range.dtype};
    memcpy(&value.bits, element(range, index), keel_dtype_size(range.dtype));
    return value;
}

static void store(keel_range range, size_t index, keel_scalar value) {
    memcpy(element(range, index), &value.bits, keel_dtype_size(range.dtype));
}

/* A real device would run a kernel here, which must give the bits that keel_scalar_cast gives. */
static keel_status cast(void *context, keel_range to, keel_range from, keel_cast_mode mode) {
    (void)context;
    for (size_t i = 0; i < to.length; i++)
        store(to, i, keel_scalar_cast(load(from, i), to.dtype, mode));
    return KEEL_OK;
}

static keel_status fill(void *context, keel_range to, keel_scalar value) {
    (void)context;
    for (size_t i = 0; i < to.length; i++) store(to, i, value);
    return KEEL_OK;
}

/* The slots above may queue their work, and this would then wait for it. */
static keel_status synchronise(void *context) {
    (void)context;
    return KEEL_OK;
}

const keel_backend *keel_plugin(void) {
    static const keel_backend backend = {
        .version = KEEL_BACKEND_VERSION,
        .name = "toy",
        .list = list,
        .open = open_device,
        .close = close_device,
        .alloc = allocate,
        .free = give_back,
        .upload = upload,
        .download = download,
        .cast = cast,
        .fill = fill,
        .sync = synchronise,
    };
    return &backend;
}
