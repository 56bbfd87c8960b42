/* The fixed-function vertex pipeline. Most cases draw one point on a target of one pixel, which shows its colour. */
#include "scene.h"
#include <math.h>

typedef struct {
    double x, y, z;
} Vector;

typedef struct {
    D3DVECTOR position, normal;
    D3DCOLOR diffuse, specular;
    float coordinates[2];
} Vertex;

#define VERTEX_FVF (D3DFVF_XYZ | D3DFVF_NORMAL | D3DFVF_DIFFUSE | D3DFVF_SPECULAR | D3DFVF_TEX1)

/* The projection takes everything to the one pixel. */
static void begin_probing(const char *pixel_shader) {
    use_float_target(1);
    use_transform(D3DTS_PROJECTION, scaling_then_translation(0, -1, 1, 0.5f));
    OK(device, SetFVF, VERTEX_FVF);
    if (pixel_shader) use_shader(pixel_shader);
}

static void draw_point(const void *vertex, UINT size) { OK(device, DrawPrimitiveUP, D3DPT_POINTLIST, 1, vertex, size); }
static void draw_vertex(Vertex vertex) { draw_point(&vertex, sizeof vertex); }

static double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vector scaled(Vector a, double scale) { return (Vector){a.x * scale, a.y * scale, a.z * scale}; }
static Vector less(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vector unit(Vector a) { return scaled(a, 1 / sqrt(dot(a, a))); }
static Vector widen(D3DVECTOR a) { return (Vector){a.x, a.y, a.z}; }
static D3DVECTOR random_vector(float size) {
    return (D3DVECTOR){random_between(-size, size), random_between(-size, size), random_between(-size, size)};
}

static D3DCOLORVALUE random_color(float most) {
    if (!random_below(4)) most = 0;
    return (D3DCOLORVALUE){random_between(0, most), random_between(0, most), random_between(0, most),
                           random_between(0, 1)};
}

static D3DLIGHT9 random_light(void) {
    return (D3DLIGHT9){1 + random_below(3),       random_color(0.5f),         random_color(1),
                       random_color(0.1f),        random_vector(4),           random_vector(2),
                       random_between(3, 9),      random_below(2) ? 1 : 2.5f, random_between(0.5f, 1),
                       random_between(0, 0.2f),   random_between(0, 0.1f),    random_between(0.2f, 2),
                       random_between(2.2f, 3.1f)};
}

typedef struct {
    D3DLIGHT9 lights[8];
    D3DMATERIAL9 material;
    DWORD count, sources[4], local_viewer;
    Vector position, normal, eye; /* In the world. */
} Lit;

/* The equations of Microsoft's "Mathematics of Lighting": how much ambient, diffuse and specular light arrives. */
static Vector shares_of(const Lit *lit, const D3DLIGHT9 *light) {
    Vector toward = unit(scaled(widen(light->Direction), -1));
    double strength = 1;
    if (light->Type != D3DLIGHT_DIRECTIONAL) {
        Vector axis = toward, offset = less(widen(light->Position), lit->position);
        double distance = sqrt(dot(offset, offset)), inner = cos(light->Theta / 2.0), outer = cos(light->Phi / 2.0);
        toward = unit(offset);
        strength = distance > light->Range
                       ? 0
                       : 1 / (light->Attenuation0 + (light->Attenuation1 + light->Attenuation2 * distance) * distance);
        if (light->Type == D3DLIGHT_SPOT)
            strength *= pow(CLAMP((dot(toward, axis) - outer) / (inner - outer), 0, 1), light->Falloff);
    }
    Vector from_eye = lit->local_viewer ? unit(less(lit->position, lit->eye)) : (Vector){0, 0, 1};
    double facing = fmax(0, dot(lit->normal, toward)), shine = fmax(0, dot(lit->normal, unit(less(toward, from_eye))));
    return scaled((Vector){1, facing, facing > 0 ? pow(shine, lit->material.Power) : 0}, strength);
}

static double channel(D3DCOLORVALUE color, int i) {
    return i == 0 ? color.r : i == 1 ? color.g : i == 2 ? color.b : color.a;
}

static float expected_channel(const Lit *lit, int i) {
    static const D3DCOLORVALUE vertex_colors[] = {{0.2f, 0.4f, 0.6f, 0.8f}, {0.4f, 0.2f, 0, 0.6f}};
    const D3DCOLORVALUE own[] = {lit->material.Diffuse, lit->material.Specular, lit->material.Ambient,
                                 lit->material.Emissive};
    double material[4], ambient = 0.2, diffuse = 0, specular = 0;
    for (int part = 0; part < 4; part++)
        material[part] = channel(lit->sources[part] ? vertex_colors[lit->sources[part] - 1] : own[part], i);
    for (const D3DLIGHT9 *light = lit->lights; light < lit->lights + lit->count; light++) {
        Vector shares = shares_of(lit, light);
        ambient += shares.x * channel(light->Ambient, i);
        diffuse += shares.y * channel(light->Diffuse, i);
        specular += shares.z * channel(light->Specular, i);
    }
    return (float)(i == 3
                       ? material[0]
                       : fmin(1, diffuse * material[0] + specular * material[1] + ambient * material[2] + material[3]));
}

TEST(lighting_follows_the_equations) {
    begin_probing(NULL);
    STATE(LIGHTING, TRUE);
    STATE(SPECULARENABLE, TRUE);
    STATE(NORMALIZENORMALS, TRUE);
    STATE(AMBIENT, 0x333333);
    /* It stretches x, and then takes x to y. */
    use_transform(D3DTS_WORLD, (D3DMATRIX){.m = {{0, 2, 0, 0}, {-1, 0, 0, 0}, {0, 0, 1, 0}, {0, 0, 1, 1}}});
    for (int round = 0; round < 150; round++) {
        Vertex vertex = {random_vector(1), random_vector(1), 0xcc336699, 0x99663300, {0, 0}};
        Lit lit = {.count = random_below(9),
                   .local_viewer = random_below(2),
                   .eye = widen(random_vector(5)),
                   .material = {random_color(1), random_color(0.5f), random_color(1), random_color(0.1f),
                                random_between(1, 9)},
                   .position = {-vertex.position.y, 2 * vertex.position.x, vertex.position.z + 1},
                   .normal = unit((Vector){-vertex.normal.y, vertex.normal.x / 2, vertex.normal.z})};
        for (DWORD i = 0; i < 8; i++) {
            lit.lights[i] = random_light();
            OK(device, SetLight, i, &lit.lights[i]);
            OK(device, LightEnable, i, i < lit.count);
        }
        for (int i = 0; i < 4; i++)
            OK(device, SetRenderState, D3DRS_DIFFUSEMATERIALSOURCE + i,
               lit.sources[i] = random_below(2) * random_below(3));
        STATE(LOCALVIEWER, lit.local_viewer);
        OK(device, SetMaterial, &lit.material);
        use_transform(D3DTS_VIEW, scaling_then_translation(1, (float)-lit.eye.x, (float)-lit.eye.y, (float)-lit.eye.z));
        draw_vertex(vertex);
        ASSERT_PIXEL(0, 0, expected_channel(&lit, 0), expected_channel(&lit, 1), expected_channel(&lit, 2),
                     expected_channel(&lit, 3));
    }
}

TEST(vertex_fog_follows_its_formulas) {
    const Vertex vertex = {.position = {3, 0, -4}, .diffuse = 0xffff0000, .specular = 0x33000000};
    begin_probing(NULL);
    STATE(FOGENABLE, TRUE);
    STATE(FOGCOLOR, 0x00ff00);
    FLOAT_STATE(FOGSTART, 2);
    FLOAT_STATE(FOGEND, 10);
    FLOAT_STATE(FOGDENSITY, 0.125f);
    const float factors[2][4] = {{0.2f, expf(-0.5f), expf(-0.25f), 0.75f},
                                 {0.2f, expf(-0.625f), expf(-0.390625f), 0.625f}};
    for (DWORD i = 0; i < 8; i++) {
        STATE(RANGEFOGENABLE, i / 4);
        STATE(FOGVERTEXMODE, i % 4);
        draw_vertex(vertex);
        ASSERT_PIXEL(0, 0, factors[i / 4][i % 4], 1 - factors[i / 4][i % 4], 0, 1);
    }
    FLOAT_STATE(FOGSTART, 10);
    draw_vertex(vertex);
    ASSERT_PIXEL(0, 0, 0, 1, 0, 1);
    use_shader("vs_1_1 def c0, -1, 1, 0.25, 1 mov oPos, c0 mov oFog, c0.z");
    draw_vertex(vertex);
    ASSERT_PIXEL(0, 0, 0.25f, 1, 0.25f, 1);
}

TEST(table_fog_goes_by_z_or_by_w) {
    const Vertex vertex = {.diffuse = 0xffff0000};
    begin_probing(NULL);
    STATE(FOGENABLE, TRUE);
    STATE(ZENABLE, FALSE);
    STATE(FOGTABLEMODE, D3DFOG_LINEAR);
    FLOAT_STATE(FOGEND, 5);
    draw_vertex(vertex);
    ASSERT_PIXEL(0, 0, 0.9f, 0, 0, 1);
    use_transform(D3DTS_PROJECTION, (D3DMATRIX){.m = {[3] = {-4, 4, 2, 4}}});
    draw_vertex(vertex);
    ASSERT_PIXEL(0, 0, 0.2f, 0, 0, 1);
    use_transform(D3DTS_PROJECTION, scaling_then_translation(1, 0, 0, 0));
    use_shader("vs_1_1 def c0, -4, 4, 3, 4 dcl_color v0 mov oPos, c0 mov oD0, v0");
    draw_vertex(vertex);
    ASSERT_PIXEL(0, 0, 0.4f, 0, 0, 1);
    use_shader("ps_3_0 dcl_color v0 mov oC0, v0");
    draw_vertex(vertex);
    ASSERT_PIXEL(0, 0, 1, 0, 0, 1);
}

TEST(coordinates_are_generated_and_transformed) {
    static const struct {
        DWORD source, flags;
        float expected[4];
    } cases[] = {
        {0, 0, {5, 7, 0, 0}},
        {0, D3DTTFF_COUNT2, {11, 16, 0, 0}},
        {0, D3DTTFF_COUNT3 | D3DTTFF_PROJECTED, {11, 16, 2, 2}},
        {1, 0, {0, 0, 0, 1}},
        {D3DTSS_TCI_CAMERASPACEPOSITION, 0, {0, 3, 4, 0}},
        {D3DTSS_TCI_CAMERASPACEPOSITION, D3DTTFF_COUNT4, {104, 14, 8, 1}},
        {D3DTSS_TCI_CAMERASPACENORMAL, 0, {0, -1, 0, 0}},
        {D3DTSS_TCI_CAMERASPACEREFLECTIONVECTOR, 0, {0, -0.6f, 0.8f, 0}},
        {D3DTSS_TCI_SPHEREMAP, 0, {0.5f, 0.025658f, 0, 0}},
    };
    begin_probing("ps_2_0 dcl t2 mov oC0, t2");
    use_transform(D3DTS_VIEW, scaling_then_translation(1, 0, 0, 4));
    use_transform(D3DTS_TEXTURE2, (D3DMATRIX){.m = {{2, 0, 0, 0}, {0, 2, 0, 0}, {1, 2, 2, 0}, {100, 0, 0, 1}}});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const float *expected = cases[i].expected;
        STAGE(2, TEXCOORDINDEX, cases[i].source);
        STAGE(2, TEXTURETRANSFORMFLAGS, cases[i].flags);
        draw_vertex((Vertex){.position = {0, 3, 0}, .normal = {0, -1, 0}, .coordinates = {5, 7}});
        ASSERT_PIXEL(0, 0, expected[0], expected[1], expected[2], expected[3]);
    }
}

