/* Loads FreeType, fontconfig and FriBidi when a program first needs them, so that the native library links only libc.
 */
#pragma once
#include "base/log.h"
#include "base/system/thread.h"
#include <dlfcn.h>

#define DECLARE_LIBRARY_CALL(name) __typeof__(name) *name;
#define FIND_LIBRARY_CALL(name) found = found && (calls.name = (__typeof__(name) *)dlsym(library, #name));

/* Defines the struct `table`, with a pointer for each function that the macro CALLS lists, and `bool table_load(void)`.
 * The latter logs an error if the file or one of the functions is missing. */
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
    static bool table##_load(void) { \
        static Once once; \
        thread_once(&once, table##_load_once); \
        if (!table##_is_loaded) log_error("this text needs %s, which is not installed or is too old", file); \
        return table##_is_loaded; \
    }
