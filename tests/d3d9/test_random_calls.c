/* Seeded sequences of calls with arguments that are often wrong: plainly, with each allocation failing in turn, and
 * from several threads. Whatever they do, nothing may leak, and the device must draw properly after a Reset. */
#include "base/memory.h"
#include "base/system/thread.h"
#include "d3d9/objects.h"
#include "format/d3d9.h"
#include <stdlib.h>

typedef enum { TEXTURE, SURFACE, VERTICES, INDICES, BLOCK, QUERY, CHAIN, KINDS } Kind;

typedef struct {
    IDirect3DDevice9 *device;
    uint64_t seed;
    void *objects[KINDS][4];
    bool is_alone; /* Otherwise another thread may draw from whatever this one locks. */
    uint32_t successes;
} Caller;

static uint32_t below(Caller *caller, uint32_t limit) {
    caller->seed = caller->seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((caller->seed >> 32) * limit >> 32);
}

#define ONE_OF(...) \
    ((const uint32_t[]){__VA_ARGS__})[below(caller, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))]

static uint32_t any_number(Caller *caller, uint32_t usual_limit) {
    return below(caller, 16) ? below(caller, usual_limit)
                             : ONE_OF(UINT32_MAX, INT32_MAX, 0x80000000, 0x7fc00000, 65536);
}

static UINT any_size(Caller *caller) { return ONE_OF(1, 4, 8, 8, 8, 13, 64, 64, 0, 100000); }

static D3DFORMAT any_format(Caller *caller) {
    return ONE_OF(D3DFMT_A8R8G8B8, D3DFMT_A8R8G8B8, D3DFMT_X8R8G8B8, D3DFMT_R5G6B5, D3DFMT_L8, D3DFMT_R8G8B8,
                  D3DFMT_G16R16F, D3DFMT_A32B32G32R32F, D3DFMT_V8U8, D3DFMT_DXT1, D3DFMT_DXT5, D3DFMT_ATI1, D3DFMT_ATI2,
                  D3DFMT_YUY2, D3DFMT_P8, D3DFMT_D16, D3DFMT_D24S8, D3DFMT_INTZ, D3DFMT_D32F_LOCKABLE,
                  MAKEFOURCC('N', 'U', 'L', 'L'), MAKEFOURCC('Y', 'V', '1', '2'), below(caller, 120));
}

static RECT *any_rect(Caller *caller, RECT *rect) {
    LONG edges[4];
    for (int i = 0; i < 4; i++) edges[i] = (LONG)(any_number(caller, 5) + (i < 2 ? 0 : 4));
    memcpy(rect, edges, sizeof edges);
    return below(caller, 2) ? rect : NULL;
}

static void *any_object(Caller *caller, Kind kind) {
    return caller->objects[kind][below(caller, COUNT_OF(*caller->objects))];
}

/* Releases an object, and returns its slot. */
static void *free_place(Caller *caller, Kind kind) {
    void **place = &caller->objects[kind][below(caller, COUNT_OF(*caller->objects))];
    if (*place) RELEASE((IUnknown *)*place);
    *place = NULL;
    return place;
}

static D3DPRESENT_PARAMETERS any_parameters(Caller *caller) {
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    parameters.BackBufferWidth = any_size(caller);
    parameters.BackBufferCount = below(caller, 3);
    parameters.MultiSampleType = ONE_OF(0, 0, 4);
    return parameters;
}

