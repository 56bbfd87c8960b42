/* Times the HLSL compiler on a lit, shadowed, normal-mapped pixel shader of 100 lines, and on shaders with 10 and 100
 * times its functions. With a file name it writes the first shader there instead, for other compilers. */
#include "base/system/file.h"
#include "base/system/thread.h"
#include "hlsl/hlsl.h"
#include <stdio.h>
#include <stdlib.h>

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

/* Each copy starts from the last one's result, so that they share little work. */
static Text make_source(uint32_t copies) {
    Text source = {0};
    text_add(&source, declarations);
    for (uint32_t i = 0; i < copies; i++) {
        for (const char *at = functions; *at; at++) {
            if (*at == '#')
                text_print(&source, "%u", i);
            else
                text_add_bytes(&source, at, 1);
        }
    }
    text_add(&source, "float4 main(Input input) : SV_Target {\n    float3 colour = shade0(input);\n");
    for (uint32_t i = 1; i < copies; i++)
        text_print(&source, "    input.world += colour; colour = shade%u(input);\n", i);
    text_add(&source, "    colour = colour / (1 + colour);\n    float3 encoded = pow(abs(colour), 1 / 2.2);\n"
                      "    float brightness = dot(encoded, float3(0.299, 0.587, 0.114));\n"
                      "    encoded = lerp(brightness, encoded, 1.1);\n    encoded = saturate(encoded);\n"
                      "    return float4(encoded, brightness);\n}\n");
    return source;
}

static int by_size(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool measure(uint32_t copies, const char *profile) {
    uint64_t times[201];
    size_t runs = 200 / copies + 1, lines = 0;
    Text source = make_source(copies), code = {0}, messages = {0};
    for (size_t i = 0; i < source.length; i++) lines += source.characters[i] == '\n';
    bool compiled = true;
    for (size_t run = 0; run < runs && compiled; run++) {
        text_free(&code);
        uint64_t start = clock_nanoseconds();
        compiled = hlsl_compile(&(HlslSource){.text = source.characters, .size = source.length}, "main", profile, 0,
                                &code, &messages) == STATUS_OK;
        times[run] = clock_nanoseconds() - start;
    }
    if (compiled) {
        qsort(times, runs, sizeof *times, by_size);
        uint64_t median = times[runs / 2];
        printf("%-7s %5zu lines  %8.3f ms  %7zu bytes\n", profile, lines, (double)median / 1e6, code.length);
    }
    fputs(text_string(&messages), stderr);
    text_free(&source);
    text_free(&code);
    text_free(&messages);
    return compiled;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        Text source = make_source(1);
        bool written = file_write(argv[1], source.characters, source.length);
        text_free(&source);
        return !written;
    }
    return !(measure(1, "ps_5_0") && measure(10, "ps_5_0") && measure(100, "ps_5_0") && measure(1, "ps_3_0") &&
             measure(10, "ps_3_0"));
}
