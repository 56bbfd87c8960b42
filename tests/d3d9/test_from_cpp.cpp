/* The same objects through C++'s view of them: classes with virtual methods. */
#include <csetjmp>
#include <cstdarg>
#include <d3d9.h>

extern "C" {
#include <cmocka.h>
}

static void draws_and_reads_back(void **) {
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    D3DPRESENT_PARAMETERS parameters = {};
    parameters.BackBufferWidth = parameters.BackBufferHeight = 8;
    parameters.SwapEffect = D3DSWAPEFFECT_DISCARD;
    parameters.Windowed = TRUE;
    parameters.Flags = D3DPRESENTFLAG_LOCKABLE_BACKBUFFER;
    IDirect3DDevice9 *device;
    assert_int_equal(
        direct3d->CreateDevice(0, D3DDEVTYPE_HAL, nullptr, D3DCREATE_HARDWARE_VERTEXPROCESSING, &parameters, &device),
        D3D_OK);

    const struct {
        float x, y, z, rhw;
        D3DCOLOR color;
    } point = {3, 0, 0, 1, 0x123456};
    device->SetFVF(D3DFVF_XYZRHW | D3DFVF_DIFFUSE);
    assert_int_equal(device->DrawPrimitiveUP(D3DPT_POINTLIST, 1, &point, sizeof point), D3D_OK);

    IDirect3DSurface9 *target;
    IDirect3DSwapChain9 *chain;
    D3DLOCKED_RECT locked;
    device->GetRenderTarget(0, &target);
    assert_int_equal(target->LockRect(&locked, nullptr, D3DLOCK_READONLY), D3D_OK);
    assert_int_equal(static_cast<D3DCOLOR *>(locked.pBits)[3] & 0xffffff, point.color);
    target->UnlockRect();
    assert_int_equal(target->GetContainer(IID_PPV_ARGS(&chain)), D3D_OK);
    chain->Release();
    target->Release();
    assert_int_equal(device->Release(), 0);
    assert_int_equal(direct3d->Release(), 0);
}

int main() {
    const CMUnitTest tests[] = {cmocka_unit_test(draws_and_reads_back)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
