/* Drives lowering. It lowers a whole shader, with as many attempts as it takes, and hands the IR to the code generator.
 * It also evaluates constant expressions for the parser. */
#include "hlsl/lower/lower.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/shader.h"
#include "hlsl/effect/effect.h"

static void free_lowering(HlslLowering *l) {
    if (!l) return;
    ir_abandon(&l->builder);
    ir_free(&l->shader.program);
    ir_free(&l->shader.patch_program);
    ir_free(&l->preshader);
    text_free(&l->shader.locations);
    text_free(&l->shader.assignments);
}

void hlsl_free_unit(void *unit) {
    free_lowering(((TranslationUnit *)unit)->constants);
    free_lowering(((TranslationUnit *)unit)->lowering);
}

static void begin_program(HlslLowering *l) {
    ir_begin(l->ir = &l->builder, l->profile ? l->profile->stage : IR_VERTEX);
    l->builder.flags = l->unit->has_precise ? IR_PRECISE : l->c->flags & HLSL_IEEE_STRICT ? 0 : IR_ASSUME_FINITE;
    l->attempt = ++l->unit->attempts;
    l->reachable = true;
    l->known_loads.count = l->ceilings.count = 0;
}

bool hlsl_evaluate(TranslationUnit *unit, const Expression *expression, bool defaults, uint32_t *components) {
    if (expression->kind == EXPRESSION_LITERAL) {
        *components = expression->bits;
        return true;
    }

    HlslLowering *l = unit->constants;
    if (!l) {
        l = unit->constants = NEW(unit->c, HlslLowering, 1);
        *l = (HlslLowering){.c = unit->c, .unit = unit, .has_integers = true, .is_constant_evaluator = true};
        begin_program(l);
    }

    l->with_defaults = defaults;
    l->met_non_constant = false;
    /* An error would leave the evaluator in the middle of its work, so the parser must not go on after one. */
    jmp_buf *recovery = unit->c->recovery;
    unit->c->recovery = NULL;
    Rvalue value = lower_expression(l, expression);
    lower_count_steps(l, 0);
    unit->c->recovery = recovery;

    for (; l->temporarily_bound.count; l->temporarily_bound.count--) ARRAY_LAST(l->temporarily_bound)->attempt = 0;
    for (uint32_t i = 0; i < value.count; i++)
        if (!lower_is_constant(l, value.at[i], &components[i])) return false;
    return !l->met_non_constant;
}

HlslLowering *lower_begin(TranslationUnit *unit, const Profile *profile) {
    free_lowering(unit->lowering);
    HlslLowering *l = unit->lowering = unit->lowering ? unit->lowering : NEW(unit->c, HlslLowering, 1);
    *l = (HlslLowering){.c = unit->c, .unit = unit, .profile = profile, .has_integers = profile && profile->major >= 4};
    l->has_doubles = profile && profile->major >= 5;
    l->shader = (Shader){.profile = profile, .flags = unit->c->flags};
    begin_program(l);
    return l;
}

void lower_statics(HlslLowering *l) {
    for (uint32_t i = 0; i < l->unit->globals.count; i++) {
        Variable *variable = l->unit->globals.items[i];
        if (variable->storage_class == STORAGE_UNIFORM && variable->is_assigned)
            lower_bind(l, variable, lower_load(l, variable->resource_lvalue), true);
        /* A static constant is lowered at its first use instead, since an unused one may need features that this
         * profile lacks. */
        if (variable->storage_class != STORAGE_STATIC || (variable->has_pure_initializer && !variable->is_assigned))
            continue;
        lower_bind(l, variable, variable->initializer ? lower_expression(l, variable->initializer) : (Rvalue){0},
                   variable->is_assigned);
    }
}

void lower_finish(HlslLowering *l, IrProgram *program) {
    ir_finish(l->ir, program);
    lower_count_steps(l, 0);
    if (l->samples_unset_texture && !l->needs_retry) lower_refuse_unset_textures(l, program);
}

