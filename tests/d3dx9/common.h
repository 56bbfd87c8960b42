/* What the D3DX tests share. */
#pragma once
#include "d3dx9/d3dx.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define assert_ok(call) assert_int_equal((HRESULT)(call), D3D_OK)
#define assert_fails(call, error) assert_int_equal((HRESULT)(call), (HRESULT)(error))

/* Compares two objects that are made of floats. */
#define assert_near(actual, ...) \
    for (size_t near_index = 0; near_index < sizeof(actual) / 4; near_index++) \
    assert_true(fabsf(((const float *)&(actual))[near_index] - ((const float *)&(__VA_ARGS__))[near_index]) < 2e-4f)

/* Seeded, between -1 and 1. */
static inline float random_float(void) { return (float)(drand48() * 2 - 1); }
