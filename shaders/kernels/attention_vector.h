/* Attention for a few rows, as in decoding, GROUP_SIZE keys at a time. Each invocation first scores
 * one key. Then the workgroup is a grid, in which each adds every DOWN-th key to four columns.
 *
 * Unless args.finishes, it leaves its state in `partial`. A last run with no keys then merges
 * args.merged such states, so a growing cache never needs another kernel. */

#include "kernels/attention_state.h"

#define ACROSS (STRIP / 4)
#define DOWN (GROUP_SIZE / ACROSS)

#define PEAK 0u
#define TOTAL 1u

STRUCT(Item, T at[ROWS];);

FN Item combine(Item a, Item b, u32 how) {
    UNROLLED (i, ROWS) a.at[i] = how == PEAK ? higher(a.at[i], b.at[i]) : add(a.at[i], b.at[i]);
    return a;
}

#if SUBGROUP_SIZE
FN Item exchange_item(Item item, u32 mask) {
    UNROLLED (i, ROWS) item.at[i] = exchange(item.at[i], mask);
    return item;
}
#endif

#define TEAM_MEMORY           \
    Item weights[GROUP_SIZE]; \
    Vector values[GROUP_SIZE];
#include "kernels/team_reduce.h"

/* The total is of this invocation's own keys. */
STRUCT(Sums, Item peak; Item total; Quad value[ROWS];);

FN Item score_key(Context context, Task task, Index key) {
    Item scores;
    Index starts[ROWS];
    UNROLLED (i, ROWS) {
        scores.at[i] = ZERO;
        starts[i] = query_start(context, task, row_of(context, task, i));
    }
    for (Index d = 0u; d < args.width && key < task.end; d += 4u) {
        Quad right = key_at(context, task, key, d);
        UNROLLED (i, ROWS)
            scores.at[i] = add_products(scores.at[i], query_at(context, starts[i], d), right);
    }
    UNROLLED (i, ROWS)
        scores.at[i] = score_of(context, task, row_of(context, task, i), key, scores.at[i]);
    return scores;
}

FN Sums weigh_key(Context context, Sums sums, Item scores) {
    Item peaks = team_combine(context, combine(sums.peak, scores, PEAK), PEAK);
    UNROLLED (i, ROWS) {
        T scale = rescaling(sums.peak.at[i], peaks.at[i]);
        scores.at[i] = weight_of(scores.at[i], peaks.at[i]);
        sums.total.at[i] = multiply_add(sums.total.at[i], scale, scores.at[i]);
        UNROLLED (j, 4) sums.value[i].at[j] *= scale;
    }
    sums.peak = peaks;
    workgroup.weights[LOCAL_ID] = scores;
    return sums;
}

FN Sums add_values(Context context, Task task, Sums sums, Index first) {
    u32 count = U32(least(remaining(first, task.end), INDEX(GROUP_SIZE)));
    Index column = task.column + LOCAL_ID % U32(ACROSS) * 4u;
    for (u32 key = LOCAL_ID / U32(ACROSS); key < count; key += U32(DOWN)) {
        Quad values = value_at(context, task, first + key, column);
        Item weights = workgroup.weights[key];
        UNROLLED (i, ROWS) {
            UNROLLED (j, 4)
                sums.value[i].at[j] =
                    add_weighted(sums.value[i].at[j], weights.at[i], values.at[j]);
        }
    }
    return sums;
}

/* Adds up a column of the grid, whose values are in shared memory. */
FN void emit(Context context, Task task, Row row, u32 own, State state) {
    for (u32 y = 0u; y < U32(DOWN); y++) {
        state.value += SHARED_COMPONENT(workgroup.values[y * U32(ACROSS) + own / 4u], own % 4u);
    }
    Index column = task.column + own;
    for (Index i = 0u; i < args.merged; i++)
        state = merge_remembered(context, partial_at(context, task, row, column, task.split + i),
                                 state);
    if (args.finishes != 0u) {
        finish(context, task, row, column, state);
    } else {
        remember(context, partial_at(context, task, row, column, task.split), state);
    }
}

FN void attention_vector(Context context) {
    Task task = own_task(context);
    Sums sums;
    UNROLLED (i, ROWS) {
        sums.peak.at[i] = MINUS_INFINITY;
        sums.total.at[i] = ZERO;
        UNROLLED (j, 4) sums.value[i].at[j] = ZERO;
    }
    Index first = task.first;
    do {
        sums = weigh_key(context, sums, score_key(context, task, first + LOCAL_ID));
        BARRIER();
        sums = add_values(context, task, sums, first);
        BARRIER();
        first += U32(GROUP_SIZE);
    } while (first < task.end);

    Item totals = team_combine(context, sums.total, TOTAL);
    u32 columns = U32(least(args.columns - task.column, INDEX(STRIP)));
    UNROLLED (i, ROWS) {
        workgroup.values[LOCAL_ID] = vector_of(sums.value[i]);
        BARRIER();
        State state;
        state.peak = sums.peak.at[i];
        state.total = totals.at[i];
        state.value = ZERO;
        for (u32 own = LOCAL_ID; own < columns && task.row + i < args.rows; own += U32(GROUP_SIZE))
            emit(context, task, row_of(context, task, i), own, state);
        BARRIER();
    }
}

KERNEL_WITH_SHARED(attention_vector)
