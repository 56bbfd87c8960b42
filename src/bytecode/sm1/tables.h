/* The tables of registers, modifiers and names that the reader, the validator, the assembler and the lister share. */
#pragma once
#include "bytecode/sm1/sm1.h"

/* How a register may be used. */
enum { SM1_READ = 1, SM1_WRITTEN = 2, SM1_INDEXED = 4, SM1_NEEDS_DCL = 8 };

/* The registers of one type, in a range of versions. */
typedef struct {
    uint8_t type;
    const char *name;
    int8_t only_index; /* For a register whose name has no number, its index; otherwise -1. */
    uint8_t access;
    uint16_t count;    /* How many registers the profile guarantees. */
    uint16_t accepted; /* How many registers the most capable device accepts. */
    uint16_t versions[2][2];
} Sm1RegisterFile;

/* Returns the description of a type of register, or null if the profile has no such registers. The index matters only
 * for types in which each register has its own name, such as oPos and oFog. */
const Sm1RegisterFile *sm1_register_file(Sm1Profile profile, uint32_t type, uint32_t index);
/* Finds an Sm1RegisterFile by a register's name, which is given without its number, in either letter case. */
const Sm1RegisterFile *sm1_register_file_named(Sm1Profile profile, const char *name);

bool sm1_profile_exists(Sm1Profile profile);
/* A profile's name, such as "vs_2_x". */
typedef struct {
    char characters[16];
} Sm1ProfileName;
Sm1ProfileName sm1_profile_name(Sm1Profile profile);

typedef struct {
    const char *prefix, *suffix;
    uint16_t versions[2][2];
} Sm1ModifierInfo;

enum { SM1_USAGES = D3DDECLUSAGE_SAMPLE + 1, SM1_MAX_SHIFT = 3 };
extern const Sm1ModifierInfo sm1_source_modifiers[SM1_SOURCE_MODIFIERS];
extern const char *const sm1_usage_names[SM1_USAGES];
extern const char *const sm1_comparison_names[SM1_LE + 1];
extern const char *const sm1_texture_type_names[SM1_TEXTURE_VOLUME + 1];
extern const char *const sm1_load_names[SM1_LOD_BIAS + 1];       /* The kinds of texld, by `control`. */
extern const char *const sm1_shift_names[2 * SM1_MAX_SHIFT + 1]; /* By the shift plus SM1_MAX_SHIFT. */
extern const char *const sm1_result_modifier_names[3];           /* By the bit's position. */

static inline bool sm1_in_versions(Sm1Profile profile, const uint16_t versions[2][2]) {
    return profile.version >= versions[profile.pixel][0] && profile.version <= versions[profile.pixel][1];
}

/* How many words follow the register of def, defi or defb; 0 for any other opcode. */
uint32_t sm1_literal_count(uint32_t opcode);
/* Whether a dcl states a usage. For samplers, and for a pixel shader's inputs before model 3, it does not. */
bool sm1_declares_usage(Sm1Profile profile, const Sm1Instruction *instruction);

/* Whether a register has one component, and so takes no swizzle or mask. */
bool sm1_is_scalar_register(Sm1Profile profile, Sm1Register reg);

/* Checks one instruction, apart from the rest of its shader. Returns null, or a message that says what is wrong. */
const char *sm1_check(Sm1Profile profile, const Sm1Instruction *instruction);

/* Whether an instruction opens, or closes, the body of an if or a loop. `else` does both. */
static inline bool sm1_opens_bracket(uint32_t opcode) {
    return opcode == D3DSIO_IF || opcode == D3DSIO_IFC || opcode == D3DSIO_ELSE || opcode == D3DSIO_REP ||
           opcode == D3DSIO_LOOP;
}
static inline bool sm1_closes_bracket(uint32_t opcode) {
    return opcode == D3DSIO_ELSE || opcode == D3DSIO_ENDIF || opcode == D3DSIO_ENDREP || opcode == D3DSIO_ENDLOOP;
}
