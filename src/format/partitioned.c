/* The tables of BC6H and BC7, which are those of the Direct3D 11.3 functional specification, section 19.5. */
#include "format/partitioned.h"

/* clang-format off */
#define NONE BC_NO_ANCHOR
const BcPartition bc_partitions[2][64] = {
    {{0xcccc, 0, {15, NONE}}, {0x8888, 0, {15, NONE}}, {0xeeee, 0, {15, NONE}}, {0xecc8, 0, {15, NONE}},
     {0xc880, 0, {15, NONE}}, {0xfeec, 0, {15, NONE}}, {0xfec8, 0, {15, NONE}}, {0xec80, 0, {15, NONE}},
     {0xc800, 0, {15, NONE}}, {0xffec, 0, {15, NONE}}, {0xfe80, 0, {15, NONE}}, {0xe800, 0, {15, NONE}},
     {0xffe8, 0, {15, NONE}}, {0xff00, 0, {15, NONE}}, {0xfff0, 0, {15, NONE}}, {0xf000, 0, {15, NONE}},
     {0xf710, 0, {15, NONE}}, {0x008e, 0, {2, NONE}}, {0x7100, 0, {8, NONE}}, {0x08ce, 0, {2, NONE}},
     {0x008c, 0, {2, NONE}}, {0x7310, 0, {8, NONE}}, {0x3100, 0, {8, NONE}}, {0x8cce, 0, {15, NONE}},
     {0x088c, 0, {2, NONE}}, {0x3110, 0, {8, NONE}}, {0x6666, 0, {2, NONE}}, {0x366c, 0, {2, NONE}},
     {0x17e8, 0, {8, NONE}}, {0x0ff0, 0, {8, NONE}}, {0x718e, 0, {2, NONE}}, {0x399c, 0, {2, NONE}},
     {0xaaaa, 0, {15, NONE}}, {0xf0f0, 0, {15, NONE}}, {0x5a5a, 0, {6, NONE}}, {0x33cc, 0, {8, NONE}},
     {0x3c3c, 0, {2, NONE}}, {0x55aa, 0, {8, NONE}}, {0x9696, 0, {15, NONE}}, {0xa55a, 0, {15, NONE}},
     {0x73ce, 0, {2, NONE}}, {0x13c8, 0, {8, NONE}}, {0x324c, 0, {2, NONE}}, {0x3bdc, 0, {2, NONE}},
     {0x6996, 0, {2, NONE}}, {0xc33c, 0, {15, NONE}}, {0x9966, 0, {15, NONE}}, {0x0660, 0, {6, NONE}},
     {0x0272, 0, {6, NONE}}, {0x04e4, 0, {2, NONE}}, {0x4e40, 0, {6, NONE}}, {0x2720, 0, {8, NONE}},
     {0xc936, 0, {15, NONE}}, {0x936c, 0, {15, NONE}}, {0x39c6, 0, {2, NONE}}, {0x639c, 0, {2, NONE}},
     {0x9336, 0, {15, NONE}}, {0x9cc6, 0, {15, NONE}}, {0x817e, 0, {15, NONE}}, {0xe718, 0, {15, NONE}},
     {0xccf0, 0, {15, NONE}}, {0x0fcc, 0, {2, NONE}}, {0x7744, 0, {2, NONE}}, {0xee22, 0, {15, NONE}}},
    {{0x08cc, 0xf600, {3, 15}}, {0x8cc8, 0x7300, {3, 8}}, {0xcc80, 0x3310, {8, 15}}, {0xec00, 0x00ce, {3, 15}},
     {0x3300, 0xcc00, {8, 15}}, {0x00cc, 0xcc00, {3, 15}}, {0xff00, 0x00cc, {3, 15}}, {0xcccc, 0x3300, {8, 15}},
     {0x0f00, 0xf000, {8, 15}}, {0x0ff0, 0xf000, {8, 15}}, {0x00f0, 0xff00, {6, 15}}, {0x4444, 0x8888, {6, 15}},
     {0x6666, 0x8888, {6, 15}}, {0x2222, 0xcccc, {5, 15}}, {0x136c, 0xec80, {3, 15}}, {0x008c, 0x7310, {3, 8}},
     {0x36c8, 0xc800, {3, 15}}, {0x08ce, 0x3100, {3, 8}}, {0x3330, 0xccc0, {8, 15}}, {0xf000, 0x0ccc, {3, 15}},
     {0x00ee, 0xee00, {3, 15}}, {0x8888, 0x7700, {3, 8}}, {0x22c0, 0xcc00, {6, 15}}, {0x4430, 0x3300, {8, 10}},
     {0x0c22, 0x00cc, {3, 5}}, {0x0344, 0xfc88, {8, 15}}, {0x6996, 0x0660, {6, 8}}, {0x9960, 0x6600, {6, 10}},
     {0x0330, 0xc88c, {8, 15}}, {0x0066, 0xf900, {5, 15}}, {0xc22c, 0x0cc0, {10, 15}}, {0x8c00, 0x7310, {8, 15}},
     {0x1300, 0xec80, {8, 15}}, {0xc400, 0x08ce, {3, 15}}, {0x004c, 0xec80, {3, 15}}, {0x2222, 0x4444, {5, 10}},
     {0x00f0, 0x0f00, {6, 10}}, {0x2492, 0x4924, {8, 10}}, {0x2942, 0x4294, {8, 9}}, {0xc30c, 0x0c30, {10, 15}},
     {0xc03c, 0x03c0, {6, 15}}, {0x00aa, 0xff00, {3, 15}}, {0xaa00, 0x5500, {8, 15}}, {0x3030, 0xcccc, {5, 15}},
     {0xc0c0, 0x0c0c, {3, 15}}, {0x9090, 0x6666, {6, 15}}, {0xa00a, 0x0ff0, {6, 15}}, {0xaaa0, 0x5550, {8, 15}},
     {0x0aaa, 0xf000, {3, 15}}, {0xe0e0, 0x0e0e, {3, 15}}, {0x7070, 0x8888, {5, 15}}, {0x6660, 0x9990, {5, 15}},
     {0x0ee0, 0xe00e, {5, 15}}, {0x0770, 0x8888, {8, 15}}, {0x0666, 0xf000, {5, 15}}, {0x6600, 0x9900, {10, 15}},
     {0x0066, 0xff00, {5, 15}}, {0x0cc0, 0xc00c, {10, 15}}, {0x0330, 0xcccc, {8, 15}}, {0x6000, 0x9000, {13, 15}},
     {0x8080, 0x0808, {3, 15}}, {0x1010, 0xeeee, {12, 15}}, {0x000a, 0xfff0, {3, 15}}, {0x08ce, 0x7310, {3, 8}}}};
