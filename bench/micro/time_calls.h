/* Times a cheap call by making it many times. */
#pragma once
#include "base/system/thread.h"
#include <stdio.h>

/* Prints the best of five runs, in which `i` counts the calls. */
#define TIME(name, count, ...) \
    do { \
        uint64_t best = UINT64_MAX; \
        for (int run = 0; run < 5; run++) { \
            uint64_t start = clock_nanoseconds(); \
            for (uint32_t i = 0; i < (count); i++) __VA_ARGS__; \
            uint64_t time = clock_nanoseconds() - start; \
            best = MIN(best, time); \
        } \
        printf("%-36s %9.1f ns\n", name, (double)best / (count)); \
    } while (0)

enum { CALLS = 1000000 };
