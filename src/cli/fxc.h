/* The options of `rhw fxc`, as fxc_options.c reads them from the command line for fxc.c. */
#pragma once
#include "base/arena.h"
#include "base/memory.h"
#include "hlsl/hlsl.h"

typedef struct {
    const char *input, *profile, *entry, *variable; /* `variable` is the name of the C array, from /Vn. */
    const char *object, *listing, *header, *errors, *preprocessed, *depfile; /* Files to write, or null. */
    const char *debug_info, *get_private, *get_root_signature;               /* More files to write. */
    const char *set_private, *set_root_signature;                            /* Files to put into the bytecode. */
    uint32_t effect_flags;                                                   /* The bits of HLSL_EFFECT_*. */
    uint32_t flags, strip_flags, listing_flags; /* The bits of HLSL_*, D3DCOMPILER_STRIP_* and D3D_DISASM_*. */
    uint32_t modes;                             /* The bits of FXC_*. */
    ARRAY_OF(HlslMacro) macros;                 /* The macros and the include folders each end with a null entry. */
    ARRAY_OF(const char *) folders;
    ARRAY_OF(const char *) arguments; /* The command line, with each @FILE replaced by the words in that file. */
    Arena arena;
} FxcOptions;

enum {
    FXC_HELP = 1 << 0,
    FXC_DUMP = 1 << 1,
    FXC_ASSEMBLE = 1 << 2,
    FXC_NO_WARNINGS = 1 << 3,
    FXC_SHOW_INCLUDES = 1 << 4,
};

/* Reads the command line into `options`, or prints what is wrong with it and returns false. The caller must free the
 * options in either case. */
bool fxc_read_options(int argc, char **argv, FxcOptions *options);
void fxc_free_options(FxcOptions *options);
void fxc_print_help(void);
/* Reads the file that Windows would open for `path`, or prints why it cannot. `found` gets the file's real path. */
bool fxc_read_file(const char *path, size_t limit, Text *found, Text *contents);
/* Prints the message to standard error and returns false, for use as `return fxc_fail(...)`. */
bool fxc_fail(const char *format, ...) PRINTF_LIKE(1, 2);