/* clang-format on */

const Bc7Mode bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 3, 0}, {2, 6, 0, 0, 6, 0, 2, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 2, 0}, {2, 6, 0, 0, 7, 0, 1, 2, 0},
    {1, 0, 2, 1, 5, 6, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 2, 2}, {1, 0, 0, 0, 7, 7, 1, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 2, 0},
};

/* clang-format off */
#define BIT(field, bit) {field, bit, bit}
#define LOW(field, count) {field, 0, (count) - 1}
#define BASE LOW(RW, 10), LOW(GW, 10), LOW(BW, 10)
/* BC6H's modes, indexed by the mode bits as a block stores them. The modes that are left out are reserved. */
const Bc6Mode bc6_modes[32] = {
    [0] = {2, 10, {5, 5, 5}, true, {BIT(GY, 4), BIT(BY, 4), BIT(BZ, 4), BASE, LOW(RX, 5), BIT(GZ, 4), LOW(GY, 4),
           LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5),
           BIT(BZ, 3)}},
    [1] = {2, 7, {6, 6, 6}, true, {BIT(GY, 5), {GZ, 4, 5}, LOW(RW, 7), LOW(BZ, 2), BIT(BY, 4), LOW(GW, 7), BIT(BY, 5),
           BIT(BZ, 2), BIT(GY, 4), LOW(BW, 7), BIT(BZ, 3), {BZ, 5, 4}, LOW(RX, 6), LOW(GY, 4), LOW(GX, 6), LOW(GZ, 4),
           LOW(BX, 6), LOW(BY, 4), LOW(RY, 6), LOW(RZ, 6)}},
    [2] = {2, 11, {5, 4, 4}, true, {BASE, LOW(RX, 5), BIT(RW, 10), LOW(GY, 4), LOW(GX, 4), BIT(GW, 10), BIT(BZ, 0),
           LOW(GZ, 4), LOW(BX, 4), BIT(BW, 10), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [6] = {2, 11, {4, 5, 4}, true, {BASE, LOW(RX, 4), BIT(RW, 10), BIT(GZ, 4), LOW(GY, 4), LOW(GX, 5), BIT(GW, 10),
           LOW(GZ, 4), LOW(BX, 4), BIT(BW, 10), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 4), BIT(BZ, 0), BIT(BZ, 2), LOW(RZ, 4),
           BIT(GY, 4), BIT(BZ, 3)}},
    [10] = {2, 11, {4, 4, 5}, true, {BASE, LOW(RX, 4), BIT(RW, 10), BIT(BY, 4), LOW(GY, 4), LOW(GX, 4), BIT(GW, 10),
            BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BW, 10), LOW(BY, 4), LOW(RY, 4), {BZ, 1, 2}, LOW(RZ, 4), {BZ, 4, 3}}},
    [14] = {2, 9, {5, 5, 5}, true, {LOW(RW, 9), BIT(BY, 4), LOW(GW, 9), BIT(GY, 4), LOW(BW, 9), BIT(BZ, 4), LOW(RX, 5),
            BIT(GZ, 4), LOW(GY, 4), LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4), LOW(RY, 5),
            BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [18] = {2, 8, {6, 5, 5}, true, {LOW(RW, 8), BIT(GZ, 4), BIT(BY, 4), LOW(GW, 8), BIT(BZ, 2), BIT(GY, 4), LOW(BW, 8),
            {BZ, 3, 4}, LOW(RX, 6), LOW(GY, 4), LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4),
            LOW(RY, 6), LOW(RZ, 6)}},
    [22] = {2, 8, {5, 6, 5}, true, {LOW(RW, 8), BIT(BZ, 0), BIT(BY, 4), LOW(GW, 8), {GY, 5, 4}, LOW(BW, 8), BIT(GZ, 5),
            BIT(BZ, 4), LOW(RX, 5), BIT(GZ, 4), LOW(GY, 4), LOW(GX, 6), LOW(GZ, 4), LOW(BX, 5), BIT(BZ, 1), LOW(BY, 4),
            LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [26] = {2, 8, {5, 5, 6}, true, {LOW(RW, 8), BIT(BZ, 1), BIT(BY, 4), LOW(GW, 8), BIT(BY, 5), BIT(GY, 4), LOW(BW, 8),
            {BZ, 5, 4}, LOW(RX, 5), BIT(GZ, 4), LOW(GY, 4), LOW(GX, 5), BIT(BZ, 0), LOW(GZ, 4), LOW(BX, 6), LOW(BY, 4),
            LOW(RY, 5), BIT(BZ, 2), LOW(RZ, 5), BIT(BZ, 3)}},
    [30] = {2, 6, {6, 6, 6}, false, {LOW(RW, 6), BIT(GZ, 4), LOW(BZ, 2), BIT(BY, 4), LOW(GW, 6), BIT(GY, 5), BIT(BY, 5),
            BIT(BZ, 2), BIT(GY, 4), LOW(BW, 6), BIT(GZ, 5), BIT(BZ, 3), {BZ, 5, 4}, LOW(RX, 6), LOW(GY, 4), LOW(GX, 6),
            LOW(GZ, 4), LOW(BX, 6), LOW(BY, 4), LOW(RY, 6), LOW(RZ, 6)}},
    [3] = {1, 10, {10, 10, 10}, false, {BASE, LOW(RX, 10), LOW(GX, 10), LOW(BX, 10)}},
    [7] = {1, 11, {9, 9, 9}, true, {BASE, LOW(RX, 9), BIT(RW, 10), LOW(GX, 9), BIT(GW, 10), LOW(BX, 9), BIT(BW, 10)}},
    [11] = {1, 12, {8, 8, 8}, true, {BASE, LOW(RX, 8), {RW, 11, 10}, LOW(GX, 8), {GW, 11, 10}, LOW(BX, 8), {BW, 11, 10}}},
    [15] = {1, 16, {4, 4, 4}, true, {BASE, LOW(RX, 4), {RW, 15, 10}, LOW(GX, 4), {GW, 15, 10}, LOW(BX, 4), {BW, 15, 10}}},
};
/* clang-format on */
