/* Appends, counters and atomic operations come in a fixed order, whatever the number of threads and the instruction
 * set, and rasterizer-ordered views follow the primitives. */
#include "../d3d11/rig.h"
#include "base/settings.h"
#include <stdlib.h>

enum { WORDS = 1 << 16, UAVS = 3, TARGET_SIDE = 96, TRIANGLES = 12 };

/* u1 has a counter that starts at 0, and u2 one that starts at its end. */
#define VIEWS \
    "RWStructuredBuffer<uint> list : register(u1); RWStructuredBuffer<uint> pool : register(u2);" \
    "globallycoherent RWStructuredBuffer<uint> words : register(u3);" \
    "uint hash(uint x) { x *= 2654435761u; return x ^ x >> 15; }"
#define COMPUTE(threads, body) \
    VIEWS "groupshared uint total, base; [numthreads(" #threads ", 1, 1)]" \
          "void main(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex) { uint i = id.x, old;" body "}"
#define PIXEL(body) \
    VIEWS "float4 main(float4 p : SV_Position, uint t : SV_PrimitiveID) : SV_Target {" \
          "uint i = (uint)p.y * 96 + (uint)p.x, old = 0;" body "return float4(old & 255, t, 0, 100) / 255.0; }"

typedef struct {
    uint32_t words[UAVS][WORDS], count, pixels[TARGET_SIDE][TARGET_SIDE];
} Results;

static ID3D11UnorderedAccessView *views[UAVS];
static ID3D11Resource *buffers[UAVS], *target;
static const UINT initial_counts[UAVS] = {0, WORDS, 0};

static void make_views(void) {
    static const uint32_t zeros[WORDS];
    for (uint32_t i = 0; i < UAVS; i++) {
        buffers[i] =
            rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, zeros, sizeof zeros);
        D3D11_UNORDERED_ACCESS_VIEW_DESC desc = {.ViewDimension = D3D11_UAV_DIMENSION_BUFFER,
                                                 .Buffer = {0, WORDS, D3D11_BUFFER_UAV_FLAG_COUNTER}};
        MAKE(UnorderedAccessView, &views[i], buffers[i], &desc);
    }
}

/* Draws triangles of many sizes, which overlap and are blended, over four tiles. */
static void draw_triangles(const char *shader, UINT samples) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_RENDER_TARGET);
    desc.Width = desc.Height = TARGET_SIDE;
    desc.SampleDesc.Count = samples;
    ID3D11RenderTargetView *view;
    ID3D11BlendState *blend;
    ID3D11RasterizerState *raster;
    MAKE(Texture2D, &target, &desc, NULL);
    MAKE(RenderTargetView, &view, target, NULL);
    MAKE(RasterizerState, &raster,
         &(D3D11_RASTERIZER_DESC){D3D11_FILL_SOLID, D3D11_CULL_NONE, .MultisampleEnable = TRUE});
    D3D11_RENDER_TARGET_BLEND_DESC over = {TRUE,
                                           D3D11_BLEND_SRC_ALPHA,
                                           D3D11_BLEND_INV_SRC_ALPHA,
                                           D3D11_BLEND_OP_ADD,
                                           D3D11_BLEND_ONE,
                                           D3D11_BLEND_ZERO,
                                           D3D11_BLEND_OP_ADD,
                                           15};
    MAKE(BlendState, &blend, &(D3D11_BLEND_DESC){.RenderTarget = {over}});
    DO(OMSetBlendState, blend, NULL, UINT32_MAX);
    DO(RSSetState, raster);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, 1, &view, NULL, 1, UAVS, views, initial_counts);
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, TARGET_SIDE, TARGET_SIDE, 0, 1});
    DO(VSSetShader,
       rig_shader("float4 main(uint i : SV_VertexID) : SV_Position { uint n = i / 3 + i % 3;"
                  "    return float4(sin(float2(n * 2.4, n * n * 0.7 + 1)) * (n < 7 ? 1.3 : 0.2), 0.5, 1); }",
                  "vs_4_0"),
       NULL, 0);
    DO(PSSetShader, rig_shader(shader, "ps_5_0"), NULL, 0);
    DO(Draw, 3 * TRIANGLES, 0);
}

