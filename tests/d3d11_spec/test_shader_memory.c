/* The Direct3D 11.3 specification's rules for what shaders read and write (its chapters 7 and 18, and
 * sections 22.4, 22.5, 22.7 and 22.14 to 22.17). Each rule is an expression, with the value that it must have. */
#include "../d3d11/rig.h"
#include <stdio.h>

#define ALL UINT32_MAX
enum { MOST_RULES = 80, WORDS = 8, FIRST_WORD = 4 };

/* `statements` run first. Both may use `old`, and `zero`, which the compiler cannot know. */
typedef struct {
    const char *statements, *expression;
    uint32_t expected;
} Rule;

/* Each buffer has the words 100, 101 and so on, and each view starts at word 4 and has 8 words. cb0 has 12 words.
 * Nothing is bound to the slots that are called `none`. */
static const char declarations[] =
    "RWStructuredBuffer<uint> results : register(u0); RWByteAddressBuffer raw : register(u1);"
    "RWStructuredBuffer<uint2> pairs : register(u2); RWBuffer<uint> typed : register(u3);"
    "RWBuffer<uint4> bytes : register(u4); RWTexture2DArray<int> layers : register(u5);"
    "RWStructuredBuffer<uint> none_uav : register(u6);"
    "ByteAddressBuffer read_raw : register(t0); StructuredBuffer<uint2> read_pairs : register(t1);"
    "Buffer<float> read_floats : register(t2); Texture2DArray<uint> mips : register(t3);"
    "Texture2D<uint4> none_texture : register(t4); ByteAddressBuffer none_raw : register(t5);"
    "cbuffer Bound : register(b0) { uint4 constants[100]; } cbuffer None : register(b1) { uint4 none_constants[4]; }"
    "static const uint table[4] = {5, 6, 7, 8}; groupshared uint word;"
    "double D(uint high, uint low) { return asdouble(low + none_constants[0].x, high); }"
    "uint high(double x) { uint l, h; asuint(x, l, h); return h; } uint low(double x) { uint l, h; asuint(x, l, h); "
    "return l; }";

static ID3D11Resource *make_words(UINT bind, UINT misc, UINT stride) {
    uint32_t words[FIRST_WORD + WORDS + 4];
    for (uint32_t i = 0; i < COUNT_OF(words); i++) words[i] = 100 + i;
    return rig_buffer(bind, misc, stride, words, bind == D3D11_BIND_CONSTANT_BUFFER ? 48 : sizeof words);
}

static ID3D11Resource *bind_uav(UINT slot, DXGI_FORMAT format, UINT misc, UINT stride, UINT flags) {
    ID3D11Resource *buffer = make_words(D3D11_BIND_UNORDERED_ACCESS, misc, stride);
    UINT each = stride ? stride / 4 : 1;
    D3D11_UNORDERED_ACCESS_VIEW_DESC desc = {format, D3D11_UAV_DIMENSION_BUFFER,
                                             .Buffer = {FIRST_WORD / each, WORDS / each, flags}};
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, buffer, &desc);
    DO(CSSetUnorderedAccessViews, slot, 1, &view, &(UINT){ALL});
    return buffer;
}

static void bind_srv(UINT slot, DXGI_FORMAT format, UINT misc, UINT stride, UINT flags) {
    UINT each = stride ? stride / 4 : 1;
    D3D11_SHADER_RESOURCE_VIEW_DESC desc = {format, D3D11_SRV_DIMENSION_BUFFEREX,
                                            .BufferEx = {FIRST_WORD / each, WORDS / each, flags}};
    ID3D11ShaderResourceView *view;
    MAKE(ShaderResourceView, &view, make_words(D3D11_BIND_SHADER_RESOURCE, misc, stride), &desc);
    DO(CSSetShaderResources, slot, 1, &view);
}

