/* Times the HLSL compiler: on a lit, shadowed, normal-mapped pixel shader of 100 lines and on shaders with 10 and 100
 * times its functions, and then in every profile on a small shader and on shaders that grow in several ways.
 *
 *   micro_compile              times rhw
 *   micro_compile --peer DLL   on Windows, also times the D3DCompile of another d3dcompiler
 *   micro_compile FILE         writes the first shader there, for other compilers */
#include "base/system/file.h"
#include "hlsl/hlsl.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#ifdef _WIN32
#include <d3dcompiler.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

static const char declarations[] = "struct Light {\n"
                                   "    float3 position;\n"
                                   "    float range;\n"
                                   "    float3 colour;\n"
                                   "    float cone;\n"
                                   "    float3 direction;\n"
                                   "};\n"
                                   "struct Input {\n"
                                   "    float2 uv : TEXCOORD0;\n"
                                   "    float3 world : TEXCOORD1;\n"
                                   "    float3 normal : TEXCOORD2;\n"
                                   "    float4 tangent : TEXCOORD3;\n"
                                   "};\n"
                                   "struct Surface {\n"
                                   "    float3 albedo;\n"
                                   "    float3 normal;\n"
                                   "    float roughness;\n"
                                   "    float metal;\n"
                                   "};\n"
                                   "Light lights[2];\n"
                                   "float4x4 shadow_matrix;\n"
                                   "float3 eye, ambient, fog_colour;\n"
                                   "float2 fog_range, shadow_texel;\n"
                                   "Texture2D albedo_map, normal_map, material_map, shadow_map;\n"
                                   "SamplerState smooth, sharp;\n"
                                   "static const float PI = 3.14159265;\n";

/* Each # becomes the number of the copy. */
static const char functions[] =
    "Surface read_surface#(Input input) {\n"
    "    Surface surface;\n"
    "    float2 uv = input.uv * (1 + #);\n"
    "    float4 albedo = albedo_map.Sample(smooth, uv);\n"
    "    clip(albedo.a - 0.5);\n"
    "    surface.albedo = pow(abs(albedo.rgb), 2.2);\n"
    "    float3 bump = normal_map.Sample(smooth, uv).xyz * 2 - 1;\n"
    "    float3 normal = normalize(input.normal);\n"
    "    float3 tangent = normalize(input.tangent.xyz);\n"
    "    float3 bitangent = cross(normal, tangent) * input.tangent.w;\n"
    "    surface.normal = normalize(mul(bump, float3x3(tangent, bitangent, normal)));\n"
    "    float2 material = material_map.Sample(smooth, uv).gb;\n"
    "    surface.roughness = max(material.x, 0.04);\n"
    "    surface.metal = material.y;\n"
    "    return surface;\n"
    "}\n"
    "float shadow#(float3 world) {\n"
    "    float4 projected = mul(float4(world, 1), shadow_matrix);\n"
    "    projected.xyz /= projected.w;\n"
    "    float2 centre = projected.xy * float2(0.5, -0.5) + 0.5;\n"
    "    float lit = 0;\n"
    "    [unroll] for (int y = 0; y < 2; y++) {\n"
    "        [unroll] for (int x = 0; x < 2; x++) {\n"
    "            float depth = shadow_map.Sample(sharp, centre + float2(x, y) * shadow_texel).r;\n"
    "            lit += depth >= projected.z - 0.001 ? 0.25 : 0;\n"
    "        }\n"
    "    }\n"
    "    return lit;\n"
    "}\n"
    "float distribution#(float n_h, float roughness) {\n"
    "    float a = roughness * roughness;\n"
    "    float d = n_h * n_h * (a * a - 1) + 1;\n"
    "    return a * a / (PI * d * d);\n"
    "}\n"
    "float visibility#(float n_v, float n_l, float roughness) {\n"
    "    float k = (roughness + 1) * (roughness + 1) / 8;\n"
    "    return 0.25 / (lerp(k, 1, n_v) * lerp(k, 1, n_l));\n"
    "}\n"
    "float3 illuminate#(Light light, Surface surface, float3 world, float3 view) {\n"
    "    float3 towards = light.position - world;\n"
    "    float away = length(towards);\n"
    "    towards /= away;\n"
    "    float falloff = saturate(1 - away / light.range);\n"
    "    if (light.cone > 0)\n"
    "        falloff *= smoothstep(light.cone, 1, dot(-towards, light.direction));\n"
    "    float3 halfway = normalize(towards + view);\n"
    "    float n_l = saturate(dot(surface.normal, towards));\n"
    "    float n_v = saturate(dot(surface.normal, view));\n"
    "    float n_h = saturate(dot(surface.normal, halfway));\n"
    "    float3 base = lerp(0.04, surface.albedo, surface.metal);\n"
    "    float3 fresnel = base + (1 - base) * pow(1 - saturate(dot(view, halfway)), 5);\n"
    "    float3 specular = fresnel * distribution#(n_h, surface.roughness) * visibility#(n_v, n_l, "
    "surface.roughness);\n"
    "    float3 diffuse = (1 - fresnel) * (1 - surface.metal) * surface.albedo / PI;\n"
    "    return (diffuse + specular) * light.colour * n_l * falloff * falloff;\n"
    "}\n"
    "float3 shade#(Input input) {\n"
    "    Surface surface = read_surface#(input);\n"
    "    float3 view = normalize(eye - input.world);\n"
    "    float3 colour = 0;\n"
    "    [unroll] for (int i = 0; i < 2; i++)\n"
    "        colour += illuminate#(lights[i], surface, input.world, view);\n"
    "    colour = colour * shadow#(input.world) + ambient * surface.albedo;\n"
    "    float fog = saturate((distance(eye, input.world) - fog_range.x) / fog_range.y);\n"
    "    return lerp(colour, fog_colour, fog);\n"
    "}\n";

