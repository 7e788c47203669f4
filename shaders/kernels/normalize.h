/* Softmax, layer and RMS normalisation: a team takes each statistic of a row, then writes it.
 * Each member holds KEPT spans of the row in registers; with none, each pass reads the row again.
 * Every form centres an element as (x - centre) - correction. */

#define Item T

#define GREATEST 0u
#define SUM 1u
#define SUM_OF_SQUARES 2u
#define SUM_OF_EXPONENTIALS 3u
#define COUNT_OF_PEAKS 4u

/* Terms are added in runs of this many, which keeps a long row's sum accurate. */
#define RUN 32u

/* The maximum may drop a NaN, which reaches the result through the sum. */
FN T combine(T a, T b, u32 how) { return how == GREATEST ? (b > a ? b : a) : add(a, b); }

#define exchange_item exchange
#include "kernels/team_reduce.h"

/* An invocation takes SPAN neighbours at once, in the first places of a pack. */
#if PACKED
#define SPAN U32(PACK)
#define READ(view, pack, index) pack = read_pack_##view(context, index, STRIDE(view, 0))
#else
#define SPAN 1u
#define READ(view, pack, index) pack.at[0] = read_##view(context, index)
#endif

#if KEPT
STRUCT(Row, Index start; Index count; T centre; T correction; Pack kept[KEPT];);
#else
STRUCT(Row, Index start; Index count; T centre; T correction;);
#endif

/* Where this member's span of that number starts. */
FN Index span_start(Context context, Index span) {
    return (span * args.team_size + team_member(context)) * SPAN;
}

FN Pack fetch(Context context, Index start, Index i) {
    Pack x;
    READ(source, x, start + i * STRIDE(source, 0));
    return x;
}

FN Pack centred(Pack x, T centre, T correction) {
    UNROLLED (j, SPAN) {
        EXACT T moved = (x.at[j] - centre) - correction;
        x.at[j] = moved;
    }
    return x;
}

/* For a logarithm the peaks are counted apart, since their terms of 1 would round the smallest
 * others away. */
FN T term(T x, u32 how) {
#if LOGARITHM
    if (how == COUNT_OF_PEAKS) return x == ZERO ? ONE : ZERO;
    if (x == ZERO) return ZERO;
#endif
#if SOFTMAX
    return how == SUM_OF_EXPONENTIALS ? LANE(exp)(x) : x;
#else
    return how == SUM_OF_SQUARES ? x * x : x;
#endif
}

FN T add_terms(T run, Pack x, u32 how) {
    UNROLLED (j, SPAN) run = combine(run, term(x.at[j], how), how);
    return run;
}

FN T statistic(Context context, Row row, u32 how) {
    T total = how == GREATEST ? MINUS_INFINITY : ZERO;
#if KEPT
    UNROLLED (span, KEPT) {
        if (span_start(context, INDEX(span)) < row.count)
            total = add_terms(total, centred(row.kept[span], row.centre, row.correction), how);
    }
#else
    Index i = span_start(context, INDEX(0));
    while (i < row.count) {
        T run = how == GREATEST ? MINUS_INFINITY : ZERO;
        Index end = least(i + RUN * args.team_size, row.count);
        for (; i < end; i += SPAN * args.team_size) {
            run = add_terms(run, centred(fetch(context, row.start, i), row.centre, row.correction),
                            how);
        }
        total = combine(total, run, how);
    }
#endif
    return team_combine(context, total, how);
}

FN void emit(Context context, Index outer, Index i, Pack x, T divisor) {
#if !SOFTMAX
    UNROLLED (j, SPAN) x.at[j] = x.at[j] / divisor;
#elif !LOGARITHM
    UNROLLED (j, SPAN) x.at[j] = LANE(exp)(x.at[j]) / divisor;
#endif
    Pack other;
#ifdef HAS_weight
    READ(weight, other, locate_weight(context, outer) + i * STRIDE(weight, 0));
    UNROLLED (j, SPAN) x.at[j] = LANE(formula_mul)(x.at[j], other.at[j]);
#endif
#ifdef HAS_bias
    READ(bias, other, locate_bias(context, outer) + i * STRIDE(bias, 0));
    UNROLLED (j, SPAN) x.at[j] = add(x.at[j], other.at[j]);
#endif
    Index at = locate_result(context, outer) + i * STRIDE(result, 0);
#if PACKED
    write_pack_result(context, at, x);
#else
    write_result(context, at, x.at[0]);
#endif
}

FN void normalize_rows(Context context) {
    Index outer = team_number(context);
    Row row;
    row.start = locate_source(context, outer);
    row.count = outer < args.outer_length ? args.count : INDEX(0);
    row.centre = ZERO;
    row.correction = ZERO;
#if KEPT
    UNROLLED (span, KEPT) {
        Index i = span_start(context, INDEX(span));
        UNROLLED (j, SPAN) row.kept[span].at[j] = ZERO;
        if (i < row.count) row.kept[span] = fetch(context, row.start, i);
    }
#endif

#if SOFTMAX
    row.centre = statistic(context, row, GREATEST);
    T divisor = statistic(context, row, SUM_OF_EXPONENTIALS);
#if LOGARITHM
    EXACT T rest = divisor + (statistic(context, row, COUNT_OF_PEAKS) - ONE);
    row.correction = LANE(formula_log1p)(rest);
#endif
#else
#if CENTRED
    /* The second mean is what rounding left of the first. */
    row.centre = statistic(context, row, SUM) / args.count_value;
    row.correction = statistic(context, row, SUM) / args.count_value;
#endif
    T variance = statistic(context, row, SUM_OF_SQUARES) / args.count_value;
    T divisor = LANE(formula_sqrt)(variance + args.epsilon);
#endif

#if KEPT
    UNROLLED (span, KEPT) {
        Index i = span_start(context, INDEX(span));
        if (i < row.count)
            emit(context, outer, i, centred(row.kept[span], row.centre, row.correction), divisor);
    }
#else
    for (Index i = span_start(context, INDEX(0)); i < row.count; i += SPAN * args.team_size) {
        Pack x = fetch(context, row.start, i);
        emit(context, outer, i, centred(x, row.centre, row.correction), divisor);
    }
#endif
}

KERNEL_WITH_SHARED(normalize_rows)
