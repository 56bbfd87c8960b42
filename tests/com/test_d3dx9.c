/* Every object of D3DX 9 has all the methods of its interface. */
#include "com/vtables.h"
#include "../d3dx9/fonts.h"

#define CHECK_AND_RELEASE(object) \
    do { \
        assert_full(object); \
        RELEASE(object); \
    } while (0)

TEST(drawing) {
    ID3DXSprite *sprite;
    assert_ok(D3DXCreateSprite(device, &sprite));
    CHECK_AND_RELEASE(sprite);

    ID3DXLine *line;
    assert_ok(D3DXCreateLine(device, &line));
    CHECK_AND_RELEASE(line);

    ID3DXRenderToSurface *to_surface;
    assert_ok(D3DXCreateRenderToSurface(device, 4, 4, D3DFMT_A8R8G8B8, FALSE, D3DFMT_UNKNOWN, &to_surface));
    CHECK_AND_RELEASE(to_surface);

    ID3DXRenderToEnvMap *to_map;
    assert_ok(D3DXCreateRenderToEnvMap(device, 4, 1, D3DFMT_A8R8G8B8, FALSE, D3DFMT_UNKNOWN, &to_map));
    CHECK_AND_RELEASE(to_map);

    ID3DXMatrixStack *stack;
    assert_ok(D3DXCreateMatrixStack(0, &stack));
    CHECK_AND_RELEASE(stack);

    ID3DXFont *font = create_font("Arial", 12, 1);
    CHECK_AND_RELEASE(font);
}

TEST(shaders_and_effects) {
    static const char source[] = "float4 tint; float4 paint() : COLOR { return tint; } technique T { pass P { } }";
    ID3DXEffectPool *pool;
    assert_ok(D3DXCreateEffectPool(&pool));
    CHECK_AND_RELEASE(pool);

    ID3DXEffect *effect;
    assert_ok(D3DXCreateEffect(device, source, strlen(source), NULL, NULL, 0, NULL, &effect, NULL));
    CHECK_AND_RELEASE(effect);

    ID3DXEffectCompiler *compiler;
    ID3DXBuffer *code;
    ID3DXConstantTable *table;
    assert_ok(D3DXCreateEffectCompiler(source, strlen(source), NULL, NULL, 0, &compiler, NULL));
    OK(compiler, CompileShader, "paint", "tx_1_0", 0, &code, NULL, NULL);

    ID3DXTextureShader *shader;
    assert_ok(D3DXCreateTextureShader(BYTES_OF(code), &shader));
    CHECK_AND_RELEASE(shader);
    CHECK_AND_RELEASE(code);

    OK(compiler, CompileShader, "paint", "ps_2_0", 0, NULL, NULL, &table);
    CHECK_AND_RELEASE(table);
    CHECK_AND_RELEASE(compiler);

    ID3DXFragmentLinker *linker;
    assert_ok(D3DXCreateFragmentLinker(device, 0, &linker));
    CHECK_AND_RELEASE(linker);
}

TEST(meshes) {
    ID3DXMesh *mesh;
    ID3DXBuffer *adjacency;
    assert_ok(D3DXCreateSphere(device, 1, 4, 3, &mesh, &adjacency));

    ID3DXPMesh *progressive;
    assert_ok(D3DXGeneratePMesh(mesh, BYTES_OF(adjacency), NULL, NULL, 4, D3DXMESHSIMP_FACE, &progressive));
    CHECK_AND_RELEASE(progressive);

    ID3DXSPMesh *simplifier;
    assert_ok(D3DXCreateSPMesh(mesh, BYTES_OF(adjacency), NULL, NULL, &simplifier));
    CHECK_AND_RELEASE(simplifier);

    ID3DXPatchMesh *patches;
    assert_ok(D3DXCreateNPatchMesh(mesh, &patches));
    CHECK_AND_RELEASE(patches);

    ID3DXSkinInfo *skin;
    assert_ok(D3DXCreateSkinInfoFVF(3, D3DFVF_XYZ, 1, &skin));
    CHECK_AND_RELEASE(skin);

    CHECK_AND_RELEASE(mesh);
    RELEASE(adjacency);
}

