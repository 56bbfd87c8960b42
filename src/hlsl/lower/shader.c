/* Lowers a whole shader and hands it to the code generator; and evaluates constant expressions. */
#include "hlsl/lower/lower.h"
#include "bytecode/shader.h"

static void release(Lowering *l) {
    if (!l) return;
    ir_abandon(&l->builder);
    ir_free(&l->shader.program);
    ir_free(&l->shader.patch_program);
}

void hlsl_free_unit(void *unit) {
    release(((Unit *)unit)->constants);
    release(((Unit *)unit)->lowering);
}

static void begin_program(Lowering *l) {
    ir_begin(l->ir = &l->builder, l->profile ? l->profile->stage : IR_VERTEX);
    l->builder.flags = l->unit->has_precise ? IR_PRECISE : l->c->flags & HLSL_IEEE_STRICT ? 0 : IR_ASSUME_FINITE;
    l->pass = ++l->unit->passes;
    l->reachable = true;
}

bool hlsl_evaluate(Unit *unit, const Expression *expression, bool defaults, uint32_t *components) {
    if (expression->kind == EXPRESSION_LITERAL) {
        *components = expression->bits;
        return true;
    }
    Lowering *l = unit->constants;
    if (!l) {
        l = unit->constants = NEW(unit->c, Lowering, 1);
        *l = (Lowering){.c = unit->c, .unit = unit, .has_integers = true, .only_constants = true};
        begin_program(l);
    }
    l->with_defaults = defaults;
    l->met_variable = false;
    Value value = lower_expression(l, expression);
    lower_count_steps(l, 0);
    for (; l->borrowed.count; l->borrowed.count--) ARRAY_LAST(l->borrowed)->pass = 0;
    for (uint32_t i = 0; i < value.count; i++)
        if (!lower_is_constant(l, value.at[i], &components[i])) return false;
    return !l->met_variable;
}

Lowering *lower_begin(Unit *unit, const Profile *profile) {
    release(unit->lowering);
    Lowering *l = unit->lowering = unit->lowering ? unit->lowering : NEW(unit->c, Lowering, 1);
    *l = (Lowering){.c = unit->c, .unit = unit, .profile = profile, .has_integers = profile && profile->major >= 4};
    l->has_doubles = profile && profile->major >= 5;
    l->shader = (Shader){.profile = profile, .flags = unit->c->flags};
    begin_program(l);
    return l;
}

void lower_statics(Lowering *l) {
    for (uint32_t i = 0; i < l->unit->globals.count; i++) {
        Variable *variable = l->unit->globals.items[i];
        if (variable->storage == STORAGE_UNIFORM && variable->is_assigned)
            lower_bind(l, variable, lower_load(l, variable->uniform), true);
        /* The others wait for their use, since a file's constants may need more than this profile has. */
        if (variable->storage != STORAGE_STATIC || (variable->is_timeless && !variable->is_assigned)) continue;
        lower_bind(l, variable, variable->initializer ? lower_expression(l, variable->initializer) : (Value){0},
                   variable->is_assigned);
    }
}

void lower_finish(Lowering *l, IrProgram *program) {
    ir_finish(l->ir, program);
    lower_count_steps(l, 0);
}

static Lowering *lower_once(Unit *unit, Function *entry, const Profile *profile, const Expressions *arguments) {
    Lowering *l = lower_begin(unit, profile);
    Function *patch_function = lower_attributes(l, entry);
    Variables uniforms = {0};
    for (uint32_t i = 0; i < entry->parameters.count; i++) {
        Variable *parameter = entry->parameters.items[i];
        bool is_mixed = parameter->type->has_objects && parameter->type->has_numbers;
        parameter->uniform = NULL;
        if (!arguments && (is_mixed || lower_is_uniform_parameter(parameter)))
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

Shader *lower_shader(Unit *unit, Function *entry, const Profile *profile, const Expressions *arguments) {
    Lowering *l;
    do l = lower_once(unit, entry, profile, arguments);
    while (l->again);
    Shader *shader = &l->shader;
    if (l->has_mixed_samplers) lower_settle_samplers(l);
    if (profile->features & PROFILE_CLAMPED_CONSTANTS) lower_as_first_pixel_model(l);
    lower_list_resources(l);
    shader->inputs = (ShaderElements){l->inputs.items, l->inputs.count};
    shader->outputs = (ShaderElements){l->outputs.items, l->outputs.count};
    shader->patch_constants = (ShaderElements){l->patch_constants.items, l->patch_constants.count};
    shader->table = l->table.items;
    shader->table_words = l->table.count;
    return shader;
}

/* What lowering learned of the loops holds for one shader only. */
static void forget_loops(Unit *unit) {
    for (uint32_t i = 0; i < unit->loops.count; i++) unit->loops.items[i]->form = LOOP_EITHER;
}

/* A loop that the profile cannot run may still unroll. Without real branches, any may be the cause of the error. */
static bool unroll_kept_loops(Lowering *l, const ShaderError *error) {
    bool changed = false;
    for (uint32_t i = 0; i < l->kept.count; i++) {
        Statement *loop = l->kept.items[i];
        if (l->profile->features & PROFILE_DYNAMIC_FLOW && (l->has_integers || loop->place != error->location))
            continue;
        loop->form = LOOP_UNROLLED;
        changed = true;
    }
    return changed;
}

/* fxc makes room in an effect's shaders by moving work on uniforms to the CPU. Here they get a larger profile. */
static const Profile *next_profile(const Profile *profile, const ShaderError *error) {
    static const char *const steps[][2] = {{"vs_1_1", "vs_2_0"}, {"ps_2_0", "ps_2_b"}};
    bool lacks_room = error->code == ERROR_TOO_MANY_INSTRUCTIONS || error->code == ERROR_TOO_MANY_TEMPORARIES;
    for (size_t i = 0; lacks_room && i < COUNT_OF(steps); i++)
        if (!strcmp(profile->name, steps[i][0])) return profile_find(steps[i][1]);
    return NULL;
}

void hlsl_generate(Unit *unit, Function *entry, const Profile *profile, const Expressions *arguments, Text *bytecode) {
    Compiler *c = unit->c;
    size_t start = bytecode->length;
    unit->steps = 0;
    forget_loops(unit);
    for (ShaderError error;;) {
        Shader *shader = lower_shader(unit, entry, profile, arguments);
        bytecode->length = start;
        bool generated = shader_generate(shader, bytecode, &error);
        if (bytecode->failed || (!generated && !error.code)) hlsl_out_of_memory(c);
        if (generated) return;
        if (unroll_kept_loops(unit->lowering, &error)) continue;
        Place place = error.location ? error.location : entry->place;
        if (!arguments || !(profile = next_profile(profile, &error)))
            hlsl_error(c, place, error.code, "%s", error.message);
        hlsl_warning(c, place, error.code, "%s; it is compiled as %s", error.message, profile->name);
        forget_loops(unit);
    }
}
