/* An effect's parameters, annotations, shaders and techniques. */
#include "hlsl/effect/effect.h"

static const Expression *without_conversions(const Expression *value) {
    while (value->kind == EXPRESSION_CONVERT) value = value->operands[0];
    return value;
}

FxObject effect_take_piece(Compiler *c) {
    FxObject object = {arena_duplicate(&c->arena, c->piece.characters, c->piece.length), (uint32_t)c->piece.length,
                       NULL, 0};
    c->piece.length = 0;
    return object;
}

/* The arguments of `compile` are those of the uniform parameters. False if they do not fit this overload. */
static bool fits(Compiler *c, const Function *function, const Expressions *arguments) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        if (!lower_is_uniform_parameter(parameter)) continue;
        if (count < arguments->count ? !check_converts(c, arguments->items[count]->type, parameter->type)
                                     : !parameter->initializer)
            return false;
        count++;
    }
    return function->body && count >= arguments->count;
}

/* compile = "compile" profile name arguments */
static void compile_shader(Parser *p, D3DXPARAMETER_TYPE type) {
    const Token *target = &p->at[1];
    const Profile *profile = hlsl_profile(p->c, target->name->text, target->place);
    if (profile->major > 3 || profile->features & PROFILE_TEXTURE_SHADER)
        hlsl_error(p->c, target->place, 3506, "an fx_2_0 effect holds shaders of models 1 to 3");
    if ((profile->stage == IR_PIXEL) != (type == D3DXPT_PIXELSHADER))
        hlsl_error(p->c, target->place, 3017, "a %s shader is needed here",
                   type == D3DXPT_PIXELSHADER ? "pixel" : "vertex");
    p->at += 2;
    const Name *name = parse_name(p, true);
    Expressions arguments = parse_arguments(p);
    Function *function = name->functions;
    while (function && !fits(p->c, function, &arguments)) function = function->next;
    if (!function)
        hlsl_error(p->c, target[1].place, 3013, "'%s': no function takes these uniform arguments", name->text);
    for (uint32_t i = 0, count = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        if (!lower_is_uniform_parameter(parameter)) continue;
        if (count == arguments.count) ARENA_PUSH(&p->c->arena, arguments, parameter->initializer);
        arguments.items[count] = check_convert(p, arguments.items[count], parameter->type);
        count++;
    }
    hlsl_generate(p->unit, function, profile, &arguments, &p->c->piece);
}

static FxObject shader_of(Parser *p, const Token *keyword, D3DXPARAMETER_TYPE type) {
    p->at = keyword;
    if (keyword->kind == T_COMPILE) {
        compile_shader(p, type);
    } else if (keyword->kind == T_ASM) {
        p->at++;
        parser_skip_brackets(p);
        hlsl_assemble_tokens(p->c, keyword + 2, (size_t)(p->at - keyword - 3), &p->c->piece);
    } else {
        hlsl_error(p->c, keyword->place, 3000, "in fx_2_0 a shader is made by 'compile' or 'asm'");
    }
    return effect_take_piece(p->c);
}

FxObject effect_object(Parser *p, const Expression *value, D3DXPARAMETER_TYPE type) {
    value = without_conversions(value);
    /* What one variable was given may be given to another. */
    while (value->kind == EXPRESSION_VARIABLE && value->variable->initializer)
        value = without_conversions(value->variable->initializer);
    FxObject object = {0};
    hlsl_enter(p->c, value->place);
    if (value->kind == EXPRESSION_STRING)
        object = (FxObject){.data = value->string, .size = (uint32_t)strlen(value->string) + 1};
    if (value->kind == EXPRESSION_SHADER && fx_is_shader(type)) object = shader_of(p, value->shader, type);
    if (value->kind == EXPRESSION_STATES && fx_is_sampler(type))
        object = (FxObject){.states = effect_states(p, value->states, true), .state_count = value->states->count};
    hlsl_leave(p->c);
    return object;
}

