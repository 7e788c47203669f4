/* The text of a specialised kernel. */
#ifndef KEEL_GPU_SOURCE_H
#define KEEL_GPU_SOURCE_H

#include "device/gpu/kernel.h"

typedef struct shader_file {
    const char *path; /* under shaders/ */
    const char *text;
} shader_file;

/* Made by the build; the last has no path. */
extern const shader_file shader_files[];

/* The caller frees `text`, after a failure too. */
keel_status source_build(const kernel *k, bool arguments_inline, char **text);

#endif
