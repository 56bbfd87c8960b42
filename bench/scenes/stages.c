/* Geometry shaders and tessellation, in the uses that programs most often have for them. */
#include "world11.h"

static Program programs[2];

enum { SPARKS = 200000 };

static void prepare_sparks(void) {
    prepare_world();
    MeshVertex *sparks = allocate(SPARKS, sizeof *sparks);
    for (int i = 0; i < SPARKS; i++) {
        float angle = uniform(0, 2 * D3DX_PI), speed = uniform(1, 9);
        sparks[i] = (MeshVertex){
            {0, -2, 0}, {speed * cosf(angle), uniform(6, 12), speed * sinf(angle)}, uniform(0, 1), uniform(.01f, .03f)};
    }
    ID3D11Buffer *vertices = make_buffer(D3D11_BIND_VERTEX_BUFFER, sparks, SPARKS * sizeof *sparks);
    free(sparks);
    DO(IASetVertexBuffers, 0, 1, &vertices, &(UINT){sizeof(MeshVertex)}, &(UINT){0});
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_POINTLIST);
    DO(OMSetBlendState, make_blend(D3D11_BLEND_ONE, D3D11_BLEND_ONE), NULL, D3D11_DEFAULT_SAMPLE_MASK);

    /* A spark's normal is its velocity, and its texture coordinates are its age and its radius. */
    programs[0] = make_program(
        COMMON "struct Spark { float3 at : AT; float radius : RADIUS; float4 color : COLOR; };\n"
               "struct Corner { float4 position : SV_Position; float4 color : COLOR; float2 uv : TEXCOORD; };\n"
               "Spark vs(Vertex v) {\n"
               "    float age = frac(v.uv.x + world._41), t = 2 * age;\n"
               "    Spark s = { v.position.xyz + t * v.normal - float3(0, 4.9 * t * t, 0), v.uv.y,\n"
               "                0.5 * lerp(float4(1, 0.9, 0.5, 1), float4(0.6, 0.1, 0, 0), age) };\n"
               "    return s;\n"
               "}\n"
               "[maxvertexcount(4)] void gs(point Spark s[1], inout TriangleStream<Corner> corners) {\n"
               "    float3 ahead = normalize(s[0].at - eye.xyz), right = normalize(cross(float3(0, 1, 0), ahead));\n"
               "    float3 up = cross(ahead, right);\n"
               "    for (int i = 0; i < 4; i++) {\n"
               "        float2 uv = float2(i % 2, i / 2);\n"
               "        float3 at = s[0].at + s[0].radius * ((2 * uv.x - 1) * right + (1 - 2 * uv.y) * up);\n"
               "        Corner c = { mul(float4(at, 1), camera), s[0].color, 0.01 * uv };\n"
               "        corners.Append(c);\n"
               "    }\n"
               "}\n"
               "float4 ps(Corner c) : SV_Target { return c.color * albedo.Sample(trilinear, c.uv); }",
        elements, MESH_ELEMENTS);
}

static void draw_sparks(float seconds) {
    D3DXMATRIX time;
    D3DXMatrixTranspose(&time, D3DXMatrixTranslation(&time, seconds, 0, 0));
    fill_buffer(object_constants, &time, sizeof time);
    set_frame(1, 5, -16);
    begin_pass(&programs[0], 1, &screen, NULL);
    DO(Draw, SPARKS, 0);
}

static Image cube, cube_depth;

static Image make_cube(UINT side, DXGI_FORMAT format, UINT bind) {
    D3D11_TEXTURE2D_DESC desc = {
        side, side, 1, 6, format, {1, 0}, D3D11_USAGE_DEFAULT, bind, 0, D3D11_RESOURCE_MISC_TEXTURECUBE};
    Image image = {.width = side, .height = side};
    MAKE(Texture2D, (ID3D11Texture2D **)&image.texture, &desc, NULL);
    if (bind & D3D11_BIND_SHADER_RESOURCE) MAKE(ShaderResourceView, &image.view, image.texture, NULL);
    if (bind & D3D11_BIND_RENDER_TARGET) MAKE(RenderTargetView, &image.target, image.texture, NULL);
    if (bind & D3D11_BIND_DEPTH_STENCIL) MAKE(DepthStencilView, &image.depth, image.texture, NULL);
    return image;
}

