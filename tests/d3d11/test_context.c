/* Bindings, draws, queries and command lists. */
#include "rig.h"
#include <stdlib.h>

static void a_draw_sees_the_constants_of_its_moment(IGNORED void **state) {
    ID3D11Buffer *buffer = rig_set_color(context, RED);
    DO(Draw, 3, 0);
    DO(UpdateSubresource, (void *)buffer, 0, NULL, (uint32_t[4]){GREEN}, 0, 0);
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, 4, SIDE, 0, 1});
    DO(Draw, 3, 0);
    DO(UpdateSubresource, (void *)buffer, 0, NULL, (uint32_t[4]){BLACK}, 0, 0);
    assert_int_equal(rig_pixel(canvas, 3, 0), GREEN);
    assert_int_equal(rig_pixel(canvas, 4, 0), RED);
}

static void constants_start_at_their_offset_and_end_in_zeros(IGNORED void **state) {
    uint32_t words[128] = {RED, [64] = GREEN};
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, words, sizeof words);
    rig_set_color(context, BLACK);
    for (UINT first = 0; first <= 32; first += 16) {
        DO(PSSetConstantBuffers1, 0, 1, &buffer, &first, &(UINT){16});
        DO(Draw, 3, 0);
        assert_int_equal(rig_pixel(canvas, 0, 0), first < 32 ? words[4 * first] : BLACK);
    }
}

static void nothing_is_read_and_written_at_once(IGNORED void **state) {
    ID3D11ShaderResourceView *view, *bound;
    MAKE(ShaderResourceView, &view, canvas, NULL);
    DO(PSSetShaderResources, 5, 1, &view);
    assert_logged("still bound as an output");
    DO(OMSetRenderTargets, 0, NULL, NULL);
    DO(PSSetShaderResources, 5, 1, &view);
    DO(PSGetShaderResources, 5, 1, &bound);
    assert_ptr_equal(bound, view);
    com_release(bound);
    DO(OMSetRenderTargets, 1, &canvas_view, NULL);
    DO(PSGetShaderResources, 5, 1, &bound);
    assert_null(bound);
}

static void an_impossible_draw_is_dropped_with_a_reason(IGNORED void **state) {
    rig_set_color(context, RED);
    DO(DrawIndexed, 3, 0, 0);
    assert_logged("no index buffer");
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_3_CONTROL_POINT_PATCHLIST);
    DO(Draw, 3, 0);
    assert_logged("patches");
    DO(ClearState);
    DO(Draw, 3, 0);
    assert_logged("no vertex shader");
    assert_int_equal(rig_pixel(canvas, 0, 0), BLACK);
}

static void elements_of_one_slot_step_at_their_own_rates(IGNORED void **state) {
    static const char source[] =
        "void main(float x : X, float g : G, float a : A, out float4 p : SV_Position, out float4 c : C) {\n"
        "    p = float4((x + 0.5) / 8 - 1, 0.95, 0, 1), c = float4(0, g, 0, a) / 255;\n"
        "}";
    const D3D11_INPUT_ELEMENT_DESC elements[] = {
        {"X", 0, DXGI_FORMAT_R32_FLOAT, 31, 0, D3D11_INPUT_PER_INSTANCE_DATA, 1},
        {"G", 0, DXGI_FORMAT_R32_FLOAT, 31, D3D11_APPEND_ALIGNED_ELEMENT, D3D11_INPUT_PER_INSTANCE_DATA, 2},
        {"A", 0, DXGI_FORMAT_R32_FLOAT, 31, D3D11_APPEND_ALIGNED_ELEMENT, D3D11_INPUT_PER_INSTANCE_DATA, 0}};
    const float data[4][3] = {{0, 10, 7}, {1, 20, 8}, {2, 30, 9}, {3, 40, 10}};
    ID3DBlob *code = rig_compile(source, "vs_4_0");
    ID3D11InputLayout *layout;
    MAKE(InputLayout, &layout, elements, 3, CALL(code, GetBufferPointer), CALL(code, GetBufferSize));
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_VERTEX_BUFFER, 0, 0, data, sizeof data);
    DO(IASetInputLayout, layout);
    DO(IASetVertexBuffers, 31, 1, &buffer, &(UINT){sizeof *data}, &(UINT){0});
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_POINTLIST);
    DO(VSSetShader, rig_shader(source, "vs_4_0"), NULL, 0);
    DO(PSSetShader, rig_shader("float4 main(float4 p : SV_Position, float4 c : C) : SV_Target { return c; }", "ps_4_0"),
       NULL, 0);
    DO(DrawInstanced, 1, 4, 0, 0);
    for (uint32_t x = 0; x < 4; x++) assert_int_equal(rig_pixel(canvas, x, 0), 7u << 24 | (x / 2 + 1) * 10 << 8);
}

