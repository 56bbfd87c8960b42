/* Helpers that compile a shader in a test, and check the result. The entry point is always `main`. */
#pragma once
#include "hlsl/hlsl.h"
#include "support/shader_run.h"
#include <setjmp.h>

#include <cmocka.h>

/* The output and the messages of the latest compilation. */
extern Text code, messages;
StatusCode compile(const char *source, const char *profile, uint32_t flags);
void must_compile(const char *source, const char *profile, uint32_t flags);
/* Checks that the source is refused, with `message` somewhere in the messages. */
void must_refuse(const char *source, const char *profile, const char *message);
/* Compiles, and checks that the listing contains each of the strings that follow, up to a null. */
void must_list(const char *source, const char *profile, uint32_t flags, ...);
/* Runs the bytecode of the latest compilation, on inputs that the seed chooses. */
RunResult run(uint32_t seed);
/* Returns `before`, then `count` copies of `middle`, then `after`. In `middle`, # stands for the copy's number and @
 * for that number plus one. The # of a #define is left alone. */
const char *repeated(const char *before, const char *middle, uint32_t count, const char *after);

#define TEST(name) static void name(__attribute__((unused)) void **state)