static void add_copies(Text *source, const char *pattern, uint32_t copies) {
    for (uint32_t i = 0; i < copies; i++) {
        for (const char *at = pattern; *at; at++) {
            if (*at == '#')
                text_print(source, "%u", i);
            else
                text_add_bytes(source, at, 1);
        }
    }
}

/* Each copy starts from the last one's result, so that they share little work. */
static Text make_source(uint32_t copies) {
    Text source = {0};
    text_add(&source, declarations);
    add_copies(&source, functions, copies);
    text_add(&source, "float4 main(Input input) : SV_Target {\n    float3 colour = shade0(input);\n");
    for (uint32_t i = 1; i < copies; i++)
        text_print(&source, "    input.world += colour; colour = shade%u(input);\n", i);
    text_add(&source, "    colour = colour / (1 + colour);\n    float3 encoded = pow(abs(colour), 1 / 2.2);\n"
                      "    float brightness = dot(encoded, float3(0.299, 0.587, 0.114));\n"
                      "    encoded = lerp(brightness, encoded, 1.1);\n    encoded = saturate(encoded);\n"
                      "    return float4(encoded, brightness);\n}\n");
    return source;
}

/* A way for a shader to grow. The parts that have a # are repeated, and all of them work on `v`. */
typedef struct {
    const char *name, *globals, *first, *second;
} Shape;

static const Shape shapes[] = {
    {"sums", "", "v = frac(v * k + v.wzyx);\n", ""},
    {"branches", "", "if (v.x > k.x) v = v * v + k; else v.xy += k.zw;\n", ""},
    {"variables", "", "float4 a# = v * k; if (v.y < k.y) a# += k; v += a#;\n", "v = v * k + a#;\n"},
    {"loops", "", "for (int i# = 0; i# < 3; i#++) v = v * v + k;\n", ""},
    {"calls", "float4 f#(float4 a, inout float4 b) { b *= a; return a + k; }\n",
     "float4 b# = k; v = f#(v, b#); v += b#;\n", ""},
};