static void a_predicate_skips_draws_and_clears(IGNORED void **state) {
    ID3D11Predicate *predicate;
    BOOL passed;
    MAKE(Predicate, &predicate, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_OCCLUSION_PREDICATE});
    GIVES(DXGI_ERROR_INVALID_CALL, context, GetData, (void *)predicate, &passed, sizeof passed, 0);
    rig_set_color(context, RED);
    DO(Begin, (void *)predicate);
    DO(Draw, 3, 0);
    DO(End, (void *)predicate);
    while (CALL(context, GetData, (void *)predicate, NULL, 0, 0) == S_FALSE) continue;
    OK(context, GetData, (void *)predicate, &passed, sizeof passed, 0);
    assert_true(passed);
    rig_set_color(context, GREEN);
    for (BOOL skips = TRUE; skips >= FALSE; skips--) {
        DO(SetPredication, predicate, skips);
        DO(ClearRenderTargetView, canvas_view, (float[4]){0});
        DO(Draw, 3, 0);
        DO(SetPredication, NULL, FALSE);
        assert_int_equal(rig_pixel(canvas, 0, 0), skips ? RED : GREEN);
    }
}

static void streamed_vertices_are_drawn_again(IGNORED void **state) {
    ID3DBlob *code = rig_compile("float4 main(float4 p : SV_Position) : SV_Position { return p; }", "vs_4_0");
    const void *bytes = CALL(code, GetBufferPointer);
    size_t size = CALL(code, GetBufferSize);
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_STREAM_OUTPUT | D3D11_BIND_VERTEX_BUFFER, 0, 0, NULL, 80);
    void *streamer, *layout, *query, *shader;
    MAKE(GeometryShaderWithStreamOutput, &streamer, bytes, size,
         &(D3D11_SO_DECLARATION_ENTRY){0, "SV_Position", 0, 0, 4, 0}, 1, NULL, 0, D3D11_SO_NO_RASTERIZED_STREAM, NULL);
    MAKE(InputLayout, &layout,
         &(D3D11_INPUT_ELEMENT_DESC){.SemanticName = "SV_Position", .Format = DXGI_FORMAT_R32G32B32A32_FLOAT}, 1, bytes,
         size);
    MAKE(VertexShader, &shader, bytes, size, NULL);
    MAKE(Query, &query, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_SO_STATISTICS});
    rig_set_color(context, GREEN);
    DO(GSSetShader, streamer, NULL, 0);
    DO(SOSetTargets, 1, &buffer, &(UINT){0});
    DO(Begin, query);
    DO(DrawInstanced, 3, 2, 0, 0);
    DO(End, query);
    D3D11_QUERY_DATA_SO_STATISTICS counts;
    while (CALL(context, GetData, query, NULL, 0, 0) == S_FALSE) continue;
    OK(context, GetData, query, &counts, sizeof counts, 0);
    assert_true(counts.NumPrimitivesWritten == 1 && counts.PrimitivesStorageNeeded == 2);
    assert_int_equal(rig_pixel(canvas, 9, 9), BLACK);
    DO(SOSetTargets, 0, NULL, NULL);
    DO(GSSetShader, NULL, NULL, 0);
    DO(VSSetShader, shader, NULL, 0);
    DO(IASetInputLayout, layout);
    DO(IASetVertexBuffers, 0, 1, &buffer, &(UINT){16}, &(UINT){0});
    DO(DrawAuto);
    assert_int_equal(rig_pixel(canvas, 9, 9), GREEN);
}