static HRESULT create_something(Caller *caller) {
    IDirect3DDevice9 *self = caller->device;
    UINT width = any_size(caller), height = below(caller, 2) ? width : any_size(caller), levels = below(caller, 3);
    DWORD usage = ONE_OF(0, 0, 0, D3DUSAGE_DYNAMIC, D3DUSAGE_RENDERTARGET, D3DUSAGE_DEPTHSTENCIL,
                         D3DUSAGE_AUTOGENMIPMAP, D3DUSAGE_AUTOGENMIPMAP | D3DUSAGE_RENDERTARGET);
    D3DFORMAT format = any_format(caller);
    D3DPOOL pool = ONE_OF(0, 0, 1, 2, 3);
    D3DMULTISAMPLE_TYPE samples = ONE_OF(0, 0, 2, 4);
    D3DPRESENT_PARAMETERS parameters = any_parameters(caller);
    switch (below(caller, 13)) {
    case 0: return CALL(self, CreateCubeTexture, width, levels, usage, format, pool, free_place(caller, TEXTURE), NULL);
    case 1:
        return CALL(self, CreateVolumeTexture, width, height, 3, levels, usage, format, pool,
                    free_place(caller, TEXTURE), NULL);
    case 2:
        return CALL(self, CreateRenderTarget, width, height, format, samples, 0, !samples, free_place(caller, SURFACE),
                    NULL);
    case 3:
        return CALL(self, CreateDepthStencilSurface, width, height, format, samples, 0, 0, free_place(caller, SURFACE),
                    NULL);
    case 4:
        return CALL(self, CreateOffscreenPlainSurface, width, height, format, pool, free_place(caller, SURFACE), NULL);
    case 5: return CALL(self, CreateVertexBuffer, 8 * width, usage, 0, pool, free_place(caller, VERTICES), NULL);
    case 6:
        return CALL(self, CreateIndexBuffer, width, usage, D3DFMT_INDEX16 + levels, pool, free_place(caller, INDICES),
                    NULL);
    case 7: return CALL(self, CreateStateBlock, levels + 1, free_place(caller, BLOCK));
    case 8: return CALL(self, CreateQuery, D3DQUERYTYPE_EVENT + levels, free_place(caller, QUERY));
    case 9: return CALL(self, CreateAdditionalSwapChain, &parameters, free_place(caller, CHAIN));
    case 10: return CALL(self, GetBackBuffer, 0, levels, 0, free_place(caller, SURFACE));
    default:
        return CALL(self, CreateTexture, width, height, levels, usage, format, pool, free_place(caller, TEXTURE), NULL);
    }
}

static HRESULT set_something(Caller *caller) {
    IDirect3DDevice9 *self = caller->device;
    uint32_t index = any_number(caller, 2), type = any_number(caller, 34), value = any_number(caller, 12);
    D3DMATRIX matrix = {.m = {{float_of_bits(value), 1}, {1, 1}, {0, 0, 1}, {0, 0, 0, (float)type}}};
    RECT rect;
    switch (below(caller, 16)) {
    case 0: return CALL(self, SetTextureStageState, index, type, value);
    case 1: return CALL(self, SetSamplerState, index, type / 2, value);
    case 2: return CALL(self, SetTexture, index, any_object(caller, TEXTURE));
    case 3: return CALL(self, SetRenderTarget, index, any_object(caller, SURFACE));
    case 4: return CALL(self, SetDepthStencilSurface, any_object(caller, SURFACE));
    case 5: return CALL(self, SetStreamSource, index, any_object(caller, VERTICES), value, type);
    case 6: return CALL(self, SetIndices, any_object(caller, INDICES));
    case 7: return CALL(self, SetFVF, below(caller, 0x300) | ONE_OF(0, 0, 0x1000, 0xffff0f00));
    case 8: return CALL(self, SetTransform, ONE_OF(D3DTS_WORLD, D3DTS_PROJECTION, type), &matrix);
    case 9: return CALL(self, SetViewport, &(D3DVIEWPORT9){index, value, type, any_size(caller), 0, matrix._11});
    case 10: return CALL(self, SetScissorRect, any_rect(caller, &rect));
    case 11: return CALL(self, SetLight, value, &(D3DLIGHT9){.Type = type % 4, .Range = matrix._11});
    case 12: return CALL(self, LightEnable, value, type % 2);
    case 13:
        return below(caller, 4) ? CALL(self, EndStateBlock, free_place(caller, BLOCK)) : CALL(self, BeginStateBlock);
    default: return CALL(self, SetRenderState, any_number(caller, 210), value);
    }
}

