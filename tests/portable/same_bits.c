/* Draws seeded random scenes and hashes each picture. The hashes are stored, and runs with other thread counts,
 * instruction sets, compilers, word sizes and floating-point modes must give the same.
 *     same_bits write|compare|compare-odd FILE
 *     same_bits show SEED > PIXELS        writes one scene's raw pixels, to find where two runs differ */
#include "random.h"

#include <fenv.h>
#include <stddef.h>
#include <stdio.h>

#ifndef THINNING /* A build that runs slowly compares one scene in so many. */
#define THINNING 1
#endif
enum { DIRECT3D9_SCENES = 400, SCENES = 500 };
enum { WIDTH = 203, HEIGHT = 141, MOST_VERTICES = 9000 };

typedef struct {
    float position[4]; /* The fourth is rhw, or a blend weight. */
    float normal[3];
    DWORD diffuse, specular;
    float coordinates[3];
} Vertex;

typedef struct {
    D3DFORMAT format;
    UINT bytes;
    D3DMULTISAMPLE_TYPE samples;
} TargetKind;

static const TargetKind target_kinds[] = {{D3DFMT_A8R8G8B8, 4, 0},      {D3DFMT_A8R8G8B8, 4, 0},
                                          {D3DFMT_A8R8G8B8, 4, 0},      {D3DFMT_A8R8G8B8, 4, D3DMULTISAMPLE_4_SAMPLES},
                                          {D3DFMT_R5G6B5, 2, 0},        {D3DFMT_A2R10G10B10, 4, 0},
                                          {D3DFMT_A16B16G16R16F, 8, 0}, {D3DFMT_A32B32G32R32F, 16, 0}};