TEST(animation) {
    ID3DXAnimationController *controller;
    assert_ok(D3DXCreateAnimationController(1, 1, 1, 1, &controller));
    CHECK_AND_RELEASE(controller);

    ID3DXKeyframedAnimationSet *keyframed;
    const D3DXKEY_VECTOR3 keys[] = {{0, {1, 1, 1}}, {1, {2, 2, 2}}};
    assert_ok(D3DXCreateKeyframedAnimationSet("walk", 1, D3DXPLAY_LOOP, 1, 0, NULL, &keyframed));
    OK(keyframed, RegisterAnimationSRTKeys, "leg", 2, 0, 2, keys, NULL, keys, &(DWORD){0});

    ID3DXBuffer *data;
    ID3DXCompressedAnimationSet *compressed;
    OK(keyframed, Compress, D3DXCOMPRESS_DEFAULT, 0, NULL, &data);
    assert_ok(D3DXCreateCompressedAnimationSet("walk", 1, D3DXPLAY_LOOP, data, 0, NULL, &compressed));
    CHECK_AND_RELEASE(compressed);
    CHECK_AND_RELEASE(keyframed);
    RELEASE(data);
}

TEST(x_files) {
    static const char text[] = "xof 0303txt 0032 template Count { <11111111-2222-3333-4444-555555555555> DWORD n; }"
                               "Count { 7; }";
    static const GUID count_template = {0x11111111, 0x2222, 0x3333, {0x44, 0x44, 0x55, 0x55, 0x55, 0x55, 0x55, 0x55}};
    ID3DXFile *file;
    assert_ok(D3DXFileCreate(&file));
    OK(file, RegisterTemplates, text, strlen(text) - strlen("Count { 7; }"));

    ID3DXFileEnumObject *reader;
    ID3DXFileData *data;
    OK(file, CreateEnumObject, (&(D3DXF_FILELOADMEMORY){text, strlen(text)}), D3DXF_FILELOAD_FROMMEMORY, &reader);
    OK(reader, GetChild, 0, &data);
    CHECK_AND_RELEASE(data);
    CHECK_AND_RELEASE(reader);

    ID3DXFileSaveObject *writer;
    ID3DXFileSaveData *saved;
    OK(file, CreateSaveObject, "/dev/null", D3DXF_FILESAVE_TOFILE, D3DXF_FILEFORMAT_TEXT, &writer);
    OK(writer, AddDataObject, &count_template, NULL, NULL, sizeof(DWORD), &(DWORD){7}, &saved);
    CHECK_AND_RELEASE(saved);
    CHECK_AND_RELEASE(writer);
    CHECK_AND_RELEASE(file);
}

TEST(radiance_transfer) {
    ID3DXPRTBuffer *buffer;
    ID3DXPRTCompBuffer *compressed;
    assert_ok(D3DXCreatePRTBuffer(4, 4, 1, &buffer));
    assert_ok(D3DXCreatePRTCompBuffer(D3DXSHCQUAL_FASTLOWQUALITY, 1, 1, NULL, NULL, buffer, &compressed));
    CHECK_AND_RELEASE(compressed);
    CHECK_AND_RELEASE(buffer);

    ID3DXMesh *box, *textured;
    ID3DXTextureGutterHelper *helper;
    assert_ok(D3DXCreateBox(device, 1, 1, 1, &box, NULL));
    OK(box, CloneMeshFVF, D3DXMESH_SYSTEMMEM, D3DFVF_XYZ | D3DFVF_TEX1, device, &textured);
    assert_ok(D3DXCreateTextureGutterHelper(4, 4, textured, 1, &helper));
    CHECK_AND_RELEASE(helper);
    RELEASE(textured);
    RELEASE(box);
}

int main(void) {
    const struct CMUnitTest tests[] = {DEVICE_TEST(drawing), DEVICE_TEST(shaders_and_effects),
                                       DEVICE_TEST(meshes),  DEVICE_TEST(animation),
                                       DEVICE_TEST(x_files), DEVICE_TEST(radiance_transfer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
