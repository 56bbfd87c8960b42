/* The Draw calls, shader objects and ProcessVertices: what they do, and what they refuse. */
#include "d3d9/draw/validator.h"
#include "scene.h"
#include "base/memory.h"
#include <math.h>

typedef struct {
    float x, y, z;
} Position;

/* A quarter of the target, as a strip. */
static const Position square[] = {{-1, 1, 0}, {0, 1, 0}, {-1, 0, 0}, {0, 0, 0}};
enum { QUARTER = FIXTURE_SIZE * FIXTURE_SIZE / 4 };

/* Index buffers lock as vertex buffers do. */
static void fill(IDirect3DVertexBuffer9 *buffer, const void *bytes, UINT size) {
    void *mapped;
    OK(buffer, Lock, 0, 0, &mapped, 0);
    memcpy(mapped, bytes, size);
    OK(buffer, Unlock);
}

static IDirect3DVertexBuffer9 *create_vertices(const void *bytes, UINT size, DWORD fvf) {
    IDirect3DVertexBuffer9 *buffer;
    OK(device, CreateVertexBuffer, size, 0, fvf, D3DPOOL_MANAGED, &buffer, NULL);
    fill(buffer, bytes, size);
    return buffer;
}

static void use_stream(UINT index, const void *bytes, UINT size, UINT stride) {
    IDirect3DVertexBuffer9 *buffer = create_vertices(bytes, size, 0);
    OK(device, SetStreamSource, index, buffer, 0, stride);
    RELEASE(buffer);
}

static void use_indices(const uint32_t *indices, UINT size) {
    IDirect3DIndexBuffer9 *buffer;
    OK(device, CreateIndexBuffer, size, 0, D3DFMT_INDEX32, D3DPOOL_MANAGED, &buffer, NULL);
    fill((IDirect3DVertexBuffer9 *)buffer, indices, size);
    OK(device, SetIndices, buffer);
    RELEASE(buffer);
}

static uint32_t take_lit(void) {
    uint32_t count = count_lit();
    clear();
    return count;
}

TEST(the_four_calls_draw_alike) {
    OK(device, SetFVF, D3DFVF_XYZ);
    use_stream(0, square, sizeof square, sizeof *square);
    use_indices((uint32_t[]){0, 70000, 70001, 70003, 70002}, 20);
    OK(device, DrawPrimitive, D3DPT_TRIANGLESTRIP, 0, 2);
    assert_int_equal(take_lit(), QUARTER);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLEFAN, -70000, 70000, 4, 1, 2);
    assert_int_equal(take_lit(), QUARTER);
    OK(device, DrawIndexedPrimitiveUP, D3DPT_POINTLIST, 3, 1, 1, (uint16_t[]){3}, D3DFMT_INDEX16, square,
       sizeof *square);
    assert_color(fixture_pixel(32, 32), 0xffffffff, 0);
    assert_int_equal(take_lit(), 1);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, square, sizeof *square);
    assert_int_equal(take_lit(), QUARTER);

    IDirect3DVertexBuffer9 *vertices;
    IDirect3DIndexBuffer9 *indices;
    UINT offset, stride;
    OK(device, GetStreamSource, 0, &vertices, &offset, &stride);
    OK(device, GetIndices, &indices);
    assert_true(!vertices && !indices && !stride);
    OK(device, DrawPrimitive, D3DPT_TRIANGLESTRIP, 0, 2);
    assert_int_equal(take_lit(), 0);
}

