/* Compiles a parsed source as an fx_2_0 effect: parameters and techniques (effect.c), states (states.c), and the
 * expressions that states compute on the CPU (preshader.c). */
#pragma once
#include "bytecode/effect/operations.h"
#include "hlsl/lower/lower.h"
#include "hlsl/parse/parser.h"

void hlsl_compile_effect(Parser *p, Text *output);
/* A texture shader is such an expression too, with a position for its input and a colour for its result. */
void hlsl_compile_texture_shader(Unit *unit, Function *entry, const Profile *profile, Text *output);

/* A shader, a string or a sampler's states. Anything else is an empty object. */
FxObject effect_object(Parser *p, const Expression *value, D3DXPARAMETER_TYPE type);
/* Moves the compiler's `piece` to the arena. */
FxObject effect_take_piece(Compiler *c);
FxState *effect_states(Parser *p, const States *states, bool in_sampler);
/* `places` has the offset among the results for each component. Without it they follow one another. */
FxObject effect_preshader(Unit *unit, const Expression *value, const uint32_t *places);
