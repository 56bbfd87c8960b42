/* The input assembler, the geometry shader, stream output, queries and feature levels. The number in each test's name
 * is that of the section of the Direct3D 11.3 functional specification that it checks. */
#include "scene.h"

#define BYTECODE(blob) CALL(blob, GetBufferPointer), CALL(blob, GetBufferSize)
#define CUT 0xffff
#define STREAMED(...) assert_streamed((uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__})
#define INDICES(...) bind_indices((uint16_t[]){__VA_ARGS__}, sizeof(uint16_t[]){__VA_ARGS__})
#define NUMBERING "uint main(uint id : SV_VertexID) : V { return id; }"

enum { STREAM_WORDS = 32, UNWRITTEN = 999 };
static ID3D11Buffer *streamed;

static void bind_indices(const uint16_t *indices, UINT size) {
    DO(IASetIndexBuffer, rig_buffer(D3D11_BIND_INDEX_BUFFER, 0, 0, indices, size), DXGI_FORMAT_R16_UINT, 0);
}

static ID3D11Buffer *make_stream_buffer(UINT words) {
    uint32_t contents[STREAM_WORDS];
    for (int i = 0; i < STREAM_WORDS; i++) contents[i] = UNWRITTEN;
    return rig_buffer(D3D11_BIND_STREAM_OUTPUT | D3D11_BIND_VERTEX_BUFFER, 0, 0, contents, 4 * words);
}

static void start_streaming(void) {
    streamed = make_stream_buffer(STREAM_WORDS);
    DO(SOSetTargets, 1, &streamed, (UINT[]){0});
}

/* Binds a vertex or a geometry shader, and streams its output V out. Returns its bytecode. */
static ID3DBlob *stream_shader(const char *source, const char *profile, BYTE components) {
    ID3DBlob *code = rig_compile(source, profile);
    ID3D11GeometryShader *shader;
    MAKE(GeometryShaderWithStreamOutput, &shader, BYTECODE(code),
         &(D3D11_SO_DECLARATION_ENTRY){0, "V", 0, 0, components, 0}, 1, NULL, 0, D3D11_SO_NO_RASTERIZED_STREAM, NULL);
    DO(GSSetShader, shader, NULL, 0);
    DO(VSSetShader, rig_shader(profile[0] == 'v' ? source : NUMBERING, "vs_5_0"), NULL, 0);
    start_streaming();
    return code;
}

/* Checks all that has been streamed out, and starts afresh. */
static void assert_streamed(const uint32_t *expected, size_t size) {
    uint32_t words[STREAM_WORDS];
    rig_read(streamed, 0, 0, words, sizeof words);
    for (size_t i = 0; i < STREAM_WORDS; i++)
        if (words[i] != (4 * i < size ? expected[i] : UNWRITTEN)) fail_msg("word %zu is %u", i, words[i]);
    start_streaming();
}

static void bind_layout(ID3DBlob *code, const D3D11_INPUT_ELEMENT_DESC *elements, UINT count) {
    ID3D11InputLayout *layout;
    MAKE(InputLayout, &layout, elements, count, BYTECODE(code));
    DO(IASetInputLayout, layout);
    DO(IASetPrimitiveTopology, TOPOLOGY(POINTLIST));
}

static void bind_vertices(UINT slot, UINT words, UINT stride, UINT offset) {
    ID3D11Buffer *buffer =
        rig_buffer(D3D11_BIND_VERTEX_BUFFER, 0, 0, (uint32_t[]){10, 11, 12, 13, 14, 15, 16, 17}, 4 * words);
    DO(IASetVertexBuffers, slot, 1, &buffer, &stride, &offset);
}

