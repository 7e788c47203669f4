/* Back ends from shared libraries. */
#include "base/error.h"
#include "device/registry.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static keel_status load(const char *path, const keel_backend **backend) {
    /* Without a slash, dlopen would search the system's folders and not this one. */
    char file[PATH_MAX];
    if (snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path) >= PATH_MAX)
        return FAIL(KEEL_ERROR_ARGUMENT, "the path is too long");
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) return FAIL(KEEL_ERROR_IO, "%s", dlerror());
    __typeof__(keel_plugin) *entry = (__typeof__(keel_plugin) *)dlsym(library, "keel_plugin");
    *backend = entry ? entry() : NULL;
    keel_status status = entry ? registry_add(*backend, true)
                               : FAIL(KEEL_ERROR_FORMAT, "it is no plug-in: it has no keel_plugin");
    if (status != KEEL_OK) dlclose(library);
    return status;
}

const keel_backend *keel_backend_load(const char *path) {
    const keel_backend *backend = NULL;
    keel_status status = path ? error_in(path, load(path, &backend))
                              : FAIL(KEEL_ERROR_ARGUMENT, "backend_load: the path is NULL");
    return status == KEEL_OK ? backend : NULL;
}