static HRESULT lock_something(Caller *caller) {
    IDirect3DVertexBuffer9 *buffer = any_object(caller, ONE_OF(VERTICES, INDICES));
    IDirect3DSurface9 *surface = any_object(caller, SURFACE);
    DWORD flags = ONE_OF(0, D3DLOCK_DISCARD, D3DLOCK_READONLY, D3DLOCK_NO_DIRTY_UPDATE);
    bool writes = caller->is_alone && flags != D3DLOCK_READONLY;
    D3DLOCKED_RECT locked;
    if (buffer && SUCCEEDED(CALL(buffer, Lock, 0, 0, &locked.pBits, flags))) {
        if (writes) *(uint8_t *)locked.pBits = (uint8_t)below(caller, 256);
        CALL(buffer, Unlock);
    }
    if (!surface || FAILED(CALL(surface, LockRect, &locked, NULL, flags))) return E_FAIL;
    if (writes) memset(locked.pBits, (int)below(caller, 256), (size_t)locked.Pitch);
    return CALL(surface, UnlockRect);
}

static HRESULT use_texture(Caller *caller) {
    IDirect3DTexture9 *texture = any_object(caller, TEXTURE);
    RECT rect;
    if (!texture) return E_FAIL;
    CALL(texture, SetLOD, below(caller, 3));
    if (!below(caller, 4)) CALL(texture, GenerateMipSubLevels);
    if (CALL(texture, GetType) != D3DRTYPE_TEXTURE) return D3D_OK;
    CALL(texture, AddDirtyRect, any_rect(caller, &rect));
    return CALL(texture, GetSurfaceLevel, below(caller, 2), free_place(caller, SURFACE));
}

static HRESULT do_something(Caller *caller) {
    static const float vertices[256] = {-1, -1, 0.5f, 1, 1, -1, 30, 1, 0, 1, 2, 40, 0, 1, 0.5f, 9, -3, 20, 0, 1};
    IDirect3DDevice9 *self = caller->device;
    IDirect3DSurface9 *from = any_object(caller, SURFACE), *to = any_object(caller, SURFACE);
    IDirect3DStateBlock9 *block = any_object(caller, BLOCK);
    IDirect3DQuery9 *query = any_object(caller, QUERY);
    IDirect3DSwapChain9 *chain = any_object(caller, CHAIN);
    RECT first, second, *rect = any_rect(caller, &first), *other = any_rect(caller, &second);
    uint32_t shape = below(caller, 8), number = any_number(caller, 4), count = below(caller, 5);
    switch (below(caller, 18)) {
    case 0: return CALL(self, StretchRect, from, rect, to, other, number);
    case 1: return CALL(self, UpdateSurface, from, rect, to, (POINT *)other);
    case 2: return CALL(self, UpdateTexture, any_object(caller, TEXTURE), any_object(caller, TEXTURE));
    case 3: return CALL(self, GetRenderTargetData, from, to);
    case 4: return CALL(self, ColorFill, to, rect, number);
    case 5: return CALL(self, Clear, 1, (D3DRECT *)rect, shape, number, float_of_bits(number), number);
    case 6: return CALL(self, DrawPrimitive, shape, number, count);
    case 7: return CALL(self, DrawIndexedPrimitive, shape, (INT)number, 0, 8, any_number(caller, 4), count);
    case 8:
        return chain ? CALL(chain, Present, rect, other, NULL, NULL, 0) : CALL(self, Present, rect, other, NULL, NULL);
    case 9: return CALL(self, GetFrontBufferData, 0, to);
    case 10: return !block ? E_FAIL : count ? CALL(block, Apply) : CALL(block, Capture);
    case 11:
        return !query ? E_FAIL : count ? CALL(query, Issue, count) : CALL(query, GetData, &number, sizeof number, 0);
    case 12: return count ? CALL(self, EvictManagedResources) : CALL(self, SetRenderState, D3DRS_POINTSIZE, 0x7fa05000);
    case 13: return lock_something(caller);
    case 14: return use_texture(caller);
    default: return CALL(self, DrawPrimitiveUP, shape, count, vertices, 4 * (1 + below(caller, 12)));
    }
}

