/* Compiles an fx_2_0 effect's parameters, annotations, shaders and techniques into an FxEffect, which bytecode/effect
 * then writes. */
#include "hlsl/effect/effect.h"

FxObject effect_take_object_code(HlslCompiler *c) {
    FxObject object = {arena_duplicate(&c->arena, c->object_code.characters, c->object_code.length),
                       (uint32_t)c->object_code.length, NULL, 0};
    c->object_code.length = 0;
    return object;
}

/* Compiles a shader into the compiler's `object_code`.
 * Grammar: compile = "compile" profile name arguments */
static void compile_shader(HlslParser *p, D3DXPARAMETER_TYPE type) {
    const Token *target = &p->at[1];
    const Profile *profile = hlsl_find_profile(p->c, target->name->text, target->location);
    if (profile->major > 3 || profile->features & PROFILE_TEXTURE_SHADER)
        hlsl_fatal(p->c, target->location, 3506, "an fx_2_0 effect holds shaders of models 1 to 3");
    if ((profile->stage == IR_PIXEL) != (type == D3DXPT_PIXELSHADER))
        hlsl_fatal(p->c, target->location, 3017, "a %s shader is needed here",
                   type == D3DXPT_PIXELSHADER ? "pixel" : "vertex");

    p->at += 2;
    effect_compile_entry(p, profile);
}

static FxObject shader_of(HlslParser *p, const Token *keyword, D3DXPARAMETER_TYPE type) {
    p->at = keyword;
    if (keyword->kind == T_COMPILE) {
        compile_shader(p, type);
    } else if (keyword->kind == T_ASM) {
        p->at++;
        parser_skip_brackets(p);
        /* The assembler gets the tokens between the braces of `asm { ... }`. */
        hlsl_assemble_tokens(p->c, keyword + 2, (size_t)(p->at - keyword - 3), &p->c->object_code);
    } else {
        hlsl_fatal(p->c, keyword->location, 3000, "in fx_2_0 a shader is made by 'compile' or 'asm'");
    }
    return effect_take_object_code(p->c);
}

FxObject effect_object(HlslParser *p, const Expression *value, D3DXPARAMETER_TYPE type) {
    value = effect_initial_object(value);
    FxObject object = {0};
    hlsl_enter_nesting(p->c, value->location);
    if (value->kind == EXPRESSION_STRING)
        object = (FxObject){.data = value->string, .size = (uint32_t)strlen(value->string) + 1};
    if (value->kind == EXPRESSION_SHADER && fx_is_shader(type)) object = shader_of(p, value->shader, type);
    if (value->kind == EXPRESSION_STATES && fx_is_sampler(type))
        object = (FxObject){.states = effect_states(p, value->states, true), .state_count = value->states->count};
    hlsl_leave_nesting(p->c);
    return object;
}

/* Tells whether a type is an object that Direct3D 9 has no parameter type for. */
static bool is_newer_object(const HlslType *type) {
    return type->object && (!type->object->reflected || type->object->reflected > D3D_SVT_VERTEXSHADER);
}

/* The values of D3DXPARAMETER_CLASS and D3DXPARAMETER_TYPE equal the first values of D3D_SVC_* and D3D_SVT_*, so a cast
 * converts them. */
