#include "base/trace.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/formula.h"
#include "base/view.h"
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CLOSING "\n]\n"

static struct {
    pthread_mutex_t lock;
    int descriptor, tracks;
    unsigned fork_generation; /* a forked child leaves the file to its parent */
    off_t end;                /* of the last event */
    double origin;
} file = {.lock = PTHREAD_MUTEX_INITIALIZER};

double trace_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Takes the event over, and writes it in place of the closing bracket. */
static void append(json_t *event) {
    char line[2048] = ",\n";
    size_t room = sizeof line - 2 - sizeof CLOSING;
    size_t length = event ? json_dumpb(event, line + 2, room, JSON_REAL_PRECISION(15)) : 0;
    json_decref(event);
    if (length == 0 || length > room || file.fork_generation != fork_generation()) return;
    memcpy(line + 2 + length, CLOSING, sizeof CLOSING);
    size_t size = 2 + length + strlen(CLOSING);
    pthread_mutex_lock(&file.lock);
    if (file.end == 0) line[0] = '[';
    if (pwrite(file.descriptor, line, size, file.end) == (ssize_t)size) file.end += 2 + length;
    pthread_mutex_unlock(&file.lock);
}

/* Devices are opened one at a time. */
keel_status trace_open_track(const keel_device_info *info, int *track) {
    const char *path = secure_getenv("KEEL_TRACE");
    *track = 0;
    if (!path || !*path) return KEEL_OK;
    if (file.tracks == 0) {
        file.descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
        if (file.descriptor < 0)
            return FAIL(KEEL_ERROR_IO, "KEEL_TRACE: cannot create %s: %s", path, strerror(errno));
        if (lseek(file.descriptor, 0, SEEK_SET) < 0) {
            close(file.descriptor);
            return FAIL(KEEL_ERROR_IO, "KEEL_TRACE: %s is a pipe or a terminal; name a file", path);
        }
        file.fork_generation = fork_generation();
        file.origin = trace_clock();
    }
    *track = ++file.tracks;
    append(json_pack("{sssssisis{ss++}}", "name", "thread_name", "ph", "M", "pid", 1, "tid", *track,
                     "args", "name", info->id, " ", info->name));
    return KEEL_OK;
}

void trace_event(int track, const trace_label *label, double start, double seconds) {
    double microseconds = round((start - file.origin) * 1e9) / 1e3;
    append(json_pack("{sssssisisfsfs{ssss*}}", "name", label->name, "ph", "X", "pid", 1, "tid",
                     track, "ts", microseconds, "dur", round(seconds * 1e9) / 1e3, "args",
                     "operands", label->operands, "kernel", label->kernel));
}

static void add_word(char *text, size_t size, const char *before, const char *word) {
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s%s", used ? before : "", word);
}

static const char *step_name(const keel_step *step) {
    if (step->opcode == KEEL_OP_CAST) return "cast";
    return step->opcode == KEEL_OP_WHERE ? "where" : formula_of(step->opcode)->name;
}

/* A map is named after its steps. */
trace_label trace_label_of(const keel_launch *launch) {
    static const char *const primitives[] = {"map",       "reduce",    "gather", "matmul",
                                             "normalize", "attention", "scan",   "sort",
                                             "scatter",   "window"};
    trace_label label = {0};
    bool is_map = launch->primitive == KEEL_PRIMITIVE_MAP;
    for (int i = 0; is_map && i < launch->with.map.step_count; i++) {
        const char *name = step_name(&launch->with.map.steps[i]);
        if (name) add_word(label.name, sizeof label.name, " ", name);
    }
    const char *plain = launch->input_count ? "copy" : "fill";
    if (!*label.name)
        add_word(label.name, sizeof label.name, "", is_map ? plain : primitives[launch->primitive]);
    for (int i = 0; i < launch->input_count; i++) {
        if (launch->inputs[i].buffer)
            add_word(label.operands, sizeof label.operands, ", ",
                     view_text(&launch->inputs[i]).text);
    }
    add_word(label.operands, sizeof label.operands, " -> ", view_text(&launch->output).text);
    return label;
}

trace_label trace_label_of_range(const char *name, keel_range range) {
    trace_label label = {0};
    keel_view view = view_of_range(range);
    add_word(label.name, sizeof label.name, "", name);
    add_word(label.operands, sizeof label.operands, "", view_text(&view).text);
    return label;
}
