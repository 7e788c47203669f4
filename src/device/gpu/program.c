/* Writes a map's steps as source. Values pass between them as bits. */
#include "base/formula.h"
#include "device/gpu/plan.h"

static bool is_formula(const keel_step *step) { return formula_of(step->opcode)->name != NULL; }

static keel_dtype value_dtype(const keel_launch *launch, int value) {
    if (value < launch->input_count) return launch->inputs[value].dtype;
    return launch->with.map.steps[value - launch->input_count].dtype;
}

static keel_cast_mode step_mode(const keel_launch *launch, const keel_step *step) {
    if (step->opcode != KEEL_OP_CAST) return KEEL_CAST_DEFAULT;
    return dtype_effective_mode(value_dtype(launch, step->args[0]), step->dtype,
                                (keel_cast_mode)step->bits);
}

/* A cast is written around its operand, and left out if it would do nothing. */
static void open_cast(FILE *out, keel_dtype from, keel_dtype to, keel_cast_mode mode) {
    fputs(from == to && mode == KEEL_CAST_DEFAULT ? "(" : "cast_bits(", out);
}

static void close_cast(FILE *out, keel_dtype from, keel_dtype to, keel_cast_mode mode) {
    if (from != to || mode != KEEL_CAST_DEFAULT) {
        fprintf(out, ", %uu, %uu, %du", dtype_format(from), dtype_format(to), (int)mode);
    }
    fputs(")", out);
}

static void write_cast(FILE *out, int value, keel_dtype from, keel_dtype to, keel_cast_mode mode) {
    open_cast(out, from, to, mode);
    fprintf(out, "v%d", value);
    close_cast(out, from, to, mode);
}

static void write_formula(FILE *out, const keel_launch *launch, const keel_step *step) {
    bool tests = formula_gives_bool(step->opcode);
    keel_dtype operand = value_dtype(launch, step->args[0]);
    keel_dtype lane = dtype_lane(operand);
    const char *lane_name = keel_dtype_name(lane);
    if (tests) {
        fputs("U64(", out);
    } else {
        open_cast(out, lane, step->dtype, KEEL_CAST_DEFAULT);
        fprintf(out, "encode_%s(", lane_name);
    }
    fprintf(out, "formula_%s_%s(", formula_of(step->opcode)->name, lane_name);
    for (int i = 0; i < formula_arity(step->opcode); i++) {
        fprintf(out, "%sdecode_%s(", i ? ", " : "", lane_name);
        write_cast(out, step->args[i], operand, lane, KEEL_CAST_DEFAULT);
        fputs(")", out);
    }
    fputs(tests ? ") ? 1u : 0u)" : "))", out);
    if (!tests) close_cast(out, lane, step->dtype, KEEL_CAST_DEFAULT);
}

static void write_program(FILE *out, const keel_launch *launch) {
    fputs("#define FOR_EACH_OTHER_INPUT(X)", out);
    for (int i = 1; i < launch->input_count; i++) fprintf(out, " X(v%d)", i);
    fputs("\n#define FOR_EACH_INPUT(X)", out);
    if (launch->input_count > 0) fputs(" X(v0) FOR_EACH_OTHER_INPUT(X)", out);
    fputs("\nFN u64 program(Context context", out);
    for (int i = 0; i < launch->input_count; i++) fprintf(out, ", u64 v%d", i);
    fputs(") {\n", out);

    int value = launch->input_count;
    int constant = 0;
    for (int i = 0; i < launch->with.map.step_count; i++) {
        const keel_step *step = &launch->with.map.steps[i];
        const uint8_t *args = step->args;
        fprintf(out, "    u64 v%d = ", value++);
        switch (step->opcode) {
        case KEEL_OP_CONSTANT: fprintf(out, "args.constants[%d]", constant++); break;
        case KEEL_OP_WHERE:
            fprintf(out, "v%d != U64(0) ? v%d : v%d", args[0], args[1], args[2]);
            break;
        case KEEL_OP_CAST:
            write_cast(out, args[0], value_dtype(launch, args[0]), step->dtype,
                       step_mode(launch, step));
            break;
        default: write_formula(out, launch, step);
        }
        fputs(";\n", out);
    }
    fprintf(out, "    return v%d;\n}\n", value - 1);
}

void program_forget_dtypes(keel_launch *launch) {
    keel_step *steps = launch->with.map.steps;
    for (int i = 0; i < launch->with.map.step_count; i++) {
        if (is_formula(&steps[i])) return;
        if (steps[i].opcode != KEEL_OP_CAST) continue;
        if (value_dtype(launch, steps[i].args[0]) != steps[i].dtype) return;
        if (step_mode(launch, &steps[i]) != KEEL_CAST_DEFAULT) return;
    }
    for (int i = 0; i < launch->with.map.step_count; i++) {
        steps[i].dtype = dtype_of_bits(steps[i].dtype);
        if (steps[i].opcode == KEEL_OP_CAST) steps[i].bits = KEEL_CAST_DEFAULT;
    }
    for (int i = 0; i < launch->input_count; i++)
        launch->inputs[i].dtype = dtype_of_bits(launch->inputs[i].dtype);
    launch->output.dtype = dtype_of_bits(launch->output.dtype);
}

void kernel_program(kernel *k, const keel_launch *launch) {
    uint64_t constants[KEEL_MAX_STEPS];
    int constant_count = 0;
    for (int i = 0; i < launch->with.map.step_count; i++) {
        const keel_step *step = &launch->with.map.steps[i];
        kernel_depend(k, step->opcode << 16 | step->dtype << 8 | step_mode(launch, step));
        kernel_depend(k, (uint32_t)(step->args[0] << 16 | step->args[1] << 8 | step->args[2]));
        if (step->opcode == KEEL_OP_CONSTANT) constants[constant_count++] = step->bits;
        k->rounds_to_f16 |= step->dtype == KEEL_F16 && step->opcode != KEEL_OP_CONSTANT &&
                            i < launch->with.map.step_count - 1;
        if (is_formula(step)) kernel_use_lane(k, value_dtype(launch, step->args[0]));
    }
    if (constant_count) kernel_bits(k, "constants", constants, constant_count);
    k->generate = write_program;
}
