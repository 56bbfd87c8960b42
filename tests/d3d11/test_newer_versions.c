/* What Direct3D 11.1 to 11.4 add to one device: UAVs in every stage, minimum and maximum filters, the newer
 * descriptions, and the debug layer. */
#include "rig.h"
#include <stdio.h>

typedef struct {
    ID3D11Resource *buffer;
    ID3D11UnorderedAccessView *view;
} Words;

static Words make_words(UINT count, UINT flags) {
    Words words = {.buffer = rig_buffer(D3D11_BIND_UNORDERED_ACCESS | D3D11_BIND_SHADER_RESOURCE,
                                        D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, NULL, 4 * count)};
    D3D11_UNORDERED_ACCESS_VIEW_DESC desc = {.ViewDimension = D3D11_UAV_DIMENSION_BUFFER, .Buffer = {0, count, flags}};
    MAKE(UnorderedAccessView, &words.view, words.buffer, &desc);
    return words;
}

static Words bind_words(UINT slot, UINT count, UINT flags) {
    Words words = make_words(count, flags);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, 1, &canvas_view, NULL, slot, 1, &words.view, &(UINT){0});
    return words;
}

static void assert_words(Words words, const uint32_t *expected, size_t count) {
    uint32_t found[16];
    rig_read(words.buffer, 0, 0, found, count * sizeof *found);
    assert_memory_equal(found, expected, count * sizeof *found);
}

#define WORDS "RWStructuredBuffer<uint> words : register(u63);"
#define POINT "struct Point { float4 p : SV_Position; };"
#define FACTORS "struct Factors { float edges[2] : SV_TessFactor; };"
#define COVERING "return float4(i / 2 * 4.0 - 1, i % 2 * 4.0 - 1, 0.5, 1);"
#define COUNTING_VS WORDS "float4 main(uint i : SV_VertexID) : SV_Position { InterlockedAdd(words[0], 1);" COVERING "}"

static void every_stage_writes_the_last_slot(IGNORED void **state) {
    Words words = bind_words(63, 7, 0);
    DO(VSSetShader, rig_shader(COUNTING_VS, "vs_5_0"), NULL, 0);
    DO(HSSetShader,
       rig_shader(WORDS POINT FACTORS
                  "Factors divide() { InterlockedAdd(words[1], 1); Factors f = {{1, 4}}; return f; }"
                  "[domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"point\")]"
                  "[outputcontrolpoints(2)] [patchconstantfunc(\"divide\")]"
                  "Point main(InputPatch<Point, 3> p) { InterlockedAdd(words[2], 1); return p[0]; }",
                  "hs_5_0"),
       NULL, 0);
    DO(DSSetShader,
       rig_shader(WORDS POINT FACTORS "[domain(\"isoline\")] Point main(Factors f, float2 uv : SV_DomainLocation,"
                                      "OutputPatch<Point, 2> p) { InterlockedAdd(words[3], 1);"
                                      "Point o = {float4(uv.x - 0.4, 0.1, 0, 1)}; return o; }",
                  "ds_5_0"),
       NULL, 0);
    DO(GSSetShader,
       rig_shader(WORDS POINT "[maxvertexcount(2)] void main(point Point p[1], inout PointStream<Point> s) {"
                              "InterlockedAdd(words[4], 1); s.Append(p[0]); s.Append(p[0]); }",
                  "gs_5_0"),
       NULL, 0);
    DO(PSSetShader, rig_shader(WORDS "void main() { InterlockedAdd(words[5], 1); }", "ps_5_0"), NULL, 0);
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_3_CONTROL_POINT_PATCHLIST);
    DO(Draw, 6, 0);

    DO(CSSetShader, rig_shader(WORDS "[numthreads(1, 1, 1)] void main() { words[6] = words[5] + 1; }", "cs_5_0"), NULL,
       0);
    DO(CSSetUnorderedAccessViews, 63, 1, &words.view, NULL);
    DO(Dispatch, 1, 1, 1);
    assert_words(words, (uint32_t[]){6, 2, 4, 10, 10, 20, 21}, 7);

    ID3D11UnorderedAccessView *bound;
    DO(OMGetRenderTargetsAndUnorderedAccessViews, 0, NULL, NULL, 63, 1, &bound);
    assert_null(bound);
}

