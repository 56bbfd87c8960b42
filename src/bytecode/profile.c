/* The table of profiles. Its columns are the fields of Profile, in their order. */
#include "bytecode/profile.h"

enum {
    SWIZZLES = PROFILE_ANY_SWIZZLE,
    STATIC = PROFILE_ANY_SWIZZLE | PROFILE_STATIC_FLOW,
    DYNAMIC = STATIC | PROFILE_DYNAMIC_FLOW,
    PIXEL = DYNAMIC | PROFILE_GRADIENTS,
};

static const Profile profiles[] = {
    {"vs_1_1", IR_VERTEX, 1, 1, SWIZZLES, 12, 256, 128, NULL},
    {"vs_2_0", IR_VERTEX, 2, 0, STATIC, 12, 256, 256, NULL},
    {"vs_2_a", IR_VERTEX, 2, 1, DYNAMIC, 13, 256, 256, NULL},
    {"vs_2_sw", IR_VERTEX, 2, 255, DYNAMIC | PROFILE_SOFTWARE, 32, 2048, 0, NULL},
    {"vs_3_0", IR_VERTEX, 3, 0, DYNAMIC, 32, 256, 32768, NULL},
    {"vs_3_sw", IR_VERTEX, 3, 255, DYNAMIC | PROFILE_SOFTWARE, 32, 2048, 0, NULL},
    {"ps_1_1", IR_PIXEL, 1, 1, 0, 2, 8, 12, NULL},
    {"ps_1_2", IR_PIXEL, 1, 2, 0, 2, 8, 12, NULL},
    {"ps_1_3", IR_PIXEL, 1, 3, 0, 2, 8, 12, NULL},
    {"ps_1_4", IR_PIXEL, 1, 4, 0, 6, 8, 28, NULL},
    {"ps_2_0", IR_PIXEL, 2, 0, 0, 12, 32, 96, NULL},
    {"ps_2_a", IR_PIXEL, 2, 1, SWIZZLES | PROFILE_GRADIENTS, 22, 32, 512, NULL},
    {"ps_2_b", IR_PIXEL, 2, 1, 0, 32, 32, 512, NULL},
    {"ps_2_sw", IR_PIXEL, 2, 255, PIXEL | PROFILE_SOFTWARE, 32, 2048, 0, NULL},
    {"ps_3_0", IR_PIXEL, 3, 0, PIXEL, 32, 224, 32768, NULL},
    {"ps_3_sw", IR_PIXEL, 3, 255, PIXEL | PROFILE_SOFTWARE, 32, 2048, 0, NULL},
    {"tx_1_0", IR_VERTEX, 1, 0, PROFILE_TEXTURE_SHADER, 0, 0, 0, NULL},
    {"vs_4_0_level_9_0", IR_VERTEX, 4, 0, STATIC, 4096, 0, 0, "vs_2_0"},
    {"vs_4_0_level_9_1", IR_VERTEX, 4, 0, STATIC, 4096, 0, 0, "vs_2_0"},
    {"vs_4_0_level_9_3", IR_VERTEX, 4, 0, DYNAMIC, 4096, 0, 0, "vs_2_a"},
    {"ps_4_0_level_9_0", IR_PIXEL, 4, 0, 0, 4096, 0, 0, "ps_2_0"},
    {"ps_4_0_level_9_1", IR_PIXEL, 4, 0, 0, 4096, 0, 0, "ps_2_0"},
    {"ps_4_0_level_9_3", IR_PIXEL, 4, 0, SWIZZLES | PROFILE_GRADIENTS, 4096, 0, 0, "ps_2_a"},
    {"vs_4_0", IR_VERTEX, 4, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"vs_4_1", IR_VERTEX, 4, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"vs_5_0", IR_VERTEX, 5, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"ps_4_0", IR_PIXEL, 4, 0, PIXEL, 4096, 0, 0, NULL},
    {"ps_4_1", IR_PIXEL, 4, 1, PIXEL, 4096, 0, 0, NULL},
    {"ps_5_0", IR_PIXEL, 5, 0, PIXEL, 4096, 0, 0, NULL},
    {"gs_4_0", IR_GEOMETRY, 4, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"gs_4_1", IR_GEOMETRY, 4, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"gs_5_0", IR_GEOMETRY, 5, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"hs_5_0", IR_HULL, 5, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"ds_5_0", IR_DOMAIN, 5, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"cs_4_0", IR_COMPUTE, 4, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"cs_4_1", IR_COMPUTE, 4, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"cs_5_0", IR_COMPUTE, 5, 0, DYNAMIC, 4096, 0, 0, NULL},
    {"vs_5_1", IR_VERTEX, 5, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"ps_5_1", IR_PIXEL, 5, 1, PIXEL, 4096, 0, 0, NULL},
    {"gs_5_1", IR_GEOMETRY, 5, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"hs_5_1", IR_HULL, 5, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"ds_5_1", IR_DOMAIN, 5, 1, DYNAMIC, 4096, 0, 0, NULL},
    {"cs_5_1", IR_COMPUTE, 5, 1, DYNAMIC, 4096, 0, 0, NULL},
};

const Profile *profile_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (!strcmp(profiles[i].name, name)) return &profiles[i];
    return NULL;
}