/* Runs a compute shader on a device of its own, or a pixel shader if `groups` is 0. */
static void run(Results *results, const char *shader, uint32_t groups, const char *threads, Isa isa) {
    setenv("RHW_THREADS", threads, 1);
    setenv("RHW_ISA", cpu_isa_name(isa), 1);
    setenv("RHW_JIT", strcmp(threads, "1") == 0 ? "0" : "1", 1);
    settings_reload();
    rig_set_up(NULL);
    make_views();
    memset(results, 0, sizeof *results);
    if (groups) {
        DO(CSSetShader, rig_shader(shader, "cs_5_0"), NULL, 0);
        DO(CSSetUnorderedAccessViews, 1, UAVS, views, initial_counts);
        DO(Dispatch, groups, 1, 1);
    } else {
        draw_triangles(shader, 1);
        for (UINT y = 0; y < TARGET_SIDE; y++) rig_read(target, 0, y, results->pixels[y], sizeof *results->pixels);
    }

    ID3D11Buffer *count = rig_buffer(D3D11_BIND_VERTEX_BUFFER, 0, 0, NULL, 4);
    DO(CopyStructureCount, count, 0, views[0]);
    rig_read(count, 0, 0, &results->count, 4);
    for (uint32_t i = 0; i < UAVS; i++) rig_read(buffers[i], 0, 0, results->words[i], sizeof *results->words);
    assert_int_equal(rig_tear_down(NULL), 0);
}

/* Returns a shader's results, which must be the same with one thread and with several running machine code, for every
 * instruction set. */
static const Results *run_everywhere(const char *shader, uint32_t groups) {
    static Results first, other;
    bool has_first = false;
    for (Isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!cpu_supports(isa)) continue;
        if (!has_first) run(&first, shader, groups, "1", isa);
        has_first = true;
        run(&other, shader, groups, isa % 2 ? "2" : "5", isa);
        assert_true(!memcmp(&first, &other, sizeof first));
    }
    return &first;
}

static void one_append_keeps_the_order_of_the_threads(IGNORED void **state) {
    const Results *results =
        run_everywhere(COMPUTE(50, "[branch] if (i % 3 && i / 700 % 2) list[list.IncrementCounter()] = i;"), 801);
    uint32_t count = 0;
    for (uint32_t i = 0; i < 50 * 801; i++)
        if (i % 3 && i / 700 % 2) assert_int_equal(results->words[0][count++], i);
    assert_int_equal(results->count, count);
}

static void consuming_and_appending_in_a_loop_repeats(IGNORED void **state) {
    const Results *results = run_everywhere(
        COMPUTE(300, "uint slot = pool.DecrementCounter(); pool[slot] = i + 1;"
                     "[loop] for (uint n = hash(slot) % 4; n; n--) list[list.IncrementCounter()] = slot;"),
        90);
    uint32_t count = 0;
    for (uint32_t slot = WORDS - 300 * 90; slot < WORDS; slot++) {
        uint32_t product = slot * 2654435761u;
        assert_true(results->words[1][slot]);
        count += (product ^ product >> 15) % 4;
    }
    assert_int_equal(results->count, count);
}

static void groups_reserve_their_ranges_in_order(IGNORED void **state) {
    const Results *results =
        run_everywhere(COMPUTE(256, "uint mine; InterlockedAdd(total, 1, mine); GroupMemoryBarrierWithGroupSync();"
                                    "if (local == 200) { InterlockedAdd(words[0], total, old); base = old; }"
                                    "GroupMemoryBarrierWithGroupSync(); list[base + mine] = i;"),
                       150);
    for (uint32_t i = 0; i < 256 * 150; i++) assert_int_equal(results->words[0][i], i);
}

static void operations_that_do_not_commute_repeat(IGNORED void **state) {
    const Results *results = run_everywhere(
        COMPUTE(64,
                "InterlockedCompareStore(list[hash(i) % 999], 0, i); InterlockedExchange(pool[hash(i) % 999], i, old);"
                "InterlockedAdd(words[i % 7], i); InterlockedXor(words[i % 5], hash(i));"),
        600);
    for (uint32_t i = 0; i < 999; i++) assert_true(results->words[0][i] < results->words[1][i]);
}

