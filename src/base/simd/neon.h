/* The primitives that base/simd.h lists, for NEON. Where its own instructions treat NaN or overflow otherwise than
 * x86's, these follow x86. */
#pragma once
#include <arm_neon.h>

ALWAYS_INLINE uint32_t v_bits(VInt mask) { return vaddvq_u32((uint32x4_t)((mask >> 31) & (VInt){1, 2, 4, 8})); }
ALWAYS_INLINE VFloat v_min(VFloat a, VFloat b) { return v_select(a < b, a, b); }
ALWAYS_INLINE VFloat v_max(VFloat a, VFloat b) { return v_select(a > b, a, b); }
ALWAYS_INLINE VInt v_are_ordered(VFloat a, VFloat b) { return (a >= b) | (a < b); }
ALWAYS_INLINE VFloat v_sqrt(VFloat a) { return (VFloat)vsqrtq_f32((float32x4_t)a); }
ALWAYS_INLINE VFloat v_round(VFloat a) { return (VFloat)vrndnq_f32((float32x4_t)a); }
ALWAYS_INLINE VFloat v_floor(VFloat a) { return (VFloat)vrndmq_f32((float32x4_t)a); }

ALWAYS_INLINE VInt v_round_to_int(VFloat a) {
    return v_choose(a < 0x1p31f, (VInt)vcvtnq_s32_f32((float32x4_t)a), v_int(INT32_MIN));
}

ALWAYS_INLINE VInt v_truncate(VFloat a) {
    return v_choose(a < 0x1p31f, (VInt)vcvtq_s32_f32((float32x4_t)a), v_int(INT32_MIN));
}

ALWAYS_INLINE VShort v_multiply_high(VShort a, VShort b) {
    uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    return (VShort)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)vmull_high_u16((uint16x8_t)a, (uint16x8_t)b));
}

ALWAYS_INLINE VUint v_pack_bytes(VInt a, VInt b, VInt c, VInt d) {
    uint16x8_t first = vqmovun_high_s32(vqmovun_s32((int32x4_t)a), (int32x4_t)b);
    uint16x8_t second = vqmovun_high_s32(vqmovun_s32((int32x4_t)c), (int32x4_t)d);
    Quad order = {0x0c080400, 0x0d090501, 0x0e0a0602, 0x0f0b0703};
    return (VUint)vqtbl1q_u8(vqmovn_high_u16(vqmovn_u16(first), second), (uint8x16_t)order);
}

/* Streaming stores are plain ones here: ARM cores bypass their caches by themselves when whole lines are written. */
ALWAYS_INLINE void v_stream(void *to, VUint v) { v_store(to, v); }
ALWAYS_INLINE void quad_stream(void *to, Quad quad) { quad_store(to, quad); }
ALWAYS_INLINE void v_finish_streaming(void) {}

#include "base/simd/one_quad.h"