/* Both textures have 4 layers of 16 by 8 texels, and 4 mip levels. The views leave out the first of each. */
static void bind_textures(void) {
    uint32_t texels[16 * 8 + 16];
    D3D11_SUBRESOURCE_DATA data[16];
    for (uint32_t i = 0; i < COUNT_OF(texels); i++) texels[i] = i;
    for (uint32_t i = 0; i < COUNT_OF(data); i++) data[i] = (D3D11_SUBRESOURCE_DATA){texels + i, 64, 0};

    ID3D11Resource *texture;
    ID3D11ShaderResourceView *srv;
    ID3D11UnorderedAccessView *uav;
    D3D11_TEXTURE2D_DESC desc = {16,
                                 8,
                                 4,
                                 4,
                                 DXGI_FORMAT_R32_TYPELESS,
                                 {1, 0},
                                 .BindFlags = D3D11_BIND_SHADER_RESOURCE | D3D11_BIND_UNORDERED_ACCESS};
    MAKE(Texture2D, &texture, &desc, data);
    MAKE(ShaderResourceView, &srv, texture,
         &(D3D11_SHADER_RESOURCE_VIEW_DESC){DXGI_FORMAT_R32_UINT, D3D11_SRV_DIMENSION_TEXTURE2DARRAY,
                                            .Texture2DArray = {1, 2, 1, 2}});
    MAKE(Texture2D, &texture, &desc, data);
    MAKE(UnorderedAccessView, &uav, texture,
         &(D3D11_UNORDERED_ACCESS_VIEW_DESC){DXGI_FORMAT_R32_SINT, D3D11_UAV_DIMENSION_TEXTURE2DARRAY,
                                             .Texture2DArray = {1, 1, 2}});
    DO(CSSetShaderResources, 3, 1, &srv);
    DO(CSSetUnorderedAccessViews, 5, 1, &uav, NULL);
}

/* Runs the rules in one shader, with `zero` defined as given. No word outside a view may change. */
static void check_with(const Rule *rules, uint32_t count, const char *zero) {
    static char source[16000];
    int length = snprintf(source, sizeof source,
                          "%s [numthreads(1, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {"
                          "uint zero = %s, old, w, h, d, n;",
                          declarations, zero);
    for (uint32_t i = 0; i < count; i++)
        length += snprintf(source + length, sizeof source - (size_t)length, "{ %s; results[%u] = %s; }\n",
                           rules[i].statements, i, rules[i].expression);
    snprintf(source + length, sizeof source - (size_t)length, "}");

    enum { RAW = D3D11_RESOURCE_MISC_BUFFER_ALLOW_RAW_VIEWS, STRUCTURED = D3D11_RESOURCE_MISC_BUFFER_STRUCTURED };
    ID3D11Resource *written[] = {bind_uav(1, DXGI_FORMAT_R32_TYPELESS, RAW, 0, D3D11_BUFFER_UAV_FLAG_RAW),
                                 bind_uav(2, DXGI_FORMAT_UNKNOWN, STRUCTURED, 8, D3D11_BUFFER_UAV_FLAG_COUNTER),
                                 bind_uav(3, DXGI_FORMAT_R32_UINT, 0, 0, 0),
                                 bind_uav(4, DXGI_FORMAT_R8G8B8A8_UINT, 0, 0, 0)};
    bind_srv(0, DXGI_FORMAT_R32_TYPELESS, RAW, 0, D3D11_BUFFEREX_SRV_FLAG_RAW);
    bind_srv(1, DXGI_FORMAT_UNKNOWN, STRUCTURED, 8, 0);
    bind_srv(2, DXGI_FORMAT_R32_FLOAT, 0, 0, 0);
    bind_textures();
    ID3D11Buffer *constants = (ID3D11Buffer *)make_words(D3D11_BIND_CONSTANT_BUFFER, 0, 0);
    DO(CSSetConstantBuffers, 0, 1, &constants);

    uint32_t words[MOST_RULES], failures = 0;
    ID3D11Resource *results = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, STRUCTURED, 4, NULL, sizeof words);
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, results, NULL);
    DO(CSSetUnorderedAccessViews, 0, 1, &view, NULL);
    DO(CSSetShader, rig_shader(source, "cs_5_0"), NULL, 0);
    DO(Dispatch, 1, 1, 1);

    rig_read(results, 0, 0, words, sizeof words);
    for (uint32_t i = 0; i < count; i++) {
        if (words[i] == rules[i].expected) continue;
        print_error("with zero = %s: %s; %s is %#x, not %#x\n", zero, rules[i].statements, rules[i].expression,
                    words[i], rules[i].expected);
        failures++;
    }
    assert_int_equal(failures, 0);
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        rig_read(written[i], 0, 0, words, 4 * (FIRST_WORD + WORDS + 4));
        for (uint32_t k = 0; k < 4; k++) assert_true(words[k] == 100 + k && words[12 + k] == 112 + k);
    }
}

/* What is the same in all threads takes other paths than what may differ. */
static void check_rules(const Rule *rules, uint32_t count) {
    assert_true(count <= MOST_RULES);
    check_with(rules, count, "id.x");
    check_with(rules, count, "none_constants[1].y");
}

