/* Times skinning, animation, and loading and saving an animated character. The character is a tube with a chain of
 * bones along it. Its usual size is that of a game's of the time, and the large one has ten times of everything. */
#include "measure.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RING = 40, KEY_COUNT = 60, TICKS_PER_KEY = 160, PALETTE_SIZE = 26 };

typedef struct {
    D3DXVECTOR3 position, normal;
    D3DXVECTOR2 coordinates;
} Vertex;
#define VERTEX_FVF (D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_TEX1)

static UINT vertex_count, face_count, bone_count;
static Vertex *vertices, *skinned;
static DWORD *adjacency;
static D3DXMATRIX *poses;
static D3DXFRAME *frames; /* The first holds the mesh, and the rest are the bones. */
static D3DXMESHCONTAINER container;
static ID3DXMesh *mesh;
static ID3DXSkinInfo *skin;
static ID3DXKeyframedAnimationSet *sets[2];
static ID3DXAnimationController *controller;
static Input input;
static DWORD file_format;

static void make_mesh(void) {
    check(D3DXCreateMeshFVF(face_count, vertex_count, D3DXMESH_SYSTEMMEM | D3DXMESH_32BIT, VERTEX_FVF, device, &mesh),
          "mesh");
    vertices = allocate(vertex_count, sizeof *vertices);
    skinned = allocate(vertex_count, sizeof *skinned);
    for (UINT v = 0; v < vertex_count; v++) {
        D3DXVECTOR3 outwards = {uniform(-1, 1), uniform(-1, 1), uniform(-1, 1)};
        vertices[v] = (Vertex){{outwards.x, (float)v / RING, outwards.z}, outwards, {uniform(0, 1), uniform(0, 1)}};
    }
    void *locked;
    CALL(mesh, LockVertexBuffer, 0, &locked);
    memcpy(locked, vertices, vertex_count * sizeof *vertices);
    CALL(mesh, UnlockVertexBuffer);

    CALL(mesh, LockIndexBuffer, 0, &locked);
    for (UINT v = 0; v < face_count / 2; v++) {
        UINT next = v - v % RING + (v + 1) % RING;
        memcpy((DWORD *)locked + v * 6, (DWORD[]){v, v + RING, next, next, v + RING, next + RING}, 6 * sizeof(DWORD));
    }
    CALL(mesh, UnlockIndexBuffer);
    adjacency = allocate(face_count * 3, sizeof *adjacency);
    CALL(mesh, GenerateAdjacency, 0, adjacency);
}

/* Each vertex has the bone that it is beside, and two in three have the next one too. */
static void make_skin(void) {
    check(D3DXCreateSkinInfoFVF(vertex_count, VERTEX_FVF, bone_count, &skin), "skin");
    DWORD *moved = allocate(vertex_count, sizeof *moved);
    float *weights = allocate(vertex_count, sizeof *weights);
    poses = allocate(bone_count, sizeof *poses);
    for (UINT bone = 0; bone < bone_count; bone++) {
        DWORD count = 0;
        for (UINT v = 0; v < vertex_count; v++) {
            UINT own = v * bone_count / vertex_count;
            BOOL is_shared = v % 3 && own + 1 < bone_count;
            if (bone != own && !(is_shared && bone == own + 1)) continue;
            moved[count] = v;
            weights[count++] = !is_shared ? 1 : bone == own ? 0.75f : 0.25f;
        }
        CALL(skin, SetBoneInfluence, bone, count, moved, weights);
        CALL(skin, SetBoneName, bone, frames[bone + 1].Name);
        D3DXMatrixRotationYawPitchRoll(&poses[bone], uniform(0, 3), uniform(0, 3), 1);
        CALL(skin, SetBoneOffsetMatrix, bone, &poses[bone]);
    }
    free(moved);
    free(weights);
}

static void make_frames(void) {
    static D3DXMATERIAL material = {.MatD3D.Diffuse = {1, 1, 1, 1}};
    frames = allocate(bone_count + 1, sizeof *frames);
    for (UINT i = 0; i <= bone_count; i++) {
        frames[i] = (D3DXFRAME){.Name = allocate(16, 1)};
        snprintf(frames[i].Name, 16, "Bone%u", i);
        D3DXMatrixIdentity(&frames[i].TransformationMatrix);
        if (i) check(D3DXFrameAppendChild(&frames[(i - 1) / 2], &frames[i]), "append");
    }
    make_skin();
    container = (D3DXMESHCONTAINER){"Body", {D3DXMESHTYPE_MESH, {mesh}}, &material, NULL, 1, adjacency, skin, NULL};
    frames->pMeshContainer = &container;
}