static void a_counter_feeds_an_indirect_draw(IGNORED void **state) {
    void *list = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, NULL, 64);
    void *arguments = rig_buffer(0, D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS, 0, (UINT[]){0, 1, 0, 0}, 16);
    D3D11_UNORDERED_ACCESS_VIEW_DESC desc = {.ViewDimension = D3D11_UAV_DIMENSION_BUFFER,
                                             .Buffer = {0, 16, D3D11_BUFFER_UAV_FLAG_APPEND}};
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, list, &desc);
    DO(CSSetShader,
       rig_shader("AppendStructuredBuffer<uint> b; [numthreads(2, 1, 1)] void main() { b.Append(9); }", "cs_5_0"), NULL,
       0);
    DO(CSSetUnorderedAccessViews, 0, 1, &view, &(UINT){1});
    DO(Dispatch, 1, 1, 1);
    DO(CopyStructureCount, arguments, 0, view);
    rig_set_color(context, GREEN);
    DO(DrawInstancedIndirect, arguments, 0);
    uint32_t words[4];
    rig_read(list, 0, 0, words, sizeof words);
    assert_memory_equal(words, ((uint32_t[]){0, 9, 9, 0}), sizeof words);
    assert_int_equal(rig_pixel(canvas, 0, 0), GREEN);
}

static void a_draw_with_no_target_writes_its_views(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R32_FLOAT, D3D11_BIND_UNORDERED_ACCESS);
    ID3D11UnorderedAccessView *view;
    void *texture;
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(UnorderedAccessView, &view, texture, NULL);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, 0, NULL, NULL, 1, 1, &view, NULL);
    DO(ClearUnorderedAccessViewFloat, view, (float[]){1, 0, 0, 0});
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, 640, 480, 0, 1});
    DO(PSSetShader,
       rig_shader("RWTexture2D<float> u : register(u1); void main(float4 p : SV_Position) { u[p.xy] += 2; }", "ps_5_0"),
       NULL, 0);
    DO(Draw, 3, 0);
    assert_int_equal(rig_pixel(texture, SIDE - 1, SIDE - 1), bits_of_float(3));
}

static void a_view_takes_the_slot_of_a_target_that_is_set_with_it(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R32_FLOAT, D3D11_BIND_UNORDERED_ACCESS);
    ID3D11UnorderedAccessView *view, *bound_view;
    ID3D11RenderTargetView *targets[2] = {0}, *bound_targets[2];
    void *texture;
    MAKE(Texture2D, &texture, &desc, NULL);
    MAKE(UnorderedAccessView, &view, texture, NULL);
    MAKE(RenderTargetView, &targets[1], canvas, NULL);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, 2, targets, NULL, 1, 1, &view, NULL);
    DO(OMGetRenderTargetsAndUnorderedAccessViews, 2, bound_targets, NULL, 1, 1, &bound_view);
    assert_true(!bound_targets[0] && !bound_targets[1] && bound_view == view);
    bound_view->lpVtbl->Release(bound_view);
}

static ID3D11DeviceContext1 *make_deferred(void) {
    ID3D11DeviceContext1 *deferred;
    MAKE(DeferredContext1, &deferred, 0);
    return deferred;
}

static ID3D11CommandList *finish(ID3D11DeviceContext1 *deferred) {
    ID3D11CommandList *list;
    OK(deferred, FinishCommandList, FALSE, &list);
    rig_keep(list);
    return list;
}

static void a_list_runs_later_on_a_state_of_its_own(IGNORED void **state) {
    ID3D11DeviceContext1 *inner = make_deferred(), *outer = make_deferred();
    rig_prepare(inner);
    ID3D11Buffer *buffer = rig_set_color(inner, BLACK);
    uint32_t color[4] = {GREEN};
    CALL(inner, UpdateSubresource, (void *)buffer, 0, NULL, color, 0, 0);
    color[0] = BLACK;
    CALL(inner, Draw, 3, 0);
    CALL(outer, ExecuteCommandList, finish(inner), FALSE);
    ID3D11CommandList *list = finish(outer);
    rig_set_color(context, RED);
    for (int run = 0; run < 2; run++) {
        DO(Draw, 3, 0);
        assert_int_equal(rig_pixel(canvas, 0, 0), RED);
        DO(ExecuteCommandList, list, run == 0);
        assert_int_equal(rig_pixel(canvas, 0, 0), GREEN);
    }
    DO(Draw, 3, 0);
    assert_logged("no vertex shader");
}

