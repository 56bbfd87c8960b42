/* Checks for the portable tests, which can't use cmocka: it isn't packaged for Windows. */
#pragma once
#include "kit.h"

#include <stdio.h>

typedef struct {
    const char *name;
    void (*run)(void);
} Case;
#define CASE(name) {#name, name}

static int mistakes;

static inline void expect(const char *what, long got, long wanted) {
    if (got == wanted) return;
    printf("    %s: %ld, not %ld\n", what, got, wanted);
    mistakes++;
}

/* Red, green and blue may each be off by 2. */
static inline void expect_color(int x, int y, DWORD got, DWORD wanted) {
    BOOL near_enough = TRUE;
    for (int shift = 0; shift < 24; shift += 8) near_enough &= abs((BYTE)(got >> shift) - (BYTE)(wanted >> shift)) <= 2;
    if (near_enough) return;
    printf("    pixel %d,%d: %06x, not %06x\n", x, y, (unsigned)got & 0xffffff, (unsigned)wanted);
    mistakes++;
}

/* Returns the exit status. */
static inline int run_cases(const Case *cases, int count, void (*before)(void), void (*after)(void)) {
    int failed = 0;
    for (int i = 0; i < count; i++) {
        mistakes = 0;
        before();
        cases[i].run();
        after();
        printf("%s %s\n", mistakes ? "FAIL" : "ok  ", cases[i].name);
        failed += mistakes > 0;
    }
    printf("%d passed, %d failed\n", count - failed, failed);
    return failed > 0;
}