static ID3DXKeyframedAnimationSet *make_set(const char *name) {
    ID3DXKeyframedAnimationSet *set;
    check(D3DXCreateKeyframedAnimationSet(name, 4800, D3DXPLAY_LOOP, bone_count, 0, NULL, &set), "set");
    for (UINT bone = 0; bone < bone_count; bone++) {
        D3DXKEY_VECTOR3 scales[KEY_COUNT], translations[KEY_COUNT];
        D3DXKEY_QUATERNION rotations[KEY_COUNT];
        for (int i = 0; i < KEY_COUNT; i++) {
            float time = (float)(i * TICKS_PER_KEY);
            scales[i] = (D3DXKEY_VECTOR3){time, {1, 1, 1}};
            rotations[i] = (D3DXKEY_QUATERNION){time, {uniform(0, 0.2f), uniform(0, 0.2f), uniform(0, 0.2f), 0.98f}};
            translations[i] = (D3DXKEY_VECTOR3){time, {uniform(0, 1), uniform(0, 1), uniform(0, 1)}};
        }
        CALL(set, RegisterAnimationSRTKeys, frames[bone + 1].Name, KEY_COUNT, KEY_COUNT, KEY_COUNT, scales, rotations,
             translations, NULL);
    }
    return set;
}

static void make_controller(void) {
    check(D3DXCreateAnimationController(bone_count + 1, 2, 2, 8, &controller), "controller");
    check(D3DXFrameRegisterNamedMatrices(frames, controller), "register");
    for (UINT i = 0; i < 2; i++) {
        sets[i] = make_set(i ? "run" : "walk");
        CALL(controller, RegisterAnimationSet, (ID3DXAnimationSet *)sets[i]);
        CALL(controller, SetTrackAnimationSet, i, (ID3DXAnimationSet *)sets[i]);
        CALL(controller, SetTrackDesc, i, &(D3DXTRACK_DESC){.Weight = 0.5f, .Speed = 1, .Enable = i == 0});
    }
}

static void free_character(void) {
    RELEASE(controller);
    RELEASE(sets[0]);
    RELEASE(sets[1]);
    RELEASE(skin);
    RELEASE(mesh);
    for (UINT i = 0; i <= bone_count; i++) free(frames[i].Name);
    free(frames);
    free(poses);
    free(adjacency);
    free(vertices);
    free(skinned);
}

static void update_skin(void) { CALL(skin, UpdateSkinnedMesh, poses, NULL, vertices, skinned); }

static void convert(BOOL indexed, DWORD options) {
    DWORD influences, count;
    ID3DXBuffer *table;
    ID3DXMesh *blended;
    if (indexed)
        CALL(skin, ConvertToIndexedBlendedMesh, mesh, options, PALETTE_SIZE, adjacency, NULL, NULL, NULL, &influences,
             &count, &table, &blended);
    else
        CALL(skin, ConvertToBlendedMesh, mesh, options, adjacency, NULL, NULL, NULL, &influences, &count, &table,
             &blended);
    RELEASE(table);
    RELEASE(blended);
}

static void convert_to_blended(void) { convert(FALSE, D3DXMESH_MANAGED | D3DXMESHOPT_VERTEXCACHE); }
static void convert_to_indexed(void) { convert(TRUE, D3DXMESH_MANAGED | D3DXMESHOPT_VERTEXCACHE); }
static void advance(void) { CALL(controller, AdvanceTime, 1 / 60.0, NULL); }

static void sample_all(void) {
    static UINT frame;
    double position = (frame++ % 117) / 60.0;
    D3DXVECTOR3 scale, translation;
    D3DXQUATERNION rotation;
    for (UINT i = 0; i < bone_count; i++)
        sets[0]->lpVtbl->GetSRT(sets[0], position, i, &scale, &rotation, &translation);
}

static void clone_controller(void) {
    ID3DXAnimationController *clone;
    CALL(controller, CloneAnimationController, bone_count + 1, 2, 2, 8, &clone);
    RELEASE(clone);
}

