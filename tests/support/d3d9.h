/* A Direct3D 9 device with no window for tests, and short ways to draw with it and to read what it drew. */
#pragma once
#include "base/com.h"
#include <d3d9.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define GIVES(result, ...) assert_int_equal((uint32_t)CALL(__VA_ARGS__), (uint32_t)(result))
#define OK(...) GIVES(D3D_OK, __VA_ARGS__)
#define REFUSED(...) GIVES(D3DERR_INVALIDCALL, __VA_ARGS__)
#define RELEASE(object) CALL(object, Release)

enum { FIXTURE_SIZE = 64 };

/* A square A8R8G8B8 back buffer, with D24S8. */
D3DPRESENT_PARAMETERS fixture_parameters(void);
IDirect3DDevice9 *fixture_create_device(DWORD behavior, D3DPRESENT_PARAMETERS parameters);

/* The device of a DEVICE_TEST. It starts cleared to 0 with depth 1, with lighting and culling off. The test fails if it
 * leaves a reference to the device or to any of its objects. Logged messages are not printed. */
extern IDirect3DDevice9 *device;
int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)
/* The last message that was logged, or "". */
const char *fixture_last_message(void);

/* Of any surface with colours, as A8R8G8B8. The caller frees it with `free`. */
D3DCOLOR *fixture_read_surface(IDirect3DSurface9 *surface);
D3DCOLOR fixture_surface_pixel(IDirect3DSurface9 *surface, uint32_t x, uint32_t y);
/* Of the first render target. */
D3DCOLOR fixture_pixel(uint32_t x, uint32_t y);

bool fixture_colors_match(D3DCOLOR a, D3DCOLOR b, int tolerance);
#define assert_color(actual, expected, tolerance) \
    do { \
        D3DCOLOR found_color = (actual); \
        if (!fixture_colors_match(found_color, expected, tolerance)) \
            fail_msg("the colour is %08x, not %08x", found_color, (D3DCOLOR)(expected)); \
    } while (0)

/* Sets the FVF, and covers the viewport with a square of this colour and depth, with coordinates from 0 to 1. */
void fixture_draw_quad(D3DCOLOR color, float depth);
/* A managed A8R8G8B8 texture of one level. */
IDirect3DTexture9 *fixture_create_texture(uint32_t width, uint32_t height, const D3DCOLOR *pixels);
/* Locks a rectangle, or all, of a level with 32-bit pixels, and fills it. */
void fixture_fill_level(IDirect3DTexture9 *texture, UINT level, const RECT *rect, DWORD lock_flags, D3DCOLOR color);
