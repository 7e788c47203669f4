/* Attention for many rows, as two tiled products with an online softmax between them. A workgroup
 * is a grid of DOWN by ACROSS invocations that takes KEYS keys at a time. Each invocation scores
 * four rows against four keys, and keeps those rows' sums for QUADS times four columns.
 *
 * Operands pass through `staged`, DEPTH elements of the inner axis at a time. */

#include "kernels/attention_state.h"

#define DOWN (ROWS / 4)
#define ACROSS (GROUP_SIZE / DOWN)
#define KEYS (4 * ACROSS)
#define QUADS (STRIP / 4 / ACROSS)
#define PLACE_Y (LOCAL_ID / U32(ACROSS))
#define PLACE_X (LOCAL_ID % U32(ACROSS))

/* Queries, then keys; the padding spreads neighbouring keys over the memory's banks. */
#define STEPS (DEPTH / 4)
#define STAGED_QUERY(row, step) workgroup.staged[(row)*U32(STEPS) + (step)]
#define STAGED_KEY(key, step) workgroup.staged[U32(ROWS * STEPS) + (key)*U32(STEPS + 1) + (step)]
#define STAGED_VALUE(key, quad) workgroup.staged[(key)*U32(STRIP / 4) + (quad)]
#define SCORING_SIZE (ROWS * STEPS + KEYS * (STEPS + 1))
#define VALUES_SIZE (DEPTH * STRIP / 4)

/* A vector of `weights` holds one key's for four rows. */
SHARED(Vector staged[SCORING_SIZE > VALUES_SIZE ? SCORING_SIZE : VALUES_SIZE];
       Vector weights[DOWN][KEYS];);

STRUCT(Rows, Row own[4]; Index staged[ROWS * STEPS / GROUP_SIZE];);
STRUCT(Scores, Quad of_key[4];);
STRUCT(Values, Quad at[4][QUADS];);
STRUCT(Sums, Quad peak; Quad total; Values values;); /* the total is of this invocation's keys */

/* The numbers from 0 to `count`, which is a multiple of GROUP_SIZE, shared among the workgroup. */
#define SHARED_OUT(round, count) UNROLLED (round, (count) / GROUP_SIZE)
#define NUMBER(round) ((round)*U32(GROUP_SIZE) + LOCAL_ID)

FN Scores add_staged_products(Context context, Scores products) {
    UNROLLED (step, STEPS) {
        Quad queries[4];
        UNROLLED (i, 4) queries[i] = quad_of(STAGED_QUERY(4u * PLACE_Y + i, step));
        UNROLLED (j, 4) {
            Quad key = quad_of(STAGED_KEY(PLACE_X + j * U32(ACROSS), step));
            UNROLLED (i, 4)
                products.of_key[j].at[i] = add_products(products.of_key[j].at[i], queries[i], key);
        }
    }
    return products;
}

FN Scores score_keys(Context context, Task task, Rows rows, Index first) {
    Scores scores;
    UNROLLED (i, 16) scores.of_key[i / 4u].at[i % 4u] = ZERO;
    u32 step = LOCAL_ID % U32(STEPS);
    Index d = 0u;
    do {
        SHARED_OUT (round, ROWS * STEPS) {
            STAGED_QUERY(NUMBER(round) / U32(STEPS), step) =
                vector_of(query_at(context, rows.staged[round], d + 4u * step));
        }
        SHARED_OUT (round, KEYS * STEPS) {
            u32 key = NUMBER(round) / U32(STEPS);
            STAGED_KEY(key, step) = vector_of(key_at(context, task, first + key, d + 4u * step));
        }
        BARRIER();
        scores = add_staged_products(context, scores);
        BARRIER();
        d += U32(DEPTH);
    } while (d < args.width);
    UNROLLED (j, 4) {
        Index key = first + PLACE_X + j * U32(ACROSS);
        UNROLLED (i, 4)
            scores.of_key[j].at[i] =
                score_of(context, task, rows.own[i], key, scores.of_key[j].at[i]);
    }
    return scores;
}

/* The highest, or else the sum, of what the invocations of this row of the grid give. */
FN Quad combine_across(Context context, Quad own, bool highest) {
#if SUBGROUP_SIZE >= ACROSS
    UNROLL for (u32 mask = 1u; mask < U32(ACROSS); mask *= 2u) {
        UNROLLED (i, 4) {
            T other = exchange(own.at[i], mask);
            own.at[i] = highest ? higher(own.at[i], other) : own.at[i] + other;
        }
    }
#else
    workgroup.staged[LOCAL_ID] = vector_of(own);
    BARRIER();
    UNROLLED (x, ACROSS) {
        Quad other = quad_of(workgroup.staged[PLACE_Y * U32(ACROSS) + x]);
        UNROLLED (i, 4) {
            T sum = x == 0u ? other.at[i] : own.at[i] + other.at[i];
            own.at[i] = highest ? higher(own.at[i], other.at[i]) : sum;
        }
    }
    BARRIER();
#endif
    return own;
}