static void compress(void) {
    ID3DXBuffer *data;
    CALL(sets[0], Compress, 0, 0.5f, NULL, &data);
    RELEASE(data);
}

/* The allocator keeps nothing, so that only the loader is timed. */
static HRESULT WINAPI new_frame(ID3DXAllocateHierarchy *self, const char *name, D3DXFRAME **frame) {
    (void)self;
    size_t size = name ? strlen(name) + 1 : 0;
    *frame = calloc(1, sizeof **frame + size);
    if (*frame && name) (*frame)->Name = memcpy(*frame + 1, name, size);
    return *frame ? D3D_OK : E_OUTOFMEMORY;
}

static HRESULT WINAPI new_container(ID3DXAllocateHierarchy *self, const char *name, const D3DXMESHDATA *data,
                                    const D3DXMATERIAL *materials, const D3DXEFFECTINSTANCE *effects, DWORD count,
                                    const DWORD *neighbours, ID3DXSkinInfo *weights, D3DXMESHCONTAINER **result) {
    (void)self, (void)name, (void)data, (void)materials, (void)effects, (void)count, (void)neighbours;
    *result = calloc(1, sizeof **result);
    return *result && weights ? D3D_OK : E_FAIL;
}

static HRESULT WINAPI free_frame(ID3DXAllocateHierarchy *self, D3DXFRAME *frame) {
    (void)self;
    free(frame);
    return D3D_OK;
}

static HRESULT WINAPI free_container(ID3DXAllocateHierarchy *self, D3DXMESHCONTAINER *unwanted) {
    (void)self;
    free(unwanted);
    return D3D_OK;
}

static void load(void) {
    static ID3DXAllocateHierarchyVtbl methods = {new_frame, new_container, free_frame, free_container};
    ID3DXAllocateHierarchy allocator = {&methods};
    D3DXFRAME *root;
    ID3DXAnimationController *loaded;
    check(D3DXLoadMeshHierarchyFromXInMemory(input.bytes, input.size, D3DXMESH_MANAGED, device, &allocator, NULL, &root,
                                             &loaded),
          "load");
    RELEASE(loaded);
    check(D3DXFrameDestroy(root, &allocator), "destroy");
}

static void save_as(const char *path) {
    check(D3DXSaveMeshHierarchyToFileA(path, file_format, frames, controller, NULL), path);
}

static void save(void) { save_as("d3dx-saved.x"); }

static void time_files(void) {
    static const struct {
        const char *load, *save, *extension;
        DWORD format;
    } forms[] = {
        {"load character as text, vertices", "save character as text, vertices", "text.x", D3DXF_FILEFORMAT_TEXT},
        {"load character as binary, vertices", "save character as binary, vertices", "binary.x",
         D3DXF_FILEFORMAT_BINARY},
        {"load character compressed, vertices", "save character compressed, vertices", "compressed.x",
         D3DXF_FILEFORMAT_COMPRESSED},
    };
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        file_format = forms[i].format;
        read_input(&input, forms[i].extension, vertex_count, save_as);
        measure(forms[i].load, vertex_count, load);
        measure(forms[i].save, vertex_count, save);
    }
    remove("d3dx-saved.x");
}

int main(void) {
    open_device(64, 64);
    for (UINT scale = 1; scale <= 10; scale *= 10) {
        vertex_count = 4000 * scale;
        face_count = 2 * (vertex_count - RING);
        bone_count = 40 * scale;
        make_mesh();
        make_frames();
        make_controller();

        measure("UpdateSkinnedMesh, vertices", vertex_count, update_skin);
        measure("ConvertToBlendedMesh, vertices", vertex_count, convert_to_blended);
        measure("ConvertToIndexedBlendedMesh, vertices", vertex_count, convert_to_indexed);
        measure("GetSRT, bones", bone_count, sample_all);
        measure("AdvanceTime with one track, bones", bone_count, advance);
        CALL(controller, SetTrackEnable, 1, TRUE);
        measure("AdvanceTime with two tracks, bones", bone_count, advance);
        measure("CloneAnimationController, bones", bone_count, clone_controller);
        measure("Compress, bones", bone_count, compress);
        time_files();
        free_character();
    }
    close_device();
    return 0;
}