static void a_list_maps_memory_of_its_own(IGNORED void **state) {
    ID3D11DeviceContext1 *deferred = make_deferred();
    ID3D11Resource *buffer;
    D3D11_MAPPED_SUBRESOURCE mapped;
    MAKE(Buffer, &buffer,
         &(D3D11_BUFFER_DESC){8, D3D11_USAGE_DYNAMIC, D3D11_BIND_VERTEX_BUFFER, D3D11_CPU_ACCESS_WRITE, 0, 0}, NULL);
    GIVES(E_INVALIDARG, deferred, Map, buffer, 0, D3D11_MAP_WRITE_DISCARD, D3D11_MAP_FLAG_DO_NOT_WAIT, &mapped);
    GIVES(D3D11_ERROR_DEFERRED_CONTEXT_MAP_WITHOUT_INITIAL_DISCARD, deferred, Map, buffer, 0,
          D3D11_MAP_WRITE_NO_OVERWRITE, 0, &mapped);
    for (uint32_t i = 0; i < 2; i++) {
        OK(deferred, Map, buffer, 0, i ? D3D11_MAP_WRITE_NO_OVERWRITE : D3D11_MAP_WRITE_DISCARD, 0, &mapped);
        ((uint32_t *)mapped.pData)[i] = 5 + i;
        CALL(deferred, Unmap, buffer, 0);
    }
    uint32_t before[2], after[2];
    rig_read(buffer, 0, 0, before, sizeof before);
    DO(ExecuteCommandList, finish(deferred), FALSE);
    rig_read(buffer, 0, 0, after, sizeof after);
    assert_true(before[0] == 0 && after[0] == 5 && after[1] == 6);
}

static void whole_states_are_swapped(IGNORED void **state) {
    ID3DDeviceContextState *fresh, *previous;
    MAKE(DeviceContextState, &fresh, 0, &(D3D_FEATURE_LEVEL){D3D_FEATURE_LEVEL_11_0}, 1, D3D11_SDK_VERSION,
         &IID_ID3D11Device, NULL);
    rig_set_color(context, GREEN);
    DO(SwapDeviceContextState, fresh, &previous);
    DO(Draw, 3, 0);
    assert_logged("no vertex shader");
    DO(SwapDeviceContextState, previous, NULL);
    com_release(previous);
    DO(Draw, 3, 0);
    assert_int_equal(rig_pixel(canvas, 0, 0), GREEN);
}

static void a_shader_without_end_removes_the_device(IGNORED void **state) {
    void *query;
    MAKE(Query, &query, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_EVENT});
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){0, 0, 1, 1, 0, 1});
    DO(PSSetShader,
       rig_shader("float4 main(float4 p : SV_Position) : SV_Target { [loop] while (p.z > 0) p.x++; return p; }",
                  "ps_4_0"),
       NULL, 0);
    DO(Draw, 3, 0);
    DO(End, query);
    while (CALL(context, GetData, query, NULL, 0, 0) == S_FALSE) continue;
    GIVES(DXGI_ERROR_DEVICE_REMOVED, context, GetData, query, NULL, 0, 0);
    GIVES(DXGI_ERROR_DEVICE_HUNG, gpu, GetDeviceRemovedReason);
    GIVES(DXGI_ERROR_DEVICE_REMOVED, gpu, CreateQuery, &(D3D11_QUERY_DESC){0}, (void *)&query);
}

