/* One level of a reduction: each team turns args.part_length elements of a row into one. The
 * planner repeats it over the parts until one is left, so sums are taken as a tree.
 *
 * A search (SEARCH) writes positions to `result`. Between levels it also writes their values to
 * `best`, and reads the positions back from `origins`.
 *
 * In a pooling, a row is a window. */

#include "kernels/window.h"

#if SEARCH
STRUCT(Item, T value; Index position;);

FN bool is_nan(T x) {
#if LANE_FLOAT
    return isnan(x);
#else
    return false;
#endif
}

/* A NaN beats any number, and the first of equals wins. */
FN Item combine(Item a, Item b, u32 how) {
    bool beats = GREATEST != 0 ? b.value > a.value : b.value < a.value;
    bool ties = a.value == b.value;
    if (is_nan(a.value) || is_nan(b.value)) {
        beats = !is_nan(a.value);
        ties = is_nan(a.value) && is_nan(b.value);
    }
    if (beats || (ties && b.position < a.position)) return b;
    return a;
}
#else
STRUCT(Item, T value;);

FN Item combine(Item a, Item b, u32 how) {
    a.value = COMBINE(a.value, b.value);
    return a;
}
#endif

#if SUBGROUP_SIZE
FN Item exchange_item(Item item, u32 mask) {
    item.value = exchange(item.value, mask);
#if SEARCH
    item.position = INDEX(exchange_bits(U64(item.position), mask));
#endif
    return item;
}
#endif

#include "kernels/team_reduce.h"

FN Item fetch(Context context, Index row, Index start, Index position) {
    Index at = start;
    Index rest = position;
#if INNER_RANK > 1
    UNROLL for (int axis = INNER_RANK - 1; axis > 0; axis--) {
        PEEL(coordinate, rest, args.inner_dims[axis]);
        at += coordinate * STRIDE(source, axis);
    }
#endif
    Item item;
#if SKIPS_PADDING
    item.value = args.identity;
    if (!is_inside(context, window_tap(context, window_of(context, row), position))) return item;
#endif
    item.value = read_source(context, at + rest * STRIDE(source, 0));
#ifdef HAS_origins
    item.position = INDEX(load_origins(context, locate_origins(context, row) + position));
#elif SEARCH
    item.position = position;
#endif
    return item;
}

#if PACKED
/* A pack's elements, combined in pairs. */
FN Item fetch_pack(Context context, Index start, Index position) {
    Pack pack = read_pack_source(context, start + position, INDEX(1));
    Item items[2 * PACK - 1];
    UNROLLED (i, PACK) {
        items[i].value = pack.at[i];
#if SEARCH
        items[i].position = position + i;
#endif
    }
    UNROLLED (i, PACK - 1) items[PACK + i] = combine(items[2u * i], items[2u * i + 1u], 0u);
    return items[2 * PACK - 2];
}
#endif

#if LANE_FLOAT
/* A GPU's division may be 2.5 ulp off. One correction makes the mean of equal numbers exact. */
FN T quotient(T sum, T count) {
    T rough = sum / count;
    EXACT T rest = (sum - rough * count) - LANE(product_error)(rough, count);
    return rest != ZERO && !isnan(rest) && !isinf(rest) ? rough + rest / count : rough;
}
#endif

FN void emit(Context context, Index row, Index part, Item item) {
    Index at = locate_result(context, row) + part;
#if SEARCH
    store_result(context, at, U64(item.position));
#elif COUNTS_TAPS
    write_result(context, at, quotient(item.value, counted_taps(context, window_of(context, row))));
#elif LANE_FLOAT
    write_result(context, at,
                 args.divisor == ONE ? item.value : quotient(item.value, args.divisor));
#else
    write_result(context, at, item.value);
#endif
#ifdef HAS_best
    write_best(context, locate_best(context, row) + part, item.value);
#endif
}

FN void reduce(Context context) {
    Index part = team_number(context);
    PEEL(row, part, args.outer_length);
    Index first = part * args.part_length;
    Index end = least(first + args.part_length, args.inner_length);
    Index start = locate_source(context, row);

    Item item;
    item.value = args.identity;
#if SEARCH
    item.position = args.nowhere;
#endif
#if PACKED
    for (Index i = first + U32(PACK) * team_member(context); i < end;
         i += U32(PACK) * args.team_size) {
        item = combine(item, fetch_pack(context, start, i), 0u);
    }
#else
    for (Index i = first + team_member(context); i < end; i += args.team_size) {
        item = combine(item, fetch(context, row, start, i), 0u);
    }
#endif
    item = team_reduce(context, item, 0u);
    if (first < end && team_member(context) == 0u) emit(context, row, part, item);
}

KERNEL_WITH_SHARED(reduce)
