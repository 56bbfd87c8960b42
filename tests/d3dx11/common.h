/* What the tests of D3DX 11 share. Each test gets a device, and fails if it leaves an object of that device alive. */
#pragma once
#include "support/d3dx.h"
#include <d3dx11.h>

#define DEVICE_TEST(name) cmocka_unit_test_setup_teardown(name, create_device, release_device)
#define RGBA DXGI_FORMAT_R8G8B8A8_UNORM

static ID3D11Device *device;
static ID3D11DeviceContext *context;

static int create_device(void **state IGNORED) {
    warnings_listen();
    return D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0, D3D11_SDK_VERSION, &device, NULL,
                             &context);
}

static int release_device(void **state IGNORED) {
    com_release(context);
    return (int)CALL(device, Release);
}