static FxType describe_type(HlslCompiler *c, const HlslType *whole, const Name *name, const Name *semantic,
                            SourceLocation location) {
    const HlslType *type = hlsl_innermost(whole);
    const ShaderType *reflected = hlsl_reflect(c, whole, LAYOUT_REGISTERS);
    FxType described = {name->text,
                        semantic ? semantic->text : NULL,
                        (D3DXPARAMETER_CLASS)reflected->type_class,
                        (D3DXPARAMETER_TYPE)reflected->base,
                        .elements = reflected->elements,
                        .member_count = type->field_count};

    if (type->kind == TYPE_MATRIX) described.type_class = D3DXPC_MATRIX_ROWS;
    if (reflected->base == D3D_SVT_UINT) described.type = D3DXPT_INT;
    if (is_numeric(type)) {
        described.rows = type->rows;
        described.columns = type->columns;
    } else if (is_newer_object(type)) {
        hlsl_fatal(c, location, 3506, "'%s': an fx_2_0 effect cannot hold a %s", name->text, type->object->name);
    }

    described.members = NEW(c, FxType, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        described.members[i] =
            describe_type(c, type->fields[i].type, type->fields[i].name, type->fields[i].semantic, location);
    return described;
}

static FxValue value_of(HlslParser *p, const Variable *variable) {
    HlslCompiler *c = p->c;
    const HlslType *type = variable->type;
    FxValue value = {describe_type(c, type, variable->name, variable->semantic, variable->location),
                     NEW(c, uint32_t, type->components), NEW(c, FxObject, type->has_objects ? type->components : 0)};
    const Expression **objects = NEW(c, const Expression *, type->has_objects ? type->components : 0);
    if (variable->initializer && type->has_objects) effect_list_objects(variable->initializer, objects);

    const uint8_t *bases = hlsl_base_types(c, type);
    for (uint32_t i = 0, words = 0, count = 0; i < type->components; i++) {
        uint32_t bits = variable->initial ? variable->initial[i] : 0;
        if (bases[i] != BASE_OBJECT)
            value.words[words++] = bases[i] == BASE_BOOL ? bits != 0 : bits;
        else if (objects[i])
            value.objects[count++] =
                effect_object(p, objects[i], (D3DXPARAMETER_TYPE)hlsl_leaf_type(type, i)->object->reflected);
        else
            count++;
    }
    return value;
}

static FxAnnotations annotations_of(HlslParser *p, const Variables *variables) {
    FxAnnotations annotations = {NEW(p->c, FxValue, variables->count), variables->count};
    for (uint32_t i = 0; i < variables->count; i++) {
        parser_evaluate_default(p, variables->items[i]);
        annotations.items[i] = value_of(p, variables->items[i]);
    }
    return annotations;
}

static const char *name_of(const Token *name) { return name ? name->name->text : ""; }

static FxTechnique technique_of(HlslParser *p, const TechniqueDeclaration *source) {
    FxTechnique technique = {name_of(source->name), annotations_of(p, &source->annotations),
                             NEW(p->c, FxPass, source->passes.count), source->passes.count};
    for (uint32_t i = 0; i < technique.pass_count; i++) {
        const PassDeclaration *pass = &source->passes.items[i];
        technique.passes[i] =
            (FxPass){name_of(pass->name), annotations_of(p, &pass->annotations), NULL, pass->states.count};
        technique.passes[i].states = effect_states(p, &pass->states, false);
    }
    return technique;
}

void hlsl_compile_effect(HlslParser *p, Text *output) {
    const TranslationUnit *unit = p->unit;
    FxEffect effect = {NEW(p->c, FxParameter, unit->globals.count), NEW(p->c, FxTechnique, unit->techniques.count), 0,
                       0};
    for (uint32_t i = 0; i < unit->globals.count; i++) {
        const Variable *variable = unit->globals.items[i];
        /* A file may declare Direct3D 10's objects beside an effect for Direct3D 9, which ignores them. */
        if (variable->storage_class != STORAGE_UNIFORM || is_newer_object(hlsl_innermost(variable->type))) continue;
        if (variable->type->has_objects && variable->type->has_numbers && !p->c->source->is_for_d3dx)
            hlsl_fatal(p->c, variable->location, 3090, "'%s': a parameter cannot hold both numbers and objects",
                       variable->name->text);
        FxParameter *parameter = &effect.parameters[effect.parameter_count++];
        parameter->value = value_of(p, variable);
        parameter->flags = variable->modifiers & MODIFIER_SHARED ? D3DX_PARAMETER_SHARED : 0;
        parameter->annotations = annotations_of(p, &variable->annotations);
    }

    /* An effect for Direct3D 9 ignores technique10. */
    for (uint32_t i = 0; i < unit->techniques.count; i++) {
        const Token *keyword = unit->techniques.items[i].keyword;
        if (parser_is_word(keyword, "technique11") && !p->c->source->is_for_d3dx)
            hlsl_fatal(p->c, keyword->location, 3000, "an fx_2_0 effect cannot hold a technique11");
        if (parser_is_word(keyword, "technique"))
            effect.techniques[effect.technique_count++] = technique_of(p, &unit->techniques.items[i]);
    }
    if (!effect.technique_count && !p->c->source->is_for_d3dx) hlsl_fatal(p->c, 0, 3000, "the effect has no technique");

    fx_write(&effect, output);
}
