/* Compiling and assembling, and constant tables. */
#include "common.h"

static const char source[] =
    "column_major float4x3 by_columns : register(c0); row_major float4x3 by_rows : register(c4);\n"
    "struct Lamp { float3 place; float power; } lamps[2] : register(c8);\n"
    "float4 tint : register(c12) = {1, 2, 3, 4}; float4 rows[4] : register(c16);\n"
    "float4 main(float4 v : POSITION) : POSITION {\n"
    "    float3 sum = mul(v, by_columns) + mul(v, by_rows) + lamps[0].place + lamps[1].power;\n"
    "    return sum.xyzz * tint + rows[v.x];\n}";

static ID3DXConstantTable *table_of_source(void) {
    ID3DXConstantTable *table;
    assert_ok(D3DXCompileShader(source, sizeof source, NULL, NULL, "main", "vs_2_0", 0, NULL, NULL, &table));
    return table;
}

static void expect_register(UINT index, D3DXVECTOR4 expected) {
    D3DXVECTOR4 found;
    OK(device, GetVertexShaderConstantF, index, (float *)&found, 1);
    assert_near(found, expected);
}

TEST(matrices_follow_each_constants_packing) {
    ID3DXConstantTable *table = table_of_source();
    D3DXMATRIX matrix;
    for (int i = 0; i < 16; i++) matrix.m[i / 4][i % 4] = (float)i;
    OK(table, SetMatrix, device, "by_columns", &matrix);
    OK(table, SetMatrix, device, "by_rows", &matrix);
    expect_register(1, (D3DXVECTOR4){1, 5, 9, 13});
    expect_register(3, (D3DXVECTOR4){0});
    expect_register(5, (D3DXVECTOR4){4, 5, 6, 0});
    OK(table, SetMatrixTranspose, device, "by_columns", &matrix);
    OK(table, SetMatrixTranspose, device, "by_rows", &matrix);
    OK(table, SetMatrixTranspose, device, "rows", &matrix);
    expect_register(1, (D3DXVECTOR4){4, 5, 6, 7});
    expect_register(5, (D3DXVECTOR4){1, 5, 9, 0});
    expect_register(18, (D3DXVECTOR4){2, 6, 10, 14});
    RELEASE(table);
}

TEST(members_and_elements_have_names) {
    ID3DXConstantTable *table = table_of_source();
    OK(table, SetValue, device, "lamps", (float[]){1, 2, 3, 4, 5, 6, 7, 8}, 32);
    OK(table, SetInt, device, "lamps[1].power", 9);
    expect_register(10, (D3DXVECTOR4){5, 6, 7, 0});
    expect_register(11, (D3DXVECTOR4){9, 0, 0, 0});
    REFUSED(table, SetInt, device, "lamps[2].power", 9);
    assert_ptr_equal(CALL(table, GetConstantByName, NULL, "tint[0]"), CALL(table, GetConstantByName, NULL, "tint"));
    OK(table, SetDefaults, device);
    OK(table, SetFloat, device, "tint", 7); /* Too little for it. */
    expect_register(12, (D3DXVECTOR4){1, 2, 3, 4});
    RELEASE(table);
}

TEST(assembly_is_preprocessed_and_listed) {
    static const char text[] =
        "vs_2_0\ndef c0, 9.18340949e-41, 0, 0, 0\ndcl_position v0\ndcl_texcoord3 v1\nmov oPos, v0\nmov OUT, v1";
    ID3DXBuffer *shader, *listing, *errors;
    D3DXSEMANTIC semantics[MAXD3DDECLLENGTH];
    UINT count;
    assert_ok(D3DXAssembleShader(text, sizeof text, (D3DXMACRO[]){{"OUT", "oT2"}, {0}}, NULL, 0, &shader, &errors));
    assert_int_equal(D3DXGetShaderSize(BYTES_OF(shader)), SIZE_OF(shader)); /* The literal has the end token's bits. */
    assert_ok(D3DXGetShaderInputSemantics(BYTES_OF(shader), semantics, &count));
    assert_true(count == 2 && semantics[1].Usage == D3DDECLUSAGE_TEXCOORD && semantics[1].UsageIndex == 3);
    assert_ok(D3DXGetShaderOutputSemantics(BYTES_OF(shader), semantics, &count));
    assert_true(count == 2 && semantics[0].UsageIndex == 2);
    assert_ok(D3DXDisassembleShader(BYTES_OF(shader), FALSE, NULL, &listing));
    assert_non_null(strstr(BYTES_OF(listing), "mov oT2, v1"));
    RELEASE(shader), RELEASE(listing);
    assert_fails(D3DXAssembleShader(text, sizeof text, NULL, NULL, 0, &shader, &errors), D3DXERR_INVALIDDATA);
    assert_non_null(strstr(BYTES_OF(errors), "(6"));
    RELEASE(errors);
}

