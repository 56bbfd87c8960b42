/* Vertex-heavy characters, and pixel shaders that are old, long or divergent. */
#include "scene.h"

enum { BONES = 24, CHARACTERS = 64, RINGS = 64, SIDES = 32, INSTANCES = 4096 };

static Mesh mesh;

static void set_declaration(const D3DVERTEXELEMENT9 *elements) {
    IDirect3DVertexDeclaration9 *declaration;
    DEV(CreateVertexDeclaration, elements, &declaration);
    DEV(SetVertexDeclaration, declaration);
}

#define ELEMENT(stream, offset, type, usage, index) {stream, offset, D3DDECLTYPE_##type, 0, D3DDECLUSAGE_##usage, index}
#define MESH_ELEMENTS \
    ELEMENT(0, 0, FLOAT3, POSITION, 0), ELEMENT(0, 12, FLOAT3, NORMAL, 0), ELEMENT(0, 24, FLOAT2, TEXCOORD, 0)

static void prepare_textured_mesh(int rings, int sides) {
    mesh = make_torus(rings, sides);
    bind_mesh(&mesh);
    DEV(SetTexture, 0, make_texture(256, D3DFMT_DXT1));
    set_filter(0, D3DTEXF_LINEAR, D3DTEXF_LINEAR);
}

/* Puts three weights that sum to one, and their bones' first registers, in stream 1. */
static void bind_bone_weights(void) {
    static struct {
        float weights[3];
        BYTE bones[4];
    } skin[RINGS + 1][SIDES + 1];
    for (int ring = 0; ring <= RINGS; ring++) {
        int bone = ring * BONES / RINGS;
        float t = (float)ring * BONES / RINGS - bone, before = (1 - t) * (1 - t) / 2, after = t * t / 2;
        for (int side = 0; side <= SIDES; side++) {
            memcpy(skin[ring][side].weights, (float[]){before, 1 - before - after, after}, sizeof(float[3]));
            for (int i = 0; i < 3; i++) skin[ring][side].bones[i] = 3 * ((bone + i) % BONES);
        }
    }
    DEV(SetStreamSource, 1, make_vertices(skin, sizeof skin), 0, sizeof **skin);
}

#define SUN "def c8, -0.3, 0.8, -0.5, 0.2\n"
#define LIT_TEXTURE "ps_2_0\n dcl v0\n dcl t0.xy\n dcl_2d s0\n texld r0, t0, s0\n mul r0, r0, v0\n mov oC0, r0\n"
#define LIGHT_AND_PROJECT "m4x4 oPos, r0, c4\n dp3 r1.x, r1, c8\n max oD0, r1.x, c8.w\n mov oT0.xy, v2\n"
#define BONE(lane) \
    "m4x3 r2.xyz, v0, c16[a0." lane "]\n mad r0.xyz, r2, v3." lane ", r0\n" \
    "m3x3 r2.xyz, v1, c16[a0." lane "]\n mad r1.xyz, r2, v3." lane ", r1\n"

static void prepare_skinning(void) {
    prepare_textured_mesh(RINGS, SIDES);
    bind_bone_weights();
    set_declaration((D3DVERTEXELEMENT9[]){MESH_ELEMENTS, ELEMENT(1, 0, FLOAT3, BLENDWEIGHT, 0),
                                          ELEMENT(1, 12, UBYTE4, BLENDINDICES, 0), D3DDECL_END()});
    set_shaders(make_shaders(
        "vs_2_0\n" SUN "def c9, 0, 0, 0, 1\n dcl_position v0\n dcl_normal v1\n dcl_texcoord v2\n dcl_blendweight v3\n"
        "dcl_blendindices v4\n mova a0, v4\n mov r0, c9\n mov r1, c9\n" BONE("x") BONE("y") BONE("z") LIGHT_AND_PROJECT,
        LIT_TEXTURE));
}

static D3DXMATRIX pose_bone(int character, int bone, float seconds) {
    D3DXMATRIX matrix = grid_cell(character, 8, 3, seconds);
    matrix._42 += .3f * sinf(6 * D3DX_PI * bone / BONES + character + 9 * seconds);
    return matrix;
}

