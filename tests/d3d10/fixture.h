/* A Direct3D 10.1 device for each test, which fails if it leaves a reference to the device or to any of its objects. */
#pragma once
#include "base/com.h"
#include "base/memory.h"
#include <d3d11.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define GIVES(result, call) assert_int_equal((uint32_t)(call), (uint32_t)(result))
#define DO(...) CALL(gpu, __VA_ARGS__)
/* Creates an object that is released after the test. */
#define MAKE(Kind, result, ...) \
    do { \
        GIVES(S_OK, DO(Create##Kind, __VA_ARGS__, (void *)(result))); \
        keep(*(result)); \
    } while (0)
#define BYTES(blob) CALL(blob, GetBufferPointer), CALL(blob, GetBufferSize)

enum { SIDE = 8 };
static ID3D10Device1 *gpu;
static void *kept[64];
static size_t kept_count;

static inline void *keep(void *object) {
    assert_true(object && kept_count < COUNT_OF(kept));
    return kept[kept_count++] = object;
}

static inline void *query(void *object, REFIID iid) {
    void *result;
    return SUCCEEDED(com_query(object, iid, &result)) ? keep(result) : NULL;
}

static void ignore(IGNORED void *context, IGNORED LogLevel level, IGNORED const char *message) {}

static int set_up(IGNORED void **state) {
    log_listen(ignore, NULL);
    return D3D10CreateDevice1(NULL, D3D10_DRIVER_TYPE_WARP, NULL, 0, D3D10_FEATURE_LEVEL_10_1, D3D10_1_SDK_VERSION,
                              &gpu);
}

static int tear_down(IGNORED void **state) {
    while (kept_count) com_release(kept[--kept_count]);
    return (int)DO(Release);
}

static inline ID3D10Buffer *make_buffer(D3D10_USAGE usage, UINT bind, UINT access) {
    ID3D10Buffer *buffer;
    MAKE(Buffer, &buffer, &(D3D10_BUFFER_DESC){64, usage, bind, access, 0}, NULL);
    return buffer;
}

static inline ID3D10Texture2D *make_texture(DXGI_FORMAT format, UINT bind, UINT misc) {
    ID3D10Texture2D *texture;
    D3D10_TEXTURE2D_DESC desc = {SIDE,
                                 SIDE,
                                 1,
                                 1,
                                 format,
                                 {1, 0},
                                 bind ? D3D10_USAGE_DEFAULT : D3D10_USAGE_STAGING,
                                 bind,
                                 bind ? 0 : D3D10_CPU_ACCESS_READ,
                                 misc};
    MAKE(Texture2D, &texture, &desc, NULL);
    return texture;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