static HlslLowering *lower_attempt(TranslationUnit *unit, Function *entry, const Profile *profile,
                                   const Expressions *arguments) {
    HlslLowering *l = lower_begin(unit, profile);
    Function *patch_function = lower_attributes(l, entry);

    Variables uniforms = {0};
    for (uint32_t i = 0; i < entry->parameters.count; i++) {
        Variable *parameter = entry->parameters.items[i];
        bool is_mixed = parameter->type->has_objects && parameter->type->has_numbers;
        parameter->resource_lvalue = NULL;
        if (arguments ? is_uniform_parameter(parameter) && !is_effect_argument(parameter)
                      : is_mixed || is_uniform_parameter(parameter))
            ARENA_PUSH(&l->c->arena, uniforms, parameter);
    }

    lower_declare_resources(l, &uniforms);
    lower_statics(l);
    lower_entry(l, entry, arguments, false);
    lower_finish(l, &l->shader.program);

    if (profile->stage == IR_GEOMETRY) lower_check_geometry(l, entry);
    if (!patch_function) return l;

    begin_program(l);
    lower_statics(l);
    lower_entry(l, patch_function, NULL, true);
    lower_finish(l, &l->shader.patch_program);
    return l;
}

Shader *lower_shader(TranslationUnit *unit, Function *entry, const Profile *profile, const Expressions *arguments) {
    HlslLowering *l;
    do l = lower_attempt(unit, entry, profile, arguments);
    while (l->needs_retry);

    Shader *shader = &l->shader;
    if (l->has_mixed_samplers) lower_resolve_sampler_dimensions(l);
    if (profile->features & PROFILE_CLAMPED_CONSTANTS) lower_apply_ps_1_x_rules(l);
    lower_list_resources(l);

    shader->inputs = (ShaderElements){l->inputs.items, l->inputs.count};
    shader->outputs = (ShaderElements){l->outputs.items, l->outputs.count};
    shader->patch_constants = (ShaderElements){l->patch_constants.items, l->patch_constants.count};
    shader->table = l->table.items;
    shader->table_words = l->table.count;
    return shader;
}

/* Forgets whether each loop without an attribute is to be unrolled. That decision holds for one shader only, and an
 * effect compiles several. */
static void forget_loops(TranslationUnit *unit) {
    for (uint32_t i = 0; i < unit->loops.count; i++) unit->loops.items[i]->form = LOOP_UNDECIDED;
}

/* When code generation fails, marks the rolled loops that may be the cause for unrolling, and tells whether there were
 * any. On a profile without dynamic flow control, that is all of them. */
static bool unroll_rolled_loops(HlslLowering *l, const ShaderError *error) {
    bool changed = false;
    for (uint32_t i = 0; i < l->rolled.count; i++) {
        Statement *loop = l->rolled.items[i];
        if (l->profile->features & PROFILE_DYNAMIC_FLOW && (l->has_integers || loop->location != error->location))
            continue;
        loop->form = LOOP_UNROLLED;
        changed = true;
    }
    return changed;
}

/* Returns the next larger profile for an effect's shader that has run out of instructions or registers, or null if
 * there is none. */
static const Profile *larger_profile(const Profile *profile, const ShaderError *error) {
    static const char *const steps[][2] = {{"vs_1_1", "vs_2_0"}, {"ps_2_0", "ps_2_b"}};
    bool lacks_room = error->code == ERROR_TOO_MANY_INSTRUCTIONS || error->code == ERROR_TOO_MANY_TEMPORARIES;
    for (size_t i = 0; lacks_room && i < COUNT_OF(steps); i++)
        if (!strcmp(profile->name, steps[i][0])) return profile_find(steps[i][1]);
    return NULL;
}