TEST(bad_arguments_are_refused) {
    REFUSED(device, DrawPrimitive, D3DPT_POINTLIST, 0, 1);
    assert_non_null(strstr(fixture_last_message(), "vertex declaration"));
    OK(device, SetFVF, D3DFVF_XYZ);
    REFUSED(device, DrawPrimitive, 0, 0, 1);
    REFUSED(device, DrawPrimitive, D3DPT_TRIANGLEFAN + 1, 0, 1);
    REFUSED(device, DrawPrimitive, D3DPT_TRIANGLELIST, 0, UINT32_MAX);
    REFUSED(device, DrawPrimitiveUP, D3DPT_POINTLIST, 1, NULL, 12);
    REFUSED(device, DrawPrimitiveUP, D3DPT_POINTLIST, 1, square, 0);
    REFUSED(device, DrawPrimitiveUP, D3DPT_POINTLIST, 3, square, UINT32_MAX);
    REFUSED(device, DrawIndexedPrimitiveUP, D3DPT_POINTLIST, 0, 1, 1, square, D3DFMT_L8, square, 12);
    REFUSED(device, DrawIndexedPrimitiveUP, D3DPT_POINTLIST, 0, 1, 1, NULL, D3DFMT_INDEX16, square, 12);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 0, square, 12);
    assert_int_equal(count_lit(), 0);
}

TEST(what_lies_outside_the_buffers_draws_no_triangle) {
    const Position wild[] = {{NAN, 0, 0}, {INFINITY, 1, 0}, {0, -1e38f, 0}};
    OK(device, SetFVF, D3DFVF_XYZ);
    use_stream(0, square, sizeof square, sizeof *square);
    use_indices((uint32_t[]){9, UINT32_MAX - 5, 1u << 31}, 12);
    OK(device, DrawPrimitive, D3DPT_TRIANGLELIST, 4, 1000);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, 4, 0, 1000);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLELIST, 0, 0, 4, UINT32_MAX, 1);
    OK(device, DrawIndexedPrimitiveUP, D3DPT_TRIANGLELIST, 0, 4, 1, (uint16_t[]){7, 800, 65535}, D3DFMT_INDEX16, square,
       12);
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, wild, sizeof *wild);
    assert_int_equal(count_lit(), 0);
}

TEST(instances_step_their_own_streams) {
    use_declaration((D3DVERTEXELEMENT9[]){{0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                          {1, 0, D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TEXCOORD, 0},
                                          {2, 0, D3DDECLTYPE_D3DCOLOR, 0, D3DDECLUSAGE_COLOR, 0},
                                          D3DDECL_END()});
    use_shader(
        "vs_1_1 dcl_position v0 dcl_texcoord v1 dcl_color v2 mov r0, v0 add r0.xy, r0, v1 mov oPos, r0 mov oD0, v2");
    use_stream(0, square, sizeof square, sizeof *square);
    use_stream(1, (float[]){0, 0, 1, 0, 0, -1, 1, -1}, 32, 8);
    use_stream(2, (D3DCOLOR[]){5, 6}, 8, 4);
    use_indices((uint32_t[]){0, 1, 2, 3}, 16);
    OK(device, SetStreamSourceFreq, 0, D3DSTREAMSOURCE_INDEXEDDATA | 3);
    OK(device, SetStreamSourceFreq, 1, D3DSTREAMSOURCE_INSTANCEDATA | 1);
    OK(device, SetStreamSourceFreq, 2, D3DSTREAMSOURCE_INSTANCEDATA | 2);
    OK(device, DrawIndexedPrimitive, D3DPT_TRIANGLESTRIP, 0, 0, 4, 0, 2);
    assert_color(fixture_pixel(48, 16), 5, 0);
    assert_color(fixture_pixel(16, 48), 6, 0);
    assert_int_equal(take_lit(), 3 * QUARTER);
    OK(device, DrawPrimitive, D3DPT_TRIANGLESTRIP, 0, 2);
    assert_int_equal(take_lit(), QUARTER);
}

TEST(processed_vertices_are_on_the_screen_and_fogged) {
    typedef struct {
        float position[4];
        D3DCOLOR diffuse, specular;
    } Processed;
    Processed *processed;
    IDirect3DVertexBuffer9 *buffer =
        create_vertices((Processed[3]){{.diffuse = 7}, {.diffuse = 7}}, 3 * sizeof *processed,
                        D3DFVF_XYZRHW | D3DFVF_DIFFUSE | D3DFVF_SPECULAR);
    OK(device, SetFVF, D3DFVF_XYZ);
    use_stream(0, square, sizeof square, sizeof *square);
    use_transform(D3DTS_VIEW, scaling_then_translation(1, 0, 0, 0.8f));
    use_transform(D3DTS_PROJECTION, (D3DMATRIX){.m = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 2}}});
    STATE(FOGENABLE, TRUE);
    STATE(FOGVERTEXMODE, D3DFOG_LINEAR);
    REFUSED(device, ProcessVertices, 0, 2, 2, buffer, NULL, 0);
    OK(device, ProcessVertices, 1, 1, 1, buffer, NULL, D3DPV_DONOTCOPYDATA);
    OK(device, ProcessVertices, 2, 2, 1, buffer, NULL, 0);
    OK(buffer, Lock, 0, 0, (void **)&processed, D3DLOCK_READONLY);
    assert_floats("untouched", processed[0].position, (float[4]){0}, 0);
    assert_floats("first", processed[1].position, (float[]){32, 16, 0.4f, 0.5f}, 0);
    assert_floats("second", processed[2].position, (float[]){16, 32, 0.4f, 0.5f}, 0);
    assert_int_equal(processed[1].diffuse, 7);
    assert_int_equal(processed[2].diffuse, 0xffffffff);
    assert_int_equal(processed[2].specular, 0x33000000);
    OK(buffer, Unlock);
    RELEASE(buffer);
}

