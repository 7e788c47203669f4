#include "io/output.h"

#include "base/error.h"
#include "io/replacement.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFERS = 4, WRITE_BACK_BYTES = 8 << 20 };

typedef struct buffer {
    uint64_t position;
    size_t size;
    char bytes[OUTPUT_PIECE];
} buffer;

struct output {
    replacement target;
    pthread_t writer;
    bool writer_runs;

    pthread_mutex_t lock; /* for the next four */
    size_t submitted;     /* buffers so far; the caller fills the one after them */
    size_t written;
    bool finished;
    int failure; /* an errno */
    pthread_cond_t changed;

    buffer *ring;
};

/* Returns 0 or an errno. */
static int write_buffer(int descriptor, const buffer *full) {
    for (size_t done = 0; done < full->size;) {
        ssize_t count = pwrite(descriptor, full->bytes + done, full->size - done,
                               (off_t)(full->position + done));
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) done += (size_t)count;
    }
    /* Starts the disk on what is complete, so that the final sync has little left to wait for. */
    uint64_t end = (full->position + full->size) / WRITE_BACK_BYTES * WRITE_BACK_BYTES;
    if (end > full->position) {
        (void)sync_file_range(descriptor, (off_t)(end - WRITE_BACK_BYTES), WRITE_BACK_BYTES,
                              SYNC_FILE_RANGE_WRITE);
    }
    return 0;
}

static void *write_behind(void *argument) {
    output *file = argument;
    pthread_mutex_lock(&file->lock);
    while (!file->failure && (file->written < file->submitted || !file->finished)) {
        if (file->written == file->submitted) {
            pthread_cond_wait(&file->changed, &file->lock);
            continue;
        }
        const buffer *full = &file->ring[file->written % BUFFERS];
        pthread_mutex_unlock(&file->lock);
        int failure = write_buffer(file->target.descriptor, full);
        pthread_mutex_lock(&file->lock);
        file->failure = failure;
        file->written++;
        pthread_cond_signal(&file->changed);
    }
    pthread_mutex_unlock(&file->lock);
    return NULL;
}

/* The writer takes no signals: not the host's, nor the SIGXFSZ that would end the process. */
static keel_status start_writer(output *file) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&file->writer, NULL, write_behind, file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    file->writer_runs = !failure;
    if (!failure) return KEEL_OK;
    return FAIL(KEEL_ERROR_MEMORY, "too little memory, or too many threads, to start the writer");
}

static void finish_writer(output *file) {
    if (!file->writer_runs) return;
    pthread_mutex_lock(&file->lock);
    file->finished = true;
    pthread_cond_signal(&file->changed);
    pthread_mutex_unlock(&file->lock);
    pthread_join(file->writer, NULL);
    file->writer_runs = false;
}

static buffer *current(const output *file) { return &file->ring[file->submitted % BUFFERS]; }

keel_status output_open(const char *path, output **file) {
    *file = malloc(sizeof **file);
    if (!*file) return FAIL_HOST_MEMORY();
    **file = (output){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    TRY(replacement_open(&(*file)->target, path));
    (*file)->ring = calloc(BUFFERS, sizeof(buffer));
    if (!(*file)->ring) return FAIL_HOST_MEMORY();
    return start_writer(*file);
}

uint64_t output_position(const output *file) {
    return current(file)->position + current(file)->size;
}

keel_status output_seek(output *file, uint64_t position) {
    pthread_mutex_lock(&file->lock);
    file->submitted++;
    pthread_cond_signal(&file->changed);
    while (!file->failure && file->submitted - file->written >= BUFFERS) {
        pthread_cond_wait(&file->changed, &file->lock);
    }
    int failure = file->failure;
    pthread_mutex_unlock(&file->lock);
    if (failure) return FAIL(KEEL_ERROR_IO, "%s", strerror(failure));

    current(file)->position = position;
    current(file)->size = 0;
    return KEEL_OK;
}

keel_status output_reserve(output *file, size_t size, void **bytes) {
    if (current(file)->size + size > OUTPUT_PIECE) TRY(output_seek(file, output_position(file)));
    *bytes = current(file)->bytes + current(file)->size;
    current(file)->size += size;
    return KEEL_OK;
}

keel_status output_write(output *file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += OUTPUT_PIECE) {
        size_t piece = size - done < OUTPUT_PIECE ? size - done : OUTPUT_PIECE;
        void *place = NULL;
        TRY(output_reserve(file, piece, &place));
        memcpy(place, (const char *)bytes + done, piece);
    }
    return KEEL_OK;
}

keel_status output_commit(output *file) {
    TRY(output_seek(file, 0));
    finish_writer(file);
    if (file->failure) return FAIL(KEEL_ERROR_IO, "%s", strerror(file->failure));
    return replacement_commit(&file->target);
}

void output_close(output *file) {
    if (!file) return;
    finish_writer(file);
    replacement_close(&file->target);
    pthread_mutex_destroy(&file->lock);
    pthread_cond_destroy(&file->changed);
    free(file->ring);
    free(file);
}
