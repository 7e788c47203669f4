/* Text that is written to a stream, and collected in memory. */
#ifndef KEEL_BASE_COMPOSE_H
#define KEEL_BASE_COMPOSE_H

#include <keel/error.h>
#include <stdio.h>

/* False when memory runs out. It need not check its writes to the stream. */
typedef bool text_writer(FILE *stream, const void *user);

/* The text has a NUL after it. The caller frees it, after a failure too. */
keel_status compose_text(text_writer *write, const void *user, char **text, size_t *size);

#endif
