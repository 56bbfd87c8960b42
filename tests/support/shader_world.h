/* The made-up world of shader_run.h. Each slot and register gets a key from the name that its form of the shader gives
 * it, and a value from that key and the seed. */
#pragma once
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/definitions.h"
#include "bytecode/dxbc/lower/lower.h"
#include "support/shader_run.h"

typedef struct {
    const Shader *shader; /* One of these three. */
    const DxbcShader *dxbc;
    const ConstantTable *constants;
    DxbcDefinitions definitions;
    float literals[256][4];   /* Those of `def`, which an index may reach. */
    const uint8_t *companion; /* The Aon9 chunk, if it is that half of the DXBC which runs. */
    const IrProgram *program;
    uint32_t seed;
    RunResult *result;
    /* The state of run_loosely. */
    bool is_loose, in_patch_program;
    uint32_t noise, vertex_count;
    RunResult vertex, hidden; /* The outputs that the next EMIT takes; group-shared memory and UAV counters. */
} World;

uint32_t mix_keys(uint32_t a, uint32_t b);
uint32_t semantic_key(const char *semantic, uint32_t index, uint32_t component);
uint32_t world_float(const World *world, uint32_t key);
uint32_t world_value(const World *world, uint32_t key, D3D_SHADER_VARIABLE_TYPE type, bool as_float);
uint32_t port_key(const World *world, DxbcSignatureKind kind, uint32_t slot, uint32_t component, bool *is_integer);
uint32_t resource_key(const World *world, char letter, uint32_t id);
uint32_t world_uniform(const World *world, uint32_t buffer, uint32_t word);
