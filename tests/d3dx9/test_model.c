/* Loading meshes from .x files. */
#include "roof.h"
#include "base/text.h"
#include "hierarchy.h"
#include <rmxfguid.h>
#include <rmxftmpl.h>

TEST(a_text_file_is_collapsed_split_and_sorted) {
    ID3DXMesh *mesh;
    ID3DXBuffer *materials;
    DWORD count;
    D3DXATTRIBUTERANGE table[2];
    assert_ok(D3DXLoadMeshFromXInMemory(model, sizeof model, D3DXMESH_MANAGED, device, NULL, &materials, NULL, &count,
                                        &mesh));
    assert_int_equal(count, 2);
    assert_string_equal(((D3DXMATERIAL *)BYTES_OF(materials))->pTextureFilename, "art\\stone.png");
    assert_int_equal(CALL(mesh, GetFVF), D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_TEX1);
    assert_int_equal(CALL(mesh, GetNumVertices), 7);
    Vertex split = vertex_of(mesh, 5);
    assert_near(split, (Vertex){{12, 2, 0}, {0, 0, 1}});
    OK(mesh, GetAttributeTable, table, NULL);
    assert_memory_equal(table, ((D3DXATTRIBUTERANGE[]){{0, 0, 1, 4, 3}, {1, 1, 2, 0, 4}}), sizeof table);
    RELEASE(mesh), RELEASE(materials);
}

TEST(a_file_as_windows_editors_save_it_loads_alike) {
    Text text = {0};
    ID3DXMesh *mesh;
    text_add(&text, "\xef\xbb\xbf");
    for (const char *at = model; *at; at++) text_add(&text, *at == '\n' ? "\r\n" : (char[]){*at, 0});
    assert_ok(load(text.characters, text.length, &mesh));
    assert_int_equal(CALL(mesh, GetNumFaces), 3);
    RELEASE(mesh);
    text_free(&text);
}

TEST(binary_and_compressed_files_load) {
    static const char body[] = "\1\0\4\0\0\0Mesh\12\0"
                               "\6\0\1\0\0\0\3\0\0\0"
                               "\7\0\11\0\0\0"
                               "\0\0\0\0\0\0\0\0\0\0\0\0"
                               "\0\0\0\0\0\0\x80\x3f\0\0\0\0"
                               "\0\0\0\x40\0\0\0\0\0\0\0\0"
                               "\6\0\5\0\0\0\1\0\0\0\3\0\0\0\0\0\0\0\1\0\0\0\2\0\0\0\13\0";
    uint16_t size = sizeof body - 1;
    for (int compressed = 0; compressed < 2; compressed++) {
        Text file = {0};
        ID3DXMesh *mesh;
        text_add(&file, compressed ? "xof 0303bzip0032" : "xof 0303bin 0032");
        if (compressed) { /* One block, which is stored as it is. */
            text_add_bytes(&file, (uint16_t[]){size + 16, 0, size, size + 7}, 8);
            text_add(&file, "CK\1");
            text_add_bytes(&file, (uint16_t[]){size, ~size}, 4);
        }
        text_add_bytes(&file, body, size);
        assert_ok(load(file.characters, file.length, &mesh));
        D3DXVECTOR3 second = vertex_of(mesh, 1).position;
        assert_near(second, (D3DXVECTOR3){0, 1, 0});
        RELEASE(mesh);
        assert_fails(load(file.characters, file.length - 9, &mesh), D3DXERR_INVALIDDATA);
        text_free(&file);
    }
}