static void set_declaration(BOOL pretransformed) {
#define ELEMENT(member, type, usage, index) \
    {0, offsetof(Vertex, member), D3DDECLTYPE_##type, 0, D3DDECLUSAGE_##usage, index}
#define ATTRIBUTES \
    ELEMENT(diffuse, D3DCOLOR, COLOR, 0), ELEMENT(specular, D3DCOLOR, COLOR, 1), \
        ELEMENT(coordinates, FLOAT3, TEXCOORD, 0), D3DDECL_END()
    static const D3DVERTEXELEMENT9 screen[] = {ELEMENT(position, FLOAT4, POSITIONT, 0), ATTRIBUTES};
    static const D3DVERTEXELEMENT9 object[] = {ELEMENT(position, FLOAT3, POSITION, 0),
                                               ELEMENT(position[3], FLOAT1, BLENDWEIGHT, 0),
                                               ELEMENT(normal, FLOAT3, NORMAL, 0), ATTRIBUTES};
    IDirect3DVertexDeclaration9 *declaration;
    DEV(CreateVertexDeclaration, pretransformed ? screen : object, &declaration);
    DEV(SetVertexDeclaration, declaration);
    RELEASE(declaration);
}

/* The vertices wander by `step`, from off one edge of the screen to off the other and through both depth planes. */
static void make_vertices(Vertex *vertices, int count, float step, BOOL pretransformed) {
    float place[3];
    for (Vertex *vertex = vertices; vertex < vertices + count; vertex++) {
        if ((vertex - vertices) % 48 == 0) random_floats(place, sizeof place, -1, 1);
        random_floats(vertex, sizeof *vertex, -1, 1);
        for (int axis = 0; axis < 3; axis++) {
            vertex->position[axis] = place[axis] + step * vertex->position[axis];
            vertex->coordinates[axis] = vertex->position[axis] + step * vertex->coordinates[axis] / 2;
        }
        vertex->position[3] = random_float(1, 4) / 4;
        vertex->diffuse = random_bits();
        vertex->specular = random_bits() & 0xff3f3f3f;
        if (!pretransformed) continue;
        for (int axis = 0; axis < 2; axis++) vertex->position[axis] = 80 + 112 * vertex->position[axis];
        vertex->position[2] = .5f + vertex->position[2] / 4;
    }
}

static void draw_primitives(BOOL pretransformed) {
    static const struct {
        int count;
        float step;
    } sizes[] = {{12, 2}, {96, .5f}, {900, .125f}, {900, .125f}, {MOST_VERTICES, .03125f}};
    static Vertex vertices[MOST_VERTICES];
    static WORD indices[MOST_VERTICES];
    int size = random_int(0, ARRAYSIZE(sizes) - 1), count = sizes[size].count;
    D3DPRIMITIVETYPE type = one_in(2)
                                ? D3DPT_TRIANGLELIST
                                : random_int(D3DPT_POINTLIST, count > 100 ? D3DPT_TRIANGLESTRIP : D3DPT_TRIANGLEFAN);
    int primitives = type == D3DPT_TRIANGLELIST ? count / 3 : type == D3DPT_LINELIST ? count / 2 : count - 2;
    make_vertices(vertices, count, sizes[size].step, pretransformed);
    if (type == D3DPT_POINTLIST || one_in(2)) {
        DEV(DrawPrimitiveUP, type, primitives, vertices, sizeof *vertices);
        return;
    }
    for (int i = 0; i < count; i++) indices[i] = i - i % 12 + random_int(0, 11);
    DEV(DrawIndexedPrimitiveUP, type, 0, count, primitives, indices, D3DFMT_INDEX16, vertices, sizeof *vertices);
}

static void draw_layer(void) {
    int model = one_in(2) ? 0 : random_int(1, 3);
    BOOL pretransformed = model != 3 && one_in(3);
    set_declaration(pretransformed);
    set_random_textures(model > 1);
    set_random_stages();
    set_random_transforms();
    set_random_lights();
    set_random_fog();
    set_random_rasterizer();
    set_random_output();
    set_shaders((Shaders){0});
    if (model) set_random_shaders(model, model == 3 || (!pretransformed && one_in(2)));
    draw_primitives(pretransformed);
}

/* Fills `pixels` with the picture, in the format of its kind. */
static void draw_scene(const TargetKind *kind, BYTE *pixels) {
    IDirect3DSurface9 *drawn, *drawn_depth, *resolved, *copy;
    D3DLOCKED_RECT lock;
    DEV(CreateRenderTarget, WIDTH, HEIGHT, kind->format, kind->samples, 0, FALSE, &drawn, NULL);
    DEV(CreateDepthStencilSurface, WIDTH, HEIGHT, one_in(4) ? D3DFMT_D16 : D3DFMT_D24S8, kind->samples, 0, FALSE,
        &drawn_depth, NULL);
    DEV(CreateRenderTarget, WIDTH, HEIGHT, kind->format, D3DMULTISAMPLE_NONE, 0, FALSE, &resolved, NULL);
    DEV(CreateOffscreenPlainSurface, WIDTH, HEIGHT, kind->format, D3DPOOL_SYSTEMMEM, &copy, NULL);
    D3DSURFACE_DESC depth_kind;
    CALL(drawn_depth, GetDesc, &depth_kind);
    DEV(SetRenderTarget, 0, drawn);
    DEV(SetDepthStencilSurface, drawn_depth);
    DEV(Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER | (depth_kind.Format == D3DFMT_D16 ? 0 : D3DCLEAR_STENCIL),
        0x80604020, .75f, 1);
    DEV(BeginScene);
    for (int layers = random_int(1, 3); layers--;) draw_layer();
    DEV(EndScene);

    DEV(StretchRect, drawn, NULL, resolved, NULL, D3DTEXF_NONE);
    DEV(GetRenderTargetData, resolved, copy);
    CALL(copy, LockRect, &lock, NULL, D3DLOCK_READONLY);
    for (int y = 0; y < HEIGHT; y++)
        memcpy(pixels + y * WIDTH * kind->bytes, (BYTE *)lock.pBits + y * lock.Pitch, WIDTH * kind->bytes);
    CALL(copy, UnlockRect);
    IDirect3DSurface9 *surfaces[] = {drawn, drawn_depth, resolved, copy};
    for (size_t i = 0; i < ARRAYSIZE(surfaces); i++) RELEASE(surfaces[i]);
}

/* Processors make NaNs with different signs and payloads, so all count as one. */
static DWORD canonical(DWORD word, D3DFORMAT format) {
    if (format == D3DFMT_A32B32G32R32F && (word & 0x7fffffff) > 0x7f800000) return ~0u;
    for (int shift = 0; shift < 32 && format == D3DFMT_A16B16G16R16F; shift += 16)
        if ((word >> shift & 0x7fff) > 0x7c00) word |= 0xffffu << shift;
    return word;
}

static DWORD hash_scene(int seed, FILE *raw_pixels) {
    static DWORD words[WIDTH * HEIGHT * 4];
    const TargetKind *kind = &target_kinds[seed % ARRAYSIZE(target_kinds)];
    size_t count = WIDTH * HEIGHT * kind->bytes / sizeof *words;
    seed_random(seed * 0x9e3779b97f4a7c15ull);
    if (seed < DIRECT3D9_SCENES) {
        open_device(WIDTH, HEIGHT);
        draw_scene(kind, (BYTE *)words);
        close_device();
    } else {
        kind = target_kinds;
        count = draw_random_d3d11(WIDTH, HEIGHT, words) / sizeof *words;
    }
    if (raw_pixels) fwrite(words, sizeof *words, count, raw_pixels);
    UINT64 hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ hash >> 32 ^ canonical(words[i], kind->format)) * 0x9e3779b97f4a7c15ull;
    return hash >> 32;
}