static void s8_3_to_8_8_and_8_16_starts_move_the_data_but_not_the_ids(IGNORED void **state) {
    ID3DBlob *code =
        stream_shader("uint4 main(uint a : A, uint b : B, uint id : SV_VertexID, uint instance : SV_InstanceID) : V {"
                      "    return uint4(a, b, id, instance); }",
                      "vs_5_0", 4);
    bind_layout(code,
                (D3D11_INPUT_ELEMENT_DESC[]){{"A", 0, DXGI_FORMAT_R32_UINT},
                                             {"B", 0, DXGI_FORMAT_R32_UINT, 1, 0, D3D11_INPUT_PER_INSTANCE_DATA, 2}},
                2);
    bind_vertices(0, 8, 4, 4);
    bind_vertices(1, 8, 4, 0);
    DO(DrawInstanced, 1, 3, 2, 3);
    STREAMED(13, 13, 0, 0, 13, 13, 0, 1, 13, 14, 0, 2);

    INDICES(0, 5, 1);
    DO(DrawIndexedInstancedIndirect,
       rig_buffer(0, D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS, 0, (int32_t[]){0, 2, 1, 1, -2, 1}, 24), 4);
    STREAMED(14, 11, 5, 0, 0, 11, 1, 0);
}

static void s8_19_2_and_8_20_each_element_out_of_bounds_reads_as_zero(IGNORED void **state) {
    ID3DBlob *code = stream_shader("uint4 main(uint a : A, uint4 b : B) : V { return uint4(a, b.xyw); }", "vs_5_0", 4);
    bind_layout(
        code, (D3D11_INPUT_ELEMENT_DESC[]){{"A", 0, DXGI_FORMAT_R32_UINT}, {"B", 0, DXGI_FORMAT_R32G32_UINT, 0, 4}}, 2);
    DO(Draw, 1, 0);
    STREAMED(0, 0, 0, 0);

    bind_vertices(0, 5, 12, 0);
    DO(Draw, 3, 0);
    DO(Draw, 1, 1u << 30); /* 8.19.1: the address wraps around to 0. */
    STREAMED(10, 11, 12, 1, 13, 0, 0, 1, 0, 0, 0, 1, 10, 11, 12, 1);
}

static void s8_19_2_indices_out_of_bounds_read_as_zero(IGNORED void **state) {
    scene_blend_by_adding();
    DRAW(TRIANGLELIST, {0, 0}, {40, 0}, {0, 40});
    INDICES(1, 2);
    DO(DrawIndexed, 3, 0, 0);
    assert_near(scene_sum(), 2 * SIDE * SIDE);

    /* Every point is drawn, though they have no vertices at all. */
    scene_clear();
    DO(VSSetShader, rig_shader("float4 main() : SV_Position { return float4(0, 0, 0, 1); }", "vs_5_0"), NULL, 0);
    DO(IASetPrimitiveTopology, TOPOLOGY(POINTLIST));
    DO(Draw, 100, 0);
    DO(DrawIndexed, 30, 1, 0);
    assert_near(scene_sum(), 130);

    stream_shader(NUMBERING, "vs_5_0", 1);
    DO(DrawIndexed, 3, 1, 0);
    DO(IASetIndexBuffer, NULL, DXGI_FORMAT_R16_UINT, 0);
    DO(DrawIndexed, 1, 0, 0);
    STREAMED(2, 0, 0, 0);
}