TEST(a_bad_file_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {"solid cube", "no .x file"},
        {"xof 0303txt 0032 Mesh { 4000000000; }", "too short for the count"},
        {"xof 0303txt 0032\n\nFrame {", "line 3: it is cut short"},
        {"xof 0303txt 0032 Mesh M { 1; 0;0;0;; 1; 3;0,0,7;; }", "index 7"},
        {"xof 0303txt 0032 Mesh { 1; 0;0;0;; 1; 3;0,0,0;; MeshMaterialList { 1; 1; 0; {Gone} } }",
         "0 of its 1 materials"},
        {"xof 0303txt 0032 Mesh { 1; 0;0;0;; 1; 3;0,0,0;;"
         "MeshMaterialList { 1; 1; 0; Material { 1;1;1;1;; 0; 0;0;0;; 0;0;0;; {Skin} } } }",
         "refers to Skin"},
        {"xof 0303txt 0032 template TextureFilename { CHAR c; } Mesh { 1; 0;0;0;; 1; 3;0,0,0;;"
         "MeshMaterialList { 1; 1; 0; Material { 1;1;1;1;; 0; 0;0;0;; 0;0;0;; TextureFilename { 7; } } } }",
         "is no string"},
        {"xof 0303txt 0032 template FrameTransformMatrix { FLOAT scale; } Frame { FrameTransformMatrix { 2; } }",
         "16 floats"},
        {"xof 0303tzip0032@@@@", "cut short"},
        {"\xff\xfe", "UTF-16"},
    };
    ID3DXMesh *mesh;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_fails(load(cases[i][0], strlen(cases[i][0]), &mesh), D3DXERR_INVALIDDATA);
        assert_logged(cases[i][1]);
    }
    Text text = {0};
    text_add(&text, "xof 0303txt 0032 Frame f0 {}");
    for (int i = 0; i < 60; i++) text_print(&text, "Frame f%d { {f%d} {f%d} }", i + 1, i, i);
    assert_fails(load(text.characters, text.length, &mesh), D3DXERR_INVALIDDATA);
    assert_logged("too many frames");
    text_free(&text);
}

TEST(a_patch_mesh_is_not_left_out_in_silence) {
    static const char file[] = "xof 0303txt 0032 Mesh { 3; 0;0;0;, 0;1;0;, 1;0;0;; 1; 3;0,1,2;; } PatchMesh { 0; 0; }";
    ID3DXMesh *mesh;
    Hierarchy tree;
    assert_fails(load(file, sizeof file, &mesh), E_NOTIMPL);
    assert_fails(hierarchy_load(&tree, file, sizeof file), E_NOTIMPL);
    assert_logged("D3DXLoadMeshHierarchyFromXInMemory: loading a patch mesh");
}

TEST(the_basic_templates_can_be_registered_and_recognised) {
    static const char file[] = "xof 0303txt 0032 Frame {} Mesh { 0; 0; } AnimationSet {} ColorRGB { 0; 0; 0; }";
    const GUID *types[] = {&TID_D3DRMFrame, &TID_D3DRMMesh, &TID_D3DRMAnimationSet, &TID_D3DRMColorRGB};
    ID3DXFile *reader;
    ID3DXFileEnumObject *objects;
    assert_ok(D3DXFileCreate(&reader));
    OK(reader, RegisterTemplates, D3DRM_XTEMPLATES, D3DRM_XTEMPLATE_BYTES);
    OK(reader, CreateEnumObject, &(D3DXF_FILELOADMEMORY){file, sizeof file}, D3DXF_FILELOAD_FROMMEMORY, &objects);

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        ID3DXFileData *object;
        GUID type;
        OK(objects, GetChild, i, &object);
        OK(object, GetType, &type);
        assert_memory_equal(&type, types[i], sizeof type);
        RELEASE(object);
    }
    RELEASE(objects);
    RELEASE(reader);
}

TEST(a_refusal_names_the_call_that_the_program_made) {
    ID3DXMesh *mesh;
    assert_fails(D3DXCreateMeshFVF(0, 3, 0, D3DFVF_XYZ, device, &mesh), D3DERR_INVALIDCALL);
    assert_logged("D3DXCreateMeshFVF: a mesh needs at least one face");
    assert_fails(D3DXComputeNormals(NULL, NULL), D3DERR_INVALIDCALL);
    assert_logged("D3DXComputeNormals: the mesh is null");
}

