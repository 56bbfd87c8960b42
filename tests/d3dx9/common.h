/* What the D3DX tests share. */
#pragma once
#include "base/memory.h"
#include "support/d3d9.h"
#include <d3dx9.h>
#include <math.h>
#include <stdlib.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define assert_ok(call) assert_int_equal((HRESULT)(call), D3D_OK)
#define assert_fails(call, error) assert_int_equal((HRESULT)(call), (HRESULT)(error))

/* Compares two objects that are made of floats. */
#define assert_near(actual, ...) \
    for (size_t near_index = 0; near_index < sizeof(actual) / 4; near_index++) \
    assert_true(fabsf(((const float *)&(actual))[near_index] - ((const float *)&(__VA_ARGS__))[near_index]) < 2e-4f)

/* Seeded, between -1 and 1. */
static inline float random_float(void) { return (float)(drand48() * 2 - 1); }

#define assert_logged(words) assert_non_null(strstr(fixture_last_message(), words))
#define BYTES_OF(buffer) CALL(buffer, GetBufferPointer)
#define SIZE_OF(buffer) CALL(buffer, GetBufferSize)

/* Fails each allocation of `attempt` in turn. It must release what it makes, and give its first error. */
static inline void survive_failed_allocations(HRESULT (*attempt)(void)) {
    for (size_t nth = 1, left = 0; !left; nth++) {
        memory_fail_nth(nth);
        HRESULT result = attempt();
        left = memory_fail_nth(0);
        if (left || SUCCEEDED(result))
            assert_ok(result);
        else
            assert_true(result == E_OUTOFMEMORY || result == D3DERR_OUTOFVIDEOMEMORY);
    }
}