static void assert_refused_vertex_shader(const char *source, const char *reason) {
    DWORD *tokens = assemble(source);
    IDirect3DVertexShader9 *shader = (void *)tokens;
    REFUSED(device, CreateVertexShader, tokens, &shader);
    assert_null(shader);
    assert_non_null(strstr(fixture_last_message(), reason));
    memory_free(tokens);
}

TEST(shaders_are_checked_and_give_their_tokens_back) {
    assert_refused_vertex_shader("vs_2_0 mov oPos, v0", "not declared");
    assert_refused_vertex_shader("ps_2_0 mov oC0, c0", "not that of a vertex shader");
    assert_refused_vertex_shader("vs_2_0 mov oPos, c256", "software vertex processing");
    DWORD *tokens = assemble("ps_1_1 mov r0, c0"), copy[8];
    IDirect3DPixelShader9 *shader;
    UINT size = 4;
    OK(device, CreatePixelShader, tokens, &shader);
    REFUSED(shader, GetFunction, copy, &size);
    OK(shader, GetFunction, NULL, &size);
    assert_int_equal(size, 20);
    OK(shader, GetFunction, copy, &size);
    assert_memory_equal(copy, tokens, size);
    RELEASE(shader);
    memory_free(tokens);
}

static HRESULT WINAPI add_line(const char *file, int line, DWORD_PTR severity, DWORD_PTR number, const char *message,
                               void *sum) {
    (void)file, (void)severity, (void)number, (void)message;
    *(int *)sum += line;
    return S_OK;
}

TEST(the_validator_reports_each_bad_instruction) {
    ShaderValidator *validator = Direct3DShaderValidatorCreate9();
    const ValidatorMethods *methods = *(const ValidatorMethods **)validator;
    DWORD *tokens = assemble("ps_2_0 mov r0, c31");
    int lines;
    for (int is_bad = 1; is_bad >= 0; is_bad--) {
        lines = 0;
        tokens[3] += is_bad ? 1 : -1;
        assert_int_equal(methods->Begin(validator, add_line, &lines, 0), S_OK);
        assert_int_equal(methods->Instruction(validator, "test", 1, &tokens[0], 1), S_OK);
        assert_int_equal(methods->Instruction(validator, "test", 20, &tokens[1], 3), S_OK);
        assert_int_equal(methods->Instruction(validator, "test", 300, &tokens[4], 1), S_OK);
        assert_int_equal(methods->End(validator), is_bad ? E_FAIL : S_OK);
        assert_int_equal(lines, is_bad ? 20 : 0);
    }
    assert_int_equal(methods->End(validator), E_FAIL);
    assert_int_equal(methods->Release(validator), 0);
    memory_free(tokens);
}