TEST(a_programs_own_templates_are_packed) {
    static const char file[] = "xof 0302txt 0064 template T { <01020304-0506-0708-090a-0b0c0d0e0f10> WORD n; array "
                               "CHAR c[n][2]; STRING s; [...] }"
                               "T first { 1; 7, 8; \"hi\"; } T { 0; \"\"; { first } }";
    ID3DXFile *reader;
    ID3DXFileEnumObject *objects;
    ID3DXFileData *second, *reference;
    const void *data;
    SIZE_T size;
    GUID type;
    assert_ok(D3DXFileCreate(&reader));
    OK(reader, CreateEnumObject, &(D3DXF_FILELOADMEMORY){file, sizeof file}, D3DXF_FILELOAD_FROMMEMORY, &objects);
    OK(objects, GetChild, 1, &second);
    OK(second, GetChild, 0, &reference);
    RELEASE(reader), RELEASE(objects), RELEASE(second);
    OK(reference, Lock, &size, &data);
    OK(reference, GetType, &type);
    assert_true(size == 7 && type.Data1 == 0x01020304 && type.Data4[7] == 16 && CALL(reference, IsReference));
    assert_memory_equal(data, "\1\0\7\10hi", 7);
    RELEASE(reference);
}

TEST(a_file_loads_as_a_tree) {
    Hierarchy tree;
    assert_ok(hierarchy_load(&tree, model, sizeof model));
    assert_null(tree.controller);
    assert_ptr_equal(D3DXFrameFind(tree.root, "Inner"), tree.root->pFrameFirstChild);
    const D3DXMESHCONTAINER *roof = tree.root->pFrameFirstChild->pMeshContainer;
    assert_string_equal(roof->Name, "Roof");
    assert_true(roof->NumMaterials == 2 && roof->pMaterials->MatD3D.Power == 8 && !roof->pSkinInfo);

    D3DXVECTOR3 centre;
    float radius;
    /* An empty container doesn't count, nor do the two vertices at the mesh's origin. */
    tree.root->pMeshContainer = &(D3DXMESHCONTAINER){0};
    assert_ok(D3DXFrameCalculateBoundingSphere(tree.root, &centre, &radius));
    assert_near(centre, (D3DXVECTOR3){11.2f, 1.6f, 0});
    assert_near(radius, (float){sqrtf(3.2f)});
    tree.root->pMeshContainer = NULL;
    hierarchy_free(&tree);
}

TEST(a_search_prefers_the_children_of_a_later_sibling) {
    D3DXFRAME early = {.Name = "x"}, late = {.Name = "x"}, second = {.Name = "", .pFrameFirstChild = &late};
    D3DXFRAME first = {.pFrameSibling = &second, .pFrameFirstChild = &early};
    assert_ptr_equal(D3DXFrameFind(&first, "x"), &late);
    assert_int_equal(D3DXFrameNumNamedMatrices(&first), 3);
}

#define HEADER "xof 0303txt 0032 "
#define TRIANGLE "3; 0;0;0;, 0;1;0;, 1;0;0;; 1; 3;0,1,2;; "
#define TWO_TRIANGLES "6; 0;0;0;, 0;1;0;, 1;1;0;, 0;0;0;, 1;1;0;, 1;0;0;; 2; 3;0,1,2;, 3;3,4,5;; "
#define MATERIAL "Material { 1;1;1;1;; 0; 0;0;0;; 0;0;0;; } "

static ID3DXMesh *load_text(const char *text) {
    ID3DXMesh *mesh;
    assert_ok(load(text, strlen(text), &mesh));
    return mesh;
}

static void assert_second_vertex(ID3DXMesh *mesh, const DWORD *words, size_t size) {
    char *bytes;
    assert_int_equal(CALL(mesh, GetNumBytesPerVertex), size);
    OK(mesh, LockVertexBuffer, D3DLOCK_READONLY, (void **)&bytes);
    assert_memory_equal(bytes + size, words, size);
    OK(mesh, UnlockVertexBuffer);
    RELEASE(mesh);
}

TEST(extra_vertex_data_has_no_position_and_takes_its_place_in_the_fvf) {
    const DWORD one = bits_of_float(1);
    ID3DXMesh *mesh = load_text(HEADER "Mesh { " TRIANGLE "FVFData { 196866; 3; 5, 6, 7; } }");
    assert_second_vertex(mesh, (DWORD[]){0, one, 0, 6}, 16);

    mesh = load_text(HEADER "Mesh { " TRIANGLE "MeshTextureCoords { 3; 0;0;, 1;1;, 0;0;; }"
                            "FVFData { 386; 9; 1,2,3, 4,5,6, 7,8,9; } }");
    assert_int_equal(CALL(mesh, GetFVF), D3DFVF_XYZ | D3DFVF_SPECULAR | D3DFVF_TEX2);
    assert_second_vertex(mesh, (DWORD[]){0, one, 0, 4, one, one, 5, 6}, 32);

    mesh = load_text(HEADER "Mesh { " TRIANGLE "DeclData { 1; 0;0;4;0;; 3; 5, 6, 7; }"
                            "MeshVertexColors { 1; 1; 1;0;0;0.7;;; } }");
    assert_second_vertex(mesh, (DWORD[]){0, one, 0, 0xb3ff0000, 6}, 20);
}

