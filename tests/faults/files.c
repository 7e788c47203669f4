/* The system's calls, which the linker's --wrap sends here. CMakeLists.txt reads the list. */
#include "inject.h"

#include <errno.h>

#define WRAP(name, failure)                                                           \
    __attribute__((visibility("default"))) any_function __real_##name, __wrap_##name; \
    word __wrap_##name(WORDS) {                                                       \
        if (!fault_strikes(FAULT_FILE, #name)) return __real_##name(PASS_WORDS);      \
        errno = EIO;                                                                  \
        return (word)(failure);                                                       \
    }

WRAP(access, -1)
WRAP(fchmod, -1)
WRAP(fopen, 0)
WRAP(fread, 0)
WRAP(fstat, -1)
WRAP(fsync, -1)
WRAP(linkat, -1)
WRAP(mkostemp, -1)
WRAP(mmap, -1)
WRAP(open, -1)
WRAP(opendir, 0)
WRAP(pread, -1)
WRAP(pthread_create, EAGAIN)
WRAP(pwrite, -1)
WRAP(readdir, 0)
WRAP(realpath, 0)
WRAP(rename, -1)
WRAP(stat, -1)
WRAP(write, -1)
