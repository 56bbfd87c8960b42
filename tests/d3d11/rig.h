/* A Direct3D 11 device for tests, with a small target, and short ways to make things and to read them. */
#pragma once
#include "base/com.h"
#include <d3d11_4.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define GIVES(result, ...) assert_int_equal((uint32_t)CALL(__VA_ARGS__), (uint32_t)(result))
#define OK(...) GIVES(S_OK, __VA_ARGS__)
#define DO(...) CALL(context, __VA_ARGS__)
/* Creates an object that is released after the test. */
#define MAKE(Kind, result, ...) \
    do { \
        OK(gpu, Create##Kind, __VA_ARGS__, (void *)(result)); \
        rig_keep(*(result)); \
    } while (0)

enum { SIDE = 16, BLACK = 0 };
#define RED 0xff0000ffu
#define GREEN 0xff00ff00u

/* A RIG_TEST starts with `canvas` bound and black, and with a vertex shader whose three vertices cover it. It fails if
 * it leaves a reference to the device. Logged messages are not printed. */
extern ID3D11Device1 *gpu;
extern ID3D11DeviceContext1 *context;
extern ID3D11Resource *canvas;
extern ID3D11RenderTargetView *canvas_view;
int rig_set_up(void **state);
int rig_tear_down(void **state);
#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)
/* The same with a debug device of feature level 11_1. */
#define RIG_TEST_11_1(test) cmocka_unit_test_prestate_setup_teardown(test, rig_set_up, rig_tear_down, "11_1")

/* Returns another interface of an object, which is released after the test. */
void *rig_query(void *object, REFIID iid);
void rig_keep(void *object);
/* Fails unless the newest log message since the previous check contains these words. */
void assert_logged(const char *words);
/* Gives another context the bindings that the immediate context has at the start of a test. */
void rig_prepare(ID3D11DeviceContext1 *other);

ID3DBlob *rig_compile(const char *source, const char *profile);
/* Compiles the function `main`. The profile decides which shader interface the result has. */
void *rig_shader(const char *source, const char *profile);
/* Binds a constant buffer to slot 0, and a pixel shader that outputs its first constant. */
ID3D11Buffer *rig_set_color(ID3D11DeviceContext1 *on, uint32_t color);

void *rig_buffer(UINT bind, UINT misc, UINT stride, const void *data, UINT size);
D3D11_TEXTURE2D_DESC rig_texture_desc(DXGI_FORMAT format, UINT bind);
/* The first bytes of a buffer, or of a row of a 2D texture's subresource. */
void rig_read(void *resource, UINT subresource, UINT row, void *bytes, size_t size);
uint32_t rig_pixel(void *texture, UINT x, UINT y);