TEST(what_is_missing_says_so) {
    ID3DXPRTEngine *engine;
    assert_fails(D3DXCreatePRTEngine(NULL, NULL, FALSE, NULL, &engine), E_NOTIMPL);
    assert_logged("D3DXCreatePRTEngine");
}

TEST(text_in_an_html_listing_stays_text) {
    ID3DXBuffer *shader, *listing;
    assert_ok(D3DXCompileShader(source, sizeof source, NULL, NULL, "main", "vs_2_0", 0, &shader, NULL, NULL));
    memcpy(memmem(BYTES_OF(shader), SIZE_OF(shader), "lamps", 5), "<b>&c", 5);
    assert_ok(D3DXDisassembleShader(BYTES_OF(shader), TRUE, "// <script>\n", &listing));
    assert_true(strstr(BYTES_OF(listing), "// &lt;script&gt;") && strstr(BYTES_OF(listing), "&lt;b&gt;&amp;c"));
    assert_true(!strstr(BYTES_OF(listing), "<script") && !strstr(BYTES_OF(listing), "<b>"));
    RELEASE(listing);
    RELEASE(shader);
}

TEST(scalars_and_structs_take_vectors_as_floats) {
    static const char text[] =
        "float weights[4] : register(c0); struct { float a; float3 b; } pair : register(c4);"
        "float4 main(float i : BLENDINDICES) : POSITION { return weights[i] * pair.a * pair.b.xyzz; }";
    ID3DXConstantTable *table;
    assert_ok(D3DXCompileShader(text, sizeof text, NULL, NULL, "main", "vs_2_0", 0, NULL, NULL, &table));
    OK(table, SetVector, device, "weights", &(D3DXVECTOR4){1, 2, 3, 4});
    expect_register(2, (D3DXVECTOR4){3, 0, 0, 0});
    OK(table, SetMatrixTranspose, device, "weights", &(D3DXMATRIX){.m = {{5}, {6}, {7}, {8}}});
    expect_register(3, (D3DXVECTOR4){8, 0, 0, 0});

    OK(table, SetVector, device, "pair", &(D3DXVECTOR4){1, 2, 3, 4});
    OK(table, SetFloatArray, device, "pair", (float[]){9, 9, 9}, 3); /* Too little for it. */
    expect_register(4, (D3DXVECTOR4){1, 0, 0, 0});
    expect_register(5, (D3DXVECTOR4){2, 3, 4, 0});
    RELEASE(table);
}

static HRESULT WINAPI open_with_null(ID3DXInclude *self, D3DXINCLUDE_TYPE kind, const char *name, const void *parent,
                                     const void **data, UINT *size) {
    (void)self;
    (void)kind;
    (void)parent;
    *data = "inside\n";
    *size = strlen(*data) + !strcmp(name, "with_null");
    return S_OK;
}

static HRESULT WINAPI close_nothing(ID3DXInclude *self, const void *data) { return self && data ? S_OK : E_FAIL; }

TEST(a_null_in_an_include_ends_the_source) {
    static const char text[] = "#include \"plain\"\nbetween\n#include \"with_null\"\nafter";
    ID3DXInclude include = {&(struct ID3DXIncludeVtbl){open_with_null, close_nothing}};
    ID3DXBuffer *output, *messages;
    assert_ok(D3DXPreprocessShader(text, sizeof text, NULL, &include, &output, &messages));
    assert_true(strstr(BYTES_OF(output), "between") && !strstr(BYTES_OF(output), "after"));
    assert_non_null(strstr(BYTES_OF(messages), "'with_null' holds a null character"));
    RELEASE(output);
    RELEASE(messages);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(scalars_and_structs_take_vectors_as_floats),
        DEVICE_TEST(a_null_in_an_include_ends_the_source),
        DEVICE_TEST(text_in_an_html_listing_stays_text),
        DEVICE_TEST(matrices_follow_each_constants_packing),
        DEVICE_TEST(members_and_elements_have_names),
        DEVICE_TEST(assembly_is_preprocessed_and_listed),
        DEVICE_TEST(what_is_missing_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
