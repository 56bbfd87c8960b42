/* Checks what a program sees of a shader: constant buffer layout, register binding and signatures, in every stage. */
#include "compile.h"

TEST(buffers_are_packed_by_the_rules) {
    must_list(
        "cbuffer B : register(b3) { float a; float2 b; float2 c; float d[2]; float e; struct { float f; } g; float h;"
        "  float4x3 i; row_major float4x3 j; float k = 2; }"
        "float4 main() : SV_Target { return a; }",
        "ps_5_0", 0, "b; // Offset: 4 Size: 8", "c; // Offset: 16 ", "d[2]; // Offset: 32 Size: 20",
        "e; // Offset: 52 ", "g; // Offset: 64 ", "h; // Offset: 68 ", "i; // Offset: 80 Size: 48",
        "j; // Offset: 128 Size: 60", "k; // Offset: 188 ", "0x40000000", "cb3[0]", NULL);
    must_list("typedef float Scale; cbuffer B { float2 a : packoffset(c2.z); float b : packoffset(c0.y); } float c : "
              "register(c4); Scale d;"
              "float4 main() : SV_Target { return a.x + c; }",
              "ps_5_0", 0, "a; // Offset: 40 ", "b; // Offset: 4 ", "c; // Offset: 64 ", "d; // Offset: 68 ", NULL);
    assert_non_null(memmem(code.characters, code.length, "Scale", 6));
}

TEST(packing_follows_keyword_then_pragma_then_flag) {
    const char *source =
        "float4x3 a;\n#pragma pack_matrix(column_major)\nfloat4x3 b; row_major float4x3 c;"
        "float4 main(float4 v : POSITION) : POSITION { return (mul(v, a) + mul(v, b) + mul(v, c)).xyzz; }";
    must_list(source, "vs_2_0", 0, "// float4x3 a;", "// float4x3 b;", "row_major float4x3 c;", NULL);
    must_list(source, "vs_2_0", HLSL_ROW_MAJOR, "row_major float4x3 a;", "// float4x3 b;", NULL);
}

TEST(samplers_and_textures_serve_both_generations) {
    const char *source =
        "sampler old : register(s2); Texture2D image : register(t5); SamplerState state : register(ps_4_0, s1);"
        "float4 main(float2 t : TEXCOORD0) : SV_Target { return tex2D(old, t) + image.Sample(state, t); }";
    must_list(source, "ps_3_0", 0, "old s2 1", "state+image s0 1", NULL);
    must_list(source, "ps_4_0", 0, "t0.xyzw, s2", "t5.xyzw, s1", NULL);
    must_compile(source, "ps_4_0_level_9_1", 0);
    must_list("sampler a, b, c; Texture2D t; float4 main() : COLOR { return t.Sample(b, 0) + t.Sample(a, 0) + "
              "t.Sample(c, 0); }",
              "ps_2_0", 0, "a+t s0", "b+t s1", "c+t s2", NULL);
    must_list(
        "float4 main(sampler a, uniform sampler b, uniform float2 at) : COLOR { return tex2D(a, at) + tex2D(b, at); }",
        "ps_2_0", 0, "// a s0", "$b s1", "$at c0", NULL);
    must_list(
        "Texture2D layers[40]; SamplerState s; float4 main(float2 t : TEXCOORD0) : SV_Target {"
        "float4 sum = 0; for (int i = 0; i < 40; i++) while (sum.x < i) sum += layers[i].Sample(s, t); return sum; }",
        "ps_5_0", 0, "t39.xyzw", NULL);
}

TEST(objects_in_a_struct_keep_their_distance) {
    must_list("struct Maps { Texture2D idle; SamplerState spare; Texture2D pair[2]; SamplerState used; Texture2D last, "
              "beyond; };"
              "Texture2D before; Maps maps; Texture2D after; float4 main() : SV_Target { return before.Load(0) +"
              "maps.pair[0].Sample(maps.used, 0) + maps.last.Load(0) + after.Load(0); }",
              "ps_5_0", 0, "t0.xyzw", "t2.xyzw, s1", "t4.xyzw", "t6.xyzw", "maps.pair[0] texture", NULL);
}