/* Direct3D 9's values for classes and types are the first of Direct3D 11's. */
static FxType describe(Compiler *c, const Type *whole, const Name *name, const Name *semantic, Place place) {
    const Type *type = hlsl_innermost(whole);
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
    } else if (type->object && (!described.type || described.type > D3DXPT_VERTEXSHADER)) {
        hlsl_error(c, place, 3506, "'%s': an fx_2_0 effect cannot hold a %s", name->text, type->object->name);
    }
    described.members = NEW(c, FxType, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++)
        described.members[i] = describe(c, type->fields[i].type, type->fields[i].name, type->fields[i].semantic, place);
    return described;
}

/* The expression that gives each component of an initializer, where that is one object. */
static void list_objects(const Expression *value, const Expression **objects) {
    if (value->type->kind == TYPE_OBJECT && value->kind != EXPRESSION_CONSTRUCT) *objects = value;
    for (uint32_t i = 0; value->kind == EXPRESSION_CONSTRUCT && i < value->count; i++) {
        list_objects(value->operands[i], objects);
        objects += value->operands[i]->type->components;
    }
}

static FxValue value_of(Parser *p, const Variable *variable) {
    Compiler *c = p->c;
    const Type *type = variable->type;
    FxValue value = {describe(c, type, variable->name, variable->semantic, variable->place),
                     NEW(c, uint32_t, type->components), NEW(c, FxObject, type->has_objects ? type->components : 0)};
    const Expression **objects = NEW(c, const Expression *, type->has_objects ? type->components : 0);
    if (variable->initializer && type->has_objects) list_objects(variable->initializer, objects);
    const uint8_t *bases = hlsl_bases(c, type);
    for (uint32_t i = 0, words = 0, count = 0; i < type->components; i++) {
        uint32_t bits = variable->initial ? variable->initial[i] : 0;
        if (bases[i] != BASE_OBJECT)
            value.words[words++] = bases[i] == BASE_BOOL ? bits != 0 : bits;
        else if (objects[i])
            value.objects[count++] =
                effect_object(p, objects[i], (D3DXPARAMETER_TYPE)hlsl_leaf(type, i)->object->reflected);
        else
            count++;
    }
    return value;
}

static FxAnnotations annotations_of(Parser *p, const Variables *variables) {
    FxAnnotations annotations = {NEW(p->c, FxValue, variables->count), variables->count};
    for (uint32_t i = 0; i < variables->count; i++) {
        parser_evaluate_default(p, variables->items[i]);
        annotations.items[i] = value_of(p, variables->items[i]);
    }
    return annotations;
}

static const char *name_of(const Token *name) { return name ? name->name->text : ""; }

static FxTechnique technique_of(Parser *p, const Technique *source) {
    FxTechnique technique = {name_of(source->name), annotations_of(p, &source->annotations),
                             NEW(p->c, FxPass, source->passes.count), source->passes.count};
    for (uint32_t i = 0; i < technique.pass_count; i++) {
        const Pass *pass = &source->passes.items[i];
        technique.passes[i] =
            (FxPass){name_of(pass->name), annotations_of(p, &pass->annotations), NULL, pass->states.count};
        technique.passes[i].states = effect_states(p, &pass->states, false);
    }
    return technique;
}

void hlsl_compile_effect(Parser *p, Text *output) {
    const Unit *unit = p->unit;
    FxEffect effect = {NEW(p->c, FxParameter, unit->globals.count), NEW(p->c, FxTechnique, unit->techniques.count), 0,
                       0};
    for (uint32_t i = 0; i < unit->globals.count; i++) {
        const Variable *variable = unit->globals.items[i];
        /* The state objects of Direct3D 10 may share a file with an effect for 9. */
        if (variable->storage != STORAGE_UNIFORM || is_object(hlsl_innermost(variable->type), OBJECT_STATE)) continue;
        FxParameter *parameter = &effect.parameters[effect.parameter_count++];
        parameter->value = value_of(p, variable);
        parameter->flags = variable->modifiers & MODIFIER_SHARED ? D3DX_PARAMETER_SHARED : 0;
        parameter->annotations = annotations_of(p, &variable->annotations);
    }
    for (uint32_t i = 0; i < unit->techniques.count; i++)
        if (parser_is_word(unit->techniques.items[i].keyword, "technique"))
            effect.techniques[effect.technique_count++] = technique_of(p, &unit->techniques.items[i]);
    fx_write(&effect, output);
}
