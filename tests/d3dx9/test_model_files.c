/* Loading skins and animations from .x files, and writing .x files. */
#include "common.h"
#include "base/system/file.h"
#include "hierarchy.h"
#include <stdio.h>
#include <unistd.h>

#define HEADER "xof 0303txt 0032 "
#define OFFSET "1,0,0,0, 0,1,0,0, 0,0,1,0, 0,0,5,1;;"

/* The frame and its bone have a name that Windows doesn't accept in text. */
static const char character[] = HEADER
    "AnimTicksPerSecond { 10; } Frame Root { Frame 2nd.bone {} Frame Arm {}"
    "  Mesh Body { 4; 0;0;0;, 0;1;0;, 1;1;0;, 1;0;0;; 2; 3;0,1,2;, 3;0,2,3;;"
    "    MeshNormals { 2; 0;0;1;, 0;1;0;; 2; 3;0,0,0;, 3;0,1,0;; } XSkinMeshHeader { 2; 2; 2; }"
    "    SkinWeights { \"2nd.bone\"; 2; 0,2; 1,0.25; " OFFSET " } SkinWeights { \"Arm\"; 3; 1,2,3; 1,0.75,1; " OFFSET
    " } } }"
    "AnimationSet turn { Animation { { Arm } AnimationKey { 4; 2; 0; 16; -1,0,0,0, 0,2,0,0, 0,0,3,0, 0,0,0,1;;,"
    "                                                            10; 16; -1,0,0,0, 0,2,0,0, 0,0,3,0, 8,0,0,1;;; } } }"
    "AnimationSet empty {}"
    "AnimationSet walk { Animation { AnimationKey { 2; 2; 0; 3; 0,0,0;;, 20; 3; 4,0,0;;; }"
    "                                AnimationKey { 0; 1; 0; 4; 0.8,0.6,0,0;;; } { 2nd.bone } } }";

static const char *scratch_path(void) {
    static char path[64];
    snprintf(path, sizeof path, "model-%d.x", (int)getpid());
    return path;
}

/* The file is deleted. */
static Text take_saved_file(void) {
    Text file = {0};
    assert_true(file_read(scratch_path(), SIZE_MAX / 2, &file));
    remove(scratch_path());
    return file;
}

static void assert_is_character(const Hierarchy *tree) {
    ID3DXSkinInfo *skin = tree->root->pMeshContainer->pSkinInfo;
    D3DXFRAME *bone = D3DXFrameFind(tree->root, CALL(skin, GetBoneName, 0)), *arm = D3DXFrameFind(tree->root, "Arm");
    assert_ptr_equal(bone, tree->root->pFrameFirstChild);
    assert_true(CALL(skin, GetBoneOffsetMatrix, 1)->_43 == 5);

    /* Vertex 4 is a copy of vertex 2, for its other normal. */
    DWORD vertices[3];
    float weights[3];
    assert_int_equal(CALL(skin, GetNumBoneInfluences, 0), 3);
    OK(skin, GetBoneInfluence, 0, vertices, weights);
    assert_true(vertices[2] == 4 && weights[2] == 0.25f);
    assert_int_equal(tree->root->pMeshContainer->pAdjacency[2], 1);

    OK(tree->controller, AdvanceTime, 0.5, NULL);
    assert_near(bone->TransformationMatrix, (float[]){1, 0, 0, 0, 0, 0.28f, -0.96f, 0, 0, 0.96f, 0.28f, 0, 1, 0, 0, 1});
    ID3DXAnimationSet *turn;
    OK(tree->controller, GetAnimationSet, 1, &turn);
    assert_string_equal(CALL(turn, GetName), "turn");
    OK(tree->controller, SetTrackAnimationSet, 0, turn);
    RELEASE(turn);
    OK(tree->controller, AdvanceTime, 0, NULL);
    assert_near(arm->TransformationMatrix, (float[]){-1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0, 4, 0, 0, 1});
}