static void make_calls(Caller *caller, uint32_t count) {
    static HRESULT (*const families[])(Caller *) = {create_something, set_something, do_something};
    for (uint32_t i = 0; i < count; i++)
        caller->successes += SUCCEEDED(families[below(caller, COUNT_OF(families))](caller));
    for (Kind kind = 0; kind < KINDS; kind++)
        for (size_t i = 0; i < COUNT_OF(*caller->objects); i++)
            if (caller->objects[kind][i]) RELEASE((IUnknown *)caller->objects[kind][i]);
}

static void check_recovery(void) {
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    assert_int_equal(REFERENCES(device), 1);
    OK(device, Reset, &parameters);
    OK(device, SetRenderState, D3DRS_LIGHTING, FALSE);
    OK(device, Clear, 0, NULL, D3DCLEAR_ZBUFFER, 0, 1, 0);
    fixture_draw_quad(GREEN, 0);
    assert_color(fixture_pixel(9, 9), GREEN, 0);
}

/* TEST_SEEDS=N runs a test on N seeds, for a longer search. */
static uint64_t seed_count(uint64_t usual) {
    const char *asked = getenv("TEST_SEEDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

TEST(random_calls_leave_the_device_working) {
    enum { CALLS = 1500 };
    for (uint64_t seed = seed_count(30); seed; seed--) {
        Caller caller = {device, seed, .is_alone = true};
        make_calls(&caller, CALLS);
        assert_in_range(caller.successes, CALLS / 4, CALLS - CALLS / 8);
        check_recovery();
    }
}

static void fail_each_allocation(uint64_t seed) {
    size_t nth = 0;
    for (bool failed = true; failed;) {
        D3DPRESENT_PARAMETERS parameters = fixture_parameters();
        Caller caller = {.seed = seed, .is_alone = true};
        memory_fail_nth(++nth);
        IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
        if (direct3d)
            CALL(direct3d, CreateDevice, 0, D3DDEVTYPE_HAL, NULL, D3DCREATE_MIXED_VERTEXPROCESSING, &parameters,
                 &caller.device);
        if (caller.device) make_calls(&caller, 300);
        failed = !memory_fail_nth(0);
        if (caller.device) {
            RELEASE(device);
            device = caller.device;
            check_recovery();
        }
        if (direct3d) assert_int_equal(RELEASE(direct3d), caller.device != NULL);
    }
    assert_true(nth > 50);
}

TEST(any_one_allocation_may_fail) {
    for (uint64_t seed = DIVIDE_UP(seed_count(1), 100); seed; seed--) fail_each_allocation(seed + 6);
}

static void call_from_thread(void *caller) { make_calls(caller, 2000); }

TEST(a_multithreaded_device_takes_calls_from_all_threads) {
    RELEASE(device);
    device = fixture_create_device(D3DCREATE_HARDWARE_VERTEXPROCESSING | D3DCREATE_MULTITHREADED, fixture_parameters());
    Caller callers[3];
    Thread threads[COUNT_OF(callers)];
    for (size_t i = 0; i < COUNT_OF(callers); i++) {
        callers[i] = (Caller){.device = device, .seed = i};
        assert_true(thread_start(&threads[i], call_from_thread, &callers[i]));
    }
    for (size_t i = 0; i < COUNT_OF(callers); i++) thread_join(&threads[i]);
    check_recovery();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(random_calls_leave_the_device_working),
        DEVICE_TEST(any_one_allocation_may_fail),
        DEVICE_TEST(a_multithreaded_device_takes_calls_from_all_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
