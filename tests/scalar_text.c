/* Scalars to text and back. */
#include "support/command.h"
#include "support/test.h"

#include <conformance/oracle.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

static void assert_text(keel_text found, const char *expected) {
    ck_assert_str_eq(found.text, expected);
}

static uint64_t parsed(const char *text, keel_dtype dtype) {
    keel_scalar value = {0};
    if (keel_scalar_parse(text, dtype, &value) != KEEL_OK || value.dtype != dtype)
        ck_abort_msg("%s", keel_last_error());
    return value.bits;
}

TEST(text_is_short_and_shows_the_kind) {
    assert_text(keel_scalar_text(keel_f32(0.1F)), "0.1");
    assert_text(keel_scalar_text(keel_f64(0.1F)), "0.10000000149011612");
    assert_text(keel_scalar_text(keel_f16(0.1)), "0.1");
    assert_text(keel_scalar_text(keel_f64(-0.0)), "-0.0");
    assert_text(keel_scalar_text(keel_f64(100)), "100.0");
    assert_text(keel_scalar_text(keel_f64(0.0001)), "0.0001");
    assert_text(keel_scalar_text(keel_f64(0.00001)), "1e-05");
    assert_text(keel_scalar_text(keel_f64(1e16)), "1e+16");
    assert_text(keel_scalar_text(keel_f64(1e23)), "1e+23");
    assert_text(keel_scalar_text(keel_f64(0x1p-1074)), "5e-324");
    assert_text(keel_scalar_text(keel_f64(0x1p-44)), "5.684341886080802e-14");
    assert_text(keel_scalar_text(keel_f64(DBL_MAX)), "1.7976931348623157e+308");
    assert_text(keel_scalar_text(keel_f32(FLT_MAX)), "3.4028235e+38");
    assert_text(keel_scalar_text(keel_bf16(NAN)), "nan");
}

/* Counts from the first digit that is not zero to the last. */
static int significant_digits(const char *text) {
    int count = 0, seen = 0;
    for (const char *c = text; *c && *c != 'e'; c++) {
        if (*c >= '0' && *c <= '9' && (seen || *c != '0')) seen++;
        if (*c >= '1' && *c <= '9') count = seen;
    }
    return count;
}

/* Whether either neighbour with that many digits rounds to the value. */
static bool digits_suffice(keel_scalar value, int digits) {
    const real exact = oracle_decode(value.dtype, value.bits);
    const real unit = powl(10, floorl(log10l(fabsl(exact))) - digits + 1);
    for (int up = 0; up < 2; up++) {
        const real near = (floorl(exact / unit) + up) * unit;
        if (fabsl(near - exact) < oracle_ulp(value.dtype, exact) * 0.499L &&
            oracle_round(value.dtype, near) == exact)
            return true;
    }
    return false;
}

TEST_LOOP(text_reads_back_and_no_shorter_one_would, KEEL_DTYPE_COUNT) {
    const keel_dtype dtype = (keel_dtype)_i;
    const int width = dtype == KEEL_BOOL ? 1 : oracle_width(dtype);
    for (uint64_t i = 0; i < (width <= 16 ? 1U << width : 5000); i++) {
        const keel_scalar value = {dtype,
                                   width <= 16 ? i : i * 0x9E3779B97F4A7C15U >> (64 - width)};
        const keel_text text = keel_scalar_text(value);
        const int digits = oracle_is_float(dtype) ? significant_digits(text.text) : 0;
        if (!oracle_same(dtype, parsed(text.text, dtype), value.bits) ||
            (digits > 1 && digits_suffice(value, digits - 1)))
            ck_abort_msg("%s %#llx is written %s", keel_dtype_name(dtype),
                         (unsigned long long)value.bits, text.text);
    }
}

TEST(parsing_rounds_once) {
    /* Each is nearer to a tie than a double can show. */
    ck_assert_uint_eq(parsed("1.00048828125000000000000001", KEEL_F16), 0x3C01);
    ck_assert_uint_eq(parsed("1.00048828125", KEEL_F16), 0x3C00);
    ck_assert_uint_eq(parsed("-1.00146484374999999999999999", KEEL_F16), 0xBC01);
    ck_assert_uint_eq(parsed("16777217.00000000000000001", KEEL_F32), 0x4B800001);
    ck_assert_uint_eq(parsed("65519.99999999999999999999", KEEL_F16), 0x7BFF);
    ck_assert_uint_eq(parsed("-1e-999", KEEL_F32), 0x80000000);
    ck_assert_uint_eq(parsed("0x1.8p1", KEEL_BF16), 0x4040);
    ck_assert_uint_eq(parsed("-Infinity", KEEL_F16), 0xFC00);
    ck_assert_uint_eq(parsed("9007199254740993", KEEL_I64), (1ULL << 53) + 1);
    ck_assert_uint_eq(parsed("-9223372036854775808", KEEL_I64), 1ULL << 63);
    ck_assert_uint_eq(parsed("+18446744073709551615", KEEL_U64), UINT64_MAX);
}