static void a_vertex_with_side_effects_is_shaded_once_and_only_if_it_is_used(IGNORED void **state) {
    Words words = bind_words(63, 6, 0);
    DO(VSSetShader, rig_shader(WORDS "void main(uint i : SV_VertexID) { InterlockedAdd(words[i], 1); }", "vs_5_0"),
       NULL, 0);
    DO(IASetIndexBuffer, rig_buffer(D3D11_BIND_INDEX_BUFFER, 0, 0, (uint16_t[]){0, 1, 4, 4, 1, 3}, 12),
       DXGI_FORMAT_R16_UINT, 0);
    DO(DrawIndexed, 6, 0, 0);
    assert_words(words, (uint32_t[]){1, 1, 0, 1, 1, 0}, 6);
}

static void a_vertex_shader_comes_after_earlier_pixels_and_before_later_ones(IGNORED void **state) {
    Words words = bind_words(63, 2, 0);
    void *counting_pixels = rig_shader(WORDS "void main() { InterlockedAdd(words[0], 1); }", "ps_5_0");
    void *copying = rig_shader(WORDS "void main() { words[1] += words[0]; }", "vs_5_0");
    for (int i = 0; i < 3; i++) {
        rig_prepare(context);
        DO(OMSetRenderTargetsAndUnorderedAccessViews, 1, &canvas_view, NULL, 63, 1, &words.view, NULL);
        DO(PSSetShader, counting_pixels, NULL, 0);
        DO(Draw, 3, 0);
        DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_POINTLIST);
        DO(VSSetShader, copying, NULL, 0);
        DO(PSSetShader, NULL, NULL, 0);
        DO(Draw, 1, 0);
    }
    assert_words(words, (uint32_t[]){3 * SIDE * SIDE, 6 * SIDE * SIDE}, 2);

    /* A draw that only reads the buffer, and so does not end its pass, must not see a later vertex's write. */
    ID3D11ShaderResourceView *view;
    MAKE(ShaderResourceView, &view, words.buffer, NULL);
    rig_prepare(context);
    DO(PSSetShaderResources, 0, 1, &view);
    DO(PSSetShader,
       rig_shader("StructuredBuffer<uint> w; float4 main() : SV_Target { return float4(0, w[0] == 768, 0, 1); }",
                  "ps_5_0"),
       NULL, 0);
    DO(Draw, 3, 0);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, 1, &canvas_view, NULL, 63, 1, &words.view, NULL);
    DO(VSSetShader, rig_shader(COUNTING_VS, "vs_5_0"), NULL, 0);
    DO(PSSetShader, NULL, NULL, 0);
    DO(Draw, 3, 0);
    assert_int_equal(rig_pixel(canvas, 3, 3), GREEN);
}

static void vertices_append_in_their_order(IGNORED void **state) {
    enum { COUNT = 20000 };
    static uint32_t found[COUNT];
    Words words = bind_words(8, COUNT, D3D11_BUFFER_UAV_FLAG_APPEND);
    DO(VSSetShader,
       rig_shader("AppendStructuredBuffer<uint> list : register(u8);"
                  "void main(uint i : SV_VertexID) { list.Append(i); }",
                  "vs_5_0"),
       NULL, 0);
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_POINTLIST);
    DO(Draw, COUNT, 0);
    rig_read(words.buffer, 0, 0, found, sizeof found);
    for (uint32_t i = 0; i < COUNT; i++) assert_int_equal(found[i], i);
}

static void level_11_0_has_eight_slots_in_two_stages(IGNORED void **state) {
    Words words = make_words(1, 0);
    DO(CSSetUnorderedAccessViews, 8, 1, &words.view, NULL);
    assert_logged("8 slots for UAVs");

    ID3DBlob *code = rig_compile("RWBuffer<uint> b; void main() { b[0] = 1; }", "vs_5_0");
    ID3D11VertexShader *shader;
    GIVES(E_INVALIDARG, gpu, CreateVertexShader, CALL(code, GetBufferPointer), CALL(code, GetBufferSize), NULL,
          &shader);
    assert_logged("in this stage needs D3D_FEATURE_LEVEL_11_1");
}

