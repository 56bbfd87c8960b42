/* Captures of Direct3D 11: every kind of command, markers from a deferred context, and histories that cross them. */
#include "d3d11/rig.h"
#include "replay/captured.h"

static void *named(void *object, const char *name) {
    OK((ID3D11DeviceChild *)object, SetPrivateData, &WKPDID_D3DDebugObjectName, (UINT)strlen(name), name);
    return object;
}

static void begin(void) {
    captured_begin();
    rig_set_up(NULL);
    named(canvas, "canvas");
}

static Replay *end(void) {
    assert_int_equal(rig_tear_down(NULL), 0);
    return captured_open();
}

static void *make_texture(const char *name, UINT bind, UINT samples) {
    ID3D11Resource *texture;
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, bind);
    desc.SampleDesc.Count = samples;
    MAKE(Texture2D, &texture, &desc, NULL);
    return named(texture, name);
}

static void a_history_follows_copies_to_the_draw(void **state) {
    (void)state;
    ID3D11RenderTargetView *view;
    ID3D11UnorderedAccessView *uav;
    begin();
    void *smooth = make_texture("smooth", D3D11_BIND_RENDER_TARGET, 4),
         *plain = make_texture("plain", D3D11_BIND_UNORDERED_ACCESS, 1);
    MAKE(RenderTargetView, &view, smooth, NULL);
    MAKE(UnorderedAccessView, &uav, plain, NULL);

    /* There is no depth buffer, so without its pixel shader this draw would not be rasterized. */
    ID3D11DepthStencilState *no_depth;
    MAKE(DepthStencilState, &no_depth, &(D3D11_DEPTH_STENCIL_DESC){.DepthFunc = D3D11_COMPARISON_LESS});
    DO(OMSetDepthStencilState, no_depth, 0);
    DO(OMSetRenderTargets, 1, &view, NULL);
    rig_set_color(context, GREEN);
    DO(DrawInstanced, 3, 5, 0, 0);
    DO(ResolveSubresource, plain, 0, smooth, 0, DXGI_FORMAT_R8G8B8A8_UNORM);
    DO(CSSetUnorderedAccessViews, 0, 1, &uav, NULL);
    DO(CSSetShader,
       rig_shader("RWTexture2D<unorm float4> t; [numthreads(1, 1, 1)] void main() { t[uint2(1, 1)] = 1; }", "cs_5_0"),
       NULL, 0);
    DO(Dispatch, 1, 1, 1);
    DO(CopySubresourceRegion, canvas, 0, 8, 4, 0, plain, 0, &(D3D11_BOX){0, 0, 0, 4, 4, 1});

    Replay *replay = end();
    uint32_t count = (uint32_t)replay->capture.events.count, image = captured_resource(replay, "canvas");
    assert_says(captured_ask(replay, "history", "image=%u x=9 y=5", image), "\"copied\"", "\"color\":[1,1,1,1]",
                "\"source\"", "\"x\":1,\"y\":1");
    assert_says(captured_ask(replay, "history", "image=%u x=1 y=1", captured_resource(replay, "plain")), "\"resolved\"",
                "\"decides\":false", "written through a UAV", "\"decides\":true");
    assert_says(captured_ask(replay, "history", "image=%u x=2 y=1", captured_resource(replay, "smooth")),
                "\"instance\":0", "\"instance\":3", "\"decides\":true", "\"instance\":4");

    PixelPlace place = {{.image = replay->capture.resources.items[image].image}, 10, 5};
    assert_int_equal(replay_find_last_draw(replay, 0, count, &place), captured_event(replay, COMMAND_DRAW, 0));
    assert_int_equal(place.x, 2);
    replay_close(replay);
}

static void a_history_keeps_to_its_layer(void **state) {
    (void)state;
    ID3D11Resource *layers;
    ID3D11RenderTargetView *view;
    begin();
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_RENDER_TARGET);
    desc.ArraySize = 3;
    MAKE(Texture2D, &layers, &desc, NULL);
    MAKE(RenderTargetView, &view, layers, NULL);
    DO(OMSetRenderTargets, 1, &view, NULL);
    DO(GSSetShader,
       rig_shader("struct V { float4 p : SV_Position; uint layer : SV_RenderTargetArrayIndex; };\n"
                  "[maxvertexcount(3)] void main(triangle float4 p[3] : SV_Position, inout TriangleStream<V> s) {\n"
                  "    for (int i = 0; i < 3; i++) { V v = {p[i], 2}; s.Append(v); }\n}",
                  "gs_4_0"),
       NULL, 0);
    rig_set_color(context, GREEN);
    DO(Draw, 3, 0);

    Replay *replay = end();
    assert_says(captured_ask(replay, "history", "layer=0 x=1"), "\"entries\":[]");
    assert_says(captured_ask(replay, "history", "layer=2 x=1"), "\"decides\":true", "\"color\":[0,1,0,1]");
    replay_close(replay);
}

