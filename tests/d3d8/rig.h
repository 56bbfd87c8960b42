/* A Direct3D 8 device with no window. These tests see only the headers that a program of Direct3D 8 sees. */
#pragma once
#define CINTERFACE
#include <d3dx8.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>

#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)
#define GIVES(result, ...) assert_int_equal((uint32_t)CALL(__VA_ARGS__), (uint32_t)(result))
#define OK(...) GIVES(D3D_OK, __VA_ARGS__)
#define REFUSED(...) GIVES(D3DERR_INVALIDCALL, __VA_ARGS__)
#define RELEASE(object) CALL(object, Release)
#define TEST(name) static void name(__attribute__((unused)) void **state)

enum { RIG_SIZE = 16 };
static const D3DCOLOR RED = 0xffff0000, GREEN = 0xff00ff00, BLUE = 0xff0000ff, WHITE = 0xffffffff;

/* It has mixed vertex processing, and starts cleared with lighting off. A test fails if it leaves a reference. */
extern IDirect3DDevice8 *device8;
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)

D3DPRESENT_PARAMETERS rig_parameters(void);
D3DCOLOR rig_surface_pixel(IDirect3DSurface8 *surface, LONG x, LONG y);
/* The pixel in the middle of the render target. */
D3DCOLOR rig_center(void);
/* Sets an FVF, covers the viewport with this colour and depth, and returns rig_center. */
D3DCOLOR rig_draw(D3DCOLOR color, float depth);
#ifdef __cplusplus
}
#endif
