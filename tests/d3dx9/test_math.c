/* D3DX math, by identities that tie each call to another, and by values that can be checked on paper. */
#include "common.h"

static D3DXVECTOR3 random_vector(void) { return (D3DXVECTOR3){random_float(), random_float(), random_float()}; }

static D3DXVECTOR3 random_direction(void) {
    D3DXVECTOR3 v = random_vector();
    return *D3DXVec3Normalize(&v, &v);
}

TEST(vectors_stand_on_the_left) {
    D3DXMATRIX turn, move;
    D3DXVECTOR3 v = {1, 0, 0};
    D3DXMatrixMultiply(&turn, D3DXMatrixRotationZ(&turn, D3DX_PI / 2), D3DXMatrixTranslation(&move, 5, 6, 7));
    D3DXVec3TransformCoord(&v, &v, &turn);
    assert_near(v, (D3DXVECTOR3){5, 7, 7});
    assert_true(D3DXMatrixTranspose(&move, &move)->_24 == 6);
}

TEST(an_inverse_undoes_its_matrix) {
    D3DXMATRIX m, inverse, identity;
    float determinant;
    for (int i = 0; i < 16; i++) m.m[i / 4][i % 4] = random_float() + (i % 5 ? 0.f : 2.f);
    assert_non_null(D3DXMatrixInverse(&inverse, &determinant, &m));
    assert_near(determinant, (float){1 / D3DXMatrixDeterminant(&inverse)});
    D3DXMatrixMultiply(&m, &m, &inverse);
    assert_near(m, *D3DXMatrixIdentity(&identity));
    assert_null(D3DXMatrixInverse(&inverse, NULL, D3DXMatrixScaling(&m, 1, 0, 1)));
}

TEST(quaternions_agree_with_matrices) {
    for (int i = 0; i < 100; i++) {
        D3DXVECTOR3 axis = random_vector(), angles = random_vector(), scale, place;
        D3DXQUATERNION a, b, found;
        D3DXMATRIX first, second, both;
        D3DXQuaternionRotationAxis(&a, &axis, angles.x * 3);
        D3DXQuaternionRotationYawPitchRoll(&b, angles.x, angles.y, angles.z);
        D3DXMatrixRotationYawPitchRoll(&second, angles.x, angles.y, angles.z);
        D3DXMatrixMultiply(&first, D3DXMatrixRotationAxis(&first, &axis, angles.x * 3), &second);
        D3DXMatrixRotationQuaternion(&both, D3DXQuaternionMultiply(&a, &a, &b));
        assert_near(both, first);
        D3DXMatrixTransformation(&both, NULL, NULL, &(D3DXVECTOR3){2, 3, 4}, NULL, &a, &axis);
        assert_ok(D3DXMatrixDecompose(&scale, &found, &place, &both));
        assert_near(scale, (D3DXVECTOR3){2, 3, 4});
        assert_near(place, axis);
        assert_true(fabsf(D3DXQuaternionDot(&found, &a)) > 0.9999f);
        D3DXQuaternionSlerp(&b, D3DXQuaternionIdentity(&b), D3DXQuaternionRotationAxis(&a, &axis, 2), 0.25f);
        assert_near(b, *D3DXQuaternionRotationAxis(&a, &axis, 0.5f));
    }
}

TEST(cameras_of_either_hand_project_and_unproject) {
    D3DVIEWPORT9 viewport = {10, 20, 200, 100, 0, 1};
    for (int right = 0; right < 2; right++) {
        D3DXMATRIX view, lens;
        D3DXVECTOR3 eye = {0, 0, right ? 2 : -2}, points[2] = {{0, 0, 0}, {4, 2, 0}}, pixels[2], back;
        (right ? D3DXMatrixLookAtRH : D3DXMatrixLookAtLH)(&view, &eye, points, &(D3DXVECTOR3){0, 1, 0});
        (right ? D3DXMatrixPerspectiveFovRH : D3DXMatrixPerspectiveFovLH)(&lens, D3DX_PI / 2, 2, 1, 3);
        D3DXVec3ProjectArray(pixels, sizeof *pixels, points, sizeof *points, &viewport, &lens, &view, NULL, 2);
        assert_near(pixels, (float[]){110, 70, 0.75f, 210, 20, 0.75f});
        D3DXVec3Unproject(&back, &pixels[1], &viewport, &lens, &view, NULL);
        assert_near(back, points[1]);
    }
}

