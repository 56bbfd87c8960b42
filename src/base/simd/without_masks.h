/* The primitives that instruction sets without mask registers share. */
#pragma once

ALWAYS_INLINE VInt v_mask(uint32_t bits) {
    VUint lane_bits = v_uint(1) << (VUint)V_LANE_NUMBERS;
    return (v_uint(bits) & lane_bits) == lane_bits;
}
