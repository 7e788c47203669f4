/* Filling tensors from a reader. Pieces are gathered into batches, which the processor's threads
 * read and cast: straight into the tensor on the CPU, and through one small buffer elsewhere. */
#ifndef KEEL_IO_FETCH_H
#define KEEL_IO_FETCH_H

#include "base/dtype.h"
#include "io/reader.h"
#include "tensor/tensor.h"

typedef struct fetcher fetcher;

/* `total` is what the progress counts up to. The caller closes `self`, after a failure too. */
keel_status fetcher_open(keel_reader *reader, keel_device *device, const keel_load_options *options,
                         uint64_t total, fetcher **self);
void fetcher_close(fetcher *self);

/* Fills `tensor`, by the time that fetcher_flush returns, with the reader's tensor `index`. */
keel_status fetcher_fill(fetcher *self, size_t index, const keel_tensor *tensor);

/* Counts bytes that were loaded some other way. */
void fetcher_skip(fetcher *self, uint64_t size);

keel_status fetcher_flush(fetcher *self);

#endif