/* Shows the position in view space, and the normal's z. */
static void begin_showing_the_vertex(void) {
    begin_probing("ps_2_0 dcl t0 dcl t1 mov r0, t0 mov r0.w, t1.z mov oC0, r0");
    STAGE(0, TEXCOORDINDEX, D3DTSS_TCI_CAMERASPACEPOSITION);
    STAGE(1, TEXCOORDINDEX, D3DTSS_TCI_CAMERASPACENORMAL);
}

TEST(vertices_blend_their_matrices) {
    const struct {
        D3DVECTOR position;
        float weight;
        uint8_t indices[4];
        D3DVECTOR normal;
    } vertex = {{1, 0, 0}, 0.25f, {8, 1}, {0, 0, 1}};
    begin_showing_the_vertex();
    use_transform(D3DTS_WORLDMATRIX(1), scaling_then_translation(2, 0, 4, 0));
    use_transform(D3DTS_WORLDMATRIX(8), scaling_then_translation(1, 0, 0, 8));
    use_transform(D3DTS_VIEW, scaling_then_translation(1, 10, 0, 0));
    STATE(VERTEXBLEND, D3DVBF_1WEIGHTS);
    OK(device, SetFVF, D3DFVF_XYZB2 | D3DFVF_LASTBETA_UBYTE4 | D3DFVF_NORMAL);
    draw_point(&vertex, sizeof vertex);
    ASSERT_PIXEL(0, 0, 11.75f, 3, 0, 0.625f);
    STATE(INDEXEDVERTEXBLENDENABLE, TRUE);
    draw_point(&vertex, sizeof vertex);
    ASSERT_PIXEL(0, 0, 11.75f, 3, 2, 0.625f);
    STATE(VERTEXBLEND, D3DVBF_0WEIGHTS);
    OK(device, SetFVF, D3DFVF_XYZB2 | D3DFVF_LASTBETA_D3DCOLOR | D3DFVF_NORMAL);
    draw_point(&vertex, sizeof vertex);
    ASSERT_PIXEL(0, 0, 11, 0, 8, 1);
}