static void s8_10_to_8_14_topologies_keep_their_leading_vertices(IGNORED void **state) {
    static const struct {
        D3D11_PRIMITIVE_TOPOLOGY topology;
        uint32_t count, corners[12];
    } cases[] = {{TOPOLOGY(POINTLIST), 11, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}},
                 {TOPOLOGY(LINELIST), 10, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}},
                 {TOPOLOGY(TRIANGLELIST), 9, {0, 1, 2, 3, 4, 5, 8, 9, 10}},
                 {TOPOLOGY(LINELIST_ADJ), 4, {1, 2, 5, 6}},
                 {TOPOLOGY(LINESTRIP_ADJ), 10, {1, 2, 2, 3, 3, 4, 4, 5, 5, 6}},
                 {TOPOLOGY(TRIANGLELIST_ADJ), 3, {0, 2, 4}},
                 {TOPOLOGY(TRIANGLESTRIP_ADJ), 6, {0, 2, 4, 2, 6, 4}},
                 {TOPOLOGY(5_CONTROL_POINT_PATCHLIST), 5, {0, 1, 2, 3, 4}}};
    stream_shader(NUMBERING, "vs_5_0", 1);
    INDICES(0, 1, 2, 3, 4, 5, 6, 7, CUT, 8, 9, 10);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        DO(IASetPrimitiveTopology, cases[i].topology);
        DO(DrawIndexed, 12, 0, 0);
        assert_streamed(cases[i].corners, 4 * (size_t)cases[i].count);
    }
    DO(IASetPrimitiveTopology, TOPOLOGY(TRIANGLESTRIP));
    DO(DrawIndexed, 8, 4, 0);
    STREAMED(4, 5, 6, 5, 7, 6, 8, 9, 10);
}

static void s8_12_a_cut_shifts_the_rest_of_a_long_list(IGNORED void **state) {
    /* Vertices 0 to 2 make a triangle over one pixel, and any other three of these indices make none. */
    enum { COUNT = 30000 };
    static uint16_t indices[COUNT];
    DRAW(TRIANGLELIST, {0, 0}, {1.2f, 0}, {0, 1.2f});
    scene_blend_by_adding();
    scene_rasterizer((D3D11_RASTERIZER_DESC1){.CullMode = D3D11_CULL_BACK});
    scene_vertex_shader(", out nointerpolation float v : V", "v = id == 0;");
    for (uint32_t round = 0, seed = 1; round < 4; round++) {
        uint32_t triangles = 0, rarity = (uint32_t[]){3, 40, 9000, 9000}[round];
        for (uint32_t i = 0, corner = 0; i < COUNT; i++) {
            seed = seed * 1664525 + 1013904223;
            indices[i] = (seed >> 8) % rarity ? (uint16_t)corner : CUT;
            triangles += indices[i] == 2;
            corner = indices[i] < 2 ? corner + 1 : 0;
        }
        bind_indices(indices, sizeof indices);
        scene_pixel_shader(round < 3 ? ", nointerpolation float v : V"
                                     : ", nointerpolation float v : V, uint id : SV_PrimitiveID",
                           round < 3 ? "return v;" : "return float4(v, id == 0, 0, 0);");
        scene_clear();
        DO(DrawIndexedInstanced, COUNT, 2, 0, 0, 0);
        assert_near(scene_sum(), 2 * triangles);
    }
    assert_near(scene_pixels[0][0][0][1], 2); /* 8.17: each instance numbers its primitives from 0. */
}

static void s8_15_and_13_2_a_geometry_shader_sees_adjacency_if_it_asks(IGNORED void **state) {
#define LISTING(kind, count) \
    "struct V { uint v : V; }; [maxvertexcount(7)] void main(" kind " V v[" #count \
    "], uint id : SV_PrimitiveID, inout PointStream<V> s) {" \
    "    for (int i = 0; i < " #count "; i++) s.Append(v[i]); V last = {100 + id}; s.Append(last); }"
    DO(IASetPrimitiveTopology, TOPOLOGY(TRIANGLESTRIP_ADJ));
    stream_shader(LISTING("triangleadj", 6), "gs_5_0", 1);
    DO(Draw, 11, 0);
    STREAMED(0, 1, 2, 6, 4, 3, 100, 2, 5, 6, 8, 4, 0, 101, 4, 2, 6, 9, 8, 7, 102);
    stream_shader(LISTING("triangle", 3), "gs_5_0", 1);
    DO(Draw, 8, 0);
    STREAMED(0, 2, 4, 100, 2, 6, 4, 101);
}