/* Swaps another shader's code into a container, provided that both have the same constants, slots and signatures. */
static bool take_code(DxbcContainer *container, const DxbcContainer *other) {
    for (DxbcChunk *chunk = container->chunks; chunk < container->chunks + container->count; chunk++) {
        const DxbcChunk *match = dxbc_find_chunk(other, chunk->tag);
        if (!match) continue;
        if (chunk->tag == DXBC_TAG('S', 'H', 'D', 'R') || chunk->tag == DXBC_STATISTICS_TAG)
            *chunk = *match;
        else if (chunk->size != match->size || memcmp(chunk->bytes, match->bytes, chunk->size) != 0)
            return false;
    }
    return true;
}

/* Only the companion of a level_9 shader needs its loops unrolled. This compiles the model 4 code again with loops, and
 * swaps it in if it is shorter. */
static void roll_model_4_loops(TranslationUnit *unit, Function *entry, const Profile *profile,
                               const Expressions *arguments, Text *bytecode, size_t start) {
    Profile *plain = arena_duplicate(&unit->c->arena, profile, sizeof *profile);
    plain->companion = NULL;
    plain->features |= PROFILE_STATIC_FLOW | PROFILE_DYNAMIC_FLOW;
    forget_loops(unit);
    unit->steps = 0;
    Shader *shader = lower_shader(unit, entry, plain, arguments);

    Text rolled = {0}, result = {0};
    DxbcContainer joined, other;
    if (unit->lowering->rolled.count && shader_generate(shader, &rolled, &(ShaderError){0}) && !rolled.failed &&
        !dxbc_read_container(bytecode->characters + start, bytecode->length - start, &joined) &&
        !dxbc_read_container(rolled.characters, rolled.length, &other) && take_code(&joined, &other))
        dxbc_write_container(&joined, &result);
    if (result.length && !result.failed && result.length < bytecode->length - start) {
        bytecode->length = start;
        text_add_bytes(bytecode, result.characters, result.length);
    }
    text_free(&rolled);
    text_free(&result);
}

void hlsl_generate(TranslationUnit *unit, Function *entry, const Profile *profile, const Expressions *arguments,
                   Text *bytecode) {
    HlslCompiler *c = unit->c;
    size_t start = bytecode->length;
    unit->steps = 0;
    forget_loops(unit);

    bool may_hoist = arguments && profile->major < 4 && !(c->flags & (HLSL_NO_PRESHADER | HLSL_SKIP_OPTIMIZATION)),
         hoists = may_hoist;
    for (ShaderError error;;) {
        Shader *shader = lower_shader(unit, entry, profile, arguments);
        const ShaderVariable *results = hoists ? effect_hoist(unit->lowering) : NULL;
        bytecode->length = start;
        shader->has_debug_info = lower_wants_debug_info(unit->lowering);
        bool generated = shader_generate(shader, bytecode, &error);
        if (bytecode->failed || (!generated && !error.code)) hlsl_fatal_out_of_memory(c);
        if (generated && shader->has_debug_info) lower_attach_debug_info(unit->lowering, entry, bytecode, start);
        if (generated && results && results->used) effect_attach_preshader(unit->lowering, results, entry->location);
        if (generated && profile->companion && unit->loops.count && !(c->flags & HLSL_DEBUG))
            roll_model_4_loops(unit, entry, profile, arguments, bytecode, start);
        if (generated) return;

        /* Before the error is reported, unrolling is tried. In an effect, so are a shader without a
         * preshader, whose results take registers, and then a larger profile. */
        if (unroll_rolled_loops(unit->lowering, &error)) continue;
        if (results && error.code == ERROR_TOO_MANY_CONSTANTS) {
            hoists = false;
            continue;
        }

        hoists = may_hoist;
        if (profile->stage == IR_PIXEL && profile->major == 1 && c->flags & HLSL_PS_1_X_RULES) {
            profile = lower_ps_1_x_as_ps_2_0(c, profile);
            continue;
        }
        SourceLocation location = error.location ? error.location : entry->location;
        if (!arguments || !(profile = larger_profile(profile, &error)))
            hlsl_fatal(c, location, error.code, "%s", error.message);
        hlsl_warning(c, location, error.code, "%s; it is compiled as %s", error.message, profile->name);
        forget_loops(unit);
    }
}