TEST(software_processing_has_more_constants) {
    RELEASE(device);
    device = fixture_create_device(D3DCREATE_MIXED_VERTEXPROCESSING, fixture_parameters());
    use_shader("vs_2_sw dcl_position v0 mov oPos, v0 mova a0.x, c0.x if b99 mov oD0, c[a0.x] endif");
    OK(device, SetVertexShaderConstantF, 0, (float[]){8191, 0, 0, 0}, 1);
    OK(device, SetVertexShaderConstantF, 8191, (float[]){0, 1, 0, 1}, 1);
    OK(device, SetFVF, D3DFVF_XYZ);
    REFUSED(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, square, sizeof *square);
    OK(device, SetSoftwareVertexProcessing, TRUE);
    OK(device, SetVertexShaderConstantB, 99, (BOOL[]){TRUE}, 1);
    clear();
    OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, square, sizeof *square);
    assert_color(fixture_pixel(8, 8), 0xff00ff00, 0);
}

TEST(a_shader_outlives_its_cache_of_programs) {
    use_float_target(1);
    use_shader("ps_3_0 def c0, 1, 1, 1, 1 loop aL, i0 add r0, r0, c0 endloop mov oC0, r0");
    for (int i = 0; i < 300; i++) {
        OK(device, SetPixelShaderConstantI, 0, (int[]){i % 7, i / 7, 0, 0}, 1);
        fixture_draw_quad(0, 0);
        if (i % 50 == 49) ASSERT_PIXEL(0, 0, i % 7, i % 7, i % 7, i % 7);
    }
}

TEST(a_failed_allocation_spoils_only_its_own_call) {
    DWORD *tokens = assemble("vs_2_0 def c1, 0, 1, 0, 1 dcl_position v0 mov oPos, v0 mova a0.x, v0.w mov oD0, c[a0.x]");
    OK(device, SetFVF, D3DFVF_XYZ);
    for (size_t nth = 1, left = 0; !left; nth++) {
        IDirect3DVertexShader9 *shader;
        clear();
        memory_fail_nth(nth);
        HRESULT result = CALL(device, CreateVertexShader, tokens, &shader);
        if (SUCCEEDED(result)) result = CALL(device, SetVertexShader, shader);
        if (SUCCEEDED(result)) result = CALL(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, square, sizeof *square);
        left = memory_fail_nth(0);
        assert_true(result == D3D_OK || (result == E_OUTOFMEMORY && !left));
        if (!shader) continue;
        OK(device, DrawPrimitiveUP, D3DPT_TRIANGLESTRIP, 2, square, sizeof *square);
        assert_color(fixture_pixel(8, 8), 0xff00ff00, 0);
        RELEASE(shader);
    }
    memory_free(tokens);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(the_four_calls_draw_alike),
        DEVICE_TEST(bad_arguments_are_refused),
        DEVICE_TEST(what_lies_outside_the_buffers_draws_no_triangle),
        DEVICE_TEST(instances_step_their_own_streams),
        DEVICE_TEST(processed_vertices_are_on_the_screen_and_fogged),
        DEVICE_TEST(shaders_are_checked_and_give_their_tokens_back),
        DEVICE_TEST(the_validator_reports_each_bad_instruction),
        DEVICE_TEST(software_processing_has_more_constants),
        DEVICE_TEST(a_shader_outlives_its_cache_of_programs),
        DEVICE_TEST(a_failed_allocation_spoils_only_its_own_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