static void s13_2_to_13_7_strips_end_with_cuts_instances_and_the_limit(IGNORED void **state) {
    stream_shader("struct V { uint v : V; }; [instance(2)] [maxvertexcount(6)]"
                  "void main(point V v[1], uint instance : SV_GSInstanceID, inout TriangleStream<V> s) {"
                  "    [loop] for (uint i = 0; i < 8 + v[0].v; i++) { V o = {10 * instance + i}; s.Append(o); if (i == "
                  "1) s.RestartStrip(); } }",
                  "gs_5_0", 1);
    DO(IASetPrimitiveTopology, TOPOLOGY(POINTLIST));
    D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics;
    ID3D11Asynchronous *query = scene_begin_query(D3D11_QUERY_PIPELINE_STATISTICS);
    DO(Draw, 1, 0);
    scene_end_query(query, &statistics);
    STREAMED(2, 3, 4, 3, 5, 4, 12, 13, 14, 13, 15, 14);
    assert_true(statistics.GSInvocations == 2 && statistics.GSPrimitives == 4 && !statistics.CInvocations);
}

static void s15_8_and_15_15_any_last_stage_chooses_layer_and_viewport(IGNORED void **state) {
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R32_UINT, D3D11_BIND_RENDER_TARGET);
    desc.ArraySize = 2;
    DO(RSSetViewports, 2, (D3D11_VIEWPORT[]){{0, 0, SIDE, SIDE, 0, 1}, {8, 0, SIDE, SIDE, 0, 1}});
#define CHOICES \
    "float4 at : SV_Position; uint layer : SV_RenderTargetArrayIndex; uint viewport : SV_ViewportArrayIndex;"
    scene_vertex_shader(", out uint layer : SV_RenderTargetArrayIndex, out uint viewport : SV_ViewportArrayIndex",
                        "layer = value.x; viewport = value.y;");
    DO(PSSetShader,
       rig_shader("struct V {" CHOICES "}; uint main(V v, uint id : SV_PrimitiveID) : SV_Target {"
                  "    return 1000 * (id + 1) + 100 * v.layer + v.viewport; }",
                  "ps_5_0"),
       NULL, 0);
    for (int has_geometry_shader = 0; has_geometry_shader < 2; has_geometry_shader++) {
        if (has_geometry_shader)
            DO(GSSetShader,
               rig_shader("struct V {" CHOICES "}; struct W { V v; uint id : SV_PrimitiveID; }; [maxvertexcount(1)]"
                          "void main(point V v[1], uint id : SV_PrimitiveID, inout PointStream<W> s) { W w = {v[0], "
                          "id}; s.Append(w); }",
                          "gs_5_0"),
               NULL, 0);
        ID3D11Resource *texture;
        ID3D11RenderTargetView *view;
        MAKE(Texture2D, &texture, &desc, NULL);
        MAKE(RenderTargetView, &view, texture, NULL);
        DO(OMSetRenderTargets, 1, &view, NULL);
        DRAW(POINTLIST, {0.5f, 0.5f, 0, 1, {1, 1}}, {1.5f, 0.5f, 0, 1, {7, 16}}, {2.5f, 0.5f, 0, 1, {1, 0}});

        uint32_t rows[2][SIDE];
        for (UINT layer = 0; layer < 2; layer++) rig_read(texture, layer, 0, rows[layer], sizeof *rows);
        assert_memory_equal(rows, ((uint32_t[2][SIDE]){{[1] = 2716}, {[2] = 3100, [8] = 1101}}), sizeof rows);
    }
}

static void s8_9_and_14_4_stream_output_appends_and_draw_auto_follows(IGNORED void **state) {
    stream_shader(NUMBERING, "vs_5_0", 1);
    DO(IASetPrimitiveTopology, TOPOLOGY(POINTLIST));
    ID3D11Buffer *first = streamed;
    DO(SOSetTargets, 1, &first, (UINT[]){4});
    DO(Draw, 2, 0);
    DO(SOSetTargets, 0, NULL, NULL);
    DO(SOSetTargets, 1, &first, (UINT[]){UINT32_MAX});
    DO(Draw, 3, 0);
    STREAMED(UNWRITTEN, 0, 1, 0, 1, 2);

    DO(IASetVertexBuffers, 0, 1, &first, (UINT[]){4}, (UINT[]){8});
    DO(DrawAuto);
    STREAMED(0, 1, 2, 3);
}

