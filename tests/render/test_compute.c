/* Compute shaders: their numbering, shared variables, barriers, atomic operations and counters. */
#include "stages.h"
#include <stdio.h>
#include <stdlib.h>

static void use_with_size(const uint32_t size[3], const char *body) {
    char source[2000];
    snprintf(source, sizeof source, "#define SIZE %u, %u, %u\n#define COUNT %u\n%s", size[0], size[1], size[2],
             size[0] * size[1] * size[2], body);
    stages_use(IR_COMPUTE, source);
}

/* Several groups to a batch, exactly one, a ragged second batch, and the most there can be. */
static const uint32_t sizes[][3] = {{1, 1, 1}, {3, 5, 2}, {16, 8, 1}, {50, 3, 1}, {16, 16, 4}};

static void threads_know_their_place(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const uint32_t *size = sizes[i], count = size[0] * size[1] * size[2], total = 3 * 4 * 2 * count;
        use_with_size(
            size, "RWStructuredBuffer<uint3> results; [numthreads(SIZE)]"
                  "void main(uint3 group : SV_GroupID, uint index : SV_GroupIndex, uint3 id : SV_DispatchThreadID) {"
                  "    results[((group.z * 4 + group.y) * 3 + group.x) * COUNT + index] = id; }");
        RenderBuffer *results = stages_bind_results(IR_COMPUTE, 0, total, 12);
        RenderQuery *query = stages_begin_query();
        stages_dispatch(3, 4, 2);
        assert_int_equal(stages_end_query(query).compute_invocations, total);
        const uint32_t *ids = stages_words(results);
        for (uint32_t n = 0; n < total; n++, ids += 3) {
            uint32_t group = n / count, index = n % count;
            assert_int_equal(ids[0], group % 3 * size[0] + index % size[0]);
            assert_int_equal(ids[1], group / 3 % 4 * size[1] + index / size[0] % size[1]);
            assert_int_equal(ids[2], group / 12 * size[2] + index / size[0] / size[1]);
        }
    }
}

static void barriers_order_a_prefix_sum(void **state) {
    (void)state;
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        uint32_t count = sizes[i][0] * sizes[i][1] * sizes[i][2];
        use_with_size(sizes[i], "RWStructuredBuffer<uint> results; groupshared uint sums[COUNT]; [numthreads(SIZE)]"
                                "void main(uint3 group : SV_GroupID, uint index : SV_GroupIndex) {"
                                "    sums[index] = index + group.x;"
                                "    [loop] for (uint reach = 1; reach < COUNT; reach *= 2) {"
                                "        GroupMemoryBarrierWithGroupSync();"
                                "        uint before = 0;"
                                "        [branch] if (index >= reach) before = sums[index - reach];"
                                "        GroupMemoryBarrierWithGroupSync();"
                                "        sums[index] += before; }"
                                "    results[group.x * COUNT + index] = sums[index]; }");
        RenderBuffer *results = stages_bind_results(IR_COMPUTE, 0, 7 * count, 4);
        stages_dispatch(7, 1, 1);
        const uint32_t *sums = stages_words(results);
        for (uint32_t n = 0; n < 7 * count; n++)
            assert_int_equal(sums[n], (n % count) * (n % count + 1) / 2 + (n % count + 1) * (n / count));
    }
}

/* Elements of one, three and twenty words, taken side by side, all alike, and scattered. */
static void shared_elements_of_any_size_stay_whole(void **state) {
    (void)state;
    for (size_t i = 1; i < COUNT_OF(sizes) - 1; i++) {
        uint32_t count = sizes[i][0] * sizes[i][1] * sizes[i][2];
        use_with_size(sizes[i],
                      "RWStructuredBuffer<uint4> results; struct Row { uint4 words[5]; }; groupshared uint total;"
                      "groupshared uint3 small[COUNT + 2]; groupshared Row large[COUNT]; [numthreads(SIZE)]"
                      "void main(uint3 group : SV_GroupID, uint i : SV_GroupIndex) {"
                      "    small[i + 2] = uint3(i, group.x, 0); large[i].words[i % 5] = i + 1; total = group.x;"
                      "    GroupMemoryBarrierWithGroupSync();"
                      "    uint j = i * 7 % COUNT; small[j + 2].z = i; InterlockedAdd(small[3].y, 1);"
                      "    GroupMemoryBarrierWithGroupSync();"
                      "    results[group.x * COUNT + i] = uint4(small[j + 2].xz, small[3].y + total, large[j].words[j "
                      "% 5].w); }");
        RenderBuffer *results = stages_bind_results(IR_COMPUTE, 0, 5 * count, 16);
        stages_dispatch(5, 1, 1);
        const uint32_t *words = stages_words(results);
        for (uint32_t n = 0; n < 5 * count; n++, words += 4)
            assert_memory_equal(
                words, ((const uint32_t[]){n * 7 % count, n % count, n / count * 2 + count, n * 7 % count + 1}), 16);
    }
}