TEST(arrays_leave_the_gaps_alone) {
    float vertices[] = {1, 2, 3, -1, 4, 5, 6, -1};
    D3DXMATRIX m;
    D3DXVec3TransformNormalArray((D3DXVECTOR3 *)vertices, 16, (D3DXVECTOR3 *)vertices, 16,
                                 D3DXMatrixScaling(&m, 2, 2, 2), 2);
    assert_near(vertices, (float[]){2, 4, 6, -1, 8, 10, 12, -1});
}

TEST(planes_mirror_and_catch_shadows) {
    D3DXPLANE floor;
    D3DXMATRIX m;
    D3DXVECTOR3 point = {1, 3, 0}, result;
    D3DXPlaneFromPoints(&floor, &(D3DXVECTOR3){0, 1, 0}, &(D3DXVECTOR3){0, 1, 2}, &(D3DXVECTOR3){2, 1, 0});
    assert_near(floor, (D3DXPLANE){0, 1, 0, -1});
    D3DXVec3TransformCoord(&result, &point, D3DXMatrixReflect(&m, &floor));
    assert_near(result, (D3DXVECTOR3){1, -1, 0});
    D3DXVec3TransformCoord(&result, &point, D3DXMatrixShadow(&m, &(D3DXVECTOR4){0, 5, 0, 1}, &floor));
    assert_near(result, (D3DXVECTOR3){2, 1, 0});
}

TEST(halves_have_no_infinity) {
    float values[] = {1, -0x1p-24f, 80000, INFINITY};
    D3DXFLOAT16 halves[4];
    D3DXFloat32To16Array(halves, values, 4);
    assert_memory_equal(halves, ((uint16_t[]){0x3c00, 0x8001, 0x7ce2, 0x7fff}), sizeof halves);
    assert_memory_equal(D3DXFloat16To32Array(values, halves, 4), ((float[]){1, -0x1p-24f, 80000, 131008}),
                        sizeof values);
}

TEST(harmonics_turn_with_their_direction) {
    D3DXVECTOR3 direction = random_direction(), axis = random_vector();
    D3DXMATRIX turn;
    float before[36], turned[36], expected[36];
    D3DXSHEvalDirection(before, 6, &direction);
    D3DXSHRotate(turned, 6, D3DXMatrixRotationAxis(&turn, &axis, 1), before);
    D3DXSHEvalDirection(expected, 6, D3DXVec3TransformNormal(&direction, &direction, &turn));
    assert_near(turned, expected);
    D3DXSHRotate(expected, 6, D3DXMatrixRotationZ(&turn, 1), before);
    D3DXSHRotateZ(turned, 6, 1, before);
    assert_near(turned, expected);
}

TEST(a_product_of_harmonics_is_the_product_of_their_values) {
    float f[16] = {0}, g[16] = {0}, product[16], at[16];
    for (int i = 0; i < 9; i++) f[i] = random_float(), g[i % 4] = random_float();
    D3DXVECTOR3 direction = random_direction();
    D3DXSHEvalDirection(at, 4, &direction);
    float value = D3DXSHDot(4, D3DXSHMultiply4(product, f, g), at);
    assert_near(value, (float){D3DXSHDot(4, f, at) * D3DXSHDot(4, g, at)});
}

TEST(the_stack_grows_and_keeps_its_bottom) {
    ID3DXMatrixStack *stack;
    assert_ok(D3DXCreateMatrixStack(0, &stack));
    for (int i = 0; i < 100; i++) assert_ok(CALL(stack, Push) | CALL(stack, Translate, 1, 0, 0));
    assert_ok(CALL(stack, ScaleLocal, 2, 2, 2));
    assert_true(CALL(stack, GetTop)->_41 == 100);
    for (int i = 0; i < 101; i++) assert_ok(CALL(stack, Pop));
    assert_true(D3DXMatrixIsIdentity(CALL(stack, GetTop)));
    assert_int_equal(CALL(stack, Release), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vectors_stand_on_the_left),
        cmocka_unit_test(an_inverse_undoes_its_matrix),
        cmocka_unit_test(quaternions_agree_with_matrices),
        cmocka_unit_test(cameras_of_either_hand_project_and_unproject),
        cmocka_unit_test(arrays_leave_the_gaps_alone),
        cmocka_unit_test(planes_mirror_and_catch_shadows),
        cmocka_unit_test(halves_have_no_infinity),
        cmocka_unit_test(harmonics_turn_with_their_direction),
        cmocka_unit_test(a_product_of_harmonics_is_the_product_of_their_values),
        cmocka_unit_test(the_stack_grows_and_keeps_its_bottom),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