static void s14_5_and_14_6_a_full_or_unbound_slot_stops_its_stream(IGNORED void **state) {
    ID3DBlob *code = rig_compile(
        "struct V { uint v : V; }; struct W { uint a : A; uint b : B; }; [maxvertexcount(3)]"
        "void main(point V v[1], inout PointStream<W> s0, inout PointStream<V> s1, inout PointStream<V> s2) {"
        "    W w = {v[0].v, 7}; s0.Append(w); s1.Append(v[0]); s2.Append(v[0]); }",
        "gs_5_0");
    const D3D11_SO_DECLARATION_ENTRY entries[] = {
        {0, NULL, 0, 0, 1, 0}, {0, "A", 0, 0, 1, 0}, {0, "B", 0, 0, 1, 1}, {1, "V", 0, 0, 1, 2}};
    ID3D11GeometryShader *shader;
    MAKE(GeometryShaderWithStreamOutput, &shader, BYTECODE(code), entries, 4, (UINT[]){12, 4, 4}, 3,
         D3D11_SO_NO_RASTERIZED_STREAM, NULL);
    DO(GSSetShader, shader, NULL, 0);
    DO(VSSetShader, rig_shader(NUMBERING, "vs_5_0"), NULL, 0);
    DO(IASetPrimitiveTopology, TOPOLOGY(POINTLIST));

    /* Slot 3 has no room either, but nothing goes to it. Stream 2 goes nowhere, so it never overflows. */
    for (UINT room = 0; room < 4; room++) {
        streamed = make_stream_buffer(STREAM_WORDS);
        ID3D11Buffer *buffers[] = {streamed, room ? make_stream_buffer(room) : NULL, make_stream_buffer(3),
                                   make_stream_buffer(1)};
        DO(SOSetTargets, 4, buffers, (UINT[4]){0});
        ID3D11Asynchronous *queries[] = {scene_begin_query(D3D11_QUERY_SO_STATISTICS),
                                         scene_begin_query(D3D11_QUERY_SO_STATISTICS_STREAM1),
                                         scene_begin_query(D3D11_QUERY_SO_OVERFLOW_PREDICATE),
                                         scene_begin_query(D3D11_QUERY_SO_OVERFLOW_PREDICATE_STREAM1)};
        DO(Draw, 3, 0);
        for (int stream = 0; stream < 2; stream++) {
            D3D11_QUERY_DATA_SO_STATISTICS statistics;
            BOOL overflows;
            scene_end_query(queries[stream], &statistics);
            scene_end_query(queries[2 + stream], &overflows);
            assert_int_equal(statistics.NumPrimitivesWritten, stream ? 3 : room);
            assert_int_equal(statistics.PrimitivesStorageNeeded, 3);
            assert_int_equal(overflows, !stream && room < 3);
        }
        assert_streamed((uint32_t[]){UNWRITTEN, 0, UNWRITTEN, UNWRITTEN, 1, UNWRITTEN, UNWRITTEN, 2, UNWRITTEN},
                        12 * (size_t)room);
    }
}

static D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics_of_triangle(float first_depth, float other_depths) {
    D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics;
    ID3D11Asynchronous *query = scene_begin_query(D3D11_QUERY_PIPELINE_STATISTICS);
    DRAW(TRIANGLELIST, {0, 0, first_depth}, {40, 0, other_depths}, {0, 40, other_depths});
    scene_end_query(query, &statistics);
    return statistics;
}

