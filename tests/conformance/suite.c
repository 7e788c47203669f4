/* The list of cases. */
#include "conformance.h"
#include "trial.h"

/* One line for each file in cases/. */
/* clang-format off */
#define GROUPS(X) \
    X(transfer) \
    X(fill) \
    X(cast) \
    X(make) \
    X(view) \
    X(arrange) \
    X(write) \
    X(arithmetic) \
    X(fusion) \
    X(elementwise) \
    X(equality) \
    X(random) \
    X(reduce) \
    X(statistics) \
    X(cumsum) \
    X(sort) \
    X(embedding) \
    X(index) \
    X(matmul) \
    X(normalize) \
    X(channels) \
    X(rope) \
    X(attention) \
    X(convolution) \
    X(pooling) \
    X(resize) \
    X(scale)
/* clang-format on */

#define DECLARE(name) extern const case_group name##_group;
GROUPS(DECLARE)
#define ADDRESS(name) &name##_group,
static const case_group *const groups[] = {GROUPS(ADDRESS) NULL};

int conformance_count(void) {
    int count = 0;
    for (const case_group *const *group = groups; *group; group++) count += (*group)->count;
    return count;
}

/* Turns `index` into one within the group that it returns. */
static const case_group *find_group(int *index) {
    const case_group *const *group = groups;
    while (group[1] && *index >= (*group)->count) *index -= (*group++)->count;
    return *group;
}

conformance_text conformance_name(int index) {
    const case_group *group = find_group(&index);
    conformance_text name;
    snprintf(name.text, sizeof name.text, "%s/%s", group->name, group->cases[index].name);
    return name;
}

bool conformance_run(int index, keel_device *device, conformance_effort effort,
                     conformance_text *failure) {
    const case_group *group = find_group(&index);
    return trial_run(group->cases[index], device, effort, failure);
}