/* A statistics query keeps the geometry stage from culling, so it gives the picture to compare with. */
static void culling_layered_triangles_early_changes_no_pixel(IGNORED void **state) {
    enum { WIDTH = 72, LAYERS = 3 };
    D3D11_TEXTURE2D_DESC desc = {
        WIDTH, WIDTH, 1, LAYERS, DXGI_FORMAT_R32_FLOAT, {1, 0}, .BindFlags = D3D11_BIND_RENDER_TARGET};
    D3D11_BLEND_DESC adding = {.RenderTarget[0] = {TRUE, D3D11_BLEND_ONE, D3D11_BLEND_ONE, D3D11_BLEND_OP_ADD,
                                                   D3D11_BLEND_ONE, D3D11_BLEND_ONE, D3D11_BLEND_OP_ADD,
                                                   D3D11_COLOR_WRITE_ENABLE_ALL}};
    ID3D11Resource *textures[2];
    ID3D11BlendState *blend;
    ID3D11Asynchronous *statistics;
    MAKE(BlendState, &blend, &adding);
    MAKE(Query, &statistics, &(D3D11_QUERY_DESC){.Query = D3D11_QUERY_PIPELINE_STATISTICS});
    DO(OMSetBlendState, blend, NULL, UINT32_MAX);
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){2.9f, 3.9f, 64, 64, 0, 1});
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_POINTLIST);
    DO(GSSetShader,
       rig_shader(
           "struct Out { float4 p : SV_Position; float value : V; uint layer : SV_RenderTargetArrayIndex; };"
           "float random(inout uint seed) { seed = seed * 747796405 + 2891336453; return (seed >> 8) / 8388608.0 - 1; }"
           "[maxvertexcount(9)] void main(point float4 p[1] : SV_Position, uint id : SV_PrimitiveID,"
           "                              inout TriangleStream<Out> stream) {"
           "    uint seed = id * 2654435761;"
           "    float2 middle = 1.3 * float2(random(seed), random(seed));"
           "    for (uint i = 0; i < 3 + id % 7; i++) {"
           "        float2 at = middle + (id % 3 ? 0.1 : 1) * float2(random(seed), random(seed));"
           "        Out o = {float4(at, 0.5, 1) * (id % 5 ? 1 : random(seed)), 1 + i, id / 3 % 3};"
           "        stream.Append(o);"
           "        if (id % 11 == i) stream.RestartStrip();"
           "    }"
           "}",
           "gs_4_0"),
       NULL, 0);
    DO(PSSetShader,
       rig_shader("float main(float4 p : SV_Position, float value : V) : SV_Target { return value; }", "ps_4_0"), NULL,
       0);

    for (int i = 0; i < 2; i++) {
        ID3D11RenderTargetView *view;
        MAKE(Texture2D, &textures[i], &desc, NULL);
        MAKE(RenderTargetView, &view, textures[i], NULL);
        DO(OMSetRenderTargets, 1, &view, NULL);
        if (i) DO(Begin, statistics);
        DO(Draw, 3000, 0);
    }
    DO(End, statistics);

    static float pixels[2][WIDTH * WIDTH];
    for (UINT layer = 0; layer < LAYERS; layer++) {
        for (int i = 0; i < 2; i++) rig_read(textures[i], layer, 0, pixels[i], sizeof pixels[i]);
        assert_memory_equal(pixels[0], pixels[1], sizeof pixels[0]);
        assert_true(pixels[0][WIDTH * WIDTH / 2 + 2] > 0);
    }
}

int main(void) {
    setenv("RHW_SHADER_TIMEOUT", "20", 1);
    const struct CMUnitTest tests[] = {
        RIG_TEST(culling_layered_triangles_early_changes_no_pixel),
        RIG_TEST(a_draw_sees_the_constants_of_its_moment),
        RIG_TEST(constants_start_at_their_offset_and_end_in_zeros),
        RIG_TEST(nothing_is_read_and_written_at_once),
        RIG_TEST(an_impossible_draw_is_dropped_with_a_reason),
        RIG_TEST(elements_of_one_slot_step_at_their_own_rates),
        RIG_TEST(a_predicate_skips_draws_and_clears),
        RIG_TEST(streamed_vertices_are_drawn_again),
        RIG_TEST(a_counter_feeds_an_indirect_draw),
        RIG_TEST(a_draw_with_no_target_writes_its_views),
        RIG_TEST(a_view_takes_the_slot_of_a_target_that_is_set_with_it),
        RIG_TEST(a_list_runs_later_on_a_state_of_its_own),
        RIG_TEST(a_list_maps_memory_of_its_own),
        RIG_TEST(whole_states_are_swapped),
        RIG_TEST(a_shader_without_end_removes_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