TEST(vertices_tween) {
    const D3DVECTOR vertex[] = {{4, 0, 0}, {0, 8, 0}, {0, 0, 1}, {0, 1, 0}};
    begin_showing_the_vertex();
    use_declaration((D3DVERTEXELEMENT9[]){{0, 0, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 0},
                                          {0, 12, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_POSITION, 1},
                                          {0, 24, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_NORMAL, 0},
                                          {0, 36, D3DDECLTYPE_FLOAT3, 0, D3DDECLUSAGE_NORMAL, 1},
                                          D3DDECL_END()});
    STATE(VERTEXBLEND, D3DVBF_TWEENING);
    FLOAT_STATE(TWEENFACTOR, 0.25f);
    draw_point(vertex, sizeof vertex);
    ASSERT_PIXEL(0, 0, 3, 2, 0, 0.75f);
}

TEST(clip_planes_are_in_world_space_or_for_a_shader_in_clip_space) {
    use_transform(D3DTS_WORLD, scaling_then_translation(1, 0.5f, 0, 0));
    use_transform(D3DTS_VIEW, scaling_then_translation(1, -0.5f, 0, 0));
    OK(device, SetClipPlane, 5, (float[]){1, 0, 0, 0.01f});
    STATE(CLIPPLANEENABLE, 1 << 5);
    fixture_draw_quad(0xffffffff, 0);
    assert_int_equal(count_lit(), 48 * FIXTURE_SIZE);
    clear();
    use_shader("vs_1_1 dcl_position v0 mov oPos, v0");
    fixture_draw_quad(0xffffffff, 0);
    assert_int_equal(count_lit(), 32 * FIXTURE_SIZE);
}

