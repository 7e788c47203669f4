/* glibc's open_memstream drops what it has no memory for, and reports no error. */
#include "base/compose.h"

#include "base/error.h"
#include <stdlib.h>
#include <string.h>

typedef struct collected {
    char *text;
    size_t size, capacity;
} collected;

static ssize_t collect(void *user, const char *bytes, size_t size) {
    collected *self = user;
    if (self->size + size >= self->capacity) {
        size_t capacity = 2 * self->size + size + 1;
        char *grown = realloc(self->text, capacity);
        if (!grown) return 0;
        *self = (collected){grown, self->size, capacity};
    }
    memcpy(self->text + self->size, bytes, size);
    self->size += size;
    self->text[self->size] = '\0';
    return (ssize_t)size;
}

keel_status compose_text(text_writer *write, const void *user, char **text, size_t *size) {
    collected result = {0};
    FILE *stream = fopencookie(&result, "w", (cookie_io_functions_t){.write = collect});
    bool written = stream && write(stream, user) && !ferror(stream);
    written = stream && fclose(stream) == 0 && written && result.text;
    *text = result.text;
    *size = result.size;
    return written ? KEEL_OK : FAIL_HOST_MEMORY();
}