static void draw_skinning(float seconds) {
    clear();
    set_camera(0, 14, -14);
    for (int i = 0; i < CHARACTERS; i++) {
        float palette[BONES][12];
        for (int bone = 0; bone < BONES; bone++) {
            D3DXMATRIX matrix = pose_bone(i, bone, seconds);
            memcpy(palette[bone], D3DXMatrixTranspose(&matrix, &matrix), sizeof *palette);
        }
        DEV(SetVertexShaderConstantF, 16, *palette, 3 * BONES);
        draw_bound_mesh(&mesh);
    }
}

static void prepare_blending(void) {
    prepare_textured_mesh(RINGS, SIDES);
    bind_bone_weights();
    set_declaration((D3DVERTEXELEMENT9[]){MESH_ELEMENTS, ELEMENT(1, 0, FLOAT2, BLENDWEIGHT, 0), D3DDECL_END()});
    set_light();
    for (int i = 1; i < 4; i++) {
        D3DLIGHT9 light = {.Type = i < 3 ? D3DLIGHT_POINT : D3DLIGHT_SPOT,
                           .Diffuse = {.3f * i, .4f, 1 - .3f * i, 1},
                           .Specular = {1, 1, 1, 1},
                           .Position = {8 * i - 16, 5, 0},
                           .Direction = {-.3f, -1, 0},
                           .Range = 50,
                           .Falloff = 1,
                           .Attenuation0 = 1,
                           .Attenuation2 = .02f,
                           .Theta = 1,
                           .Phi = 2};
        DEV(SetLight, i, &light);
        DEV(LightEnable, i, TRUE);
    }
    STATE(VERTEXBLEND, D3DVBF_2WEIGHTS);
    STATE(NORMALIZENORMALS, TRUE);
    STATE(SPECULARENABLE, TRUE);
}

static void draw_blending(float seconds) {
    clear();
    set_camera(0, 14, -14);
    for (int i = 0; i < CHARACTERS; i++) {
        for (int bone = 0; bone < 3; bone++) {
            D3DXMATRIX matrix = pose_bone(i, bone, seconds);
            DEV(SetTransform, D3DTS_WORLDMATRIX(bone), &matrix);
        }
        draw_bound_mesh(&mesh);
    }
}

static void prepare_instancing(void) {
    static D3DXMATRIX worlds[INSTANCES];
    for (int i = 0; i < INSTANCES; i++) {
        worlds[i] = grid_cell(i, 64, 2.5f, 0);
        D3DXMatrixTranspose(&worlds[i], &worlds[i]);
    }
    prepare_textured_mesh(8, 6);
    DEV(SetStreamSource, 1, make_vertices(worlds, sizeof worlds), 0, sizeof *worlds);
    DEV(SetStreamSourceFreq, 0, D3DSTREAMSOURCE_INDEXEDDATA | INSTANCES);
    DEV(SetStreamSourceFreq, 1, D3DSTREAMSOURCE_INSTANCEDATA | 1);
    set_declaration((D3DVERTEXELEMENT9[]){MESH_ELEMENTS, ELEMENT(1, 0, FLOAT4, TEXCOORD, 1),
                                          ELEMENT(1, 16, FLOAT4, TEXCOORD, 2), ELEMENT(1, 32, FLOAT4, TEXCOORD, 3),
                                          D3DDECL_END()});
    set_shaders(make_shaders(
        "vs_2_0\n" SUN
        "dcl_position v0\n dcl_normal v1\n dcl_texcoord v2\n dcl_texcoord1 v3\n dcl_texcoord2 v4\n dcl_texcoord3 v5\n"
        "mov r0, v0\n mov r3, v0\n m4x3 r0.xyz, r3, v3\n mov r3, v1\n m3x3 r1.xyz, r3, v3\n" LIGHT_AND_PROJECT,
        LIT_TEXTURE));
}

static void draw_instancing(float seconds) {
    clear();
    set_camera(seconds, 45, -70);
    draw_bound_mesh(&mesh);
}

