/* See kit.h. */
#include "kit.h"

#include <stdio.h>

IDirect3DDevice9 *device;
IDirect3DSurface9 *target, *depth;
int width, height;

void check(HRESULT result, const char *call) {
    if (SUCCEEDED(result)) return;
    fprintf(stderr, "%s failed: 0x%08x\n", call, (unsigned)result);
    exit(1);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    check(memory ? S_OK : E_OUTOFMEMORY, "calloc");
    return memory;
}

HWND open_window(int window_width, int window_height, BOOL visible) {
#ifdef _WIN32
    DWORD style = WS_POPUP | (visible ? WS_VISIBLE : 0);
    return CreateWindowA("static", "", style, 0, 0, window_width, window_height, NULL, NULL, NULL, NULL);
#else
    (void)window_width, (void)window_height, (void)visible;
    return NULL;
#endif
}

void open_device(int target_width, int target_height) {
    static HWND window;
    if (!window) window = open_window(64, 64, FALSE);
    D3DPRESENT_PARAMETERS present = {
        .BackBufferWidth = 64, .BackBufferHeight = 64, .Windowed = TRUE, .SwapEffect = D3DSWAPEFFECT_DISCARD};
    IDirect3D9 *d3d = Direct3DCreate9(D3D_SDK_VERSION);
    check(d3d ? S_OK : E_FAIL, "Direct3DCreate9");
    CALL(d3d, CreateDevice, 0, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING | D3DCREATE_FPU_PRESERVE,
         &present, &device);
    RELEASE(d3d);

    width = target_width;
    height = target_height;
    DEV(CreateRenderTarget, width, height, D3DFMT_A8R8G8B8, D3DMULTISAMPLE_NONE, 0, FALSE, &target, NULL);
    DEV(CreateDepthStencilSurface, width, height, D3DFMT_D24S8, D3DMULTISAMPLE_NONE, 0, FALSE, &depth, NULL);
    DEV(SetRenderTarget, 0, target);
    DEV(SetDepthStencilSurface, depth);
    STATE(ZENABLE, TRUE);
    STATE(LIGHTING, FALSE);
}

void close_device(void) {
    RELEASE(target);
    RELEASE(depth);
    check(RELEASE(device) ? E_FAIL : S_OK, "The device's last Release");
}

void read_target(DWORD *pixels) {
    IDirect3DSurface9 *copy;
    D3DLOCKED_RECT lock;
    DEV(CreateOffscreenPlainSurface, width, height, D3DFMT_A8R8G8B8, D3DPOOL_SYSTEMMEM, &copy, NULL);
    DEV(GetRenderTargetData, target, copy);
    CALL(copy, LockRect, &lock, NULL, D3DLOCK_READONLY);
    for (int y = 0; y < height; y++)
        memcpy(pixels + y * width, (char *)lock.pBits + y * lock.Pitch, width * sizeof *pixels);
    CALL(copy, UnlockRect);
    RELEASE(copy);
}

static UINT64 random_state = 1;

void seed_random(UINT64 seed) { random_state = seed; }

DWORD random_bits(void) {
    random_state = random_state * 6364136223846793005ull + 1442695040888963407ull;
    return random_state >> 32;
}

float uniform(float low, float high) { return low + (high - low) * (random_bits() >> 8) / 16777216.f; }

DWORD float_bits(float value) {
    DWORD bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static ID3DXBuffer *assemble(const char *text) {
    ID3DXBuffer *code, *errors = NULL;
    HRESULT result = D3DXAssembleShader(text, strlen(text), NULL, NULL, 0, &code, &errors);
    if (FAILED(result) && errors) fprintf(stderr, "%s\n%s", text, (char *)errors->lpVtbl->GetBufferPointer(errors));
    if (errors) RELEASE(errors);
    check(result, "D3DXAssembleShader");
    return code;
}

Shaders make_shaders(const char *vertex_assembly, const char *pixel_assembly) {
    Shaders shaders = {0};
    if (vertex_assembly) {
        ID3DXBuffer *code = assemble(vertex_assembly);
        DEV(CreateVertexShader, code->lpVtbl->GetBufferPointer(code), &shaders.vertex);
        RELEASE(code);
    }
    if (pixel_assembly) {
        ID3DXBuffer *code = assemble(pixel_assembly);
        DEV(CreatePixelShader, code->lpVtbl->GetBufferPointer(code), &shaders.pixel);
        RELEASE(code);
    }
    return shaders;
}

void set_shaders(Shaders shaders) {
    DEV(SetVertexShader, shaders.vertex);
    DEV(SetPixelShader, shaders.pixel);
}

void set_filter(int sampler, D3DTEXTUREFILTERTYPE filter, D3DTEXTUREFILTERTYPE mip) {
    SAMPLER(sampler, MINFILTER, filter);
    SAMPLER(sampler, MAGFILTER, filter == D3DTEXF_ANISOTROPIC ? D3DTEXF_LINEAR : filter);
    SAMPLER(sampler, MIPFILTER, mip);
}

void set_blend(D3DBLEND source, D3DBLEND destination) {
    STATE(ALPHABLENDENABLE, source != D3DBLEND_ONE || destination != D3DBLEND_ZERO);
    STATE(SRCBLEND, source);
    STATE(DESTBLEND, destination);
}
