/* The code of examples/generate on a tiny model. ./dev oracle compares it with transformers; this
 * needs no Python, and runs under the sanitizers and the validation layer. */
#include "common/output.h"
#include "generate/generation.h"
#include "generate/tokenizer.h"
#include "weights.h"

#include <stdlib.h>

enum { VOCABULARY = 11, CONTEXT = 9, WIDTH = 6, LAYERS = 2 };

typedef struct form {
    int width, heads, layers, context;
} form;

static const form tiny = {WIDTH, 2, LAYERS, CONTEXT};

/* Every weight but the final norm's bias, if `whole` is false. */
static void write_model(form size, bool whole) {
    static const struct {
        const char *name;
        int in, out; /* in widths; a norm has no `in` */
    } parts[] = {{"ln_1", 0, 1}, {"attn.c_attn", 1, 3}, {"attn.c_proj", 1, 1},
                 {"ln_2", 0, 1}, {"mlp.c_fc", 1, 4},    {"mlp.c_proj", 4, 1}};
    keel_dict *weights = keel_dict_new();
    add_weight(weights, "wte.weight", KEEL_SHAPE(VOCABULARY, size.width));
    add_weight(weights, "wpe.weight", KEEL_SHAPE(size.context, size.width));
    for (int layer = 0; layer < size.layers; layer++)
        for (int i = 0; i < COUNT(parts); i++) {
            const int in = parts[i].in * size.width, out = parts[i].out * size.width;
            char name[64];
            snprintf(name, sizeof name, "h.%d.%s.weight", layer, parts[i].name);
            add_weight(weights, name, in ? KEEL_SHAPE(in, out) : KEEL_SHAPE(out));
            snprintf(name, sizeof name, "h.%d.%s.bias", layer, parts[i].name);
            add_weight(weights, name, KEEL_SHAPE(out));
        }
    add_weight(weights, "ln_f.weight", KEEL_SHAPE(size.width));
    if (whole) add_weight(weights, "ln_f.bias", KEEL_SHAPE(size.width));
    assert_ok(keel_save(temporary_path("model.safetensors"), weights, NULL));
    keel_dict_release(weights);

    char settings[256];
    snprintf(settings, sizeof settings,
             "{\"model_type\": \"gpt2\", \"vocab_size\": %d, \"n_positions\": %d, \"n_embd\": %d, "
             "\"n_layer\": %d, \"n_head\": %d}",
             VOCABULARY, size.context, size.width, size.layers, size.heads);
    write_text("config.json", settings);
}

TEST_ON_DEVICES(cached_steps_agree_with_one_pass_and_copy_and_allocate_nothing) {
    write_model(tiny, true);
    model network;
    assert_ok(model_open(&network, temporary_path(".")));
    assert_ok(model_load(&network, keel_device_id(device), NULL));

    enum { PROMPT = 3 };
    int32_t ids[CONTEXT + 1] = {4, 10, 0};
    generation run;
    assert_ok(generation_begin(&run, &network, (sampling){0}, ids, PROMPT, CONTEXT + 1 - PROMPT));
    uint64_t allocations = 0;
    for (int i = PROMPT; i <= CONTEXT; i++) {
        assert_ok(generation_next(&run, &ids[i]));
        if (i == PROMPT + 1) allocations = keel_device_get_stats(device).allocations;
    }
    ck_assert_uint_eq(keel_device_get_stats(device).allocations, allocations);
    int32_t past_the_end;
    ck_assert_int_ne(generation_next(&run, &past_the_end), KEEL_OK);
    generation_end(&run);

    cache past;
    int64_t likeliest[CONTEXT];
    assert_ok(model_open_cache(&network, CONTEXT, &past));
    keel_tensor *logits =
        model_forward(&network, &past, model_input(&network, ids, CONTEXT), CONTEXT);
    assert_ok(
        keel_to_bytes(keel_argmax(logits, KEEL_AXES(-1), false), likeliest, sizeof likeliest));
    for (int i = PROMPT; i <= CONTEXT; i++) ck_assert_int_eq(ids[i], likeliest[i - 1]);
    ck_assert_uint_eq(keel_device_get_stats(device).copies_on_write, 0);
    ck_assert_uint_eq(keel_device_get_stats(device).fallbacks, 0);
    cache_close(&past);
    model_close(&network);
}

/* What the last token of GPT-2's context costs, with layers of its real shape, and after a first
 * token that compiles. The positions between are skipped: their keys are zeros. */
static keel_device_stats cost_of_a_token(keel_device *device, int layers) {
    enum { GPT2_CONTEXT = 1024 };
    write_model((form){768, 12, layers, GPT2_CONTEXT}, true);
    model network;
    assert_ok(model_open(&network, temporary_path(".")));
    assert_ok(model_load(&network, keel_device_id(device), NULL));
    generation run;
    int32_t token = 1;
    assert_ok(generation_begin(&run, &network, (sampling){0}, &token, 1, GPT2_CONTEXT));
    for (int i = 0; i < 2; i++) assert_ok(generation_next(&run, &token));
    run.past.length = GPT2_CONTEXT - 1;
    const keel_device_stats before = keel_device_get_stats(device);
    assert_ok(generation_next(&run, &token));
    keel_device_stats cost = keel_device_get_stats(device);
    generation_end(&run);
    model_close(&network);
    ck_assert_uint_eq(cost.allocations, before.allocations);
    ck_assert_uint_eq(cost.compiles, before.compiles);
    ck_assert_uint_eq(cost.fallbacks + cost.copies_on_write, 0);
    ck_assert_uint_eq(cost.waits - before.waits, 1);
    cost.launches -= before.launches;
    return cost;
}