static void prepare_cube(void) {
    static const D3DXVECTOR3 aheads[] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    static const D3DXVECTOR3 ups[] = {{0, 1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}, {0, 1, 0}, {0, 1, 0}};
    const D3DXVECTOR3 center = {0, 2, 0};
    prepare_world();
    cube = make_cube(height / 2, DXGI_FORMAT_R8G8B8A8_UNORM, READ_AND_DRAWN);
    cube_depth = make_cube(height / 2, DXGI_FORMAT_D24_UNORM_S8_UINT, D3D11_BIND_DEPTH_STENCIL);

    D3DXMATRIX faces[6], projection;
    D3DXMatrixPerspectiveFovLH(&projection, D3DX_PI / 2, 1, .25f, 200);
    for (int i = 0; i < 6; i++) {
        D3DXVECTOR3 target;
        D3DXMatrixLookAtLH(&faces[i], &center, D3DXVec3Add(&target, &center, &aheads[i]), &ups[i]);
        D3DXMatrixMultiplyTranspose(&faces[i], &faces[i], &projection);
    }
    fill_buffer(make_constants(2, sizeof faces), faces, sizeof faces);

    programs[0] = make_program(
        COMMON OBJECT_VS SUNLIT_PS
        "cbuffer Faces : register(b2) { float4x4 faces[6]; };\n"
        "struct Layered { Pixel pixel; uint face : SV_RenderTargetArrayIndex; };\n"
        "[maxvertexcount(18)] void gs(triangle Pixel corners[3], inout TriangleStream<Layered> triangles) {\n"
        "    for (int face = 0; face < 6; face++) {\n"
        "        for (int i = 0; i < 3; i++) {\n"
        "            Layered o = { corners[i], face };\n"
        "            o.pixel.position = mul(float4(corners[i].world_at, 1), faces[face]);\n"
        "            triangles.Append(o);\n"
        "        }\n"
        "        triangles.RestartStrip();\n"
        "    }\n"
        "}",
        elements, MESH_ELEMENTS);
    programs[1] =
        make_program(COMMON OBJECT_VS "TextureCube surroundings : register(t1);\n"
                                      "float4 ps(Pixel p) : SV_Target {\n"
                                      "    return surroundings.Sample(trilinear, reflect(p.world_at - eye.xyz, "
                                      "normalize(p.normal)));\n"
                                      "}",
                     elements, MESH_ELEMENTS);
}

static void draw_cube(float seconds) {
    D3DXMATRIX mirror;
    set_frame(1, -5, -5);
    DO(PSSetShaderResources, 1, 1, (ID3D11ShaderResourceView *[1]){0});
    begin_pass(&programs[0], 1, &cube, &cube_depth);
    draw_world(seconds);
    begin_pass(&programs[1], 1, &screen, &screen_depth);
    DO(PSSetShaderResources, 1, 1, &cube.view);
    draw_model(&torus, *D3DXMatrixScaling(&mirror, 3, 3, 3));
}

/* The terrain is drawn in square chunks of patches. */
enum { TERRAIN_SIDE = 64, CHUNK_SIDE = 4, CHUNK_INDICES = 4 * CHUNK_SIDE * CHUNK_SIDE };

static void prepare_terrain(void) {
    static const int corners[] = {0, TERRAIN_SIDE + 1, 1, TERRAIN_SIDE + 2};
    static WORD indices[CHUNK_INDICES];
    prepare_world();
    for (int i = 0; i < CHUNK_INDICES; i++)
        indices[i] = (WORD)(i / 4 / CHUNK_SIDE * (TERRAIN_SIDE + 1) + i / 4 % CHUNK_SIDE + corners[i % 4]);
    hills = make_model(TERRAIN_SIDE, TERRAIN_SIDE, hill_point);
    hills.indices = make_buffer(D3D11_BIND_INDEX_BUFFER, indices, sizeof indices);
    bind_model(&hills);
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_4_CONTROL_POINT_PATCHLIST);

    /* The colours serve as heights too. */
    ID3D11ShaderResourceView *heights;
    ID3D11SamplerState *sampler = make_sampler(D3D11_FILTER_MIN_MAG_MIP_LINEAR, D3D11_TEXTURE_ADDRESS_WRAP);
    DO(PSGetShaderResources, 0, 1, &heights);
    keep(heights);
    DO(DSSetShaderResources, 0, 1, &heights);
    DO(DSSetSamplers, 0, 1, &sampler);

    programs[0] = make_program(
        COMMON SUNLIT_PS
        "struct Point { float3 at : AT; float2 uv : TEXCOORD; };\n"
        "struct Factors { float edges[4] : SV_TessFactor, inside[2] : SV_InsideTessFactor; };\n"
        "Point vs(Vertex v) { Point p = { v.position.xyz, v.uv }; return p; }\n"
        "float factor(float3 at) { return clamp(500 / distance(at, eye.xyz), 2, 64); }\n"
        "Factors divide(InputPatch<Point, 4> p) {\n"
        "    float3 middle = (p[0].at + p[3].at) / 2;\n"
        "    float4 seen = mul(float4(middle, 1), camera);\n"
        "    float is_visible = all(abs(seen.xy) < seen.w + 6);\n"
        "    Factors f = { is_visible * float4(factor((p[0].at + p[2].at) / 2), factor((p[0].at + p[1].at) / 2),\n"
        "                                      factor((p[1].at + p[3].at) / 2), factor((p[2].at + p[3].at) / 2)),\n"
        "                  factor(middle).xx };\n"
        "    return f;\n"
        "}\n"
        "[domain(\"quad\")] [partitioning(\"fractional_even\")] [outputtopology(\"triangle_ccw\")]\n"
        "[outputcontrolpoints(4)] [patchconstantfunc(\"divide\")]\n"
        "Point hs(InputPatch<Point, 4> p, uint i : SV_OutputControlPointID) { return p[i]; }\n"
        "float rise(float2 uv) { return albedo.SampleLevel(trilinear, uv / 2, 0).g; }\n"
        "[domain(\"quad\")] Pixel ds(Factors f, float2 t : SV_DomainLocation, const OutputPatch<Point, 4> p) {\n"
        "    float3 at = lerp(lerp(p[0].at, p[1].at, t.x), lerp(p[2].at, p[3].at, t.x), t.y);\n"
        "    float2 uv = lerp(lerp(p[0].uv, p[1].uv, t.x), lerp(p[2].uv, p[3].uv, t.x), t.y);\n"
        "    float h = rise(uv);\n"
        "    at.y += h;\n"
        "    float3 n = float3(h - rise(uv + float2(0.02, 0)), 0.1, h - rise(uv + float2(0, 0.02)));\n"
        "    Pixel o = { mul(float4(at, 1), camera), at, normalize(n), uv };\n"
        "    return o;\n"
        "}",
        elements, MESH_ELEMENTS);
}