TEST(a_plain_sampler_has_the_dimension_of_its_live_use) {
#define BOTH \
    "sampler s; float4 main(float3 t : TEXCOORD0) : SV_Target { float4 flat = tex2D(s, t.xy), cube = texCUBE(s, t);"
    must_list(BOTH "return cube; }", "ps_2_0", 0, "samplerCUBE s;", "dcl_cube s0", NULL);
    must_list(BOTH "return cube; }", "ps_4_0", 0, "dcl_resource_texturecube", NULL);
    must_refuse(BOTH "return cube + flat; }", "ps_2_0", "inconsistent usage of sampler 's'");
}

TEST(uniform_arrays_stay_addressable_through_calls) {
    const char *source =
        "float4x3 bones[60]; float3 skin(float4x3 all[60], float4 v, int i) { return mul(v, all[i]); }"
        "float4 main(float4 v : POSITION, float i : BLENDINDICES) : SV_Position { return skin(bones, v, i).xyzz; }";
    must_list(source, "vs_2_0", 0, "[a0.", NULL);
    must_list(source, "vs_5_0", 0, "cb0[r", NULL);
}

TEST(semantics_run_on_through_arrays_and_structs) {
    must_list("struct S { float2 a : IGNORED; uint b; }; float4 main(S s : DATA3, row_major float2x3 m : M, centroid "
              "float c : C) : SV_Target"
              "{ return s.a.x + s.b + m[1].z + c; }",
              "ps_5_0", 0, "DATA 3 xy", "DATA 4 x", "M 1 xyz", "constant v1.x", "linear centroid", NULL);
}

#define VERTEX "struct V { float4 p : SV_Position; };"
#define PATCH VERTEX "struct P { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };"

TEST(every_stage_compiles) {
    must_list(VERTEX "void put(inout TriangleStream<V> s, V v) { s.Append(v); }"
                     "[maxvertexcount(3)] void main(triangle V v[3], inout TriangleStream<V> s) { [loop] for (int i = "
                     "0; i < 3; i++) put(s, v[i]); s.RestartStrip(); }",
              "gs_4_0", 0, "dcl_inputprimitive triangle", "v[r0.", "emit", "cut", NULL);
    must_list(PATCH "P constants(InputPatch<V, 3> v) { return (P)v[1].p.w; }"
                    "[domain(\"tri\")] [partitioning(\"fractional_odd\")] [outputtopology(\"triangle_cw\")] "
                    "[outputcontrolpoints(3)]"
                    "[patchconstantfunc(\"constants\")] V main(InputPatch<V, 3> v, uint i : SV_OutputControlPointID) { "
                    "V o = {v[i].p * 2}; return o; }",
              "hs_5_0", 0, "partitioning_fractional_odd", "output_triangle_cw", "vicp[1][0].w", NULL);
    must_list(PATCH "[domain(\"tri\")] V main(P p, float3 at : SV_DomainLocation, const OutputPatch<V, 3> v) { V o = "
                    "{v[2].p * at.y * p.inside}; return o; }",
              "ds_5_0", 0, "domain_tri", "vDomain.y", "vicp[2][0]", NULL);
    must_list("struct E { float2 a; uint b; }; RWStructuredBuffer<E> e; AppendStructuredBuffer<uint> list; "
              "RWByteAddressBuffer raw;"
              "RWTexture2D<float4> image; groupshared uint sums[64];"
              "[numthreads(8, 8, 1)] void main(uint i : SV_GroupIndex, uint2 at : SV_DispatchThreadID) {"
              "uint old, w, h; sums[i] = e[i].b; GroupMemoryBarrierWithGroupSync(); InterlockedMax(sums[0], i, old);"
              "list.Append(old); image.GetDimensions(w, h); raw.Store2(8, uint2(w, h)); image[at] = e[1].a.y; }",
              "cs_5_0", 0, "dcl_tgsm_structured g0, 4, 64", "u0, 12", "sync_g_t", "imm_atomic_umax", "imm_atomic_alloc",
              "resinfo", "store_raw u2.xy", "store_uav_typed", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(buffers_are_packed_by_the_rules),
                                       cmocka_unit_test(packing_follows_keyword_then_pragma_then_flag),
                                       cmocka_unit_test(samplers_and_textures_serve_both_generations),
                                       cmocka_unit_test(objects_in_a_struct_keep_their_distance),
                                       cmocka_unit_test(a_plain_sampler_has_the_dimension_of_its_live_use),
                                       cmocka_unit_test(uniform_arrays_stay_addressable_through_calls),
                                       cmocka_unit_test(semantics_run_on_through_arrays_and_structs),
                                       cmocka_unit_test(every_stage_compiles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