static uint32_t point_area(float z) {
    clear();
    draw_vertex((Vertex){.position = {0, 0, z}, .diffuse = 0xffffffff});
    return count_lit();
}

TEST(points_are_sized_scaled_and_limited) {
    OK(device, SetFVF, VERTEX_FVF);
    FLOAT_STATE(POINTSIZE, 5);
    assert_int_equal(point_area(0), 25);
    STATE(POINTSCALEENABLE, TRUE);
    FLOAT_STATE(POINTSCALE_A, 1);
    FLOAT_STATE(POINTSCALE_B, 2);
    FLOAT_STATE(POINTSCALE_C, 8);
    FLOAT_STATE(POINTSIZE, 18.0f / FIXTURE_SIZE);
    assert_int_equal(point_area(0.5f), 81);
    FLOAT_STATE(POINTSIZE_MAX, 3);
    assert_int_equal(point_area(0.5f), 9);
    FLOAT_STATE(POINTSIZE, 0);
    assert_int_equal(point_area(0.5f), 1);
    FLOAT_STATE(POINTSIZE_MIN, 0);
    assert_int_equal(point_area(0.5f), 0);
}

TEST(sprites_make_their_own_coordinates) {
    use_texture(0, fixture_create_texture(2, 2, (D3DCOLOR[]){0xff000001, 0xff000002, 0xff000003, 0xff000004}));
    OK(device, SetFVF, VERTEX_FVF);
    FLOAT_STATE(POINTSIZE, 20);
    STATE(POINTSPRITEENABLE, TRUE);
    point_area(0);
    assert_color(fixture_pixel(37, 27), 0xff000002, 0);
    assert_color(fixture_pixel(27, 37), 0xff000003, 0);
}