static void draw_terrain(float seconds) {
    set_frame(1 + seconds, 6, -14);
    begin_pass(&programs[0], 1, &screen, &screen_depth);
    for (int row = 0; row < TERRAIN_SIDE; row += CHUNK_SIDE)
        for (int column = 0; column < TERRAIN_SIDE; column += CHUNK_SIDE)
            DO(DrawIndexed, CHUNK_INDICES, 0, row * (TERRAIN_SIDE + 1) + column);
}

/* Curved point-normal triangles: each flat triangle becomes the cubic Bezier patch that its corners' normals suggest.
 */
static void prepare_curved(void) {
    prepare_world();
    torus = make_model(12, 6, torus_point);
    DO(IASetPrimitiveTopology, D3D11_PRIMITIVE_TOPOLOGY_3_CONTROL_POINT_PATCHLIST);
    programs[0] = make_program(
        COMMON OBJECT_VS SUNLIT_PS
        "struct Patch {\n"
        "    float edges[3] : SV_TessFactor, inside : SV_InsideTessFactor;\n"
        "    float3 near[6] : NEAR, middle : MIDDLE;\n"
        "};\n"
        "float3 toward(Pixel a, Pixel b) {\n"
        "    return (2 * a.world_at + b.world_at - dot(b.world_at - a.world_at, a.normal) * a.normal) / 3;\n"
        "}\n"
        "Patch curve(InputPatch<Pixel, 3> p) {\n"
        "    Patch o = { 7, 7, 7, 7, toward(p[0], p[1]), toward(p[1], p[0]), toward(p[1], p[2]),\n"
        "                toward(p[2], p[1]), toward(p[2], p[0]), toward(p[0], p[2]), 0, 0, 0 };\n"
        "    float3 mean = (o.near[0] + o.near[1] + o.near[2] + o.near[3] + o.near[4] + o.near[5]) / 6;\n"
        "    o.middle = 1.5 * mean - (p[0].world_at + p[1].world_at + p[2].world_at) / 6;\n"
        "    return o;\n"
        "}\n"
        "[domain(\"tri\")] [partitioning(\"fractional_odd\")] [outputtopology(\"triangle_cw\")]\n"
        "[outputcontrolpoints(3)] [patchconstantfunc(\"curve\")]\n"
        "Pixel hs(InputPatch<Pixel, 3> p, uint i : SV_OutputControlPointID) { return p[i]; }\n"
        "[domain(\"tri\")] Pixel ds(Patch c, float3 t : SV_DomainLocation, const OutputPatch<Pixel, 3> p) {\n"
        "    float3 s = t * t, at = 6 * t.x * t.y * t.z * c.middle;\n"
        "    at += s.x * (t.x * p[0].world_at + 3 * (t.y * c.near[0] + t.z * c.near[5]));\n"
        "    at += s.y * (t.y * p[1].world_at + 3 * (t.x * c.near[1] + t.z * c.near[2]));\n"
        "    at += s.z * (t.z * p[2].world_at + 3 * (t.y * c.near[3] + t.x * c.near[4]));\n"
        "    Pixel o = { mul(float4(at, 1), camera), at, t.x * p[0].normal + t.y * p[1].normal + t.z * p[2].normal,\n"
        "                t.x * p[0].uv + t.y * p[1].uv + t.z * p[2].uv };\n"
        "    return o;\n"
        "}",
        elements, MESH_ELEMENTS);
}

static void draw_curved(float seconds) {
    set_frame(LANDSCAPE_EYE);
    begin_pass(&programs[0], 1, &screen, &screen_depth);
    for (int i = 0; i < 64; i++) draw_model(&torus, grid_cell(i, 8, 2.5f, seconds));
}

const Scene stage_scenes[] = {
    {"sparks11", "200,000 points that a geometry shader turns into sprites", prepare_sparks, draw_sparks},
    {"cube11", "The landscape in all six faces of a cube map at once, and a mirror", prepare_cube, draw_cube},
    {"terrain11", "4,096 displaced patches in 256 draws, divided by their distance", prepare_terrain, draw_terrain},
    {"curved11", "64 coarse tori, each triangle curved and cut into 73", prepare_curved, draw_curved},
    {0},
};
