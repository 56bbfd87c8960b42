/* The profiles that shaders are compiled for, such as ps_2_0, and what each one allows. */
#pragma once
#include "ir/ir.h"

typedef enum {
    PROFILE_STATIC_FLOW = 1 << 0,  /* Branches on bool uniforms, and loops whose count is a literal or a uniform. */
    PROFILE_DYNAMIC_FLOW = 1 << 1, /* Any branch, and loops with breaks. */
    PROFILE_GRADIENTS = 1 << 2,
    PROFILE_ANY_SWIZZLE = 1 << 3,
    PROFILE_SOFTWARE = 1 << 4,
    PROFILE_TEXTURE_SHADER = 1 << 5, /* tx_1_0, which is compiled to an expression for the CPU. */
    /* CLAMPED_CONSTANTS and TEXTURE_STAGES are for a ps_1_x shader that does not fit its profile, and that
     * is compiled as ps_2_0 with its own semantics kept. */
    PROFILE_CLAMPED_CONSTANTS = 1 << 6,
    PROFILE_TEXTURE_STAGES = 1 << 7,
} ProfileFeature;

typedef struct Profile {
    const char *name;
    IrStage stage;
    uint8_t major, minor; /* As in the version token: 2_a and 2_b are 2.1, and the level_9 profiles 4.0. */
    uint8_t features;     /* ProfileFeature */
    uint16_t temporaries;
    uint16_t constants; /* The count of c registers, below shader model 4. */
    uint16_t slots;     /* The count of instruction slots, or 0 for no limit. */
    /* For a level_9 profile, the shader model 2 profile that it is also compiled for, and whose features it has. */
    const char *companion;
} Profile;

/* Whether a profile, which may be null, has register spaces and can index arrays of resources: shader model 5.1. */
static inline bool profile_has_ranges(const Profile *profile) {
    return profile && profile->major == 5 && profile->minor;
}

/* Returns the profile that has this name, or null if there is none. */
const Profile *profile_find(const char *name);