static void filters_take_the_minimum_or_the_maximum(IGNORED void **state) {
    static const uint32_t texels[] = {0xff000010, 0xff000030},
                          cases[][2] = {{D3D11_FILTER_MIN_MAG_MIP_LINEAR, 0xff000020},
                                        {D3D11_FILTER_MINIMUM_MIN_MAG_MIP_LINEAR, 0xff000010},
                                        {D3D11_FILTER_MAXIMUM_MIN_MAG_MIP_LINEAR, 0xff000030}};
    D3D11_TEXTURE2D_DESC desc = {
        2, 1, 1, 1, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, .BindFlags = D3D11_BIND_SHADER_RESOURCE};
    ID3D11Resource *texture;
    ID3D11ShaderResourceView *view;
    MAKE(Texture2D, &texture, &desc, &(D3D11_SUBRESOURCE_DATA){.pSysMem = texels});
    MAKE(ShaderResourceView, &view, texture, NULL);
    DO(PSSetShaderResources, 0, 1, &view);
    DO(PSSetShader,
       rig_shader("Texture2D t; SamplerState s; float4 main() : SV_Target { return t.SampleLevel(s, 0.5, 0); }",
                  "ps_4_0"),
       NULL, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const D3D11_TEXTURE_ADDRESS_MODE wrap = D3D11_TEXTURE_ADDRESS_WRAP;
        D3D11_SAMPLER_DESC sampler_desc = {.Filter = cases[i][0], wrap, wrap, wrap};
        ID3D11SamplerState *sampler;
        MAKE(SamplerState, &sampler, &sampler_desc);
        DO(PSSetSamplers, 0, 1, &sampler);
        DO(Draw, 3, 0);
        assert_int_equal(rig_pixel(canvas, 1, 1), cases[i][1]);
    }
}

static void a_default_buffer_that_is_only_for_views_can_be_mapped(IGNORED void **state) {
    D3D11_BUFFER_DESC desc = {4, D3D11_USAGE_DEFAULT, D3D11_BIND_UNORDERED_ACCESS,
                              .CPUAccessFlags = D3D11_CPU_ACCESS_READ};
    D3D11_UNORDERED_ACCESS_VIEW_DESC word = {DXGI_FORMAT_R32_UINT, D3D11_UAV_DIMENSION_BUFFER, .Buffer.NumElements = 1};
    Words words;
    D3D11_MAPPED_SUBRESOURCE mapped;
    MAKE(Buffer, &words.buffer, &desc, NULL);
    MAKE(UnorderedAccessView, &words.view, words.buffer, &word);
    DO(ClearUnorderedAccessViewUint, words.view, (UINT[4]){7});
    GIVES(E_INVALIDARG, context, Map, words.buffer, 0, D3D11_MAP_WRITE, 0, &mapped);
    OK(context, Map, words.buffer, 0, D3D11_MAP_READ, 0, &mapped);
    assert_int_equal(*(uint32_t *)mapped.pData, 7);
    DO(Unmap, words.buffer, 0);

    desc.BindFlags |= D3D11_BIND_VERTEX_BUFFER;
    GIVES(E_INVALIDARG, gpu, CreateBuffer, &desc, NULL, NULL);
}