TEST(parsing_refuses_other_text_and_numbers_out_of_range) {
    static const struct {
        const char *text;
        keel_dtype dtype;
        keel_status status;
    } bad[] = {
        {"", KEEL_F32, KEEL_ERROR_FORMAT},
        {" 1", KEEL_I32, KEEL_ERROR_FORMAT},
        {"1 ", KEEL_F64, KEEL_ERROR_FORMAT},
        {"1,5", KEEL_F32, KEEL_ERROR_FORMAT},
        {"1.0", KEEL_I32, KEEL_ERROR_FORMAT},
        {"-", KEEL_I8, KEEL_ERROR_FORMAT},
        {"1", KEEL_BOOL, KEEL_ERROR_FORMAT},
        {"128", KEEL_I8, KEEL_ERROR_RANGE},
        {"-1", KEEL_U64, KEEL_ERROR_RANGE},
        {"18446744073709551616", KEEL_U64, KEEL_ERROR_RANGE},
        {"9223372036854775808", KEEL_I64, KEEL_ERROR_RANGE},
        {"65520", KEEL_F16, KEEL_ERROR_RANGE},
        {"-1e999", KEEL_F32, KEEL_ERROR_RANGE},
        {"1e309", KEEL_F64, KEEL_ERROR_RANGE},
        {"465", KEEL_F8_E4M3, KEEL_ERROR_RANGE},
        {"inf", KEEL_F8_E4M3, KEEL_ERROR_RANGE},
    };
    keel_scalar value = keel_u8(7);
    for (int i = 0; i < COUNT(bad); i++)
        assert_fails(keel_scalar_parse(bad[i].text, bad[i].dtype, &value), bad[i].status,
                     bad[i].text, keel_dtype_name(bad[i].dtype));
    assert_fails(keel_scalar_parse(NULL, KEEL_U8, &value), KEEL_ERROR_ARGUMENT, "NULL");
    assert_fails(keel_scalar_parse("1", KEEL_DTYPE_COUNT, &value), KEEL_ERROR_DTYPE, "no dtype");
    ck_assert(keel_scalar_equal(value, keel_u8(7)));
}

static FILE *create(const char *path) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    return file;
}

TEST(the_locale_does_not_matter) {
    use_a_decimal_comma();
    assert_text(keel_scalar_text(keel_f64(1234.5)), "1234.5");
    assert_text(keel_scalar_literal(keel_f32(1.5e-20F)), "1.5e-20f");
    ck_assert_uint_eq(parsed("1.5", KEEL_F16), 0x3E00);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}

TEST(literals_have_a_suffix_for_their_type) {
    assert_text(keel_scalar_literal(keel_f32(0.1F)), "0.1f");
    assert_text(keel_scalar_literal(keel_f64(-0.0)), "-0.0");
    assert_text(keel_scalar_literal(keel_u64(42)), "42ULL");
    assert_text(keel_scalar_literal(keel_i64(INT64_MIN)), "(-9223372036854775807LL - 1)");
    assert_text(keel_scalar_literal(keel_f16(1)), "0x3C00");
}

TEST_LOOP(a_compiler_reads_each_literal_as_its_value, 2) {
    const char *source = temporary_path("literals"), *program = temporary_path("program");
    FILE *file = create(source);
    fputs("#include <math.h>\n#include <stdbool.h>\n#include <stdint.h>\n#include <stdio.h>\n"
          "#include <string.h>\nint main(void) {\n",
          file);
    const double numbers[] = {0, -0.0, 1, -1, 0.1, 1e20, -3e-40, 5e-324, INFINITY, -INFINITY, NAN};
    for (keel_dtype dtype = 0; dtype < KEEL_DTYPE_COUNT; dtype++)
        for (int i = 0; i < COUNT(numbers); i++) {
            const keel_scalar value =
                keel_scalar_cast(keel_f64(numbers[i]), dtype, KEEL_CAST_DEFAULT);
            const keel_text literal = keel_scalar_literal(value);
            fprintf(file,
                    "{ %s x = %s; uint64_t bits = %#llx;\n"
                    "if (x == x ? memcmp(&x, &bits, sizeof x) != 0 : %d) puts(\"%s\"); }\n",
                    keel_dtype_c_name(dtype), literal.text, (unsigned long long)value.bits,
                    !isnan(numbers[i]), literal.text);
        }
    fputs("}\n", file);
    fclose(file);
    output_of(run_command(C_COMPILER, _i ? "-xc++" : "-xc", "-pedantic-errors", "-Wconversion",
                          "-Werror", source, "-o", program),
              0);
    ck_assert_str_eq(output_of(run_command(program), 0), "");
}
