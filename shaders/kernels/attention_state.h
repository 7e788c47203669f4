/* What both forms of attention share. The queries of all the heads that use one head of keys are
 * the rows of one task, so that keys are read once for all of them. A workgroup takes ROWS rows and
 * STRIP columns of the result through one split of the keys. */

STRUCT(Task, Index split; Index outer; Index group; Index row; Index column; Index first;
       Index end;);
STRUCT(Row, Index head; Index query;);

/* Rows past the last repeat it, and are never written. */
FN Row row_of(Context context, Task task, u32 i) {
    Index number = least(task.row + i, args.rows - 1u);
    Row row;
    row.head = task.group * args.heads_per_group + number % args.heads_per_group;
    row.query = number / args.heads_per_group;
    return row;
}

/* One past the last key that a query may see. */
FN Index horizon(Context context, Index query) {
    return remaining(args.causal != 0u ? args.queries - 1u - query : INDEX(0), args.keys);
}

/* Late queries have the most keys, so they start first. */
FN Task own_task(Context context) {
    Index blocks = (args.rows + U32(ROWS - 1)) / U32(ROWS);
    Index split = GROUP_ID;
    PEEL(strip, split, (args.columns + U32(STRIP - 1)) / U32(STRIP));
    PEEL(group, split, args.groups);
    PEEL(block, split, blocks);
    PEEL(outer, split, args.outer_length);
    Task task;
    task.split = split;
    task.outer = outer;
    task.group = group;
    task.row = (blocks - 1u - block) * U32(ROWS);
    task.column = strip * U32(STRIP);
    task.first = args.pass_start + split * args.split_length;
    Index last_query = row_of(context, task, U32(ROWS - 1)).query;
    task.end = least(task.first + args.split_length, horizon(context, last_query));
    return task;
}

FN Index query_start(Context context, Task task, Row row) {
    return locate_q(context, task.outer) + row.head * STRIDE(q, 0) + row.query * STRIDE(q, 1);
}

/* Four elements of a query, a key or a value from that depth or column on, and zeros past its end.
 * So are those of keys that the task does not take. */
FN Quad query_at(Context context, Index start, Index d) {
    return read_some_q(context, start + d * STRIDE(q, 2), STRIDE(q, 2), remaining(d, args.width));
}

FN Quad key_at(Context context, Task task, Index key, Index d) {
    Index at = locate_k(context, task.outer) + task.group * STRIDE(k, 0) + key * STRIDE(k, 1);
    Index left = key < task.end ? remaining(d, args.width) : INDEX(0);
    return read_some_k(context, at + d * STRIDE(k, 2), STRIDE(k, 2), left);
}

FN Quad value_at(Context context, Task task, Index key, Index column) {
    Index at = locate_v(context, task.outer) + task.group * STRIDE(v, 0) + key * STRIDE(v, 1);
    Index left = key < task.end ? remaining(column, args.columns) : INDEX(0);
    return read_some_v(context, at + column * STRIDE(v, 2), STRIDE(v, 2), left);
}

FN T add_products(T sum, Quad a, Quad b) {
    UNROLLED (i, 4) sum = multiply_add(a.at[i], b.at[i], sum);
    return sum;
}

FN T score_of(Context context, Task task, Row row, Index key, T product) {
    if (key >= least(task.end, horizon(context, row.query))) return MINUS_INFINITY;
    T score = LANE(formula_mul)(product, args.scale);
#ifdef HAS_mask
    Index at = locate_mask(context, task.outer) + row.head * STRIDE(mask, 0) +
               row.query * STRIDE(mask, 1) + key * STRIDE(mask, 2);
#if BOOL_MASK
    if (load_mask(context, at) == U64(0)) return MINUS_INFINITY;
#else
    T bias = read_mask(context, at);
    score = is_minus_infinity(bias) ? bias : add(score, bias);
#endif
#endif
    return score;
}

/* It drops a NaN, which reaches the result through its weight. */
FN T higher(T peak, T score) { return score > peak ? score : peak; }

/* A weight is -0 where the key adds nothing, not even a NaN in its value. */
#define HIDDEN_BITS (U64(1) << U32(LANE_BITS - 1))

FN T weight_of(T score, T peak) {
    return is_minus_infinity(score) ? LANE(decode)(HIDDEN_BITS) : LANE(exp)(score - peak);
}

FN T add_weighted(T sum, T weight, T value) {
    return LANE(encode)(weight) == HIDDEN_BITS ? sum : multiply_add(weight, value, sum);
}

/* What turns sums relative to `peak` into sums relative to `raised`. */
FN T rescaling(T peak, T raised) { return peak == raised ? ONE : LANE(exp)(peak - raised); }

/* The online softmax of one element of the result: `total` and `value` sum exp(score - peak), alone
 * and times v. Between launches it is kept in `partial`, as [splits, 3, the result's elements]. */
STRUCT(State, T peak; T total; T value;);

FN void finish(Context context, Task task, Row row, Index column, State state) {
    Index at = locate_result(context, task.outer) + row.head * STRIDE(result, 0) +
               row.query * STRIDE(result, 1) + column * STRIDE(result, 2);
    write_result(context, at, state.total == ZERO ? ZERO : state.value / state.total);
}

#ifdef HAS_partial
FN Index partial_at(Context context, Task task, Row row, Index column, Index split) {
    Index head = task.outer * args.groups * args.heads_per_group + row.head;
    return 3u * split * args.result_length + (head * args.queries + row.query) * args.columns +
           column;
}

FN void remember(Context context, Index at, State state) {
    write_partial(context, at, state.peak);
    write_partial(context, at + args.result_length, state.total);
    write_partial(context, at + 2u * args.result_length, state.value);
}

FN State merge_remembered(Context context, Index at, State state) {
    T other_peak = read_partial(context, at);
    T peak = higher(state.peak, other_peak);
    T own = rescaling(state.peak, peak);
    T other = rescaling(other_peak, peak);
    state.peak = peak;
    state.total = state.total * own + read_partial(context, at + args.result_length) * other;
    state.value = state.value * own + read_partial(context, at + 2u * args.result_length) * other;
    return state;
}
#endif