static void newer_descriptions_have_only_their_defaults(IGNORED void **state) {
    ID3D11Device5 *device = rig_query(gpu, &IID_ID3D11Device5);
    D3D11_TEXTURE2D_DESC1 texture;
    memset(&texture, 0xff, sizeof texture);
    CALL((ID3D11Texture2D1 *)rig_query(canvas, &IID_ID3D11Texture2D1), GetDesc1, &texture);
    GIVES(S_FALSE, device, CreateTexture2D1, &texture, NULL, NULL);
    texture.TextureLayout = D3D11_TEXTURE_LAYOUT_64K_STANDARD_SWIZZLE;
    GIVES(E_INVALIDARG, device, CreateTexture2D1, &texture, NULL, NULL);

    D3D11_SHADER_RESOURCE_VIEW_DESC1 read = {.ViewDimension = D3D11_SRV_DIMENSION_TEXTURE2DARRAY,
                                             .Texture2DArray = {0, 1, 0, 1, .PlaneSlice = 1}};
    GIVES(E_INVALIDARG, device, CreateShaderResourceView1, canvas, &read, NULL);
    read.Texture2DArray.PlaneSlice = 0;
    GIVES(S_FALSE, device, CreateShaderResourceView1, canvas, &read, NULL);

    D3D11_RENDER_TARGET_VIEW_DESC1 drawn;
    memset(&drawn, 0xff, sizeof drawn);
    CALL((ID3D11RenderTargetView1 *)rig_query(canvas_view, &IID_ID3D11RenderTargetView1), GetDesc1, &drawn);
    GIVES(S_FALSE, device, CreateRenderTargetView1, canvas, &drawn, NULL);
    drawn.Texture2D.PlaneSlice = 1;
    GIVES(E_INVALIDARG, device, CreateRenderTargetView1, canvas, &drawn, NULL);

    D3D11_RASTERIZER_DESC2 rasterizer = {.FillMode = D3D11_FILL_SOLID, .CullMode = D3D11_CULL_NONE};
    ID3D11RasterizerState *older;
    ID3D11RasterizerState2 *newer;
    MAKE(RasterizerState, &older, (void *)&rasterizer);
    OK(device, CreateRasterizerState2, &rasterizer, &newer);
    rig_keep(newer);
    assert_ptr_equal(older, newer);
    rasterizer.ConservativeRaster = D3D11_CONSERVATIVE_RASTERIZATION_MODE_ON;
    GIVES(E_INVALIDARG, device, CreateRasterizerState2, &rasterizer, NULL);

    GIVES(E_INVALIDARG, device, CreateQuery1, &(D3D11_QUERY_DESC1){.ContextType = (D3D11_CONTEXT_TYPE)5}, NULL);
    GIVES(E_INVALIDARG, (ID3D11DeviceContext2 *)rig_query(context, &IID_ID3D11DeviceContext2), ResizeTilePool, NULL, 0);
    GIVES(E_NOINTERFACE, gpu, QueryInterface, &IID_ID3D11InfoQueue, (void **)&older);
}

static ID3D11InfoQueue *open_queue(void) {
    ID3D11InfoQueue *queue = rig_query(gpu, &IID_ID3D11InfoQueue);
    CALL(queue, SetMuteDebugOutput, TRUE);
    return queue;
}

static const D3D11_MESSAGE *message_at(ID3D11InfoQueue *queue, UINT64 index) {
    static D3D11_MESSAGE room[20];
    SIZE_T size = 0;
    GIVES(S_FALSE, queue, GetMessage, index, NULL, &size);
    GIVES(E_INVALIDARG, queue, GetMessage, index, room, &(SIZE_T){size - 1});
    assert_true(size <= sizeof room);
    OK(queue, GetMessage, index, room, &size);
    assert_int_equal(room->DescriptionByteLength, strlen(room->pDescription) + 1);
    return room;
}

static void the_queue_stores_the_newest_messages(IGNORED void **state) {
    ID3D11InfoQueue *queue = open_queue();
    ID3D11Buffer *buffer;
    GIVES(E_INVALIDARG, gpu, CreateBuffer, NULL, NULL, NULL);
    GIVES(E_INVALIDARG, gpu, CreateBuffer, NULL, NULL, &buffer);
    DO(End, NULL);
    GIVES(1, queue, GetNumMessagesDeniedByStorageFilter);
    GIVES(2, queue, GetNumStoredMessages);
    assert_string_equal(message_at(queue, 0)->pDescription, "CreateBuffer: pDesc is null (E_INVALIDARG)");
    assert_int_equal(message_at(queue, 0)->Severity, D3D11_MESSAGE_SEVERITY_ERROR);
    assert_int_equal(message_at(queue, 1)->Severity, D3D11_MESSAGE_SEVERITY_WARNING);
    GIVES(E_INVALIDARG, queue, GetMessage, 2, NULL, &(SIZE_T){0});

    OK(queue, SetMessageCountLimit, 3);
    for (char text[] = "0"; *text <= '9'; ++*text)
        OK(queue, AddApplicationMessage, D3D11_MESSAGE_SEVERITY_MESSAGE, text);
    GIVES(3, queue, GetNumStoredMessages);
    GIVES(9, queue, GetNumMessagesDiscardedByMessageCountLimit);
    GIVES(12, queue, GetNumMessagesAllowedByStorageFilter);
    assert_string_equal(message_at(queue, 0)->pDescription, "7");
    CALL(queue, ClearStoredMessages);
    GIVES(0, queue, GetNumStoredMessages);

    OK(queue, SetBreakOnSeverity, D3D11_MESSAGE_SEVERITY_WARNING, TRUE);
    GIVES(TRUE, queue, GetBreakOnSeverity, D3D11_MESSAGE_SEVERITY_WARNING);
    GIVES(FALSE, queue, GetBreakOnCategory, (D3D11_MESSAGE_CATEGORY)D3D11_MESSAGE_SEVERITY_WARNING);
    OK(queue, SetBreakOnSeverity, D3D11_MESSAGE_SEVERITY_WARNING, FALSE);
    GIVES(FALSE, queue, GetBreakOnSeverity, D3D11_MESSAGE_SEVERITY_WARNING);
}

