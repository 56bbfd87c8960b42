/* What the tests of D3DX 10 and 11 share. */
#pragma once
#include "base/com.h"
#include "base/memory.h"
#include "support/warnings.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define assert_ok(call) assert_int_equal((HRESULT)(call), S_OK)
/* Also checks that the call logged a message with these words. */
#define assert_refused(call, error, words) \
    (assert_int_equal((HRESULT)(call), (HRESULT)(error)), assert_non_null(strstr(warnings_take(), words)))
#define BYTES_OF(blob) (blob)->lpVtbl->GetBufferPointer(blob)
#define SIZE_OF(blob) (blob)->lpVtbl->GetBufferSize(blob)

/* A 2 x 1 BMP file: red and blue. */
static const uint8_t small_bmp[62] = {
    'B', 'M', [10] = 54, [14] = 40, [18] = 2, [22] = 1, [26] = 1, [28] = 24, [56] = 255, 255};

/* Fails each allocation of `attempt` in turn. It must release what it makes, and return its first error. */
static inline void survive_failed_allocations(HRESULT (*attempt)(void)) {
    for (size_t nth = 1, left = 0; !left; nth++) {
        memory_fail_nth(nth);
        HRESULT result = attempt();
        left = memory_fail_nth(0);
        if (left || result != E_OUTOFMEMORY) assert_ok(result);
    }
}