static void s20_4_7_the_clipper_counts_what_it_makes(IGNORED void **state) {
    for (D3D11_FILL_MODE fill = D3D11_FILL_WIREFRAME; fill <= D3D11_FILL_SOLID; fill++) {
        scene_rasterizer((D3D11_RASTERIZER_DESC1){fill, D3D11_CULL_FRONT, .DepthClipEnable = TRUE});
        for (int inside = 0; inside < 4; inside++) {
            D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics =
                statistics_of_triangle(inside & 1 ? 0.5f : -1, inside & 2 ? 0.5f : -1);
            assert_int_equal(statistics.CInvocations, 1);
            assert_int_equal(statistics.CPrimitives, inside == 3 ? 1 : inside);
        }
    }

    D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics;
    ID3D11Asynchronous *query = scene_begin_query(D3D11_QUERY_PIPELINE_STATISTICS);
    INDICES(0, 0, 0, 0, CUT, 0, 0, 0);
    DO(IASetPrimitiveTopology, TOPOLOGY(TRIANGLESTRIP));
    DO(DrawIndexedInstanced, 8, 2, 0, 0, 0);
    scene_end_query(query, &statistics);
    assert_true(statistics.IAVertices == 14 && statistics.IAPrimitives == 6);
    assert_in_range(statistics.VSInvocations, 2, 18);
}

static void s20_4_7_pixel_invocations_count_whatever_the_shader_decides(IGNORED void **state) {
    scene_depth(DXGI_FORMAT_D32_FLOAT, 0.5f, 0);
    scene_pixel_shader("", "clip(at.x - 8); return 1;");
    assert_int_equal(statistics_of_triangle(0.25f, 0.25f).PSInvocations, SIDE * SIDE);
    scene_pixel_shader(", out float depth : SV_Depth", "depth = 1; return 1;");
    assert_int_equal(statistics_of_triangle(0, 0).PSInvocations, SIDE * SIDE);

    DO(PSSetShader, NULL, NULL, 0);
    D3D11_QUERY_DATA_PIPELINE_STATISTICS statistics = statistics_of_triangle(0, 0);
    assert_true(statistics.CInvocations == 1 && !statistics.PSInvocations);

    /* 15.2: without a pixel shader and without tests, the rasterizer is off. */
    scene_depth_state((D3D11_DEPTH_STENCIL_DESC){0}, 0);
    statistics = statistics_of_triangle(0, 0);
    assert_true(statistics.IAPrimitives == 1 && !statistics.CInvocations && !statistics.CPrimitives);
}

static void s20_3_4_and_20_4_6_queries_nest_restart_and_need_no_target(IGNORED void **state) {
    ID3D11Asynchronous *outer = scene_begin_query(D3D11_QUERY_OCCLUSION),
                       *inner = scene_begin_query(D3D11_QUERY_OCCLUSION);
    scene_cover(0);
    DO(Begin, inner);
    scene_clear();
    DO(OMSetRenderTargets, 0, NULL, NULL);
    scene_cover(0);
    assert_int_equal(scene_end_occlusion(outer), 2 * SIDE * SIDE);
    assert_int_equal(scene_end_occlusion(inner), SIDE * SIDE);
    assert_int_equal(scene_end_occlusion(inner), 0);
}

static void s20_2_a_predicate_skips_draws_clears_and_copies(IGNORED void **state) {
    ID3D11Resource *from = rig_buffer(0, 0, 0, (uint32_t[]){1, 2}, 8), *to = rig_buffer(0, 0, 0, NULL, 8);
    ID3D11Asynchronous *predicate = scene_begin_query(D3D11_QUERY_OCCLUSION_PREDICATE);
    scene_cover(0);
    DO(End, predicate);
    scene_blend_by_adding();
    for (BOOL skips = 1; skips >= 0; skips--) {
        DO(SetPredication, (ID3D11Predicate *)predicate, skips);
        scene_clear();
        DO(DrawInstanced, 3, 2, 0, 0);
        DO(CopyResource, to, from);
        DO(UpdateSubresource, to, 0, &(D3D11_BOX){4, 0, 0, 8, 1, 1}, (uint32_t[]){5}, 0, 0);
        DO(SetPredication, NULL, FALSE);

        uint32_t words[2];
        rig_read(to, 0, 0, words, sizeof words);
        assert_int_equal(words[0] + words[1], skips ? 0 : 6);
        assert_near(scene_sum(), (skips ? 1 : 2) * SIDE * SIDE);
    }
}