static void filters_stack_up(IGNORED void **state) {
    ID3D11InfoQueue *queue = open_queue();
    D3D11_MESSAGE_ID ids[] = {1, 2, 3};
    OK(queue, PushCopyOfStorageFilter);
    OK(queue, AddStorageFilterEntries, &(D3D11_INFO_QUEUE_FILTER){.DenyList = {.NumIDs = 1, .pIDList = ids}});
    GIVES(E_INVALIDARG, queue, AddStorageFilterEntries,
          &(D3D11_INFO_QUEUE_FILTER){.AllowList = {.NumIDs = 1, .pIDList = ids}, .DenyList.NumIDs = 1});
    GIVES(2, queue, GetStorageFilterStackSize);

    D3D11_INFO_QUEUE_FILTER room[2];
    OK(queue, GetStorageFilter, room, &(SIZE_T){sizeof room});
    assert_true(room->DenyList.NumIDs == 1 && room->DenyList.pIDList[0] == 1 && !room->AllowList.NumIDs);
    assert_int_equal(room->DenyList.pSeverityList[0], D3D11_MESSAGE_SEVERITY_INFO);

    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(ids); i++) OK(queue, AddMessage, 0, D3D11_MESSAGE_SEVERITY_ERROR, ids[i], "");
        CALL(queue, PopStorageFilter);
    }
    OK(queue, PushRetrievalFilter, &(D3D11_INFO_QUEUE_FILTER){.AllowList = {.NumIDs = 2, .pIDList = ids}});
    GIVES(5, queue, GetNumStoredMessages);
    GIVES(3, queue, GetNumStoredMessagesAllowedByRetrievalFilter);
    assert_int_equal(message_at(queue, 1)->ID, 1);
}

static void live_objects_and_bad_bindings_are_reported(IGNORED void **state) {
    ID3D11InfoQueue *queue = open_queue();
    ID3D11Debug *debug = rig_query(gpu, &IID_ID3D11Debug);
    OK(debug, ValidateContext, (ID3D11DeviceContext *)context);
    GIVES(0, queue, GetNumStoredMessages);
    OK(debug, ValidateContextForDispatch, (ID3D11DeviceContext *)context);
    assert_logged("there is no compute shader");
    CALL(queue, ClearStoredMessages);

    /* The rig has a device, its context, a texture, a view and a shader. */
    OK(canvas, SetPrivateData, &WKPDID_D3DDebugObjectName, 6, "canvas");
    OK(debug, ReportLiveDeviceObjects, D3D11_RLDO_DETAIL);
    GIVES(5, queue, GetNumStoredMessages);
    char expected[100];
    snprintf(expected, sizeof expected, "Live ID3D11Texture2D at %p, Refcount: 1, Name: canvas", (void *)canvas);
    int matches = 0;
    for (UINT64 i = 0; i < 5; i++) matches += strcmp(message_at(queue, i)->pDescription, expected) == 0;
    assert_int_equal(matches, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST_11_1(every_stage_writes_the_last_slot),
        RIG_TEST_11_1(a_vertex_with_side_effects_is_shaded_once_and_only_if_it_is_used),
        RIG_TEST_11_1(a_vertex_shader_comes_after_earlier_pixels_and_before_later_ones),
        RIG_TEST_11_1(vertices_append_in_their_order),
        RIG_TEST(level_11_0_has_eight_slots_in_two_stages),
        RIG_TEST(filters_take_the_minimum_or_the_maximum),
        RIG_TEST(a_default_buffer_that_is_only_for_views_can_be_mapped),
        RIG_TEST(newer_descriptions_have_only_their_defaults),
        RIG_TEST_11_1(the_queue_stores_the_newest_messages),
        RIG_TEST_11_1(filters_stack_up),
        RIG_TEST_11_1(live_objects_and_bad_bindings_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