FN Sums weigh_keys(Context context, Sums sums, Scores scores) {
    Quad peaks = sums.peak;
    UNROLLED (i, 16) peaks.at[i % 4u] = higher(peaks.at[i % 4u], scores.of_key[i / 4u].at[i % 4u]);
    peaks = combine_across(context, peaks, true);
    UNROLLED (i, 4) {
        T scale = rescaling(sums.peak.at[i], peaks.at[i]);
        sums.total.at[i] *= scale;
        UNROLLED (j, 4 * QUADS) sums.values.at[i][j / 4u].at[j % 4u] *= scale;
    }
    sums.peak = peaks;
    UNROLLED (j, 4) {
        Quad weights;
        UNROLLED (i, 4) {
            weights.at[i] = weight_of(scores.of_key[j].at[i], peaks.at[i]);
            sums.total.at[i] += weights.at[i];
        }
        workgroup.weights[PLACE_Y][PLACE_X + j * U32(ACROSS)] = vector_of(weights);
    }
    return sums;
}

FN Values add_staged_value(Context context, Values sums, u32 first, u32 key, bool careful) {
    Quad weights = quad_of(workgroup.weights[PLACE_Y][first + key]);
    UNROLLED (quad, QUADS) {
        Quad value = quad_of(STAGED_VALUE(key, PLACE_X + quad * U32(ACROSS)));
        UNROLLED (i, 16) {
            T sum = sums.at[i / 4u][quad].at[i % 4u];
            sums.at[i / 4u][quad].at[i % 4u] =
                careful ? add_weighted(sum, weights.at[i / 4u], value.at[i % 4u])
                        : multiply_add(weights.at[i / 4u], value.at[i % 4u], sum);
        }
    }
    return sums;
}

/* A hidden key adds zero to a plain sum, unless its value is not finite. Then there is a NaN, and
 * the sum is taken again with care. */
FN Values add_staged_values(Context context, Values before, u32 first) {
    Values sums = before;
    UNROLLED (key, DEPTH) sums = add_staged_value(context, sums, first, key, false);
    T probe = ZERO;
    UNROLLED (i, 16 * QUADS) probe += sums.at[i % 4u][i / 16u].at[i / 4u % 4u];
    if (!isnan(probe)) return sums;
    for (u32 key = 0u; key < U32(DEPTH); key++)
        before = add_staged_value(context, before, first, key, true);
    return before;
}

FN Values add_values(Context context, Task task, Values sums, Index first) {
    u32 done = 0u;
    do {
        SHARED_OUT (round, VALUES_SIZE) {
            u32 key = NUMBER(round) / U32(STRIP / 4);
            u32 quad = NUMBER(round) % U32(STRIP / 4);
            STAGED_VALUE(key, quad) =
                vector_of(value_at(context, task, first + done + key, task.column + 4u * quad));
        }
        BARRIER();
        sums = add_staged_values(context, sums, done);
        BARRIER();
        done += U32(DEPTH);
    } while (done < U32(KEYS));
    return sums;
}

FN void emit(Context context, Task task, Rows rows, Sums sums) {
    UNROLLED (i, 4) {
        UNROLLED (j, 4 * QUADS) {
            Index column = task.column + 4u * (PLACE_X + j / 4u * U32(ACROSS)) + j % 4u;
            State state;
            state.peak = sums.peak.at[i];
            state.total = sums.total.at[i];
            state.value = sums.values.at[i][j / 4u].at[j % 4u];
            if (task.row + 4u * PLACE_Y + i < args.rows && column < args.columns) {
#ifdef HAS_partial
                remember(context, partial_at(context, task, rows.own[i], column, task.split),
                         state);
#else
                finish(context, task, rows.own[i], column, state);
#endif
            }
        }
    }
}

FN void attention_tiled(Context context) {
    Task task = own_task(context);
    Rows rows;
    SHARED_OUT (round, ROWS * STEPS) {
        Row row = row_of(context, task, NUMBER(round) / U32(STEPS));
        rows.staged[round] = query_start(context, task, row);
    }
    Sums sums;
    UNROLLED (i, 4) {
        rows.own[i] = row_of(context, task, 4u * PLACE_Y + i);
        sums.peak.at[i] = MINUS_INFINITY;
        sums.total.at[i] = ZERO;
        UNROLLED (j, 4 * QUADS) sums.values.at[i][j / 4u].at[j % 4u] = ZERO;
    }
    Index first = task.first;
    do {
        sums = weigh_keys(context, sums, score_keys(context, task, rows, first));
        sums.values = add_values(context, task, sums.values, first);
        first += U32(KEYS);
    } while (first < task.end);
    sums.total = combine_across(context, sums.total, false);
    emit(context, task, rows, sums);
}

KERNEL_WITH_SHARED(attention_tiled)
