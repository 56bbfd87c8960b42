/* The D3DXMatrix functions. Matrices are stored by rows, and transform row vectors: v' = v * M. */
#include "d3dx9/math/lanes.h"

static const Float4 AXIS_X = {1, 0, 0, 0}, AXIS_Y = {0, 1, 0, 0}, AXIS_Z = {0, 0, 1, 0}, AXIS_W = {0, 0, 0, 1};

D3DXMATRIX *WINAPI D3DXMatrixTranspose(D3DXMATRIX *out, const D3DXMATRIX *matrix) {
    MatrixRows m = load_rows(matrix);
    return store_columns(out, m.row[0], m.row[1], m.row[2], m.row[3]);
}

D3DXMATRIX *WINAPI D3DXMatrixMultiply(D3DXMATRIX *out, const D3DXMATRIX *first, const D3DXMATRIX *second) {
    MatrixRows a = load_rows(first), b = load_rows(second);
    return store_rows(out, times_matrix(a.row[0], &b), times_matrix(a.row[1], &b), times_matrix(a.row[2], &b),
                      times_matrix(a.row[3], &b));
}

D3DXMATRIX *WINAPI D3DXMatrixMultiplyTranspose(D3DXMATRIX *out, const D3DXMATRIX *first, const D3DXMATRIX *second) {
    return D3DXMatrixTranspose(out, D3DXMatrixMultiply(out, first, second));
}

/* The four cofactors of one row of a 4 x 4 matrix, given the other three rows. For an odd row the caller negates them.
 * In lane i, FIRST, SECOND and THIRD pick the three columns that remain when column i is struck out. */
ALWAYS_INLINE Float4 cofactors(Float4 a, Float4 b, Float4 c) {
#define FIRST(v) __builtin_shufflevector(v, v, 1, 0, 0, 0)
#define SECOND(v) __builtin_shufflevector(v, v, 2, 2, 1, 1)
#define THIRD(v) __builtin_shufflevector(v, v, 3, 3, 3, 2)
    Float4 minors = FIRST(a) * (SECOND(b) * THIRD(c) - THIRD(b) * SECOND(c)) -
                    SECOND(a) * (FIRST(b) * THIRD(c) - THIRD(b) * FIRST(c)) +
                    THIRD(a) * (FIRST(b) * SECOND(c) - SECOND(b) * FIRST(c));
    return minors * (Float4){1, -1, 1, -1};
}

float WINAPI D3DXMatrixDeterminant(const D3DXMATRIX *matrix) {
    MatrixRows m = load_rows(matrix);
    return dot(m.row[0], cofactors(m.row[1], m.row[2], m.row[3]));
}

D3DXMATRIX *WINAPI D3DXMatrixInverse(D3DXMATRIX *out, float *determinant, const D3DXMATRIX *matrix) {
    MatrixRows m = load_rows(matrix);
    Float4 x = m.row[0], y = m.row[1], z = m.row[2], w = m.row[3], first = cofactors(y, z, w);
    float value = dot(x, first), scale = 1 / value;
    if (value == 0) return NULL;

    if (determinant) *determinant = value;
    return store_columns(out, first * scale, cofactors(x, z, w) * -scale, cofactors(w, x, y) * scale,
                         cofactors(z, x, y) * -scale);
}