static const char *entry_point(const char *profile) {
    bool is_old = profile[3] < '4';
    switch (*profile) {
    case 'v':
        return is_old ? "float4 main(float4 v : POSITION) : POSITION { return work(v); }"
                      : "float4 main(float4 v : POSITION) : SV_Position { return work(v); }";
    case 'p':
        return is_old ? "float4 main(float4 v : TEXCOORD) : COLOR { return work(v); }"
                      : "float4 main(float4 v : TEXCOORD) : SV_Target { return work(v); }";
    case 'g':
        return "[maxvertexcount(1)] void main(point Point p[1], inout PointStream<Point> s) { Point o = "
               "{work(p[0].v)}; s.Append(o); }";
    case 'h':
        return "void factors(out float f[2] : SV_TessFactor) { f[0] = f[1] = 4; }\n"
               "[domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")] [outputcontrolpoints(1)]\n"
               "[patchconstantfunc(\"factors\")] float4 main(InputPatch<Point, 1> p) : P { return work(p[0].v); }";
    case 'd':
        return "[domain(\"isoline\")] float4 main(OutputPatch<Point, 1> p, float f[2] : SV_TessFactor) : SV_Position { "
               "return work(p[0].v); }";
    default:
        return "RWStructuredBuffer<float4> b;\n"
               "[numthreads(1, 1, 1)] void main(uint i : SV_DispatchThreadID) { b[i] = work(b[i]); }";
    }
}

/* Makes a shader with so many copies of each of the shapes. */
static Text make_shaped(const Shape *first, const Shape *end, uint32_t copies, const char *profile) {
    Text source = {0};
    text_add(&source, "float4 k;\nstruct Point { float4 v : P; };\n");
    for (const Shape *shape = first; shape < end; shape++) add_copies(&source, shape->globals, copies);
    text_add(&source, "float4 work(float4 v) {\n");
    for (const Shape *shape = first; shape < end; shape++) {
        add_copies(&source, shape->first, copies);
        add_copies(&source, shape->second, copies);
    }
    text_print(&source, "return v;\n}\n%s\n", entry_point(profile));
    return source;
}

typedef bool Compiler(const Text *source, const char *profile);

static bool compile_with_rhw(const Text *source, const char *profile) {
    Text code = {0}, messages = {0};
    StatusCode status = hlsl_compile(&(HlslSource){.text = source->characters, .size = source->length}, "main", profile,
                                     0, &code, &messages);
    text_free(&code);
    text_free(&messages);
    return status == STATUS_OK;
}

/* Compiles on fresh pages, as a run of `rhw fxc` does. Otherwise the C library would keep a small shader's pages for
 * the next compilation, but not a large one's, and only the large would pay for page faults. */
static bool compile_afresh(const Text *source, const char *profile) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return compile_with_rhw(source, profile);
}

/* The clock is the processor time, so that other work on the machine matters little. */
#ifdef _WIN32
static pD3DCompile peer_function;

static bool compile_with_peer(const Text *source, const char *profile) {
    ID3DBlob *code = NULL;
    peer_function(source->characters, source->length, NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL);
    if (code) code->lpVtbl->Release(code);
    return code;
}

static Compiler *load_peer(const char *path) {
    HMODULE module = LoadLibraryA(path);
    peer_function = module ? (pD3DCompile)(void (*)(void))GetProcAddress(module, "D3DCompile") : NULL;
    return peer_function ? compile_with_peer : NULL;
}

static double milliseconds(void) {
    FILETIME unused, kernel, user;
    GetProcessTimes(GetCurrentProcess(), &unused, &unused, &kernel, &user);
    return ((double)kernel.dwLowDateTime + user.dwLowDateTime) / 1e4;
}
enum { SHORTEST_MEASUREMENT = 100 };
#else
static Compiler *load_peer(const char *path) {
    (void)path;
    return NULL;
}