TEST(a_file_may_say_which_faces_are_neighbours) {
    static const struct {
        const char *text;
        DWORD first_face[3];
    } cases[] = {
        {HEADER "Mesh { " TWO_TRIANGLES "}", {UNUSED32, UNUSED32, 1}},
        {HEADER "Mesh { " TWO_TRIANGLES "VertexDuplicationIndices { 6; 6; 0,1,2,3,4,5; } }",
         {UNUSED32, UNUSED32, UNUSED32}},
        {HEADER "Mesh { " TWO_TRIANGLES "FaceAdjacency { 6; 1,-1,-1, 0,-1,-1; } }", {1, UNUSED32, UNUSED32}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ID3DXMesh *mesh;
        ID3DXBuffer *adjacency;
        assert_ok(D3DXLoadMeshFromXInMemory(cases[i].text, strlen(cases[i].text), D3DXMESH_MANAGED, device, &adjacency,
                                            NULL, NULL, NULL, &mesh));
        assert_memory_equal(BYTES_OF(adjacency), cases[i].first_face, sizeof cases[i].first_face);
        RELEASE(adjacency);
        RELEASE(mesh);
    }
}

TEST(faces_are_dropped_and_given_materials_as_on_windows) {
    ID3DXMesh *mesh = load_text(HEADER "Mesh { 3; 0;0;0;, 0;1;0;, 1;0;0;; 3; 3;0,1,2;, 3;0,0,1;, 3;2,1,0;;"
                                       "MeshMaterialList { 2; 1; 1; " MATERIAL MATERIAL "} } Mesh { " TRIANGLE "}");
    DWORD *attributes;
    assert_int_equal(CALL(mesh, GetNumFaces), 3);
    OK(mesh, LockAttributeBuffer, D3DLOCK_READONLY, &attributes);
    assert_memory_equal(attributes, ((DWORD[]){0, 1, 2}), 3 * sizeof(DWORD));
    OK(mesh, UnlockAttributeBuffer);
    RELEASE(mesh);
}

static HRESULT load_with_everything(void) {
    ID3DXMesh *mesh;
    ID3DXBuffer *buffers[3];
    HRESULT result = D3DXLoadMeshFromXInMemory(model, sizeof model, D3DXMESH_MANAGED, device, buffers, buffers + 1,
                                               buffers + 2, NULL, &mesh);
    if (SUCCEEDED(result)) RELEASE(mesh), RELEASE(buffers[0]), RELEASE(buffers[1]), RELEASE(buffers[2]);
    return result;
}

TEST(memory_may_run_out_anywhere) { survive_failed_allocations(load_with_everything); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_text_file_is_collapsed_split_and_sorted),
        DEVICE_TEST(a_file_as_windows_editors_save_it_loads_alike),
        DEVICE_TEST(binary_and_compressed_files_load),
        DEVICE_TEST(a_bad_file_is_refused_with_its_cause),
        DEVICE_TEST(a_patch_mesh_is_not_left_out_in_silence),
        DEVICE_TEST(the_basic_templates_can_be_registered_and_recognised),
        DEVICE_TEST(a_refusal_names_the_call_that_the_program_made),
        DEVICE_TEST(a_programs_own_templates_are_packed),
        DEVICE_TEST(a_file_loads_as_a_tree),
        DEVICE_TEST(a_search_prefers_the_children_of_a_later_sibling),
        DEVICE_TEST(extra_vertex_data_has_no_position_and_takes_its_place_in_the_fvf),
        DEVICE_TEST(a_file_may_say_which_faces_are_neighbours),
        DEVICE_TEST(faces_are_dropped_and_given_materials_as_on_windows),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