D3DXMATRIX *WINAPI D3DXMatrixScaling(D3DXMATRIX *out, float x, float y, float z) {
    return store_rows(out, (Float4){x}, (Float4){0, y}, (Float4){0, 0, z}, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixTranslation(D3DXMATRIX *out, float x, float y, float z) {
    return store_rows(out, AXIS_X, AXIS_Y, AXIS_Z, (Float4){x, y, z, 1});
}

D3DXMATRIX *WINAPI D3DXMatrixRotationX(D3DXMATRIX *out, float angle) {
    float s = sinf(angle), c = cosf(angle);
    return store_rows(out, AXIS_X, (Float4){0, c, s}, (Float4){0, -s, c}, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixRotationY(D3DXMATRIX *out, float angle) {
    float s = sinf(angle), c = cosf(angle);
    return store_rows(out, (Float4){c, 0, -s}, AXIS_Y, (Float4){s, 0, c}, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixRotationZ(D3DXMATRIX *out, float angle) {
    float s = sinf(angle), c = cosf(angle);
    return store_rows(out, (Float4){c, s}, (Float4){-s, c}, AXIS_Z, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixRotationAxis(D3DXMATRIX *out, const D3DXVECTOR3 *axis, float angle) {
    float c = cosf(angle);
    Float4 n = normalise(LOAD(axis)), turn = n * sinf(angle), keep = n * (1 - c);
    return store_rows(out, keep * n[0] + (Float4){c, turn[2], -turn[1]}, keep * n[1] + (Float4){-turn[2], c, turn[0]},
                      keep * n[2] + (Float4){turn[1], -turn[0], c}, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixRotationQuaternion(D3DXMATRIX *out, const D3DXQUATERNION *rotation) {
    float x = rotation->x, y = rotation->y, z = rotation->z, w = rotation->w;
    return store_rows(out, (Float4){1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
                      (Float4){2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
                      (Float4){2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)}, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixRotationYawPitchRoll(D3DXMATRIX *out, float yaw, float pitch, float roll) {
    float sine = sinf(pitch), cosine = cosf(pitch), yaw_sine = sinf(yaw), yaw_cosine = cosf(yaw);
    Float4 right = {yaw_cosine, 0, -yaw_sine}, up = {sine * yaw_sine, cosine, sine * yaw_cosine};
    Float4 ahead = {cosine * yaw_sine, -sine, cosine * yaw_cosine};

    float roll_sine = sinf(roll), roll_cosine = cosf(roll);
    return store_rows(out, roll_cosine * right + roll_sine * up, roll_cosine * up - roll_sine * right, ahead, AXIS_W);
}

D3DXMATRIX *WINAPI D3DXMatrixReflect(D3DXMATRIX *out, const D3DXPLANE *plane) {
    D3DXPLANE unit;
    D3DXPlaneNormalize(&unit, plane);
    Float4 twice = 2 * load_floats(&unit, 3);
    return store_rows(out, AXIS_X - unit.a * twice, AXIS_Y - unit.b * twice, AXIS_Z - unit.c * twice,
                      AXIS_W - unit.d * twice);
}

D3DXMATRIX *WINAPI D3DXMatrixShadow(D3DXMATRIX *out, const D3DXVECTOR4 *light, const D3DXPLANE *plane) {
    D3DXPLANE unit;
    D3DXPlaneNormalize(&unit, plane);
    Float4 from = LOAD(light);
    float height = dot(LOAD(&unit), from);
    return store_rows(out, height * AXIS_X - unit.a * from, height * AXIS_Y - unit.b * from,
                      height * AXIS_Z - unit.c * from, height * AXIS_W - unit.d * from);
}

/* Appends the transform `step` to the matrix. The step is taken about `centre`, or the origin if that is null. */
static void append_about(D3DXMATRIX *matrix, const D3DXMATRIX *step, const D3DXVECTOR3 *centre) {
    Float4 shift = centre ? LOAD(centre) : (Float4){0};
    STORE(&matrix->m[3], LOAD(&matrix->m[3]) - shift);
    D3DXMatrixMultiply(matrix, matrix, step);
    STORE(&matrix->m[3], LOAD(&matrix->m[3]) + shift);
}

D3DXMATRIX *WINAPI D3DXMatrixTransformation(D3DXMATRIX *out, const D3DXVECTOR3 *scaling_centre,
                                            const D3DXQUATERNION *scaling_rotation, const D3DXVECTOR3 *scaling,
                                            const D3DXVECTOR3 *rotation_centre, const D3DXQUATERNION *rotation,
                                            const D3DXVECTOR3 *translation) {
    D3DXMATRIX all, step, axes;
    D3DXMatrixIdentity(&all);
    if (scaling) {
        D3DXMatrixScaling(&step, scaling->x, scaling->y, scaling->z);
        if (scaling_rotation) {
            D3DXMatrixMultiply(&step, &step, D3DXMatrixRotationQuaternion(&axes, scaling_rotation));
            D3DXMatrixMultiply(&step, D3DXMatrixTranspose(&axes, &axes), &step);
        }
        append_about(&all, &step, scaling_centre);
    }

    if (rotation) append_about(&all, D3DXMatrixRotationQuaternion(&step, rotation), rotation_centre);
    if (translation) STORE(&all.m[3], LOAD(&all.m[3]) + LOAD(translation));
    *out = all;
    return out;
}

D3DXMATRIX *WINAPI D3DXMatrixAffineTransformation(D3DXMATRIX *out, float scaling, const D3DXVECTOR3 *centre,
                                                  const D3DXQUATERNION *rotation, const D3DXVECTOR3 *translation) {
    return D3DXMatrixTransformation(out, NULL, NULL, &(D3DXVECTOR3){scaling, scaling, scaling}, centre, rotation,
                                    translation);
}

/* LIFT and ABOUT_Z turn an optional 2D vector and an angle into arguments for D3DXMatrixTransformation. */
#define LIFT(v, z) ((v) ? &(D3DXVECTOR3){(v)->x, (v)->y, z} : NULL)
#define ABOUT_Z(angle) ((angle) != 0 ? &(D3DXQUATERNION){0, 0, sinf((angle) / 2), cosf((angle) / 2)} : NULL)

D3DXMATRIX *WINAPI D3DXMatrixTransformation2D(D3DXMATRIX *out, const D3DXVECTOR2 *scaling_centre,
                                              float scaling_rotation, const D3DXVECTOR2 *scaling,
                                              const D3DXVECTOR2 *rotation_centre, float rotation,
                                              const D3DXVECTOR2 *translation) {
    return D3DXMatrixTransformation(out, LIFT(scaling_centre, 0), ABOUT_Z(scaling_rotation), LIFT(scaling, 1),
                                    LIFT(rotation_centre, 0), ABOUT_Z(rotation), LIFT(translation, 0));
}

D3DXMATRIX *WINAPI D3DXMatrixAffineTransformation2D(D3DXMATRIX *out, float scaling, const D3DXVECTOR2 *centre,
                                                    float rotation, const D3DXVECTOR2 *translation) {
    return D3DXMatrixTransformation2D(out, NULL, 0, &(D3DXVECTOR2){scaling, scaling}, centre, rotation, translation);
}

HRESULT WINAPI D3DXMatrixDecompose(D3DXVECTOR3 *scale, D3DXQUATERNION *rotation, D3DXVECTOR3 *translation,
                                   const D3DXMATRIX *matrix) {
    if (!scale || !rotation || !translation || !matrix) return INVALID_CALL("D3DXMatrixDecompose: an argument is null");

    Float4 axes[3], sizes = {0};
    for (int i = 0; i < 3; i++) {
        axes[i] = load_floats(matrix->m[i], 3);
        sizes[i] = sqrtf(dot(axes[i], axes[i]));
    }
    STORE(scale, sizes);
    STORE(translation, load_floats(matrix->m[3], 3));
    if (sizes[0] == 0 || sizes[1] == 0 || sizes[2] == 0)
        return LOG_FAILURE(LOG_INFO, D3DERR_INVALIDCALL, "D3DXMatrixDecompose: with a scale of 0 there is no rotation");

    D3DXMATRIX unit;
    D3DXQuaternionRotationMatrix(rotation,
                                 store_rows(&unit, axes[0] / sizes[0], axes[1] / sizes[1], axes[2] / sizes[2], AXIS_W));
    return S_OK;
}

/* The direction of z that a camera looks in. */
enum { LEFT_HANDED = 1, RIGHT_HANDED = -1 };

static D3DXMATRIX *look_at(D3DXMATRIX *out, const D3DXVECTOR3 *eye, const D3DXVECTOR3 *at, const D3DXVECTOR3 *up,
                           float handedness) {
    Float4 from = LOAD(eye), z = normalise(LOAD(at) - from) * handedness, x = cross(LOAD(up), z),
           y = normalise(cross(z, x));
    x = normalise(x);

    x[3] = -dot(x, from);
    y[3] = -dot(y, from);
    z[3] = -dot(z, from);
    return store_columns(out, x, y, z, AXIS_W);
}

static D3DXMATRIX *ortho(D3DXMATRIX *out, float left, float right, float bottom, float top, float z_near, float z_far,
                         float handedness) {
    /* Adding 0 turns the -0 of a centred view into +0. */
    return store_rows(out, (Float4){2 / (right - left)}, (Float4){0, 2 / (top - bottom)},
                      (Float4){0, 0, handedness / (z_far - z_near)},
                      (Float4){(left + right) / (left - right) + 0, (top + bottom) / (bottom - top) + 0,
                               z_near / (z_near - z_far), 1});
}

static D3DXMATRIX *perspective(D3DXMATRIX *out, float x_scale, float y_scale, float z_near, float z_far,
                               float handedness) {
    return store_rows(out, (Float4){x_scale}, (Float4){0, y_scale},
                      (Float4){0, 0, handedness * z_far / (z_far - z_near), handedness},
                      (Float4){0, 0, z_near * z_far / (z_near - z_far)});
}

#define DEFINE_CAMERAS(suffix, handedness) \
    D3DXMATRIX *WINAPI D3DXMatrixLookAt##suffix(D3DXMATRIX *out, const D3DXVECTOR3 *eye, const D3DXVECTOR3 *at, \
                                                const D3DXVECTOR3 *up) { \
        return look_at(out, eye, at, up, handedness); \
    } \
    D3DXMATRIX *WINAPI D3DXMatrixOrtho##suffix(D3DXMATRIX *out, float width, float height, float z_near, \
                                               float z_far) { \
        return ortho(out, -width / 2, width / 2, -height / 2, height / 2, z_near, z_far, handedness); \
    } \
    D3DXMATRIX *WINAPI D3DXMatrixOrthoOffCenter##suffix(D3DXMATRIX *out, float left, float right, float bottom, \
                                                        float top, float z_near, float z_far) { \
        return ortho(out, left, right, bottom, top, z_near, z_far, handedness); \
    } \
    D3DXMATRIX *WINAPI D3DXMatrixPerspective##suffix(D3DXMATRIX *out, float width, float height, float z_near, \
                                                     float z_far) { \
        return perspective(out, 2 * z_near / width, 2 * z_near / height, z_near, z_far, handedness); \
    } \
    D3DXMATRIX *WINAPI D3DXMatrixPerspectiveFov##suffix(D3DXMATRIX *out, float field, float aspect, float z_near, \
                                                        float z_far) { \
        float slope = tanf(field / 2); \
        return perspective(out, 1 / (aspect * slope), 1 / slope, z_near, z_far, handedness); \
    } \
    D3DXMATRIX *WINAPI D3DXMatrixPerspectiveOffCenter##suffix(D3DXMATRIX *out, float left, float right, float bottom, \
                                                              float top, float z_near, float z_far) { \
        D3DXMatrixPerspective##suffix(out, right - left, top - bottom, z_near, z_far); \
        out->_31 = (handedness) * (left + right) / (left - right); \
        out->_32 = (handedness) * (top + bottom) / (bottom - top); \
        return out; \
    }

DEFINE_CAMERAS(LH, LEFT_HANDED)
DEFINE_CAMERAS(RH, RIGHT_HANDED)
