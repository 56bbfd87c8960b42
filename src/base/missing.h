/* Defines exports that rhw does not implement. They exist because Windows won't start a program that imports a name
 * which its DLL lacks. Only the number of parameters matters, since on 32-bit Windows the callee pops them. */
#pragma once
#include "base/log.h"
#include <windows.h>

#define WORDS_0 void
#define WORDS_1 void *p1 __attribute__((unused))
#define WORDS_2 WORDS_1, void *p2 __attribute__((unused))
#define WORDS_3 WORDS_2, void *p3 __attribute__((unused))
#define WORDS_4 WORDS_3, void *p4 __attribute__((unused))
#define WORDS_5 WORDS_4, void *p5 __attribute__((unused))
#define WORDS_6 WORDS_5, void *p6 __attribute__((unused))
#define WORDS_7 WORDS_6, void *p7 __attribute__((unused))
#define WORDS_8 WORDS_7, void *p8 __attribute__((unused))
#define WORDS_9 WORDS_8, void *p9 __attribute__((unused))
#define WORDS_10 WORDS_9, void *p10 __attribute__((unused))
#define WORDS_11 WORDS_10, void *p11 __attribute__((unused))
#define WORDS_12 WORDS_11, void *p12 __attribute__((unused))
#define WORDS_13 WORDS_12, void *p13 __attribute__((unused))
#define WORDS_14 WORDS_13, void *p14 __attribute__((unused))
#define WORDS_15 WORDS_14, void *p15 __attribute__((unused))
#define WORDS_16 WORDS_15, void *p16 __attribute__((unused))
#define WORDS_17 WORDS_16, void *p17 __attribute__((unused))
#define WORDS_18 WORDS_17, void *p18 __attribute__((unused))
#define WORDS_19 WORDS_18, void *p19 __attribute__((unused))

/* Defines a function of `count` parameters that logs its name and returns E_NOTIMPL. */
#define MISSING(name, count) \
    HRESULT WINAPI name(WORDS_##count); \
    HRESULT WINAPI name(WORDS_##count) { \
        log_error("%s is not implemented", #name); \
        return E_NOTIMPL; \
    }

/* Defines a function that only returns 0, for exports that control or query a tool or a compatibility shim that rhw
 * never has. */
#define WITHOUT_EFFECT(name, count) \
    INT_PTR WINAPI name(WORDS_##count); \
    INT_PTR WINAPI name(WORDS_##count) { return 0; }
