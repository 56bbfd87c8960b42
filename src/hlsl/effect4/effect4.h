/* Compiles a parsed source as an effect of Direct3D 10 or 11, in the format that bytecode/effect4/format.h describes.
 */
#pragma once
#include "bytecode/effect4/format.h"
#include "hlsl/effect/effect.h"

/* Returns the header's first word for a profile such as "fx_4_0", or 0 if it names no such effect. */
uint32_t effect4_version(const char *profile);
void hlsl_compile_effect4(HlslParser *p, uint32_t version, Text *output);

typedef struct {
    HlslParser *p;
    HlslCompiler *c;
    Fx4Header header;
    ARRAY_OF(uint32_t) data, parts;
    bool is_child; /* Its shared variables lie in a pool. */
} Effect4;

/* data.c. The functions named effect4_store_* add to the data, and return the offset there. */
#define EFFECT4_ADD(effect, ...) \
    effect4_add(effect, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))
#define EFFECT4_STORE(effect, ...) \
    effect4_store(effect, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))
void effect4_add(Effect4 *effect, const uint32_t *words, size_t count);
uint32_t effect4_store(Effect4 *effect, const void *bytes, size_t size);
uint32_t effect4_store_string(Effect4 *effect, const char *string);
uint32_t effect4_store_name(Effect4 *effect, const Name *name);
/* Stores the size and the bytes of the compiler's `object_code`, and empties it. */
uint32_t effect4_store_code(Effect4 *effect);
/* `object_kind` replaces an object's own, unless it is 0. */
uint32_t effect4_store_type(Effect4 *effect, const Variable *variable, uint32_t object_kind);
uint32_t effect4_store_initial_value(Effect4 *effect, const Variable *variable);
void effect4_add_strings(Effect4 *effect, const Variable *variable);
void effect4_add_annotations(Effect4 *effect, const Variables *annotations);
Fx4Scalar effect4_scalar(BaseType base);
/* Counts the elements of all an array's dimensions. Returns 0 for any other type. */
uint32_t effect4_element_count(const HlslType *type);
/* Returns the initializer of each of a variable's objects, or null for those that have none. */
const Expression **effect4_list_objects(Effect4 *effect, const Variable *variable);

/* variables.c */
void effect4_add_variables(Effect4 *effect);

/* shaders.c. Compiles a shader for a variable or a state of the given type. A null value gives no code. */
Fx4Shader effect4_shader(Effect4 *effect, const Expression *value, D3D_SHADER_VARIABLE_TYPE type);
/* Whether a shader needs the longer form that fx_5_0 has. */
bool effect4_is_shader_5(const Fx4Shader *shader);
/* Stores the names and indices of the class instances that interfaces are bound to. */
uint32_t effect4_store_instances(Effect4 *effect, const Expression *const *values, size_t count);

/* states.c. Adds the count and the assignments of a state object, or of a pass if `block` is D3D_SVT_VOID. A pass's
 * annotations come between the two. */
void effect4_add_states(Effect4 *effect, const StateAssignments *states, D3D_SHADER_VARIABLE_TYPE block,
                        const Variables *annotations);

/* expression.c. Stores the code that computes a value from the effect's variables. */
uint32_t effect4_store_expression(Effect4 *effect, const Expression *value);
/* Starts a lowering in which each uniform has its place in a buffer. */
HlslLowering *effect4_begin_lowering(Effect4 *effect);