static void count_a_layer(keel_device *device) {
    const uint64_t one = cost_of_a_token(device, 1).launches;
    const uint64_t layer = cost_of_a_token(device, 2).launches - one;
    ck_assert_msg(layer > 0 && layer <= 12, "a layer takes %d launches", (int)layer);
}

TEST_LOOP(a_decoded_token_waits_once_and_takes_twelve_launches_a_layer, 4) {
    setenv("KEEL_GPU_TEST", _i / 2 ? "software=0,unified=0" : "", 1);
    on_each_device(test_backends[1 + _i % 2], count_a_layer);
}

TEST_ON_CPU(a_missing_weight_is_named_and_nothing_is_kept) {
    write_model(tiny, false);
    const size_t before = keel_device_get_stats(device).bytes_in_use;
    model network;
    assert_ok(model_open(&network, temporary_path(".")));
    assert_fails(model_load(&network, "cpu", NULL), KEEL_ERROR_NOT_FOUND, "ln_f.bias", "missing");
    model_close(&network);
    ck_assert_uint_eq(keel_device_get_stats(device).bytes_in_use, before);
}

/* Of 8,192 draws, a share's standard deviation is under 0.006. */
static void check_shares(keel_device *device, sampling rule, const double expected[4]) {
    enum { DRAWS = 8192 };
    keel_tensor *odds = TENSOR(device, KEEL_F32, KEEL_SHAPE(4), 1, 4, 0, 2);
    keel_tensor *logits = keel_broadcast_to(keel_log(odds), KEEL_SHAPE(DRAWS, 4));
    static int64_t first[DRAWS], second[DRAWS];
    assert_ok(keel_to_bytes(sample(&rule, logits, 0), first, sizeof first));
    assert_ok(keel_to_bytes(sample(&rule, logits, 1), second, sizeof second));
    for (int token = 0; token < 4; token++) {
        double once = 0, twice = 0;
        for (int i = 0; i < DRAWS; i++) {
            once += first[i] == token;
            twice += first[i] == token && second[i] == token;
        }
        const double share = expected[token], tolerance = share > 0 ? 0.02 : 1e-9;
        ck_assert_double_eq_tol(once / DRAWS, share, tolerance);
        ck_assert_double_eq_tol(twice / DRAWS, share * share, tolerance);
    }
}

TEST_ON_CPU(draws_follow_the_softmax_and_steps_are_independent) {
    check_shares(device, (sampling){0}, (double[]){0, 1, 0, 0});
    check_shares(device, (sampling){.temperature = 1}, (double[]){1. / 7, 4. / 7, 0, 2. / 7});
    check_shares(device, (sampling){.temperature = 0.5, .top_k = 99, .seed = 1},
                 (double[]){1. / 21, 16. / 21, 0, 4. / 21});
    check_shares(device, (sampling){.temperature = 1, .top_k = 2, .seed = UINT64_MAX},
                 (double[]){0, 2. / 3, 0, 1. / 3});
}

TEST(merges_apply_by_rank_then_from_the_left) {
    write_text(
        "vocab.json",
        "{\"a\": 0, \"b\": 1, \"Ġ\": 2, \"ab\": 3, \"aa\": 4, \"Ġaa\": 5, \"<|endoftext|>\": 6}");
    write_text("merges.txt", "\xEF\xBB\xBF#version: 0.2\r\na b\r\na a\r\nĠ aa\r\n");
    tokenizer vocabulary;
    assert_ok(tokenizer_open(&vocabulary, temporary_path(".")));

    const char text[] = "aab aaa<|endoftext|>b";
    const int32_t expected[] = {0, 3, 5, 0, 6, 1};
    token_list tokens;
    assert_ok(tokenizer_encode(&vocabulary, (span){text, sizeof text - 1}, &tokens));
    ck_assert_int_eq((int)tokens.count, COUNT(expected));
    ck_assert_mem_eq(tokens.ids, expected, sizeof expected);
    ck_assert_mem_eq(tokenizer_decode(&vocabulary, 5).bytes, " aa", 3);
    ck_assert_uint_eq(tokenizer_decode(&vocabulary, 7).length, 0);
    free(tokens.ids);

    assert_fails(tokenizer_encode(&vocabulary, (span){"ab\xC3", 3}, &tokens), KEEL_ERROR_ARGUMENT,
                 "not UTF-8", "byte 3");
    free(tokens.ids);
    tokenizer_close(&vocabulary);
}

TEST(output_holds_a_character_until_it_is_whole) {
    char written[32] = "";
    output text = {.stream = fmemopen(written, sizeof written, "w")};
    ck_assert_ptr_nonnull(text.stream);
    output_write(&text, "a\xE2\x82", 3);
    fflush(text.stream);
    ck_assert_str_eq(written, "a");
    output_write(&text, "\xAC\xFF\xE2\x82!\xF0", 6);
    output_finish(&text);
    fclose(text.stream);
    ck_assert_str_eq(written, "a€\uFFFD\uFFFD!\uFFFD");
}
