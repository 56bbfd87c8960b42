/* Short ways to compile in a test, and to say what must come of it. */
#pragma once
#include "hlsl/hlsl.h"
#include "support/shader_run.h"
#include <setjmp.h>

#include <cmocka.h>

/* Of the last compilation, whose entry point is main. */
extern Text code, messages;
StatusCode compile(const char *source, const char *profile, uint32_t flags);
void must_compile(const char *source, const char *profile, uint32_t flags);
/* `message` is a part of what must be said. */
void must_refuse(const char *source, const char *profile, const char *message);
/* Compiles, and checks that the listing has each of the parts, up to a null. */
void must_list(const char *source, const char *profile, uint32_t flags, ...);
/* Runs the last compilation. */
RunResult run(uint32_t seed);
/* `before`, then `count` copies of `middle`, then `after`. Each # in `middle` is the copy's number, and each @ the
 * next. */
const char *repeated(const char *before, const char *middle, uint32_t count, const char *after);

#define TEST(name) static void name(__attribute__((unused)) void **state)
