#include "keel_ops.h"

#include <string.h>

/* A failed write leaves its destination failed. */
static keel_tensor *written(keel_tensor *destination, const keel_tensor *source) {
    keel_write(destination, 0, 0, source);
    return destination;
}

/* The peers find the positions as well as the values. */
static keel_tensor *largest(const keel_tensor *x, int64_t k) {
    keel_tensor *positions;
    keel_tensor *values = keel_topk(x, -1, k, true, &positions);
    return keel_tensor_status(positions) == KEEL_OK ? values : positions;
}

/* A row's inputs, and its numbers. */
#define A in->x[0]
#define B in->x[1]
#define C in->x[2]
#define N(i) (int)in->numbers.dims[i]
#define PAIR(i) \
    { N(i), N(i) }

#define OPS(X)                                                                                     \
    X(cast, keel_cast(A, in->dtype))                                                               \
    X(cast_into, written(B, keel_cast(A, in->dtype)))                                              \
    X(upload, keel_to(A, in->device))                                                              \
    X(download, keel_to(A, in->host))                                                              \
    X(fill, keel_full(in->device, in->dtype, in->numbers, keel_f64(1.5)))                          \
    X(transpose, keel_contiguous(keel_transpose(A, 0, 1)))                                         \
    X(swap_heads, keel_contiguous(keel_transpose(A, 1, 2)))                                        \
    X(even_columns, keel_contiguous(keel_slice(A, 1, 0, INT64_MAX, 2)))                            \
    X(concat, keel_concat(KEEL_TENSORS(A, B), N(0)))                                               \
    X(exp, keel_exp(A))                                                                            \
    X(tanh, keel_tanh(A))                                                                          \
    X(relu, keel_relu(A))                                                                          \
    X(gelu, keel_gelu(A))                                                                          \
    X(add, keel_add(A, B))                                                                         \
    X(mul, keel_mul(A, B))                                                                         \
    X(add_transposed, keel_add(A, keel_transpose(B, 0, 1)))                                        \
    X(where, keel_where(A, B, C))                                                                  \
    X(swiglu, keel_mul(keel_silu(A), B))                                                           \
    X(chain, keel_mul(keel_relu(keel_add(keel_mul(A, keel_const(2)), keel_const(1))), A))          \
    X(sum_all, keel_sum(A, KEEL_ALL_AXES, false))                                                  \
    X(sum, keel_sum(A, in->numbers, false))                                                        \
    X(mean, keel_mean(A, in->numbers, false))                                                      \
    X(max, keel_max(A, in->numbers, false))                                                        \
    X(argmax, keel_argmax(A, KEEL_AXES(-1), false))                                                \
    X(cumsum, keel_cumsum(A, N(0)))                                                                \
    X(sort, keel_sort(A, N(0), false))                                                             \
    X(topk, largest(A, N(0)))                                                                      \
    X(embedding, keel_embedding(A, B))                                                             \
    X(gather, keel_gather(A, 1, B))                                                                \
    X(scatter_add, keel_scatter_add(A, 1, B, C))                                                   \
    X(softmax, keel_softmax(A, N(0)))                                                              \
    X(layer_norm, keel_layer_norm(A, B, C, 1e-5))                                                  \
    X(rms_norm, keel_rms_norm(A, B, 1e-5))                                                         \
    X(matmul, keel_matmul(A, B))                                                                   \
    X(linear, keel_linear(A, B, C))                                                                \
    X(attention, keel_attention(A, B, C, &(keel_attention_options){.causal = N(0)}))               \
    X(conv, keel_conv2d(A, B, C, &(keel_conv_options){PAIR(0), PAIR(1), .groups = N(2)}))          \
    X(max_pool, keel_max_pool2d(A, N(0), N(0), &(keel_pool_options){PAIR(1), .padding = PAIR(2)})) \
    X(resize, keel_resize(A, N(0), N(1), KEEL_RESIZE_BILINEAR))

#define DEFINE(name, expression) \
    static keel_tensor *op_##name(const operands *in) { return expression; }
OPS(DEFINE)

op_function *find_op(const char *name) {
#define ENTRY(name, expression) {#name, op_##name},
    static const struct {
        const char *name;
        op_function *function;
    } table[] = {OPS(ENTRY)};
    for (size_t i = 0; i < sizeof table / sizeof table[0]; i++)
        if (strcmp(name, table[i].name) == 0) return table[i].function;
    return NULL;
}