static void prepare_layers(int count, const char *vertex_assembly, const char *pixel_assembly) {
    prepare_landscape();
    for (int sampler = 0; sampler < count; sampler++) {
        DEV(SetTexture, sampler, make_texture(512, sampler == 1 ? D3DFMT_A8R8G8B8 : D3DFMT_DXT5));
        set_filter(sampler, D3DTEXF_LINEAR, D3DTEXF_LINEAR);
    }
    set_shaders(make_shaders(vertex_assembly, pixel_assembly));
}

static void prepare_bump(void) {
    prepare_layers(2,
                   "vs_1_1\n def c8, 0.5, 0.3, 0, 0\n" LANDSCAPE_TRANSFORM(
                       "oPos") "mad oD0.xyz, r1, c8.x, c8.x\n mov oT0.xy, v2\n mov oT1.xy, v2\n",
                   "ps_1_1\n def c0, 0.4, 0.4, 0.4, 1\n tex t0\n tex t1\n dp3_sat r0, t1_bx2, v0_bx2\n mul r1, r0, "
                   "r0\n mul r1, r1, r1\n"
                   "add r0, r0, c0\n mad r0, r0, t0, r1\n");
}

/* Hands the pixel shader the position in v0, the normal in v1 and the texture coordinates in v2. */
#define SURFACE_VERTEX_SHADER \
    "vs_3_0\n dcl_position o0\n dcl_texcoord0 o1.xyz\n dcl_texcoord1 o2.xyz\n dcl_texcoord2 " \
    "o3.xy\n" LANDSCAPE_TRANSFORM("o0") "mov o1.xyz, r0\n mov o2.xyz, r1\n mov o3.xy, v2\n"
#define SURFACE_INPUTS "dcl_texcoord0 v0.xyz\n dcl_texcoord1 v1.xyz\n dcl_texcoord2 v2.xy\n dcl_2d s0\n dcl_2d s1\n"
#define SPLAT(sampler, lane) "texld r2, v2, " sampler "\n lrp r3, r1." lane ", r2, r0\n mov r0, r3\n"
/* A microfacet light with Schlick's Fresnel term: r0 is the colour, r1 the normal, r2 the way to the eye, r6 the sum.
 */
#define GLOSSY_LIGHT(position) \
    "sub r3.xyz, " position \
    ", v0\n dp3 r3.w, r3, r3\n nrm r4.xyz, r3\n mad r3.w, r3.w, c20.z, c20.w\n rcp r3.w, r3.w\n" \
    "add r3.xyz, r4, r2\n nrm r5.xyz, r3\n dp3_sat r7.x, r1, r4\n dp3_sat r7.y, r1, r5\n dp3_sat r7.z, r2, r5\n" \
    "mul r7.y, r7.y, r7.y\n mad r7.y, r7.y, c21.x, c21.w\n mul r7.y, r7.y, r7.y\n rcp r7.y, r7.y\n sub r7.z, c21.w, " \
    "r7.z\n" \
    "pow r7.w, r7.z, c21.y\n mad r7.w, r7.w, c22.x, c22.y\n mul r7.y, r7.y, r7.w\n mad r3.xyz, r0, c21.z, r7.y\n" \
    "mul r7.x, r7.x, r3.w\n mad r6.xyz, r3, r7.x, r6\n"

static void prepare_long(void) {
    prepare_layers(
        5, SURFACE_VERTEX_SHADER,
        "ps_3_0\n def c20, 0.6, -0.3, 0.02, 1\n def c21, -0.85, 5, 0.5, 1\n def c22, 0.1, 0.004, 0.125, "
        "-0.02\n" SURFACE_INPUTS "dcl_2d s2\n dcl_2d s3\n dcl_2d s4\n"
        "mul r1.xy, v2, c22.z\n texld r1, r1, s4\n texld r0, v2, s0\n" SPLAT("s2", "x")
            SPLAT("s3", "y") "texld r3, v2, s1\n mad r3.xyz, r3, c20.x, c20.y\n add r3.xyz, r3, v1\n nrm r1.xyz, r3\n"
                             "sub r8.xyz, c0, v0\n nrm r2.xyz, r8\n mul r6, r0, c22.z\n" GLOSSY_LIGHT("c1")
                                 GLOSSY_LIGHT("c2") GLOSSY_LIGHT("c3") GLOSSY_LIGHT("c4") GLOSSY_LIGHT("c5")
                                     GLOSSY_LIGHT("c6") "dp3 r8.w, r8, r2\n mul r8.w, r8.w, c22.w\n exp r8.w, r8.w\n "
                                                        "lrp oC0, r8.w, r6, c22.z\n");
    set_pixel_constant(0, LANDSCAPE_EYE, 0);
    for (int i = 1; i <= 6; i++) set_pixel_constant(i, 8 * cosf(i), 4, 8 * sinf(i), 0);
}