/* The loop's counter, and all that is read at it, is worked out once for a batch. It runs past the buffers' ends. */
static void a_uniform_loop_reads_buffers_and_shared_words(void **state) {
    static const uint32_t numbers[] = {1, 2, 3, 4, 5, 6}, turns[4] = {5};
    (void)state;
    RenderBuffer *source = stages_buffer(sizeof numbers, numbers);
    RenderBindings *bindings = &canvas.state.bindings[IR_COMPUTE];
    bindings->textures[0] = (RenderView){.buffer = source, .element_count = 3, .stride = 8};
    bindings->textures[1] = (RenderView){.buffer = source, .element_count = 6};
    bindings->constants[0] = (RenderConstants){turns, 4};
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        uint32_t count = sizes[i][0] * sizes[i][1] * sizes[i][2];
        use_with_size(sizes[i],
                      "RWStructuredBuffer<uint3> results; StructuredBuffer<uint2> pairs; ByteAddressBuffer words;"
                      "uint turns; groupshared uint2 latest[5]; [numthreads(SIZE)]"
                      "void main(uint3 group : SV_GroupID, uint index : SV_GroupIndex) {"
                      "    uint3 sums = index;"
                      "    for (uint i = 0; i < turns; i++) {"
                      "        if (index == i) latest[i] = uint2(i, group.x);"
                      "        GroupMemoryBarrierWithGroupSync();"
                      "        sums += uint3(pairs[i].y, words.Load2(8 * i + 4).y, latest[i].x + latest[i].y); }"
                      "    results[group.x * COUNT + index] = sums; }");
        RenderBuffer *results = stages_bind_results(IR_COMPUTE, 0, 3 * count, 12);
        stages_dispatch(3, 1, 1);
        const uint32_t *sums = stages_words(results);
        for (uint32_t n = 0; n < 3 * count; n++, sums += 3)
            assert_memory_equal(
                sums, ((const uint32_t[]){n % count + 2 + 4 + 6, n % count + 3 + 5, n % count + 10 + n / count * 5}),
                12);
    }
}

static void atomics_lose_nothing(void **state) {
    (void)state;
    stages_use(IR_COMPUTE,
               "RWStructuredBuffer<uint> words; RWStructuredBuffer<int> lowest; groupshared uint local;"
               "[numthreads(200, 1, 1)] void main(uint id : SV_DispatchThreadID, uint index : SV_GroupIndex) {"
               "    if (index == 0) local = 0;"
               "    GroupMemoryBarrierWithGroupSync();"
               "    uint ticket, old;"
               "    InterlockedAdd(local, index);"
               "    InterlockedAdd(words[0], 1, ticket);"
               "    InterlockedAdd(words[16 + ticket], 1);"
               "    InterlockedMax(words[1], id);"
               "    InterlockedMin(words[7], id + 3);"
               "    InterlockedAdd(words[8], id % 3);"
               "    InterlockedOr(words[2], 1u << (id % 31));"
               "    InterlockedCompareExchange(words[3], 0, id + 1, old);"
               "    if (old == 0) InterlockedAdd(words[4], 1);"
               "    InterlockedMin(lowest[0], 50 - (int)id);"
               "    InterlockedAdd(words[1000000], 1);"
               "    GroupMemoryBarrierWithGroupSync();"
               "    if (index == 199) InterlockedAdd(words[5], local); }");
    RenderBuffer *results = stages_bind_results(IR_COMPUTE, 0, 16 + 6000, 4),
                 *lowest = stages_bind_results(IR_COMPUTE, 1, 1, 4);
    stages_words(results)[7] = 9000;
    stages_dispatch(30, 1, 1);
    const uint32_t *words = stages_words(results);
    assert_int_equal(words[7], 3);
    assert_int_equal(words[8], 6000);
    assert_int_equal(words[0], 6000);
    assert_int_equal(words[1], 5999);
    assert_int_equal(words[2], INT32_MAX);
    assert_int_equal(words[4], 1);
    assert_int_equal(words[5], 30 * 199 * 100);
    assert_int_equal(*stages_words(lowest), (uint32_t)(50 - 5999));
    for (uint32_t i = 0; i < 6000; i++) assert_int_equal(words[16 + i], 1);
}

