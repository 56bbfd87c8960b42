/* Loads a library when it is first needed, so that the native library and the command link only libc. */
#pragma once
#include "base/log.h"
#include "base/system/thread.h"
#include <dlfcn.h>

#define DECLARE_LIBRARY_CALL(name) __typeof__(name) *name;
#define FIND_LIBRARY_CALL(name) found = found && (calls.name = (__typeof__(name) *)dlsym(library, #name));

/* Defines the struct `table`, with a pointer for each function that the macro CALLS lists, and `bool table_load(user)`.
 * If the file or one of the functions is missing, the latter logs an error, which says that `user` needs it. */
#define DEFINE_SHARED_LIBRARY(table, file, CALLS) \
    static struct { \
        CALLS(DECLARE_LIBRARY_CALL) \
    } table; \
    static bool table##_is_loaded; \
    static void table##_load_once(void) { \
        __typeof__(table) calls = {0}; \
        void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL); \
        bool found = library; \
        CALLS(FIND_LIBRARY_CALL) \
        (table) = calls; \
        table##_is_loaded = found; \
    } \
    static bool table##_load(const char *user) { \
        static Once once; \
        thread_once(&once, table##_load_once); \
        if (!table##_is_loaded) log_error("%s needs %s, which is not installed or is too old", user, file); \
        return table##_is_loaded; \
    }