static void reads_outside_a_buffer_give_zero(IGNORED void **state) {
    static const Rule rules[] = {
        {"", "constants[2].w", 111},
        {"", "constants[3].x", 0},
        {"", "constants[zero + 2].y", 109},
        {"", "constants[zero + 3].x", 0},
        {"", "constants[zero - 1].w", 0},
        {"", "constants[zero ^ 0x40000000].x", 0},
        {"", "constants[zero ^ 0x10000001].x", 0},
        {"", "constants[~zero + 2].x", 104},
        {"", "none_constants[zero + 1].x", 0},
        {"", "table[zero + 3]", 8},
        {"", "table[zero + 4]", 0},
        {"", "table[zero ^ 0x40000000]", 0},
        {"uint a[4] = {1, 2, 3, 4}; a[zero + 4] = 9; a[~zero] = 9", "a[zero] + a[3] + a[zero + 5]", 5},
        {"old = 0; [loop] for (uint i = zero; i < 6; i++) old += constants[i].x + read_raw.Load(8 * i)", "old",
         312 + 428},
        {"", "read_raw.Load(zero)", 104},
        {"uint4 v = read_raw.Load4(zero + 24)", "v.x + v.y * 1000 + v.z + v.w", 111110},
        {"uint4 v = raw.Load4(zero + 28)", "v.x + v.y + v.z + v.w", 111},
        {"", "read_raw.Load2(zero - 8).y", 0},
        {"", "read_pairs[zero + 3].y", 111},
        {"", "read_pairs[zero + 4].x", 0},
        {"", "read_pairs[zero ^ 0x20000000].x", 0},
        {"", "pairs[zero ^ 0x80000000].x", 0},
        {"", "typed[zero + 8]", 0},
        {"", "typed[zero ^ 0x40000000]", 0},
        {"", "asuint(read_floats[zero + 1])", 105}, /* Loads keep denormals. */
        {"", "mips.Load(int4(zero + 1, 1, 1, 1))", 10 + 17},
        {"", "mips.Load(int4(zero + 3, 1, 0, 0), int2(-2, 1))", 5 + 33},
        {"", "mips.Load(int4(zero, 1, 0, 0), int2(-1, 0))", 0},
        {"", "mips.Load(int4(zero + 4, 0, 0, 1))", 0},
        {"", "mips.Load(int4(0, 0, zero + 2, 0))", 0},
        {"", "mips.Load(int4(0, 0, 0, zero + 2))", 0},
        {"", "mips.Load(int4(0, 0, 0, zero - 1))", 0},
        {"", "layers[uint3(zero + 7, 3, 1)]", 9 + 55},
        {"", "layers[uint3(zero + 8, 0, 0)] + layers[uint3(0, 0, zero + 2)]", 0},
        {"", "none_texture[uint2(zero, 0)].w + none_raw.Load(zero) + none_uav[zero]", 0},
    };
    check_rules(rules, COUNT_OF(rules));
}

static void sizes_are_those_of_the_views(IGNORED void **state) {
    static const Rule rules[] = {
        {"raw.GetDimensions(n)", "n", 32},
        {"read_raw.GetDimensions(n)", "n", 32},
        {"pairs.GetDimensions(n, w)", "n", 4},
        {"typed.GetDimensions(n)", "n", 8},
        {"none_raw.GetDimensions(n)", "n", 0},
        {"mips.GetDimensions(zero + 1, w, h, d, n)", "w * 1000 + h * 100 + d * 10 + n", 4222},
        {"mips.GetDimensions(zero + 2, w, h, d, n)", "w * 1000 + h * 100 + d * 10 + n", 2},
        {"layers.GetDimensions(w, h, d)", "w * 100 + h * 10 + d", 842},
        {"none_texture.GetDimensions(zero, w, h, n)", "w + h + n", 0},
    };
    check_rules(rules, COUNT_OF(rules));
}