TEST(a_character_loads_with_its_skin_and_animations) {
    Hierarchy tree;
    assert_ok(hierarchy_load(&tree, character, sizeof character));
    assert_int_equal(CALL(tree.controller, GetNumAnimationSets), 2);
    assert_is_character(&tree);
    hierarchy_free(&tree);
}

TEST(names_with_spaces_stay_whole) {
    static const char file[] =
        HEADER "Frame Bip01 { Frame Bip01 Head 2 {} Frame Bip01 Neck {} }"
               "AnimationSet { Animation { { Bip01 Head 2 } AnimationKey { 2; 1; 0; 3; 7,0,0;;; } } }";
    Hierarchy tree;
    assert_ok(hierarchy_load(&tree, file, sizeof file));
    OK(tree.controller, AdvanceTime, 0, NULL);
    assert_ptr_equal(D3DXFrameFind(tree.root, "Bip01 Head 2"), tree.root->pFrameFirstChild);
    assert_true(tree.root->pFrameFirstChild->TransformationMatrix._41 == 7);
    assert_true(tree.root->TransformationMatrix._41 == 0);
    hierarchy_free(&tree);
}

TEST(what_cannot_be_loaded_is_an_error) {
    static const char *const cases[][2] = {
        {HEADER "Frame a {} AnimationSet { Animation { { b } AnimationKey { 2; 1; 0; 3; 0,0,0;;; } } }", "frame b"},
        {HEADER "Frame a {} AnimationSet { Animation { { a } AnimationKey { 9; 1; 0; 3; 0,0,0;;; } } }", "type 9"},
        {HEADER "Frame a {} AnimationSet { Animation { { a } AnimationKey { 0; 1; 0; 3; 0,0,0;;; } } }", "few values"},
        {HEADER "Frame a {} CompressedAnimationSet { 8; 1; 0; 2; 1, 8; }", "cut short"},
        {HEADER "Frame a { { body } }", "refers to body"},
        {HEADER "Frame a { PatchMesh { 0; 0; } }", "patch mesh"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Hierarchy tree;
        assert_true(FAILED(hierarchy_load(&tree, cases[i][0], strlen(cases[i][0]))));
        assert_logged(cases[i][1]);
        assert_true(!tree.root && !tree.controller);
    }
}

static void compress_second_set(ID3DXAnimationController *controller) {
    ID3DXKeyframedAnimationSet *set;
    ID3DXBuffer *data;
    ID3DXCompressedAnimationSet *compressed;
    OK(controller, GetAnimationSet, 1, (ID3DXAnimationSet **)&set);
    OK(set, Compress, 0, 0, NULL, &data);
    assert_ok(D3DXCreateCompressedAnimationSet("turn", 10, D3DXPLAY_LOOP, data, 0, NULL, &compressed));
    OK(controller, UnregisterAnimationSet, (ID3DXAnimationSet *)set);
    OK(controller, RegisterAnimationSet, (ID3DXAnimationSet *)compressed);
    RELEASE(compressed);
    RELEASE(data);
    RELEASE(set);
}

TEST(a_saved_character_loads_alike_in_every_form) {
    Hierarchy original, copy;
    assert_ok(hierarchy_load(&original, character, sizeof character));
    for (DWORD pass = 0; pass < 8; pass++) {
        if (pass == 4) compress_second_set(original.controller);
        assert_ok(D3DXSaveMeshHierarchyToFileA(scratch_path(), pass % 4, original.root, original.controller, NULL));
        Text file = take_saved_file();
        assert_ok(hierarchy_load(&copy, file.characters, file.length));
        assert_is_character(&copy);
        hierarchy_free(&copy);
        text_free(&file);
    }
    hierarchy_free(&original);
}

/* Any finite float, or one of a usual size. */
static DWORD random_float_bits(bool any) {
    DWORD bits = any ? (DWORD)mrand48() : bits_of_float(random_float() * (float)(1 << lrand48() % 12) / 64);
    return isfinite(float_of_bits(bits)) ? bits : 0;
}

static ID3DXMesh *random_mesh(const D3DVERTEXELEMENT9 *elements, DWORD count) {
    ID3DXMesh *mesh;
    DWORD *words;
    WORD *indices;
    assert_ok(D3DXCreateMesh(count / 3, count, D3DXMESH_SYSTEMMEM, elements, device, &mesh));
    DWORD word_count = count * CALL(mesh, GetNumBytesPerVertex) / 4;
    OK(mesh, LockVertexBuffer, 0, (void **)&words);
    for (DWORD i = 0; i < word_count; i++) words[i] = random_float_bits(i < word_count / 2);
    OK(mesh, UnlockVertexBuffer);
    OK(mesh, LockIndexBuffer, 0, (void **)&indices);
    for (DWORD i = 0; i < count; i++) indices[i] = i;
    OK(mesh, UnlockIndexBuffer);
    return mesh;
}

static void assert_same_vertices(ID3DXMesh *a, ID3DXMesh *b) {
    D3DVERTEXELEMENT9 elements[2][MAX_FVF_DECL_SIZE] = {0};
    OK(a, GetDeclaration, elements[0]);
    OK(b, GetDeclaration, elements[1]);
    assert_memory_equal(elements[0], elements[1], sizeof elements[0]);
    void *bytes[2];
    OK(a, LockVertexBuffer, D3DLOCK_READONLY, &bytes[0]);
    OK(b, LockVertexBuffer, D3DLOCK_READONLY, &bytes[1]);
    assert_memory_equal(bytes[0], bytes[1], CALL(a, GetNumVertices) * CALL(a, GetNumBytesPerVertex));
    OK(a, UnlockVertexBuffer);
    OK(b, UnlockVertexBuffer);
}

TEST(a_saved_mesh_keeps_every_bit_of_its_vertices) {
    D3DVERTEXELEMENT9 layouts[2][MAX_FVF_DECL_SIZE] = {{{0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                                        {0, 12, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_NORMAL, 0},
                                                        {0, 24, D3DDECLTYPE_FLOAT16_2, 0, D3DDECLUSAGE_TEXCOORD, 0},
                                                        {0, 28, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_TANGENT, 0},
                                                        D3DDECL_END()}};
    DWORD fvf = D3DFVF_XYZ | D3DFVF_DIFFUSE | D3DFVF_SPECULAR | D3DFVF_TEX2 | D3DFVF_TEXCOORDSIZE3(1);
    assert_ok(D3DXDeclaratorFromFVF(fvf, layouts[1]));
    srand48(2);
    for (DWORD pass = 0; pass < 8; pass++) {
        ID3DXMesh *mesh = random_mesh(layouts[pass / 4], 6000);
        assert_ok(D3DXSaveMeshToXA(scratch_path(), mesh, NULL, NULL, NULL, 0, pass % 4));
        Text file = take_saved_file();
        Hierarchy tree;
        assert_ok(hierarchy_load(&tree, file.characters, file.length));
        assert_same_vertices(mesh, tree.root->pMeshContainer->MeshData.pMesh);
        hierarchy_free(&tree);
        text_free(&file);
        RELEASE(mesh);
    }
}

TEST(materials_and_effects_are_saved) {
    D3DXMATERIAL material = {{.Diffuse = {1, 0.5f, 0, 1}, .Power = 8}, "\\\\art\\101 \"\xfc\".png\\"};
    D3DXEFFECTDEFAULT values[] = {{"tint", D3DXEDT_FLOATS, 8, (float[]){1, 2}},
                                  {"map", D3DXEDT_STRING, 3, "a\n"},
                                  {"passes", D3DXEDT_DWORD, 4, (DWORD[]){7}}};
    D3DXEFFECTINSTANCE effect = {"lit.fx", COUNT_OF(values), values};
    ID3DXMesh *box, *loaded;
    assert_ok(D3DXCreateBox(device, 1, 1, 1, &box, NULL));
    for (DWORD format = 0; format < 2; format++) {
        ID3DXBuffer *materials, *effects;
        assert_ok(D3DXSaveMeshToXA(scratch_path(), box, NULL, &material, &effect, 1, format));
        assert_ok(D3DXLoadMeshFromXA(scratch_path(), 0, device, NULL, &materials, &effects, NULL, &loaded));
        assert_string_equal(((D3DXMATERIAL *)BYTES_OF(materials))->pTextureFilename, material.pTextureFilename);
        const D3DXEFFECTINSTANCE *found = BYTES_OF(effects);
        assert_int_equal(found->NumDefaults, COUNT_OF(values));
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            assert_string_equal(found->pDefaults[i].pParamName, values[i].pParamName);
            assert_memory_equal(found->pDefaults[i].pValue, values[i].pValue, values[i].NumBytes);
        }
        RELEASE(materials);
        RELEASE(effects);
        RELEASE(loaded);
    }

    /* A call that fails leaves the file as it was. */
    values[2].NumBytes = 0;
    assert_fails(D3DXSaveMeshToXA(scratch_path(), box, NULL, &material, &effect, 1, 0), D3DERR_INVALIDCALL);
    Text file = take_saved_file();
    assert_non_null(strstr(file.characters, "\"passes\""));
    text_free(&file);
    assert_fails(D3DXSaveMeshToXA("no such folder/box.x", box, NULL, NULL, NULL, 0, 0), D3DXFERR_BADFILE);
    RELEASE(box);
}

static const char note_template[] = HEADER "template Note { <01020304-0506-0708-090a-0b0c0d0e0f10> WORD n;"
                                           "array STRING lines[n]; array CHAR grid[2][2]; DOUBLE d; [...] }";
static const GUID note_id = {0x01020304, 0x0506, 0x0708, {9, 10, 11, 12, 13, 14, 15, 16}};
static const char note[] = "\2\0a\0b\0\1\2\3\377\0\0\0\0\0\0\370\77";

static ID3DXFileEnumObject *open_memory(ID3DXFile *file, const void *bytes, size_t size) {
    ID3DXFileEnumObject *objects;
    OK(file, CreateEnumObject, &(D3DXF_FILELOADMEMORY){bytes, size}, D3DXF_FILELOAD_FROMMEMORY, &objects);
    return objects;
}

static void assert_is_note(ID3DXFileData *object) {
    SIZE_T size;
    const void *data;
    OK(object, Lock, &size, &data);
    assert_int_equal(size, sizeof note - 1);
    assert_memory_equal(data, note, size);
}

TEST(a_programs_own_objects_are_saved_with_their_templates) {
    ID3DXFile *writer, *reader;
    assert_ok(D3DXFileCreate(&writer));
    assert_ok(D3DXFileCreate(&reader));
    ID3DXFileEnumObject *objects = open_memory(reader, note_template, sizeof note_template);
    OK(writer, RegisterEnumTemplates, objects);
    RELEASE(objects);

    for (DWORD format = 0; format < 4; format++) {
        ID3DXFileSaveObject *saver;
        ID3DXFileSaveData *saved;
        OK(writer, CreateSaveObject, scratch_path(), D3DXF_FILESAVE_TOFILE, format, &saver);
        GIVES(D3DXFERR_BADTYPE, saver, AddDataObject, &IID_IUnknown, NULL, NULL, 0, NULL, &saved);
        GIVES(D3DXFERR_BADOBJECT, saver, AddDataObject, &note_id, NULL, NULL, sizeof note, note, &saved);
        GIVES(D3DXFERR_BADOBJECT, saver, AddDataObject, &note_id, NULL, NULL, 5, note, &saved);
        OK(saver, AddDataObject, &note_id, NULL, &IID_ID3DXFile, sizeof note - 1, note, NULL);
        OK(saver, AddDataObject, &note_id, "second", NULL, sizeof note - 1, note, &saved);
        OK(saved, AddDataReference, NULL, &IID_ID3DXFile);
        OK(saver, Save);
        RELEASE(saver);
        RELEASE(saved);

        Text file = take_saved_file();
        ID3DXFileData *second, *first;
        objects = open_memory(reader, file.characters, file.length);
        OK(objects, GetDataObjectByName, "second", &second);
        OK(second, GetChild, 0, &first);
        assert_is_note(first);
        RELEASE(first);
        RELEASE(second);
        RELEASE(objects);
        text_free(&file);
    }
    RELEASE(writer);
    RELEASE(reader);
}

/* The methods of ID3DXSaveUserData and ID3DXLoadUserData, which C cannot declare through their interfaces. */
static HRESULT WINAPI add_note(void *self, const void *owner, ID3DXFileSaveObject *saver, ID3DXFileSaveData *data) {
    assert_true(self && owner && saver);
    return CALL(data, AddDataObject, &note_id, NULL, NULL, sizeof note - 1, note, NULL);
}

static HRESULT WINAPI add_top_note(void *self, ID3DXFileSaveObject *saver) {
    return self ? CALL(saver, AddDataObject, &note_id, NULL, NULL, sizeof note - 1, note, NULL) : E_FAIL;
}

static HRESULT WINAPI register_note(void *self, ID3DXFile *file) {
    return self ? CALL(file, RegisterTemplates, note_template, sizeof note_template) : E_FAIL;
}

static int notes_read;

static HRESULT WINAPI read_top_note(void *self, ID3DXFileData *object) {
    assert_is_note(object);
    notes_read += self != NULL;
    return D3D_OK;
}

static HRESULT WINAPI read_note(void *self, void *owner, ID3DXFileData *object) {
    return owner ? read_top_note(self, object) : E_FAIL;
}

TEST(user_data_is_saved_and_loaded_at_every_level) {
    void *saver_methods[] = {add_note, add_note, add_top_note, add_top_note, register_note, add_top_note};
    void *loader_methods[] = {read_top_note, read_note, read_note}, *saver = saver_methods, *loader = loader_methods;
    Hierarchy tree;
    assert_ok(hierarchy_load(&tree, character, sizeof character));
    assert_ok(D3DXSaveMeshHierarchyToFileA(scratch_path(), 1, tree.root, tree.controller, (void *)&saver));
    hierarchy_free(&tree);

    assert_ok(D3DXLoadMeshHierarchyFromXA(scratch_path(), 0, device, keeping_allocator(), (void *)&loader, &tree.root,
                                          &tree.controller));
    assert_int_equal(notes_read, 3 + 3 + 1); /* At the top, in frames, and in the mesh. */
    hierarchy_free(&tree);
    remove(scratch_path());
}

static HRESULT load_and_save(void) {
    Hierarchy tree;
    HRESULT result = hierarchy_load(&tree, character, sizeof character);
    if (FAILED(result)) return result;
    result = D3DXSaveMeshHierarchyToFileA(scratch_path(), 3, tree.root, tree.controller, NULL);
    hierarchy_free(&tree);
    remove(scratch_path());
    return result;
}

TEST(memory_may_run_out_anywhere) { survive_failed_allocations(load_and_save); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_character_loads_with_its_skin_and_animations),
        DEVICE_TEST(names_with_spaces_stay_whole),
        DEVICE_TEST(what_cannot_be_loaded_is_an_error),
        DEVICE_TEST(a_saved_character_loads_alike_in_every_form),
        DEVICE_TEST(a_saved_mesh_keeps_every_bit_of_its_vertices),
        DEVICE_TEST(materials_and_effects_are_saved),
        DEVICE_TEST(a_programs_own_objects_are_saved_with_their_templates),
        DEVICE_TEST(user_data_is_saved_and_loaded_at_every_level),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
