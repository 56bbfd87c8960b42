/* Seeded calls with arguments that are mostly near the limits. None may crash, and the device must still draw. */
#include "rig.h"
#include <stdlib.h>

enum { POOL = 12, CALLS = 1500 };

static uint64_t seed;
static void *resources[POOL], *readers[POOL], *targets[POOL], *depths[POOL], *writers[POOL];
static uint8_t bytes[1 << 20];
static int made;

static UINT below(UINT limit) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (UINT)(seed >> 33) % limit;
}

static UINT number(void) {
    static const UINT numbers[] = {
        0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 3, 4, 4, 6, 8, 16, 17, INT32_MAX, UINT32_MAX - 3, UINT32_MAX};
    return numbers[below(COUNT_OF(numbers))];
}

static void fill(UINT *words, size_t count) {
    for (size_t i = 0; i < count; i++) words[i] = number();
}

#define ANY(pool) (pool)[below(POOL)]
#define REPLACE(place, Kind, ...) \
    do { \
        void *object; \
        if (CALL(gpu, Create##Kind, __VA_ARGS__, (void *)&object) != S_OK) break; \
        com_release(place); \
        (place) = object; \
        made++; \
    } while (0)

static DXGI_FORMAT any_format(void) {
    static const DXGI_FORMAT common[] = {DXGI_FORMAT_R8G8B8A8_UNORM, DXGI_FORMAT_R32_TYPELESS,
                                         DXGI_FORMAT_R32_FLOAT,      DXGI_FORMAT_R32G32_UINT,
                                         DXGI_FORMAT_BC1_UNORM,      DXGI_FORMAT_D24_UNORM_S8_UINT};
    return below(3) ? common[below(COUNT_OF(common))] : (DXGI_FORMAT)below(120);
}

static void make_resource(void) {
    static const UINT binds[] = {0, 8, 0x28, 0xa8, 0xa8, 0x40, 0x48, 4, 0x13},
                      flags[] = {0, 0, 0, 0, 1, 4, 0x10, 0x20, 0x40};
    UINT slot = below(POOL), bind = binds[below(COUNT_OF(binds))], misc = flags[below(COUNT_OF(flags))];
    UINT side = 1u << below(5), levels = below(3), layers = 1 + 5 * below(2), samples = below(4) ? 1 : 4;
    DXGI_FORMAT format = any_format();
    switch (below(5)) {
    case 0: REPLACE(resources[slot], Buffer, &(D3D11_BUFFER_DESC){16 * side, 0, bind, 0, misc, 8}, NULL); break;
    case 1:
        REPLACE(resources[slot], Texture1D, &(D3D11_TEXTURE1D_DESC){side, levels, layers, format, 0, bind, 0, misc},
                NULL);
        break;
    case 2:
        REPLACE(resources[slot], Texture3D, &(D3D11_TEXTURE3D_DESC){side, 4, layers, levels, format, 0, bind, 0, misc},
                NULL);
        break;
    default:
        REPLACE(resources[slot], Texture2D,
                &(D3D11_TEXTURE2D_DESC){side, side, levels, layers, format, {samples, 0}, 0, bind, 0, misc}, NULL);
    }
}

static void make_views(void) {
    UINT words[6], slot = below(POOL);
    fill(words, COUNT_OF(words));
    words[0] = below(2) ? any_format() : 0;
    words[1] = below(13);
    void *desc = below(3) ? words : NULL, *resource = ANY(resources);
    REPLACE(readers[slot], ShaderResourceView, resource, desc);
    REPLACE(targets[slot], RenderTargetView, resource, desc);
    REPLACE(depths[slot], DepthStencilView, resource, desc);
    REPLACE(writers[slot], UnorderedAccessView, resource, desc);
}

static void make_call(ID3D11DeviceContext1 *on) {
    UINT n[12], a = below(POOL), b = below(POOL);
    fill(n, COUNT_OF(n));
    const D3D11_BOX *box = below(2) ? (const D3D11_BOX *)&n[6] : NULL;
    const float *color = (const float *)n;
    switch (below(17)) {
    case 0:
        CALL(on, CopySubresourceRegion, resources[a], n[0], n[1], n[2], n[3], resources[n[5] ? b : a], n[4], box);
        break;
    case 1: CALL(on, CopyResource, resources[a], resources[b]); break;
    case 2: CALL(on, UpdateSubresource, resources[a], n[0], box, bytes, 256, 4096); break;
    case 3: CALL(on, ResolveSubresource, resources[a], n[0], resources[b], n[1], any_format()); break;
    case 4: CALL(on, GenerateMips, readers[a]); break;
    case 5: CALL(on, ClearRenderTargetView, targets[a], color); break;
    case 6: CALL(on, ClearDepthStencilView, depths[a], n[0], color[1], (UINT8)n[2]); break;
    case 7: CALL(on, ClearUnorderedAccessViewUint, writers[a], n); break;
    case 8: CALL(on, ClearView, n[4] ? writers[a] : targets[a], color, (const D3D11_RECT *)box, 1); break;
    case 9: CALL(on, OMSetRenderTargets, below(3), (void *)&targets[a / 2], n[0] ? depths[b] : NULL); break;
    case 10: CALL(on, PSSetShaderResources, n[0], 4, (void *)&readers[a / 2]); break;
    case 11: CALL(on, CSSetUnorderedAccessViews, n[0], 1 + below(3), (void *)&writers[a / 2], n); break;
    case 12: CALL(on, PSSetConstantBuffers, n[0], 1, (void *)&resources[a]); break;
    case 13: CALL(on, IASetIndexBuffer, resources[a], DXGI_FORMAT_R16_UINT, n[0]); break;
    case 14: CALL(on, DrawIndexed, 6, n[0], (INT)n[1]); break;
    case 15: CALL(on, Dispatch, 1, 1, n[0]); break;
    default: CALL(on, Draw, 3, 0);
    }
}

static void random_calls_do_no_harm(IGNORED void **state) {
    void *pixel = rig_shader("Texture2D a; Texture3D b; Buffer<float4> c; TextureCube d; SamplerState s; float4 k;\n"
                             "float4 main(float4 p : SV_Position) : SV_Target {\n"
                             "    return a.Sample(s, p.xy) + b.Load(p) + c[p.x] + d.Sample(s, p.xyz) + k;\n}",
                             "ps_5_0");
    void *compute = rig_shader("RWTexture2D<float> a; RWByteAddressBuffer b; RWTexture3D<uint> c;\n"
                               "[numthreads(4, 4, 4)] void main(uint3 i : SV_DispatchThreadID) {\n"
                               "    a[i.xy * 5] += 1; b.Store(i.x * 64, i.y); InterlockedAdd(c[i], 1);\n}",
                               "cs_5_0");
    ID3D11DeviceContext1 *deferred;
    MAKE(DeferredContext1, &deferred, 0);
    const char *wanted = getenv("ROUNDS");
    for (int round = 0; round < (wanted ? atoi(wanted) : 40); round++) {
        ID3D11DeviceContext1 *on = round % 2 ? deferred : context;
        seed = (uint64_t)round;
        rig_prepare(on);
        CALL(on, PSSetShader, pixel, NULL, 0);
        CALL(on, CSSetShader, compute, NULL, 0);
        for (int i = 0; i < CALLS; i++) {
            if (i % 4 == 0) make_resource();
            make_views();
            make_call(on);
        }
        ID3D11CommandList *list;
        OK(deferred, FinishCommandList, FALSE, &list);
        DO(ExecuteCommandList, list, FALSE);
        com_release(list);
    }
    for (int i = 0; i < POOL; i++)
        com_release(resources[i]), com_release(readers[i]), com_release(targets[i]), com_release(depths[i]),
            com_release(writers[i]);
    assert_true(made > 5000);
    rig_prepare(context);
    rig_set_color(context, GREEN);
    DO(Draw, 3, 0);
    assert_int_equal(rig_pixel(canvas, 7, 7), GREEN);
}

int main(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(random_calls_do_no_harm)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
