/* The options of `rhw fxc`. */
#pragma once
#include "base/arena.h"
#include "base/memory.h"
#include "hlsl/hlsl.h"

typedef struct {
    const char *input, *profile, *entry, *variable;
    const char *object, *listing, *header, *errors, *preprocessed, *depfile; /* Files to write, or null. */
    uint32_t flags, strip_flags, listing_flags;
    uint32_t modes;
    ARRAY_OF(HlslMacro) macros; /* Both lists end with a null. */
    ARRAY_OF(const char *) folders;
    ARRAY_OF(const char *) arguments; /* With response files read. */
    Arena arena;
} FxcOptions;

enum {
    FXC_HELP = 1 << 0,
    FXC_DUMP = 1 << 1,
    FXC_NO_WARNINGS = 1 << 3,
    FXC_SHOW_INCLUDES = 1 << 4,
    FXC_ASSEMBLE = 1 << 2
};

/* Says what is wrong, if it gives false. Free the options in either case. */
bool fxc_read_options(int argc, char **argv, FxcOptions *options);
void fxc_free_options(FxcOptions *options);
void fxc_print_help(void);
/* Prints the message, and gives false. */
bool fxc_fail(const char *format, ...) PRINTF_LIKE(1, 2);