static double milliseconds(void) { return 1e3 * (double)clock() / CLOCKS_PER_SEC; }
enum { SHORTEST_MEASUREMENT = 20 };
#endif

/* Returns the mean time of a compilation, which is negative if the shader is refused. */
static double measure(Compiler *compile, const Text *source, const char *profile) {
    double start = milliseconds(), taken;
    bool compiled;
    int runs = 0;
    do {
        compiled = compile(source, profile);
        runs++;
    } while ((taken = milliseconds() - start) < SHORTEST_MEASUREMENT);
    return (compiled ? taken : -taken) / runs;
}

/* Prints the start of a row, and frees the source. Returns whether rhw compiled it. */
static bool compare(Text source, const char *profile, Compiler *peer) {
    size_t lines = 0;
    for (size_t i = 0; i < source.length; i++) lines += source.characters[i] == '\n';
    double ours = measure(compile_with_rhw, &source, profile), theirs = peer ? measure(peer, &source, profile) : 0;
    printf("%-16s %5zu lines %8.3f ms", profile, lines, ours);
    if (theirs > 0) printf("  peer %8.2f ms %5.0fx", theirs, theirs / ours);
    text_free(&source);
    return ours > 0;
}

/* Prints how many times longer each shape takes when it is ten times as large. */
static void print_growth(const char *profile) {
    for (const Shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        Text small = make_shaped(shape, shape + 1, 100, profile), large = make_shaped(shape, shape + 1, 1000, profile);
        double before = measure(compile_afresh, &small, profile), after = measure(compile_afresh, &large, profile);
        printf("  %s %4.1f%c", shape->name, fabs(after / before), after < 0 ? '*' : ' ');
        text_free(&small);
        text_free(&large);
    }
}

int main(int argc, char **argv) {
    static const char *const profiles[] = {
        "vs_1_1",           "vs_2_0",           "vs_2_a",           "vs_2_sw",          "vs_3_0", "vs_3_sw",
        "ps_2_0",           "ps_2_a",           "ps_2_b",           "ps_2_sw",          "ps_3_0", "ps_3_sw",
        "vs_4_0_level_9_1", "vs_4_0_level_9_3", "ps_4_0_level_9_1", "ps_4_0_level_9_3", "vs_4_0", "vs_4_1",
        "vs_5_0",           "vs_5_1",           "ps_4_0",           "ps_4_1",           "ps_5_0", "ps_5_1",
        "gs_4_0",           "gs_4_1",           "gs_5_0",           "gs_5_1",           "hs_5_0", "hs_5_1",
        "ds_5_0",           "ds_5_1",           "cs_4_0",           "cs_4_1",           "cs_5_0", "cs_5_1"};
    if (argc == 2) {
        Text source = make_source(1);
        bool written = file_write(argv[1], source.characters, source.length);
        text_free(&source);
        return !written;
    }

    Compiler *peer = argc == 3 && !strcmp(argv[1], "--peer") ? load_peer(argv[2]) : NULL;
    if (argc > 1 && !peer) {
        fputs("micro_compile: --peer needs a Windows build, and a DLL that has D3DCompile\n", stderr);
        return 2;
    }

    bool compiled = true;
    for (uint32_t copies = 1; copies <= 100; copies *= 10) {
        compiled &= compare(make_source(copies), "ps_5_0", copies < 100 ? peer : NULL);
        puts("");
        if (copies == 100) break;
        compiled &= compare(make_source(copies), "ps_3_0", peer);
        puts("");
    }

    if (!peer)
        puts(
            "\nGrowth is the time for 1,000 copies over that for 100. A * marks a shader that is refused as too long.");
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        compiled &= compare(make_shaped(shapes, shapes + COUNT_OF(shapes), 3, profiles[i]), profiles[i], peer);
        if (!peer) print_growth(profiles[i]);
        puts("");
        fflush(stdout);
    }
    return !compiled;
}
