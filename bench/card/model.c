/* Times the code of examples/generate on a folder from plan.py, and prints the lines that
 * report.awk describes. Its first run there makes the weights. Each leaves logits for the peer to
 * check. */
#include "generate/generation.h"
#include "serve.h"

#include <math.h>
#include <unistd.h>

enum { PROMPT = 128, STEPS = 32, TURNS = 3 };

static keel_status make_weights(const json_t *plan) {
    keel_device *cpu = keel_device_open("cpu");
    keel_dict *weights = keel_dict_new();
    const json_t *tensors = json_object_get(plan, "tensors");
    keel_status status = KEEL_OK;
    for (size_t i = 0; i < json_array_size(tensors) && status == KEEL_OK; i++) {
        const json_t *entry = json_array_get(tensors, i);
        const keel_scope scope = keel_scope_begin();
        keel_tensor *x = keel_randn(cpu, KEEL_F32, serve_shape(entry, "shape"), i);
        x = keel_add(keel_mul(x, keel_const(0.02)), keel_const(serve_integer(entry, "mean")));
        status = keel_dict_set(weights, serve_text(entry, "name"), keel_cast(x, serve_dtype(plan)));
        keel_scope_end(scope, NULL);
    }
    if (status == KEEL_OK) status = keel_save("model.safetensors", weights, NULL);
    keel_dict_release(weights);
    keel_device_release(cpu);
    return status;
}

static keel_status save_logits(const model *network, const int32_t *prompt) {
    cache past;
    const keel_scope scope = keel_scope_begin();
    keel_dict *file = keel_dict_new();
    keel_status status = model_open_cache(network, PROMPT, &past);
    if (status == KEEL_OK) {
        const keel_tensor *tokens = model_input(network, prompt, PROMPT);
        status = keel_dict_set(file, "logits", model_forward(network, &past, tokens, 1));
    }
    if (status == KEEL_OK) status = keel_save("logits.safetensors", file, NULL);
    keel_dict_release(file);
    keel_scope_end(scope, NULL);
    cache_close(&past);
    return status;
}

typedef struct times {
    double load, prompt, token;
} times;

static keel_status take_turn(const device_choice *choice, bool is_last, times *best) {
    int32_t prompt[PROMPT], token;
    for (int i = 0; i < PROMPT; i++) prompt[i] = i;
    model network;
    keel_status status = model_open(&network, ".");
    const double start = command_clock();
    if (status == KEEL_OK) status = model_load(&network, choice->spec, &choice->options);
    if (status == KEEL_OK) status = keel_device_sync(network.device);
    const double loaded = command_clock();
    generation run = {0};
    if (status == KEEL_OK)
        status = generation_begin(&run, &network, (sampling){0}, prompt, PROMPT, STEPS + 1);
    if (status == KEEL_OK) status = generation_next(&run, &token);
    const double prompted = command_clock();
    for (int i = 0; i < STEPS && status == KEEL_OK; i++) status = generation_next(&run, &token);
    *best = (times){fmin(best->load, loaded - start), fmin(best->prompt, prompted - loaded),
                    fmin(best->token, (command_clock() - prompted) / STEPS)};
    generation_end(&run);
    if (status == KEEL_OK && is_last) status = save_logits(&network, prompt);
    model_close(&network);
    return status;
}

static keel_status measure(const device_choice *choice, const json_t *plan) {
    keel_status status = access("model.safetensors", F_OK) == 0 ? KEEL_OK : make_weights(plan);
    times best = {INFINITY, INFINITY, INFINITY};
    for (int turn = 1; turn <= TURNS && status == KEEL_OK; turn++)
        status = take_turn(choice, turn == TURNS, &best);
    if (status != KEEL_OK) return status;
    const char *name = serve_text(plan, "name");
    const long long bytes = serve_integer(plan, "bytes");
    printf("%s: load\t%.9f\t%lld\tB across the bus\n", name, best.load, bytes);
    printf("%s: prompt of %d tokens\t%.9f\n", name, PROMPT, best.prompt);
    printf("%s: decode, per token\t%.9f\t%lld\tB\n", name, best.token, bytes);
    return KEEL_OK;
}

int main(int argc, char **argv) {
    const char *folder;
    const device_choice choice = serve_parse(argc, argv, &folder);
    json_t *plan = chdir(folder) == 0 ? json_load_file("plan.json", 0, NULL) : NULL;
    if (!plan) return command_finish(keel_fail(KEEL_ERROR_IO, "%s has no plan.json", folder));
    /* Held open, so that no turn but the first compiles. */
    keel_device *device = keel_device_open_with(choice.spec, &choice.options);
    const int status = command_finish(device ? measure(&choice, plan) : KEEL_ERROR_DEVICE);
    keel_device_release(device);
    json_decref(plan);
    return status;
}
