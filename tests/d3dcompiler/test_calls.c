/* Tests d3dcompiler's functions for compiling, assembling, blobs and the parts of bytecode. */
#include "base/system/thread.h"
#include "d3dcompiler/d3dcompiler.h"
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#include <cmocka.h>

#define BYTES(blob) (blob)->lpVtbl->GetBufferPointer(blob)
#define SIZE(blob) (blob)->lpVtbl->GetBufferSize(blob)
#define DATA(blob) BYTES(blob), SIZE(blob)
#define DROP(blob) (blob)->lpVtbl->Release(blob)

static const char source[] =
    "float4 colour; float4 main(float t : TEXCOORD0) : SV_Target { return colour * SCALE * t; }";
static const D3D_SHADER_MACRO macros[] = {{"SCALE", "2"}, {0}};

static ID3DBlob *compile(const char *profile) {
    ID3DBlob *code = NULL;
    D3DCompile(source, sizeof source, NULL, macros, NULL, "main", profile, 0, 0, &code, NULL);
    return code;
}

static bool lists(ID3DBlob *code, const char *part) {
    ID3DBlob *listing;
    assert_int_equal(D3DDisassemble(DATA(code), 0, NULL, &listing), S_OK);
    bool found = strstr(BYTES(listing), part);
    DROP(listing);
    return found;
}

static void failures_give_messages_and_no_code(void **state) {
    ID3DBlob *code = (ID3DBlob *)state, *messages;
    assert_int_equal(D3DCompile(source, sizeof source, "a.hlsl", NULL, NULL, "main", "ps_4_0", 0, 0, &code, &messages),
                     E_FAIL);
    assert_null(code);
    assert_non_null(strstr(BYTES(messages), "a.hlsl(1,79): error X3004"));
    DROP(messages);

    assert_int_equal(D3DDisassemble(source, sizeof source, 0, NULL, &code), E_FAIL);
    assert_int_equal(D3DCompileFromFile(L"no such file", NULL, NULL, "main", "ps_4_0", 0, 0, &code, NULL),
                     HRESULT_FROM_WIN32(ERROR_FILE_NOT_FOUND));
}

static void assembly_is_preprocessed(void **state) {
    (void)state;
    static const char text[] = "vs.1.1 ; it's old\nmov oPos, c[SCALE]\0 the rest of a buffer";
    ID3DBlob *code;
    assert_int_equal(D3DAssemble(text, sizeof text, NULL, macros, NULL, 0, &code, NULL), S_OK);
    assert_true(lists(code, "mov oPos, c2"));
    DROP(code);
}

static void parts_come_and_go(void **state) {
    (void)state;
    ID3DBlob *code = compile("ps_4_0"), *marked, *stripped, *part;
    assert_int_equal(D3DSetBlobPart(DATA(code), D3D_BLOB_PRIVATE_DATA, 0, "key", 4, &marked), S_OK);
    assert_int_equal(D3DStripShader(DATA(marked), D3DCOMPILER_STRIP_REFLECTION_DATA, &stripped), S_OK);
    assert_true(lists(code, "colour") && !lists(stripped, "colour") && lists(stripped, "TEXCOORD"));

    assert_int_equal(D3DGetBlobPart(DATA(stripped), D3D_BLOB_PRIVATE_DATA, 0, &part), S_OK);
    assert_string_equal(BYTES(part), "key");
    DROP(part);

    assert_int_equal(D3DGetInputSignatureBlob(DATA(code), &part), S_OK);
    assert_int_equal(D3DGetOutputSignatureBlob(DATA(part), &part), E_FAIL);
    assert_int_equal(DROP(part) + DROP(stripped) + DROP(marked) + DROP(code), 0);
}

static void blobs_go_to_files_and_back(void **state) {
    (void)state;
    char name[] = "/tmp/rhw-blob-XXXXXX";
    WCHAR path[sizeof name];
    close(mkstemp(name));
    swprintf(path, sizeof name, L"%s", name);

    ID3DBlob *code = compile("ps_2_0"), *read;
    assert_int_equal(D3DWriteBlobToFile(code, path, FALSE), HRESULT_FROM_WIN32(ERROR_FILE_EXISTS));
    assert_int_equal(D3DWriteBlobToFile(code, path, TRUE), S_OK);
    assert_int_equal(D3DReadFileToBlob(path, &read), S_OK);
    assert_true(lists(read, "float4 colour;"));

    DROP(read);
    DROP(code);
    remove(name);
}

static void compile_often(void *result) {
    for (int i = 0; i < 50; i++) {
        ID3DBlob *code = compile(i % 2 ? "ps_5_0" : "ps_3_0");
        if (!code) return;
        text_add_bytes(result, DATA(code));
        DROP(code);
    }
}

static void threads_get_the_same_code(void **state) {
    (void)state;
    Thread threads[4];
    Text alone = {0}, results[COUNT_OF(threads)] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++) assert_true(thread_start(&threads[i], compile_often, &results[i]));
    compile_often(&alone);
    assert_true(alone.length > 0);

    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        thread_join(&threads[i]);
        assert_int_equal(results[i].length, alone.length);
        assert_memory_equal(results[i].characters, alone.characters, alone.length);
        text_free(&results[i]);
    }
    text_free(&alone);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(failures_give_messages_and_no_code),
                                       cmocka_unit_test(assembly_is_preprocessed), cmocka_unit_test(parts_come_and_go),
                                       cmocka_unit_test(blobs_go_to_files_and_back),
                                       cmocka_unit_test(threads_get_the_same_code)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