static void what_is_appended_is_consumed_once(void **state) {
    (void)state;
    stages_use(IR_COMPUTE,
               "AppendStructuredBuffer<uint> list;"
               "[numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID) { if (id % 3 == 0) list.Append(id); }");
    stages_bind_results(IR_COMPUTE, 0, 1000, 4);
    RenderBuffer *counter = canvas.state.bindings[IR_COMPUTE].uavs[0].counter = stages_buffer(4, NULL);
    stages_dispatch(30, 1, 1);
    RenderBuffer *arguments = stages_buffer(16, (const uint32_t[]){9, 0, 1, 1});
    render_copy_buffer(canvas.renderer, arguments, 4, counter, 0, 4);
    stages_use(IR_COMPUTE,
               "ConsumeStructuredBuffer<uint> list : register(u0); RWStructuredBuffer<uint> seen : register(u1);"
               "[numthreads(1, 1, 1)] void main() { InterlockedAdd(seen[list.Consume()], 1); }");
    RenderBuffer *seen = stages_bind_results(IR_COMPUTE, 1, 1920, 4);
    assert_true(render_dispatch_indirect(canvas.renderer, &canvas.state, arguments, 4));
    assert_true(render_dispatch_indirect(canvas.renderer, &canvas.state, arguments, 8));
    const uint32_t *counts = stages_words(seen);
    for (uint32_t i = 0; i < 1920; i++) assert_int_equal(counts[i], i % 3 == 0);
    assert_int_equal(*stages_words(counter), 0);
}

static void draws_and_dispatches_keep_their_order(void **state) {
    (void)state;
    RenderImage *doubled =
        stages_image((RenderImageDesc){FORMAT_R16G16B16A16_FLOAT, .width = CANVAS_WIDTH, .height = CANVAS_HEIGHT});
    stages_use_plain_shaders();
    stages_use(IR_PIXEL,
               "Texture2D<float4> last; float4 main(Vertex v) : SV_Target { return last[v.position.xy] + 1; }");
    stages_use(IR_COMPUTE,
               "Texture2D<float4> drawn; RWTexture2D<float4> doubled;"
               "[numthreads(8, 8, 1)] void main(uint2 id : SV_DispatchThreadID) { doubled[id] = 2 * drawn[id]; }");
    canvas.state.bindings[IR_COMPUTE].textures[0].image = canvas.color;
    canvas.state.bindings[IR_PIXEL].textures[0].image = canvas.state.bindings[IR_COMPUTE].uavs[0].image = doubled;
    for (int i = 0; i < 4; i++) {
        stages_cover();
        stages_dispatch(DIVIDE_UP(CANVAS_WIDTH, 8), DIVIDE_UP(CANVAS_HEIGHT, 8), 1);
    }
    CanvasPicture *picture = canvas_read();
    FOR_EACH_PIXEL (x, y) assert_true((*picture)[y][x][2] == 15);
}

static void too_large_a_dispatch_loses_the_device(void **state) {
    (void)state;
    stages_use(IR_COMPUTE, "RWStructuredBuffer<uint> r; [numthreads(1, 1, 1)] void main() { r[0] = 1; }");
    RenderBuffer *results = stages_bind_results(IR_COMPUTE, 0, 1, 4);
    stages_dispatch(65536, 1, 1);
    stages_dispatch(1, 0, 1);
    assert_false(render_is_lost(canvas.renderer));
    stages_dispatch(65535, 65535, 65535);
    assert_true(render_is_lost(canvas.renderer));
    assert_int_equal(*stages_words(results), 0);
}

static void an_endless_group_loses_the_device(void **state) {
    (void)state;
    stages_use(IR_COMPUTE,
               "RWStructuredBuffer<uint> r; uint never;"
               "[numthreads(129, 1, 1)] void main() { [loop] while (!never) { GroupMemoryBarrierWithGroupSync();"
               "    [branch] if (r[0]) [unroll] for (uint i = 1; i < 500; i++) r[i] = i; } }");
    stages_dispatch(100, 1, 1);
    render_finish(canvas.renderer);
    assert_true(render_is_lost(canvas.renderer));
}

int main(void) {
    setenv("RHW_SHADER_TIMEOUT", "20", 1);
    const struct CMUnitTest tests[] = {STAGES_TEST(threads_know_their_place),
                                       STAGES_TEST(barriers_order_a_prefix_sum),
                                       STAGES_TEST(shared_elements_of_any_size_stay_whole),
                                       STAGES_TEST(a_uniform_loop_reads_buffers_and_shared_words),
                                       STAGES_TEST(atomics_lose_nothing),
                                       STAGES_TEST(what_is_appended_is_consumed_once),
                                       STAGES_TEST(draws_and_dispatches_keep_their_order),
                                       STAGES_TEST(too_large_a_dispatch_loses_the_device),
                                       STAGES_TEST(an_endless_group_loses_the_device)};
    return canvas_run_tests(tests, COUNT_OF(tests));
}
