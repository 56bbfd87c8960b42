/* The D3DXQuaternion functions. As with matrices, the product a * b is the rotation a followed by the rotation b. */
#include "d3dx9/math/lanes.h"

typedef D3DXQUATERNION Quaternion;

static Float4 multiply(Float4 a, Float4 b) {
    return b[3] * a + b[0] * (Float4){a[3], -a[2], a[1], -a[0]} + b[1] * (Float4){a[2], a[3], -a[0], -a[1]} +
           b[2] * (Float4){-a[1], a[0], a[3], -a[2]};
}

static Float4 invert(Float4 q) { return q * (Float4){-1, -1, -1, 1} / dot(q, q); }

static Float4 exponential(Float4 q) {
    q[3] = 0;
    float angle = sqrtf(dot(q, q));
    if (angle != 0) q = sinf(angle) * q / angle;
    q[3] = cosf(angle);
    return q;
}

static Float4 logarithm(Float4 q) {
    float w = q[3];
    if (w < 1 && w != -1) q *= acosf(w) / sqrtf(1 - w * w);
    q[3] = 0;
    return q;
}

static Float4 slerp(Float4 from, Float4 to, float t) {
    float cosine = dot(from, to), rest = 1 - t;
    if (cosine < 0) {
        to = -to;
        cosine = -cosine;
    }

    /* Between rotations that are nearly the same the sine is close to 0, so those are interpolated linearly. */
    if (1 - cosine > 0.001f) {
        float angle = acosf(cosine), sine = sinf(angle);
        rest = sinf(angle * rest) / sine;
        t = sinf(angle * t) / sine;
    }
    return rest * from + t * to;
}

Quaternion *WINAPI D3DXQuaternionMultiply(Quaternion *out, const Quaternion *a, const Quaternion *b) {
    return STORE(out, multiply(LOAD(a), LOAD(b)));
}

Quaternion *WINAPI D3DXQuaternionInverse(Quaternion *out, const Quaternion *q) { return STORE(out, invert(LOAD(q))); }
Quaternion *WINAPI D3DXQuaternionExp(Quaternion *out, const Quaternion *q) { return STORE(out, exponential(LOAD(q))); }
Quaternion *WINAPI D3DXQuaternionLn(Quaternion *out, const Quaternion *q) { return STORE(out, logarithm(LOAD(q))); }
Quaternion *WINAPI D3DXQuaternionNormalize(Quaternion *out, const Quaternion *q) {
    return STORE(out, normalise(LOAD(q)));
}

Quaternion *WINAPI D3DXQuaternionSlerp(Quaternion *out, const Quaternion *from, const Quaternion *to, float t) {
    return STORE(out, slerp(LOAD(from), LOAD(to), t));
}

Quaternion *WINAPI D3DXQuaternionBaryCentric(Quaternion *out, const Quaternion *a, const Quaternion *b,
                                             const Quaternion *c, float f, float g) {
    float sum = f + g;
    if (sum == 0) return STORE(out, LOAD(a));
    return STORE(out, slerp(slerp(LOAD(a), LOAD(b), sum), slerp(LOAD(a), LOAD(c), sum), g / sum));
}

Quaternion *WINAPI D3DXQuaternionSquad(Quaternion *out, const Quaternion *from, const Quaternion *a,
                                       const Quaternion *b, const Quaternion *to, float t) {
    return STORE(out, slerp(slerp(LOAD(from), LOAD(to), t), slerp(LOAD(a), LOAD(b), t), 2 * t * (1 - t)));
}

/* Returns whichever of q and -q, which are the same rotation, is nearer to `other`. */
static Float4 nearest_to(Float4 q, Float4 other) { return dot(q, other) < 0 ? -q : q; }

static Float4 squad_control(Float4 before, Float4 q, Float4 after) {
    Float4 inverse = invert(q);
    return multiply(q,
                    exponential(-0.25f * (logarithm(multiply(inverse, before)) + logarithm(multiply(inverse, after)))));
}

void WINAPI D3DXQuaternionSquadSetup(Quaternion *a, Quaternion *b, Quaternion *c, const Quaternion *q0,
                                     const Quaternion *q1, const Quaternion *q2, const Quaternion *q3) {
    Float4 from = LOAD(q1), before = nearest_to(LOAD(q0), from), to = nearest_to(LOAD(q2), from);
    Float4 after = nearest_to(LOAD(q3), to);
    STORE(a, squad_control(before, from, to));
    STORE(b, squad_control(from, to, after));
    STORE(c, to);
}

Quaternion *WINAPI D3DXQuaternionRotationAxis(Quaternion *out, const D3DXVECTOR3 *axis, float angle) {
    Float4 q = normalise(LOAD(axis)) * sinf(angle / 2);
    q[3] = cosf(angle / 2);
    return STORE(out, q);
}

Quaternion *WINAPI D3DXQuaternionRotationYawPitchRoll(Quaternion *out, float yaw, float pitch, float roll) {
    Float4 about_x = {sinf(pitch / 2), 0, 0, cosf(pitch / 2)}, about_y = {0, sinf(yaw / 2), 0, cosf(yaw / 2)};
    return STORE(out, multiply((Float4){0, 0, sinf(roll / 2), cosf(roll / 2)}, multiply(about_x, about_y)));
}

/* Finds one component of the quaternion from the matrix's diagonal, and the rest by dividing by that one. A large
 * component is chosen, for precision. */
Quaternion *WINAPI D3DXQuaternionRotationMatrix(Quaternion *out, const D3DXMATRIX *matrix) {
    const float(*m)[4] = matrix->m;
    float trace = m[0][0] + m[1][1] + m[2][2] + 1;
    if (trace > 1) {
        float s = 2 * sqrtf(trace);
        *out = (Quaternion){(m[1][2] - m[2][1]) / s, (m[2][0] - m[0][2]) / s, (m[0][1] - m[1][0]) / s, s / 4};
        return out;
    }

    int i = m[1][1] > m[0][0];
    if (m[2][2] > m[i][i]) i = 2;
    int j = (i + 1) % 3, k = (i + 2) % 3;
    float s = 2 * sqrtf(1 + m[i][i] - m[j][j] - m[k][k]);
    Float4 q = {0, 0, 0, (m[j][k] - m[k][j]) / s};
    q[i] = s / 4;
    q[j] = (m[i][j] + m[j][i]) / s;
    q[k] = (m[i][k] + m[k][i]) / s;
    return STORE(out, q);
}

void WINAPI D3DXQuaternionToAxisAngle(const Quaternion *q, D3DXVECTOR3 *axis, float *angle) {
    if (axis) STORE(axis, LOAD(q));
    if (angle) *angle = 2 * acosf(q->w);
}