/* Rounds upwards, and on x86 also traps on invalid operations, division by zero and overflow, as Delphi programs do. */
static void enter_odd_float_mode(void) {
    fesetround(FE_UPWARD);
#ifdef __SSE2__
    __builtin_ia32_ldmxcsr(0x4000 | 0x1900);
#endif
}

/* Blank pictures would agree everywhere, so nearly all must differ from each other. */
static int write_hashes(FILE *file) {
    static DWORD hashes[SCENES];
    int repeats = 0;
    for (int seed = 0; seed < SCENES; seed++) {
        hashes[seed] = hash_scene(seed, NULL);
        int first = 0;
        while (hashes[first] != hashes[seed]) first++;
        repeats += first < seed;
        fprintf(file, "%08x\n", (unsigned)hashes[seed]);
    }
    printf("%d of %d pictures are distinct\n", SCENES - repeats, SCENES);
    return repeats > SCENES / 10;
}

static int compare_hashes(FILE *file) {
    int same = 0, compared = (SCENES + THINNING - 1) / THINNING;
    char line[16];
    for (int seed = 0; seed < SCENES && fgets(line, sizeof line, file); seed++) {
        if (seed % THINNING) continue;
        if (hash_scene(seed, NULL) == strtoul(line, NULL, 16))
            same++;
        else
            printf("scene %d differs\n", seed);
    }
    printf("%d of %d pictures are the same\n", same, compared);
    return same != compared;
}

int main(int argc, char **argv) {
    check(argc == 3 ? S_OK : E_INVALIDARG, "same_bits write|compare|compare-odd FILE, or same_bits show SEED,");
    if (!strcmp(argv[1], "show")) {
        hash_scene(atoi(argv[2]), stdout);
        return 0;
    }
    BOOL writing = !strcmp(argv[1], "write");
    FILE *file = fopen(argv[2], writing ? "w" : "r");
    check(file ? S_OK : E_FAIL, argv[2]);
    if (!strcmp(argv[1], "compare-odd")) enter_odd_float_mode();
    int status = writing ? write_hashes(file) : compare_hashes(file);
    return fclose(file) || status;
}