static void writes_and_atomics_stay_inside_their_views(IGNORED void **state) {
    static const Rule rules[] = {
        {"raw.Store4(zero + 24, uint4(1, 2, 3, 4))", "raw.Load(zero + 28)", 2},
        {"raw.Store(zero + 32, 1); raw.Store(zero - 4, 1)", "raw.Load(zero + 32)", 0},
        {"pairs[zero + 4] = 1; pairs[zero ^ 0x20000000] = 1; pairs[~zero] = 1", "pairs[zero].x", 104},
        {"typed[zero + 8] = 1; typed[zero ^ 0x40000000] = 1", "typed[zero]", 104},
        {"layers[uint3(zero + 8, 0, 0)] = -1", "layers[uint3(zero, 1, 0)]", 5 + 16},
        {"bytes[zero] = uint4(300, 7, 0, ~0u)", "dot(bytes[zero], uint4(1, 1000, 1, 1000000))", 255007255},
        {"none_uav[zero] = 5", "none_uav[zero]", 0},
        {"InterlockedAdd(typed[zero + 8], 1); raw.InterlockedOr(zero + 32, 1); InterlockedExchange(pairs[zero + 4].x, "
         "1, old)",
         "typed[7]", 111},
        {"InterlockedAdd(typed[zero + 1], ~0u, old)", "old * 1000 + typed[1]", 105104},
        {"InterlockedAnd(pairs[zero + 1].y, 15, old)", "old * 1000 + pairs[1].y", 107011},
        {"raw.InterlockedOr(zero + 4, 2, old); raw.InterlockedXor(4, 1)", "old * 1000 + raw.Load(4)", 105106},
        {"InterlockedMax(typed[zero + 2], ~0u); InterlockedMin(typed[3], ~0u)", "typed[2] - typed[3]", ALL - 107},
        {"InterlockedMax(layers[uint3(zero, 0, 0)], -1, old); InterlockedMin(layers[uint3(0, 0, 0)], -2)",
         "old + layers[uint3(0, 0, 0)]", 3},
        {"InterlockedCompareExchange(typed[zero + 4], 1, 2, old)", "old * 1000 + typed[4]", 108108},
        {"InterlockedCompareStore(typed[zero + 4], 108, 2)", "typed[4]", 2},
        {"word = 5; GroupMemoryBarrier(); InterlockedCompareExchange(word, zero + 5, 7, old); GroupMemoryBarrier()",
         "old * 10 + word", 57},
        /* A counter of all ones keeps its value, which is 0 in a new view. It wraps, and knows nothing of the buffer.
         */
        {"", "pairs.DecrementCounter()", ALL},
        {"", "pairs.DecrementCounter()", ALL - 1},
    };
    check_rules(rules, COUNT_OF(rules));
}

static void control_flow_tests_bits(IGNORED void **state) {
    static const Rule rules[] = {
        {"old = 0; [branch] if (zero ^ 0x80000000) old = 1", "old", 1},
        {"old = 0; [forcecase] switch (zero + 9) { case 1: old = 1; break; default: old = 2; break; case 9: case 8: "
         "old = 3; break; }",
         "old", 3},
        {"old = 0; [forcecase] switch (zero + 5) { case 1: old = 1; break; default: old = 2; break; case 9: old = 3; "
         "break; }",
         "old", 2},
        {"old = 0; [loop] for (uint i = zero; i < 5; i++) { [forcecase] switch (i) { case 1: old--; break; case 3: "
         "break; "
         "default: old += 10; break; } old++; }",
         "old", 34},
        {"old = 0; [loop] for (uint i = zero; i < 3; i++) [loop] for (uint k = 0;; k++) { if (k > i) break; old++; }",
         "old", 6},
    };
    check_rules(rules, COUNT_OF(rules));
}

static void doubles_keep_denormals_and_saturate_conversions(IGNORED void **state) {
#define DOUBLE_NAN "D(0x7ff00000, zero + 1)"
    static const Rule rules[] = {
        {"", "low(D(0, zero + 3) + D(0, 4))", 7},
        {"", "high(D(0x00100000, zero) * D(0x3fe00000, 0))", 0x80000},
        {"", "low(D(0x3ff00000, zero) / D(0x40080000, 0))", 0x55555555},
        {"", "high(rcp(D(0x80000000, zero)))", 0xfff00000},
        {"", "D(0, zero + 1) > D(0, 0)", 1},
        {"", "D(0x80000000, zero) == D(0, 0)", 1},
        {"", DOUBLE_NAN " != D(0x7ff00000, 1)", 1},
        {"", DOUBLE_NAN " >= D(0, 0)", 0},
        {"", "high(min(" DOUBLE_NAN ", D(0x40000000, 0)))", 0x40000000},
        {"", "high(max(D(0xc0000000, 0), " DOUBLE_NAN "))", 0xc0000000},
        {"", "high(saturate(" DOUBLE_NAN "))", 0},
        {"", "high(-abs(D(0x40000000, zero)))", 0xc0000000},
        {"", "asuint((float)D(0x3ff00000, zero + 0x10000000))", 0x3f800000},
        {"", "asuint((float)D(0x3ff00000, zero + 0x30000000))", 0x3f800002},
        {"", "asuint((float)D(0x7fe00000, zero))", 0x7f800000},
        {"", "(int)D(0xbffe0000, zero)", ALL},
        {"", "(int)D(0x7ff00000, zero)", INT32_MAX},
        {"", "(int)D(0xc1f00000, zero)", 0x80000000},
        {"", "(int)" DOUBLE_NAN " + (uint)" DOUBLE_NAN, 0},
        {"", "(uint)D(0x41f00000, zero)", ALL},
        {"", "(uint)D(0xc0000000, zero)", 0},
        {"", "low((double)~zero)", 0xffe00000},
        {"", "high((double)(int)~zero)", 0xbff00000},
    };
    check_rules(rules, COUNT_OF(rules));
}