TEST(colours_can_be_flat_and_coordinates_can_wrap) {
    const Vertex line[] = {{.position = {-1, 0, 0}, .diffuse = 0xffff0000, .coordinates = {0.875f}},
                           {.position = {1, 0, 0}, .coordinates = {0.125f}}};
    use_float_target(4);
    use_shader("ps_2_0 dcl t0 dcl v0 frc r0, t0.x mov r0.y, v0.x mov oC0, r0");
    OK(device, SetFVF, VERTEX_FVF);
    STATE(SHADEMODE, D3DSHADE_FLAT);
    STATE(WRAP0, D3DWRAP_U);
    OK(device, DrawPrimitiveUP, D3DPT_LINELIST, 1, line, sizeof *line);
    ASSERT_PIXEL(3, 2, 0.0625f, 1, 0.0625f, 0.0625f);
}

TEST(any_usage_of_a_pretransformed_vertex_reaches_ps_3_0) {
    begin_probing("ps_3_0 dcl_tangent2 v0 mov oC0, v0");
    use_declaration((D3DVERTEXELEMENT9[]){{0, 0, D3DDECLTYPE_FLOAT4, 0, D3DDECLUSAGE_POSITIONT, 0},
                                          {0, 16, D3DDECLTYPE_FLOAT2, 0, D3DDECLUSAGE_TANGENT, 2},
                                          D3DDECL_END()});
    draw_point((float[]){0, 0, 0, 1, -3, 4}, 6 * sizeof(float));
    ASSERT_PIXEL(0, 0, -3, 4, 0, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(lighting_follows_the_equations),
        DEVICE_TEST(vertex_fog_follows_its_formulas),
        DEVICE_TEST(table_fog_goes_by_z_or_by_w),
        DEVICE_TEST(coordinates_are_generated_and_transformed),
        DEVICE_TEST(vertices_blend_their_matrices),
        DEVICE_TEST(vertices_tween),
        DEVICE_TEST(clip_planes_are_in_world_space_or_for_a_shader_in_clip_space),
        DEVICE_TEST(points_are_sized_scaled_and_limited),
        DEVICE_TEST(sprites_make_their_own_coordinates),
        DEVICE_TEST(colours_can_be_flat_and_coordinates_can_wrap),
        DEVICE_TEST(any_usage_of_a_pretransformed_vertex_reaches_ps_3_0),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
