/* Runs one invocation of a shader in a made-up world, where each input, constant and texel follows from a seed and from
 * its name. So two compilations of one source can be compared whatever registers they chose. */
#pragma once
#include "bytecode/shader.h"

enum { RUN_MAX_OUTPUTS = 1024 };

typedef struct {
    uint32_t key; /* Of the semantic and the component. */
    uint32_t bits;
} RunOutput;

typedef struct {
    RunOutput outputs[RUN_MAX_OUTPUTS];
    uint32_t output_count;
    uint32_t trace; /* A hash of the other effects, in their order. */
    bool discarded;
    bool is_wild; /* A value was not finite or was tiny, or a loop did not end. */
} RunResult;

/* Runs the IR of a shader that has not been compiled yet. */
void run_shader(const Shader *shader, uint32_t seed, RunResult *result);
/* Runs either kind of bytecode. Null, or why it is not valid. */
const char *run_bytecode(const void *bytes, size_t size, uint32_t seed, RunResult *result);
/* Runs bytecode so that it can be compared with another compiler's, which may split, merge and reorder its accesses.
 * Each word that is stored or emitted becomes an output, and `trace` stays 0. If `noise` is not 0, it seeds small
 * errors in every inexact result, which show whether the outputs depend on rounding. */
const char *run_loosely(const void *bytes, size_t size, uint32_t seed, uint32_t noise, RunResult *result);
/* As run_bytecode, for the shader model 2 half of a level_9 shader. */
const char *run_companion(const void *bytes, size_t size, uint32_t seed, RunResult *result);
/* Whether `actual` has all that `expected` has, each float to within `tolerance` of its size or of 1. */
bool run_results_match(const RunResult *expected, const RunResult *actual, float tolerance);

/* The float that an input has, and that an output was given, or NaN. */
float run_input(uint32_t seed, const char *semantic, uint32_t index, uint32_t component);
float run_output(const RunResult *result, const char *semantic, uint32_t index, uint32_t component);