/* Each pixel counts itself before and after half of them are discarded. The triangle leaves out the first column, whose
 * pixels still run as helpers. Pixels that have been discarded go on, for the derivatives. */
static void helpers_and_discarded_pixels_write_nothing(IGNORED void **state) {
    uint32_t counts[5] = {0};
    ID3D11Resource *buffer =
        rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, counts, sizeof counts);
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, buffer, NULL);
    DO(OMSetRenderTargetsAndUnorderedAccessViews, 1, &canvas_view, NULL, 1, 1, &view, NULL);
    DO(RSSetViewports, 1, &(D3D11_VIEWPORT){1, 0, SIDE - 1, SIDE, 0, 1});
    DO(PSSetShader,
       rig_shader(
           "RWStructuredBuffer<uint> counts : register(u1); float4 main(float4 p : SV_Position) : SV_Target {"
           "    uint2 at = p.xy; InterlockedAdd(counts[0], 1); if (at.y & 1) discard; InterlockedAdd(counts[1], 1);"
           "    float product = at.x * at.y; if (at.y & 1) counts[4] = 1;"
           "    InterlockedAdd(counts[2], ddy_fine(product) == at.x && ddx_fine(product) == at.y);"
           "    InterlockedAdd(counts[3], ddy_coarse(product) == (at.x & ~1)); return 1; }",
           "ps_5_0"),
       NULL, 0);
    DO(Draw, 3, 0);
    rig_read(buffer, 0, 0, counts, sizeof counts);
    enum { PIXELS = SIDE * (SIDE - 1) };
    assert_memory_equal(counts, ((const uint32_t[]){PIXELS, PIXELS / 2, PIXELS / 2, PIXELS / 2, 0}), sizeof counts);
    assert_true(rig_pixel(canvas, 1, 0) == ALL && rig_pixel(canvas, 1, 1) == BLACK);
}

/* The count goes on past the end of an append buffer, and drives an indirect dispatch. */
static void a_full_append_buffer_keeps_counting(IGNORED void **state) {
    ID3D11Resource *list =
        bind_uav(0, DXGI_FORMAT_UNKNOWN, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED, 4, D3D11_BUFFER_UAV_FLAG_APPEND);
    ID3D11Buffer *arguments =
        rig_buffer(0, D3D11_RESOURCE_MISC_DRAWINDIRECT_ARGS, 0, (const uint32_t[]){9, 0, 2, 1}, 16);
    ID3D11UnorderedAccessView *view;
    DO(CSGetUnorderedAccessViews, 0, 1, &view);
    rig_keep(view);
    DO(CSSetShader,
       rig_shader("AppendStructuredBuffer<uint> list; [numthreads(5, 1, 1)]"
                  "void main(uint3 id : SV_DispatchThreadID) { list.Append(id.x); }",
                  "cs_5_0"),
       NULL, 0);
    DO(Dispatch, 7, 0, 1);
    DO(DispatchIndirect, arguments, 4);
    DO(Dispatch, 2, 1, 1);
    DO(CopyStructureCount, arguments, 4, view);
    DO(DispatchIndirect, arguments, 4);
    DO(CopyStructureCount, arguments, 0, view);

    uint32_t words[FIRST_WORD + WORDS + 1];
    rig_read(arguments, 0, 0, words, 8);
    assert_true(words[1] == 10 && words[0] == 10 + 10 * 2 * 5);
    rig_read(list, 0, 0, words, sizeof words);
    assert_memory_equal(words + 3, ((const uint32_t[]){103, 0, 1, 2, 3, 4, 5, 6, 7, 112}), 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(reads_outside_a_buffer_give_zero),
                                       RIG_TEST(sizes_are_those_of_the_views),
                                       RIG_TEST(writes_and_atomics_stay_inside_their_views),
                                       RIG_TEST(control_flow_tests_bits),
                                       RIG_TEST(doubles_keep_denormals_and_saturate_conversions),
                                       RIG_TEST(helpers_and_discarded_pixels_write_nothing),
                                       RIG_TEST(a_full_append_buffer_keeps_counting)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
