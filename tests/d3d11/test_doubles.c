/* Double precision, from HLSL to a buffer, against the C library's. */
#include "rig.h"
#include <math.h>

enum { COUNT = 500 };

typedef struct {
    float narrow;
    double a, b, c;
    int32_t whole;
} Record;

static const char source[] =
    "struct Record { float narrow; double3 x; int whole; }; RWStructuredBuffer<Record> records;"
    "float unused; double scale;"
    "[numthreads(50, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {"
    "    Record r = records[id.x];"
    "    r.x = double3(fma(r.x.x, r.x.y, r.x.z), r.x.x / r.x.y - abs(r.x.z), max(r.x.x, r.narrow) * scale);"
    "    r.narrow = r.x.y; r.whole = r.x.x < r.x.y ? r.x.x * r.whole : -1;"
    "    records[id.x] = r; }";

static double some_double(uint64_t *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    return (double)(*seed >> 11) * 0x1p-50 - 4;
}

static void a_compute_shader_keeps_every_bit(__attribute__((unused)) void **state) {
    static Record given[COUNT], got[COUNT];
    const double constants[2] = {0, 0x1p-1040}; /* Its products are denormal. */
    uint64_t seed = 1;
    for (uint32_t i = 0; i < COUNT; i++) {
        double a = some_double(&seed), b = some_double(&seed);
        given[i] = (Record){(float)some_double(&seed), a, b, i % 2 ? -a * b : some_double(&seed), (int32_t)i};
    }
    ID3D11Resource *records = rig_buffer(D3D11_BIND_UNORDERED_ACCESS, D3D11_RESOURCE_MISC_BUFFER_STRUCTURED,
                                         sizeof *given, given, sizeof given);
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, constants, sizeof constants);
    ID3D11UnorderedAccessView *view;
    MAKE(UnorderedAccessView, &view, records, NULL);
    DO(CSSetShader, rig_shader(source, "cs_5_0"), NULL, 0);
    DO(CSSetConstantBuffers, 0, 1, &buffer);
    DO(CSSetUnorderedAccessViews, 0, 1, &view, NULL);
    DO(Dispatch, COUNT / 50, 1, 1);
    rig_read(records, 0, 0, got, sizeof got);
    for (uint32_t i = 0; i < COUNT; i++) {
        const Record *r = &given[i];
        double a = fma(r->a, r->b, r->c), b = r->a / r->b - fabs(r->c),
               c = fmax(r->a, (double)r->narrow) * constants[1];
        assert_true(got[i].a == a && got[i].b == b && got[i].c == c && c != 0 && got[i].narrow == (float)b);
        assert_int_equal(got[i].whole, a < b ? (int32_t)(a * r->whole) : -1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(a_compute_shader_keeps_every_bit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
