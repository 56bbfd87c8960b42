/* Random transforms of the kinds that programs use are never taken for transposed ones, and their transposes are. */
#include "base/macros.h"
#include "inspect/matrix_shape.h"
#include <d3dx9.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ROUNDS = 200000 };

static uint64_t seed = 1;

static uint32_t pick(uint32_t count) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(seed >> 33) % count;
}

static float between(float low, float high) { return low + (high - low) * (float)pick(1 << 20) / (1 << 20); }

/* Programs are full of round numbers, and those make the coincidences. */
static float some_size(void) {
    static const float round_sizes[] = {0.1f, 0.5f, 1, 1, 2, 5, 10, 100};
    return pick(2) ? round_sizes[pick(COUNT_OF(round_sizes))] : powf(10, between(-1.5f, 2.5f));
}

static float some_coordinate(void) { return pick(2) ? 0 : pick(2) ? some_size() : -some_size(); }

static D3DXMATRIX times(D3DXMATRIX left, D3DXMATRIX right) { return *D3DXMatrixMultiply(&left, &left, &right); }

static D3DXMATRIX some_rigid_motion(void) {
    D3DXMATRIX rotation, translation;
    D3DXMatrixIdentity(&rotation);
    if (pick(2)) D3DXMatrixRotationYawPitchRoll(&rotation, between(-3, 3), pick(2) ? 0 : between(-3, 3), 0);
    D3DXMatrixTranslation(&translation, some_coordinate(), some_coordinate(), some_coordinate());
    return times(rotation, translation);
}

static D3DXMATRIX some_world(void) {
    D3DXMATRIX scaling;
    float size = pick(2) ? 1 : some_size();
    D3DXMatrixScaling(&scaling, size, pick(4) ? size : some_size(), pick(4) ? size : some_size());
    return times(scaling, some_rigid_motion());
}

/* Left- or right-handed, centred or not, with forward or reversed depth. */
static D3DXMATRIX some_perspective(void) {
    D3DXMATRIX projection;
    float near_z = some_size(), far_z = near_z * powf(10, between(1, 4));
    bool is_reversed = pick(4) == 0;
    (pick(2) ? D3DXMatrixPerspectiveFovLH : D3DXMatrixPerspectiveFovRH)(
        &projection, between(0.3f, 2), between(0.5f, 2), is_reversed ? far_z : near_z, is_reversed ? near_z : far_z);
    if (pick(4) == 0) projection._31 = between(-1, 1);
    return projection;
}

static D3DXMATRIX some_orthographic(void) {
    D3DXMATRIX projection;
    float left = some_coordinate(), top = some_coordinate(), near_z = some_coordinate();
    return *D3DXMatrixOrthoOffCenterLH(&projection, left, left + some_size(), top + some_size(), top, near_z,
                                       near_z + some_size());
}

static D3DXMATRIX some_transform(void) {
    switch (pick(6)) {
    case 0: return some_world();
    case 1: return some_perspective();
    case 2: return times(some_rigid_motion(), some_perspective());
    case 3: return times(some_world(), some_orthographic());
    default: return times(times(some_world(), some_rigid_motion()), some_perspective());
    }
}

static MatrixShape shape_of(D3DXMATRIX transform, bool transposes) {
    InspectMatrix matrix;
    memcpy(&matrix, &transform, sizeof matrix);
    if (transposes) matrix = matrix_transposed(&matrix);
    return matrix_shape(&matrix);
}

static void assert_plausible(D3DXMATRIX matrix) {
    if (shape_of(matrix, false) == MATRIX_PLAUSIBLE) return;
    for (int row = 0; row < 4; row++)
        print_error("%g %g %g %g\n", matrix.m[row][0], matrix.m[row][1], matrix.m[row][2], matrix.m[row][3]);
    fail();
}

static void right_transforms_are_plausible(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) assert_plausible(some_transform());
}

static void planar_shadows_are_plausible(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        D3DXVECTOR4 light = {some_coordinate(), some_size(), some_coordinate(), (float)pick(2)};
        D3DXMATRIX shadow;
        D3DXMatrixShadow(&shadow, &light, &(D3DXPLANE){0, 1, 0, some_coordinate()});
        assert_plausible(pick(2) ? shadow : times(some_rigid_motion(), shadow));
    }
}

/* The rest are ambiguous: with the camera on the z axis, some projections are others' transposes. */
static void nearly_all_transposes_are_found(void **state) {
    (void)state;
    int tried = 0, found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        D3DXMATRIX transform = some_transform();
        bool is_linear = transform._41 == 0 && transform._42 == 0 && transform._43 == 0;
        tried += !is_linear;
        found += !is_linear && shape_of(transform, true) != MATRIX_PLAUSIBLE;
    }
    assert_true(found > tried / 100 * 99);
}

static void numbers_that_are_not_finite_are_no_mistake(void **state) {
    (void)state;
    D3DXMATRIX matrix;
    for (int i = 0; i < 16; i++) matrix.m[i / 4][i % 4] = i % 3 ? NAN : INFINITY;
    assert_plausible(matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_transforms_are_plausible),
        cmocka_unit_test(planar_shadows_are_plausible),
        cmocka_unit_test(nearly_all_transposes_are_found),
        cmocka_unit_test(numbers_that_are_not_finite_are_no_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
