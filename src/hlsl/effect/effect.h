/* Compiles a parsed source as an fx_2_0 effect: its parameters and techniques (effect.c), its states (states.c), and
 * the preshaders that compute a state's value or a shader's constants on the CPU (hoist.c and preshader.c). */
#pragma once
#include "bytecode/effect/expression.h"
#include "bytecode/effect/operations.h"
#include "hlsl/lower/lower.h"
#include "hlsl/parse/parser.h"

typedef ARRAY_OF(uint32_t) HlslWords;

/* Appends an operand of an expression's instruction. */
void effect_add_operand(Arena *arena, HlslWords *code, FxOperand operand);

void hlsl_compile_effect(HlslParser *p, Text *output);
/* Compiles a texture shader (tx_1_0), which takes a position and returns a colour. Its code has the format of a
 * preshader. */
void hlsl_compile_texture_shader(TranslationUnit *unit, Function *entry, const Profile *profile, Text *output);

/* Moves the lowered shader's arithmetic on uniforms to `l->preshader`. Returns the variable from which the shader reads
 * the results, or null if nothing was moved. */
const ShaderVariable *effect_hoist(HlslLowering *l);
/* Adds that preshader to the shader, which has been generated and which is all of the compiler's `object_code`. */
void effect_attach_preshader(HlslLowering *l, const ShaderVariable *results, SourceLocation location);

/* values.c */
const Expression *effect_without_conversions(const Expression *value);
/* Also follows variables, each of which stands for the object that it was initialized with. */
const Expression *effect_initial_object(const Expression *value);
bool effect_is_null(const Expression *value);
/* For each component of an initializer that is an object, stores the expression that gives it. */
void effect_list_objects(const Expression *value, const Expression **objects);
/* Parses an entry point's name and its uniform arguments, and compiles it into the compiler's `object_code`. */
void effect_compile_entry(HlslParser *p, const Profile *profile);
/* `words` are the names that the state's values have, or null. */
Expressions effect_parse_value(HlslParser *p, const StateAssignment *state, bool is_number, const FxWord *words);

/* Compiles the value of an object: a shader, a string or a sampler's states. Any other value gives an empty object. */
FxObject effect_object(HlslParser *p, const Expression *value, D3DXPARAMETER_TYPE type);
/* Returns a copy of the compiler's `object_code` in the arena, and empties `object_code`. */
FxObject effect_take_object_code(HlslCompiler *c);
FxState *effect_states(HlslParser *p, const StateAssignments *states, bool in_sampler);
/* Compiles an expression of parameters into a preshader. `offsets` gives each component's offset among the results. If
 * it is null, they are consecutive. */
FxObject effect_preshader(TranslationUnit *unit, const Expression *value, const uint32_t *offsets);