static void counters_stream_output_and_indirect_calls_replay(void **state) {
    (void)state;
    ID3D11UnorderedAccessView *uav;
    ID3D11GeometryShader *streaming;
    uint32_t items[16], streamed[64];
    begin();

    void *list = named(
        rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, NULL, sizeof items), "list");
    void *arguments =
        rig_buffer(D3D11_BIND_VERTEX_BUFFER, D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS, 0, (uint32_t[]){0, 1, 1, 0}, 16);
    MAKE(UnorderedAccessView, &uav, list,
         &(D3D11_UNORDERED_ACCESS_VIEW_DESC){.ViewDimension = D3D11_UAV_DIMENSION_BUFFER,
                                             .Buffer = {0, 16, D3D11_BUFFER_UAV_FLAG_APPEND}});
    DO(ClearUnorderedAccessViewUint, uav, (UINT[]){7, 7, 7, 7});
    DO(CSSetUnorderedAccessViews, 0, 1, &uav, &(UINT){1});
    DO(CSSetShader,
       rig_shader("AppendStructuredBuffer<uint> list;\n"
                  "[numthreads(1, 1, 1)] void main(uint3 i : SV_GroupID) { list.Append(100 + i.x); }",
                  "cs_5_0"),
       NULL, 0);
    DO(Dispatch, 2, 1, 1);
    DO(CopyStructureCount, arguments, 0, uav);
    DO(DispatchIndirect, arguments, 0);

    ID3DBlob *code =
        rig_compile("float4 main(uint i : SV_VertexID) : SV_Position { return float4(i, 1, 2, 3); }", "vs_4_0");
    MAKE(GeometryShaderWithStreamOutput, &streaming, CALL(code, GetBufferPointer), CALL(code, GetBufferSize),
         &(D3D11_SO_DECLARATION_ENTRY){0, "SV_Position", 0, 0, 4, 0}, 1, NULL, 0, D3D11_SO_NO_RASTERIZED_STREAM, NULL);
    ID3D11Buffer *output = named(rig_buffer(D3D11_BIND_STREAM_OUTPUT, 0, 0, NULL, sizeof streamed), "output");
    DO(SOSetTargets, 1, &output, &(UINT){16});
    DO(GSSetShader, streaming, NULL, 0);
    DO(DrawInstancedIndirect, arguments, 0);
    DO(Draw, 3, 0);
    rig_read(list, 0, 0, items, sizeof items);
    rig_read(output, 0, 0, streamed, sizeof streamed);
    assert_memory_equal(items, ((uint32_t[]){7, 100, 101, 100, 101, 102, 7}), 28);
    assert_true(streamed[4 * 6] && !streamed[4 * 7]);

    /* The second time round, the replay has to go back. */
    Replay *replay = end();
    for (int i = 0; i < 2; i++) {
        uint32_t last = captured_event(replay, COMMAND_DRAW, 1), index = captured_resource(replay, "list");
        assert_memory_equal(captured_ask(replay, "buffer", "event=%u buffer=%u size=64", last, index)->characters,
                            items, sizeof items);
        assert_memory_equal(
            captured_ask(replay, "buffer", "event=%u buffer=%u size=256", last, captured_resource(replay, "output"))
                ->characters,
            streamed, sizeof streamed);
        assert_memory_equal(captured_ask(replay, "buffer", "buffer=%u offset=4 size=4", index)->characters,
                            &(uint32_t){7}, 4);
    }
    assert_says(captured_ask(replay, "capture", "%s", ""), "dispatch of 2x1x1 groups", "indirect dispatch",
                "indirect draw 0: 1 triangle");
    replay_close(replay);
}

static void markers_keep_their_place_and_unused_resources_stay_out(void **state) {
    (void)state;
    ID3D11DeviceContext1 *deferred;
    ID3D11CommandList *list;
    ID3D11ShaderResourceView *view;
    begin();
    MAKE(DeferredContext1, &deferred, 0);
    MAKE(ShaderResourceView, &view, make_texture("unused", D3D11_BIND_SHADER_RESOURCE, 1), NULL);

    ID3DUserDefinedAnnotation *annotation = rig_query(deferred, &IID_ID3DUserDefinedAnnotation);
    assert_true(CALL(annotation, GetStatus));
    rig_prepare(deferred);
    rig_set_color(deferred, RED);
    CALL(deferred, PSSetShaderResources, 0, 1, &view);
    CALL(annotation, BeginEvent, L"later");
    CALL(deferred, Draw, 3, 0);
    CALL(annotation, EndEvent);
    OK(deferred, FinishCommandList, FALSE, &list);
    rig_keep(list);
    DO(ClearRenderTargetView, canvas_view, (float[]){0, 0, 1, 1});
    DO(ExecuteCommandList, list, FALSE);
    rig_pixel(canvas, 0, 0);

    Replay *replay = end();
    const Text *outline = captured_ask(replay, "capture", "%s", "");
    assert_says(outline, "Direct3D 11", "\"clear\"", "\"begin\",\"text\":\"later\"", "\"draw\"", "\"parent\":1",
                "\"end\"", "\"copy\"");
    assert_null(strstr(outline->characters, "unused"));
    replay_close(replay);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_history_follows_copies_to_the_draw),
                                       cmocka_unit_test(a_history_keeps_to_its_layer),
                                       cmocka_unit_test(counters_stream_output_and_indirect_calls_replay),
                                       cmocka_unit_test(markers_keep_their_place_and_unused_resources_stay_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
