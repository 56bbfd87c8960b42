/* The primitives that AVX2 and AVX-512 both build from shuffle_bytes, in which a byte index of 0x80 gives zero. */
#pragma once

ALWAYS_INLINE VShort v_twice(VInt v) {
    return (VShort)shuffle_bytes((VUint)v, 0x80008000 + (Quad){0, 4, 8, 12} * 0x00010001);
}
ALWAYS_INLINE VShort v_twice_high(VInt v) {
    return (VShort)shuffle_bytes((VUint)v, 0x00800080 + (Quad){0, 4, 8, 12} * 0x01000100);
}