#define SUPPORTS(what) (support & D3D11_FORMAT_SUPPORT_##what)

static void assert_format_works_as_reported(ID3D11Device *device, DXGI_FORMAT format) {
    UINT support, qualities;
    if (FAILED(CALL(device, CheckFormatSupport, format, &support))) return;
    UINT input = SUPPORTS(SHADER_SAMPLE) || SUPPORTS(SHADER_LOAD) ? D3D11_BIND_SHADER_RESOURCE : 0;
    UINT output = (SUPPORTS(RENDER_TARGET) ? D3D11_BIND_RENDER_TARGET : 0) |
                  (SUPPORTS(DEPTH_STENCIL) ? D3D11_BIND_DEPTH_STENCIL : 0);
    UINT binds = input | output | (SUPPORTS(TYPED_UNORDERED_ACCESS_VIEW) ? D3D11_BIND_UNORDERED_ACCESS : 0),
         levels = SUPPORTS(MIP) ? 0 : 1;

    /* Without a place for the result, a Create method only validates. */
    D3D11_TEXTURE2D_DESC flat = {8,
                                 8,
                                 levels,
                                 SUPPORTS(TEXTURECUBE) ? 6 : 1,
                                 format,
                                 {1, 0},
                                 0,
                                 binds,
                                 0,
                                 (SUPPORTS(TEXTURECUBE) ? D3D11_RESOURCE_MISC_TEXTURECUBE : 0) |
                                     (SUPPORTS(MIP_AUTOGEN) ? D3D11_RESOURCE_MISC_GENERATE_MIPS : 0)};
    if (SUPPORTS(TEXTURE2D)) GIVES(S_FALSE, device, CreateTexture2D, &flat, NULL, NULL);
    if (SUPPORTS(TEXTURE1D))
        GIVES(S_FALSE, device, CreateTexture1D, &(D3D11_TEXTURE1D_DESC){8, levels, 1, format, 0, binds}, NULL, NULL);
    if (SUPPORTS(TEXTURE3D))
        GIVES(S_FALSE, device, CreateTexture3D, &(D3D11_TEXTURE3D_DESC){8, 8, 8, levels, format, 0, binds}, NULL, NULL);
    if (SUPPORTS(BUFFER)) GIVES(S_FALSE, device, CreateBuffer, &(D3D11_BUFFER_DESC){48, 0, binds}, NULL, NULL);
    for (UINT samples = 2; samples <= 16; samples *= 2) {
        OK(device, CheckMultisampleQualityLevels, format, samples, &qualities);
        GIVES(qualities ? S_FALSE : E_INVALIDARG, device, CreateTexture2D,
              &(D3D11_TEXTURE2D_DESC){8, 8, 1, 1, format, {samples, 0}, 0, output}, NULL, NULL);
    }
}

