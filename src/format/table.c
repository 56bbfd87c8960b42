/* The layout of every format. */
#include "format/format.h"

// clang-format off
#define NO {CHANNEL_ABSENT, 0, 0}
#define ZERO {CHANNEL_ZERO, 0, 0}
#define UN(offset, bits) {CHANNEL_UNORM, offset, bits}
#define SN(offset, bits) {CHANNEL_SNORM, offset, bits}
#define US(offset, bits) {CHANNEL_USCALED, offset, bits}
#define SS(offset, bits) {CHANNEL_SSCALED, offset, bits}
#define UI(offset, bits) {CHANNEL_UINT, offset, bits}
#define FL(offset, bits) {CHANNEL_FLOAT, offset, bits}
#define HAS UN(0, 0)
#define PIXEL(name, bytes, ...) [FORMAT_##name] = {#name, bytes, 1, 1, false, {__VA_ARGS__}}
#define DEPTH(name, bytes, ...) [FORMAT_##name] = {#name, bytes, 1, 1, true, {__VA_ARGS__}}
#define BLOCK(name, bytes, width, height, ...) [FORMAT_##name] = {#name, bytes, width, height, false, {__VA_ARGS__}}

const FormatInfo format_table[FORMAT_COUNT] = {
    PIXEL(NONE,                  0, NO, NO, NO, NO),
    PIXEL(B8G8R8A8_UNORM,        4, UN(16, 8), UN(8, 8), UN(0, 8), UN(24, 8)),
    PIXEL(B8G8R8X8_UNORM,        4, UN(16, 8), UN(8, 8), UN(0, 8), NO),
    PIXEL(R8G8B8A8_UNORM,        4, UN(0, 8), UN(8, 8), UN(16, 8), UN(24, 8)),
    PIXEL(R8G8B8X8_UNORM,        4, UN(0, 8), UN(8, 8), UN(16, 8), NO),
    PIXEL(R8G8B8A8_SNORM,        4, SN(0, 8), SN(8, 8), SN(16, 8), SN(24, 8)),
    PIXEL(R8G8B8A8_USCALED,      4, US(0, 8), US(8, 8), US(16, 8), US(24, 8)),
    PIXEL(B8G8R8_UNORM,          3, UN(16, 8), UN(8, 8), UN(0, 8), NO),
    PIXEL(B5G6R5_UNORM,          2, UN(11, 5), UN(5, 6), UN(0, 5), NO),
    PIXEL(B5G5R5A1_UNORM,        2, UN(10, 5), UN(5, 5), UN(0, 5), UN(15, 1)),
    PIXEL(B5G5R5X1_UNORM,        2, UN(10, 5), UN(5, 5), UN(0, 5), NO),
    PIXEL(B4G4R4A4_UNORM,        2, UN(8, 4), UN(4, 4), UN(0, 4), UN(12, 4)),
    PIXEL(B4G4R4X4_UNORM,        2, UN(8, 4), UN(4, 4), UN(0, 4), NO),
    PIXEL(B2G3R3_UNORM,          1, UN(5, 3), UN(2, 3), UN(0, 2), NO),
    PIXEL(B2G3R3A8_UNORM,        2, UN(5, 3), UN(2, 3), UN(0, 2), UN(8, 8)),
    PIXEL(R10G10B10A2_UNORM,     4, UN(0, 10), UN(10, 10), UN(20, 10), UN(30, 2)),
    PIXEL(B10G10R10A2_UNORM,     4, UN(20, 10), UN(10, 10), UN(0, 10), UN(30, 2)),
    PIXEL(R10G10B10X2_USCALED,   4, US(0, 10), US(10, 10), US(20, 10), NO),
    PIXEL(R10G10B10X2_SNORM,     4, SN(0, 10), SN(10, 10), SN(20, 10), NO),
    PIXEL(A8_UNORM,              1, ZERO, ZERO, ZERO, UN(0, 8)),
    PIXEL(R8_UNORM,              1, UN(0, 8), NO, NO, NO),
    PIXEL(R8G8_UNORM,            2, UN(0, 8), UN(8, 8), NO, NO),
    PIXEL(R8G8_SNORM,            2, SN(0, 8), SN(8, 8), NO, NO),
    PIXEL(L8_UNORM,              1, UN(0, 8), UN(0, 8), UN(0, 8), NO),
    PIXEL(L8A8_UNORM,            2, UN(0, 8), UN(0, 8), UN(0, 8), UN(8, 8)),
    PIXEL(L4A4_UNORM,            1, UN(0, 4), UN(0, 4), UN(0, 4), UN(4, 4)),
    PIXEL(L16_UNORM,             2, UN(0, 16), UN(0, 16), UN(0, 16), NO),
    PIXEL(U5V5L6,                2, SN(0, 5), SN(5, 5), UN(10, 6), NO),
    PIXEL(U8V8L8X8,              4, SN(0, 8), SN(8, 8), UN(16, 8), NO),
    PIXEL(U10V10W10A2,           4, SN(0, 10), SN(10, 10), SN(20, 10), UN(30, 2)),
    PIXEL(R16G16_UNORM,          4, UN(0, 16), UN(16, 16), NO, NO),
    PIXEL(R16G16_SNORM,          4, SN(0, 16), SN(16, 16), NO, NO),
    PIXEL(R16G16_SSCALED,        4, SS(0, 16), SS(16, 16), NO, NO),
    PIXEL(R16G16B16A16_UNORM,    8, UN(0, 16), UN(16, 16), UN(32, 16), UN(48, 16)),
    PIXEL(R16G16B16A16_SNORM,    8, SN(0, 16), SN(16, 16), SN(32, 16), SN(48, 16)),
    PIXEL(R16G16B16A16_SSCALED,  8, SS(0, 16), SS(16, 16), SS(32, 16), SS(48, 16)),
    PIXEL(R16_FLOAT,             2, FL(0, 16), NO, NO, NO),
    PIXEL(R16G16_FLOAT,          4, FL(0, 16), FL(16, 16), NO, NO),
    PIXEL(R16G16B16A16_FLOAT,    8, FL(0, 16), FL(16, 16), FL(32, 16), FL(48, 16)),
    PIXEL(R32_FLOAT,             4, FL(0, 32), NO, NO, NO),
    PIXEL(R32G32_FLOAT,          8, FL(0, 32), FL(32, 32), NO, NO),
    PIXEL(R32G32B32_FLOAT,      12, FL(0, 32), FL(32, 32), FL(64, 32), NO),
    PIXEL(R32G32B32A32_FLOAT,   16, FL(0, 32), FL(32, 32), FL(64, 32), FL(96, 32)),
    DEPTH(D16_UNORM,             2, UN(0, 16), NO, NO, NO),
    DEPTH(D24_UNORM_X8,          4, UN(0, 24), NO, NO, NO),
    DEPTH(D24_UNORM_S8_UINT,     4, UN(0, 24), UI(24, 8), NO, NO),
    DEPTH(D32_FLOAT,             4, FL(0, 32), NO, NO, NO),
    BLOCK(BC1,                   8, 4, 4, HAS, HAS, HAS, HAS),
    BLOCK(BC2,                  16, 4, 4, HAS, HAS, HAS, HAS),
    BLOCK(BC3,                  16, 4, 4, HAS, HAS, HAS, HAS),
    BLOCK(BC4_UNORM,             8, 4, 4, HAS, NO, NO, NO),
    BLOCK(BC5_UNORM,            16, 4, 4, HAS, HAS, NO, NO),
    BLOCK(ATI2,                 16, 4, 4, HAS, HAS, NO, NO),
    BLOCK(YUY2,                  4, 2, 1, HAS, HAS, HAS, NO),
    BLOCK(UYVY,                  4, 2, 1, HAS, HAS, HAS, NO),
    BLOCK(R8G8_B8G8,             4, 2, 1, HAS, HAS, HAS, NO),
    BLOCK(G8R8_G8B8,             4, 2, 1, HAS, HAS, HAS, NO),
};
// clang-format on