/* Near pixels march through a height map until they hit it; far ones skip the march. */
static void prepare_parallax(void) {
    prepare_layers(
        2, SURFACE_VERTEX_SHADER,
        "ps_3_0\n def c20, 0.004, 0.0625, 300, 1\n defi i0, 16, 0, 0, 0\n" SURFACE_INPUTS
        "sub r0.xyz, v0, c0\n dp3 r0.w, r0, r0\n nrm r1.xyz, r0\n mul r1.xy, r1.xzzz, c20.x\n mov r1.z, -c20.y\n"
        "mov r2.xy, v2\n mov r2.z, c20.w\n dsx r4, v2.xyxy\n dsy r5, v2.xyxy\n"
        "if_lt r0.w, c20.z\n rep i0\n texldd r3, r2, s1, r4, r5\n break_ge r3.x, r2.z\n add r2.xyz, r2, r1\n endrep\n "
        "endif\n"
        "texldd r0, r2, s0, r4, r5\n mul oC0, r0, r2.z\n");
    set_pixel_constant(0, LANDSCAPE_EYE, 0);
}

static void prepare_fractal(void) {
    set_shaders(make_shaders(
        "vs_3_0\n def c8, 1.5, 1.1, -0.6, 0\n dcl_position v0\n dcl_position o0\n dcl_texcoord o1.xy\n"
        "mov o0, v0\n mad o1.xy, v0, c8, c8.zwww\n",
        "ps_3_0\n def c0, 0, 2, 4, 1\n def c1, 0.05, 0.025, 0.015, 0\n defi i0, 64, 0, 0, 0\n dcl_texcoord v0.xy\n"
        "mov r0, c0.x\n rep i0\n mul r1.xyz, r0.xyxx, r0.xyyy\n add r1.w, r1.x, r1.y\n break_gt r1.w, c0.z\n"
        "sub r0.x, r1.x, r1.y\n mul r0.y, r1.z, c0.y\n add r0.xy, r0, v0\n add r0.w, r0.w, c0.w\n endrep\n"
        "mul oC0, r0.w, c1\n"));
    DEV(SetFVF, D3DFVF_XYZ);
    STATE(ZENABLE, FALSE);
}

static void draw_fractal(float seconds) {
    const D3DXVECTOR3 triangle[] = {{-1, -1.1f, 0}, {-1, 3.2f, 0}, {3.2f + seconds, -1.1f, 0}};
    DEV(DrawPrimitiveUP, D3DPT_TRIANGLELIST, 1, triangle, sizeof *triangle);
}

const Scene shader_scenes[] = {
    {"skinning", "260,000 triangles on three bones a vertex, vs_2_0", prepare_skinning, draw_skinning},
    {"blending", "The same by fixed-function blending, under four lights", prepare_blending, draw_blending},
    {"instancing", "4,096 instances in one draw", prepare_instancing, draw_instancing},
    {"bump", "Dot3 bump mapping, vs_1_1 and ps_1_1", prepare_bump, draw_landscape},
    {"long", "Five textures and six glossy lights, 140 instructions", prepare_long, draw_landscape},
    {"parallax", "A branch around a loop that samples and breaks", prepare_parallax, draw_landscape},
    {"fractal", "A loop that pixels leave after 1 to 64 rounds", prepare_fractal, draw_fractal},
    {0},
};