#define ASK(device, feature, answer) \
    D3D11_FEATURE_DATA_##feature answer; \
    OK(device, CheckFeatureSupport, D3D11_FEATURE_##feature, &answer, sizeof answer)

static void each_feature_level_has_just_what_it_reports(IGNORED void **state) {
    ID3DBlob *compute =
        rig_compile("RWByteAddressBuffer b; [numthreads(1, 1, 1)] void main() { b.Store(0, 1); }", "cs_4_0");
    ID3DBlob *doubles = rig_compile("double d; float4 main() : SV_Target { return (float)(d * d); }", "ps_5_0");
    ID3DBlob *shadow = rig_compile("Texture2D t; SamplerComparisonState s; float4 main(float3 p : P) : SV_Target { "
                                   "return t.SampleCmpLevelZero(s, p.xy, p.z); }",
                                   "ps_4_0_level_9_1");
    static const D3D_FEATURE_LEVEL levels[] = {D3D_FEATURE_LEVEL_9_1, D3D_FEATURE_LEVEL_9_3, D3D_FEATURE_LEVEL_10_0,
                                               D3D_FEATURE_LEVEL_11_0};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        ID3D11Device1 *device;
        assert_int_equal(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, &levels[i], 1, D3D11_SDK_VERSION,
                                           (void *)&device, NULL, NULL),
                         S_OK);
        rig_keep(device);
        for (DXGI_FORMAT format = 1; format <= DXGI_FORMAT_B4G4R4A4_UNORM; format++)
            assert_format_works_as_reported((ID3D11Device *)device, format);

        ASK(device, D3D10_X_HARDWARE_OPTIONS, older);
        ASK(device, DOUBLES, precision);
        ASK(device, D3D11_OPTIONS, options);
        ASK(device, D3D9_SHADOW_SUPPORT, shadows);
#define WORKS_IF(offered, ...) GIVES((offered) ? S_FALSE : E_INVALIDARG, device, __VA_ARGS__, NULL)
        WORKS_IF(older.ComputeShaders_Plus_RawAndStructuredBuffers_Via_Shader_4_x, CreateComputeShader,
                 BYTECODE(compute), NULL);
        WORKS_IF(precision.DoublePrecisionFloatShaderOps, CreatePixelShader, BYTECODE(doubles), NULL);
        WORKS_IF(shadows.SupportsDepthAsTextureWithLessEqualComparisonFilter, CreatePixelShader, BYTECODE(shadow),
                 NULL);
        WORKS_IF(options.OutputMergerLogicOp, CreateBlendState1,
                 &(D3D11_BLEND_DESC1){.RenderTarget = {{.LogicOpEnable = TRUE}}});
        WORKS_IF(options.MapNoOverwriteOnDynamicBufferSRV, CreateBuffer,
                 &(D3D11_BUFFER_DESC){16, D3D11_USAGE_DYNAMIC, D3D11_BIND_SHADER_RESOURCE, D3D11_CPU_ACCESS_WRITE},
                 NULL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE_TEST(s8_3_to_8_8_and_8_16_starts_move_the_data_but_not_the_ids),
        SCENE_TEST(s8_19_2_and_8_20_each_element_out_of_bounds_reads_as_zero),
        SCENE_TEST(s8_19_2_indices_out_of_bounds_read_as_zero),
        SCENE_TEST(s8_10_to_8_14_topologies_keep_their_leading_vertices),
        SCENE_TEST(s8_12_a_cut_shifts_the_rest_of_a_long_list),
        SCENE_TEST(s8_15_and_13_2_a_geometry_shader_sees_adjacency_if_it_asks),
        SCENE_TEST(s13_2_to_13_7_strips_end_with_cuts_instances_and_the_limit),
        SCENE_TEST(s15_8_and_15_15_any_last_stage_chooses_layer_and_viewport),
        SCENE_TEST(s8_9_and_14_4_stream_output_appends_and_draw_auto_follows),
        SCENE_TEST(s14_5_and_14_6_a_full_or_unbound_slot_stops_its_stream),
        SCENE_TEST(s20_4_7_the_clipper_counts_what_it_makes),
        SCENE_TEST(s20_4_7_pixel_invocations_count_whatever_the_shader_decides),
        SCENE_TEST(s20_3_4_and_20_4_6_queries_nest_restart_and_need_no_target),
        SCENE_TEST(s20_2_a_predicate_skips_draws_clears_and_copies),
        SCENE_TEST(each_feature_level_has_just_what_it_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
