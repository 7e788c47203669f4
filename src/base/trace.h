/* The file that $KEEL_TRACE names, in Chrome's trace event format: a track for each device that is
 * opened, and on it a slice for each command. It is whole JSON after every event. Thread-safe. */
#ifndef KEEL_BASE_TRACE_H
#define KEEL_BASE_TRACE_H

#include <keel/backend.h>

typedef struct trace_label {
    char name[96];
    char operands[160];
    const char *kernel; /* its path under shaders/, or NULL */
} trace_label;

/* Gives a track a number from 1, or 0 if no trace is asked for. */
keel_status trace_open_track(const keel_device_info *info, int *track);

trace_label trace_label_of(const keel_launch *launch);
trace_label trace_label_of_range(const char *name, keel_range range);

/* In seconds. */
double trace_clock(void);

/* An event that cannot be written is left out. */
void trace_event(int track, const trace_label *label, double start, double seconds);

#endif