/* Each group takes a ticket, waits for the sum of the groups before it, and only then publishes its own. */
static void a_group_may_wait_for_an_earlier_one(IGNORED void **state) {
    const Results *results = run_everywhere(
        COMPUTE(128,
                "if (local) return; uint ticket = list.IncrementCounter(), sum = 1;"
                "if (ticket) [allow_uav_condition] do { DeviceMemoryBarrier(); sum = words[ticket - 1]; } while (!sum);"
                "InterlockedAdd(pool[0], 1, old); words[ticket] = sum + old;"),
        100);
    for (uint32_t i = 0; i < 100; i++) assert_int_equal(results->words[2][i], 1 + i * (i + 1) / 2);
}

static void linked_lists_of_pixels_repeat_and_follow_the_primitives(IGNORED void **state) {
    const Results *results =
        run_everywhere(PIXEL("if (hash(i + t) % 9 == 0) discard; uint node = list.IncrementCounter() + 1;"
                             "InterlockedExchange(words[i], node, old); list[node] = old; pool[node] = t;"),
                       0);
    uint32_t count = 0, longest = 0;
    for (uint32_t i = 0; i < TARGET_SIDE * TARGET_SIDE; i++)
        for (uint32_t node = results->words[2][i], later = TRIANGLES, length = 1; node;
             node = results->words[0][node], length++) {
            assert_true(results->words[1][node] < later);
            later = results->words[1][node];
            longest = MAX(longest, length);
            count++;
        }
    assert_true(count == results->count && longest > 2);
}

/* Neighbouring triangles share the pixels along their edge, though no samples. */
static void a_rasterizer_ordered_view_sees_each_primitive_in_turn(IGNORED void **state) {
    static uint32_t ordered[TARGET_SIDE * TARGET_SIDE], masks[TARGET_SIDE * TARGET_SIDE];
    for (UINT samples = 1; samples <= 4; samples *= 4) {
        make_views();
        draw_triangles(
            "RasterizerOrderedStructuredBuffer<uint> ordered : register(u1);"
            "RWStructuredBuffer<uint> masks : register(u2);"
            "void main(float4 p : SV_Position, uint t : SV_PrimitiveID) { uint i = (uint)p.y * 96 + (uint)p.x;"
            "    ordered[i] = ordered[i] * 31 + t + 1; InterlockedOr(masks[i], 1u << t); }",
            samples);
        rig_read(buffers[0], 0, 0, ordered, sizeof ordered);
        rig_read(buffers[1], 0, 0, masks, sizeof masks);
        uint32_t most = 0;
        for (size_t i = 0; i < COUNT_OF(ordered); i++) {
            uint32_t expected = 0;
            FOR_EACH_BIT (triangle, masks[i]) expected = expected * 31 + triangle + 1;
            assert_int_equal(ordered[i], expected);
            most = MAX(most, (uint32_t)__builtin_popcount(masks[i]));
        }
        assert_true(most > 2);
    }
}

static void an_endless_wait_for_a_lock_loses_the_device(IGNORED void **state) {
    setenv("RHW_SHADER_TIMEOUT", "20", 1);
    settings_reload();
    make_views();
    DO(CSSetShader,
       rig_shader(COMPUTE(1, "[allow_uav_condition] do InterlockedCompareExchange(words[0], 1, 2, old); while (!old);"),
                  "cs_5_0"),
       NULL, 0);
    DO(CSSetUnorderedAccessViews, 1, UAVS, views, initial_counts);
    DO(Dispatch, 129, 1, 1);
    ID3D11Asynchronous *event;
    MAKE(Query, &event, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_EVENT});
    DO(End, event);
    while (DO(GetData, event, NULL, 0, 0) == S_FALSE) continue;
    GIVES(DXGI_ERROR_DEVICE_HUNG, gpu, GetDeviceRemovedReason);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_append_keeps_the_order_of_the_threads),
                                       cmocka_unit_test(consuming_and_appending_in_a_loop_repeats),
                                       cmocka_unit_test(groups_reserve_their_ranges_in_order),
                                       cmocka_unit_test(operations_that_do_not_commute_repeat),
                                       cmocka_unit_test(a_group_may_wait_for_an_earlier_one),
                                       cmocka_unit_test(linked_lists_of_pixels_repeat_and_follow_the_primitives),
                                       RIG_TEST(a_rasterizer_ordered_view_sees_each_primitive_in_turn),
                                       RIG_TEST(an_endless_wait_for_a_lock_loses_the_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
