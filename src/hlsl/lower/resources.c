/* Declares the shader's resources: each constant buffer, texture, sampler, UAV and groupshared variable gets an id, by
 * which the IR names it, and any register binding that the source gives it. The code generator assigns the other
 * registers, since only the resources that survive optimisation get one. */
#include "hlsl/lower/lower.h"
#include <stdlib.h>

enum { MAX_IDS = SHADER_TABLE - 1 };

HlslResource *lower_add_resource(HlslLowering *l, ShaderResource shader, const HlslType *type,
                                 SourceLocation location) {
    shader.id = l->next_id + 1;
    shader.count = MAX(shader.count, 1);
    if ((l->next_id += shader.count) > MAX_IDS) hlsl_fatal(l->c, location, 3079, "more than %d resources", MAX_IDS);
    ARENA_PUSH(&l->c->arena, l->resources, (HlslResource){.shader = shader, .type = type, .location = location});
    return &ARRAY_LAST(l->resources);
}

/* Returns the resource that owns an id. An array owns a range of ids, so that is the last resource whose first id is
 * not above `id`. */
HlslResource *lower_resource(HlslLowering *l, uint32_t id) {
    assert(l->resources.count);
    uint32_t low = 0, high = l->resources.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (l->resources.items[middle].shader.id <= id)
            low = middle;
        else
            high = middle;
    }
    return &l->resources.items[low];
}

static D3D_RESOURCE_RETURN_TYPE return_type_of(HlslCompiler *c, const HlslType *element) {
    BaseType base = *hlsl_base_types(c, element);
    if (element->modifiers & MODIFIER_UNORM) return D3D_RETURN_TYPE_UNORM;
    if (element->modifiers & MODIFIER_SNORM) return D3D_RETURN_TYPE_SNORM;
    return is_floating(base)                        ? D3D_RETURN_TYPE_FLOAT
           : is_unsigned(base) || base == BASE_BOOL ? D3D_RETURN_TYPE_UINT
                                                    : D3D_RETURN_TYPE_SINT;
}

static ShaderResource describe_object(HlslLowering *l, const char *name, const HlslType *whole) {
    const HlslType *type = hlsl_innermost(whole);
    ShaderResource shader = {.name = name,
                             .kind = type->object->detail,
                             .count = whole->components,
                             .is_unbounded = whole->is_unbounded,
                             .dimension = type->object->dimension,
                             .is_ordered = hlsl_is_rasterizer_ordered(type),
                             .samples = type->length};

    if (is_comparison_sampler(type)) shader.flags = D3D_SIF_COMPARISON_SAMPLER;
    if (!l->has_integers) shader.type = hlsl_reflect(l->c, whole, LAYOUT_REGISTERS);
    if (shader.dimension == IR_STRUCTURED_BUFFER) {
        shader.type = hlsl_reflect(l->c, type->element, LAYOUT_TIGHT);
        shader.stride = 4 * hlsl_layout(l->c, type->element, LAYOUT_TIGHT)->size;
    } else if (type->element) {
        shader.return_type = return_type_of(l->c, type->element);
        shader.components = type->element->components;
    }
    return shader;
}

/* The state of declaring the objects inside one uniform variable. */
typedef struct {
    const Variable *variable;
    uint32_t *ids; /* For each component of the variable that is an object, its resource id. */
    ShaderRegister
        first_register[OBJECT_UAV + 1]; /* For each ObjectKind, the register that the variable is bound to. */
    uint32_t declared[OBJECT_UAV + 1];  /* For each ObjectKind, how many registers the variable has taken so far. */
} ObjectDeclarer;

/* Declares a resource for each texture, sampler and UAV in a type. An object inside a struct is named by its path,
 * such as "lights[2].shadow". An array of objects is one resource, except in shader model 5.0. */
static void declare_objects(HlslLowering *l, ObjectDeclarer *declarer, const char *name, const HlslType *type,
                            uint32_t first) {
    const HlslType *inner = hlsl_innermost(type);
    if (!type->has_objects || (inner->object && inner->object->kind > OBJECT_UAV)) return;
    lower_count_steps(l, (uint32_t)strlen(name));

    bool lists_elements = l->profile && l->profile->major == 5 && !l->profile->minor;
    if (inner->kind == TYPE_STRUCT || (lists_elements && type->kind == TYPE_ARRAY)) {
        for (uint32_t i = 0; i < type->length; i++)
            declare_objects(l, declarer, hlsl_format(l->c, "%s[%u]", name, i), type->element,
                            first + i * type->element->components);
        for (const StructField *field = type->fields; type->field_count && field < type->fields + type->field_count;
             field++)
            declare_objects(l, declarer, hlsl_format(l->c, "%s.%s", name, field->name->text), field->type,
                            first + field->offset);
        return;
    }

    HlslResource *resource = lower_add_resource(l, describe_object(l, name, type), inner, declarer->variable->location);
    ShaderResource *shader = &resource->shader;
    shader->globally_coherent = declarer->variable->modifiers & MODIFIER_COHERENT;
    if (type != declarer->variable->type) shader->owner = declarer->variable;
    for (uint32_t i = 0; i < shader->count; i++) declarer->ids[first + i] = shader->id + i;

    ObjectKind kind = inner->object->kind;
    shader->slot_in_owner = declarer->declared[kind];
    shader->slot = declarer->first_register[kind];
    shader->slot.index += shader->slot_in_owner;
    resource->in_struct = hlsl_innermost(declarer->variable->type) != inner;
    if (!resource->in_struct) {
        resource->texture_slot = declarer->first_register[OBJECT_SRV];
        resource->texture_slot.index += shader->slot_in_owner;
    }
    declarer->declared[kind] += shader->count;
}

/* Returns a variable's name for reflection. Below shader model 4, fxc lists an entry point's uniform parameter with a $
 * before its name. */
const char *lower_reflected_name(HlslLowering *l, const Variable *variable) {
    return variable->is_parameter && variable->modifiers & MODIFIER_UNIFORM && !l->has_integers
               ? hlsl_format(l->c, "$%s", variable->name->text)
               : variable->name->text;
}

/* In shader models 4.0 to 5.0, a binding for the exact profile may not contradict a more general one. */
static void check_contradictions(HlslLowering *l, const Variable *variable) {
    const RegisterBindings *bindings = &variable->register_bindings;
    bool is_checked = l->has_integers && !(l->profile->major == 5 && l->profile->minor);
    for (uint32_t i = 0; is_checked && variable->is_used && i < bindings->count; i++) {
        RegisterBinding *binding = &bindings->items[i];
        ShaderRegister alone = lower_bound_register(l, &(RegisterBindings){binding, 1, 1}, binding->set);
        if (alone.given && alone.index != lower_bound_register(l, bindings, binding->set).index)
            hlsl_fatal(l->c, variable->location, 4017, "'%s' cannot be bound to two registers of one kind",
                       variable->name->text);
    }
}

void lower_declare_uniform(HlslLowering *l, Variable *variable) {
    if (variable->type->is_unbounded && !(profile_has_ranges(l->profile) && l->c->flags & HLSL_UNBOUNDED_ARRAYS))
        hlsl_fatal(l->c, variable->location, 3596,
                   "'%s': an array without a length needs shader model 5.1 and /enable_unbounded_descriptor_tables",
                   variable->name->text);

    HlslStorage storage = {.kind = STORED_IN_UNIFORM, .type = variable->type};
    if (variable->type->has_objects) {
        const RegisterBindings *register_bindings = &variable->register_bindings;
        storage.objects = NEW(l->c, uint32_t, variable->type->components);
        ObjectDeclarer declarer = {
            .variable = variable,
            .ids = storage.objects,
            .first_register = {[OBJECT_SAMPLER] = lower_bound_register(l, register_bindings, 's'),
                               [OBJECT_SRV] = lower_bound_register(l, register_bindings, 't'),
                               [OBJECT_UAV] = lower_bound_register(l, register_bindings, 'u')}};
        declarer.first_register[OBJECT_SAMPLER].is_missing |=
            variable->has_packoffset && !declarer.first_register[OBJECT_SAMPLER].given;
        check_contradictions(l, variable);
        lower_count_steps(l, variable->type->components);
        uint32_t first = l->resources.count;
        declare_objects(l, &declarer, lower_reflected_name(l, variable), variable->type, 0);
        for (uint32_t i = first; i < l->resources.count; i++)
            l->resources.items[i].shader.owner_slots = declarer.declared[l->resources.items[i].type->object->kind];
    }
    variable->resource_lvalue = lower_new_storage(l, storage);
}

/* Declares a groupshared variable's resource. An array is laid out as a structured buffer, and anything else as a raw
 * buffer. */
static void declare_group_shared(HlslLowering *l, Variable *variable) {
    const HlslType *type = variable->type;
    const TypeLayout *layout = hlsl_layout(l->c, type, LAYOUT_TIGHT);
    bool structured = type->kind == TYPE_ARRAY && layout->stride;
    const uint32_t *threads = l->shader.layout.threads;
    if (variable->is_used && *threads && l->profile->major == 4 && type->length != threads[0] * threads[1] * threads[2])
        hlsl_fatal(l->c, variable->location, 4588, "'%s': in %s it must be an array with one element for each thread",
                   variable->name->text, l->profile->name);

    ShaderResource shader = {.name = variable->name->text,
                             .kind = SHADER_GROUP_SHARED,
                             .size = 4 * layout->size,
                             .dimension = structured ? IR_STRUCTURED_BUFFER : IR_RAW_BUFFER,
                             .stride = structured ? 4 * layout->stride : 0};

    lower_count_steps(l, type->components);
    variable->resource_lvalue =
        lower_new_storage(l, (HlslStorage){.kind = STORED_IN_MEMORY,
                                           .type = type,
                                           .id = lower_add_resource(l, shader, NULL, variable->location)->shader.id,
                                           .words = hlsl_word_offsets(l->c, type, LAYOUT_TIGHT),
                                           .space = IR_GROUP_SHARED,
                                           .dimension = shader.dimension,
                                           .element_words = shader.stride / 4});
}

/* From shader model 4 on, a uniform outside any cbuffer goes in $Globals, and an entry point's uniform parameter in
 * $Params. Below it, every uniform goes in $Globals. */
void lower_declare_resources(HlslLowering *l, const Variables *parameters) {
    const TranslationUnit *unit = l->unit;
    BufferDeclaration globals = {.name = hlsl_intern_string(l->c, "$Globals")},
                      given = {.name = hlsl_intern_string(l->c, "$Params")};
    for (uint32_t i = 0; i < unit->globals.count + parameters->count; i++) {
        Variable *variable =
            i < unit->globals.count ? unit->globals.items[i] : parameters->items[i - unit->globals.count];
        if (variable->storage_class == STORAGE_GROUP_SHARED) declare_group_shared(l, variable);
        if (variable->storage_class != STORAGE_UNIFORM && !variable->is_parameter) continue;
        lower_declare_uniform(l, variable);
        if (variable->is_parameter && !is_uniform_parameter(variable)) continue;
        BufferDeclaration *buffer = variable->is_parameter && l->has_integers ? &given : &globals;
        if (!variable->buffer || !l->has_integers) ARENA_PUSH(&l->c->arena, buffer->variables, variable);
    }

    lower_declare_constant_buffer(l, &globals);
    lower_declare_constant_buffer(l, &given);
    for (uint32_t i = 0; l->has_integers && i < unit->buffers.count; i++)
        lower_declare_constant_buffer(l, unit->buffers.items[i]);
    lower_declare_interfaces(l, parameters);
}

/* Tells whether the profile can bind the resource. Direct3D 9's `texture` has a meaning only in an effect. */
static bool is_listed(const HlslLowering *l, const HlslResource *resource) {
    if (!resource->type) return true;
    return resource->shader.kind == D3D_SIT_SAMPLER || (l->has_integers && resource->shader.dimension != ANY_DIMENSION);
}

/* Orders resources as fxc assigns their registers. The synthesized ones (samplers.c) come first, with texture-sampler
 * pairs in the order of their samplers, and then of their textures. */
static int by_precedence(const void *left, const void *right) {
    const HlslResource *a = left, *b = right;
    if (!a->for_sampler != !b->for_sampler) return a->for_sampler ? -1 : 1;
    if (a->for_texture && a->for_sampler != b->for_sampler) return a->for_sampler < b->for_sampler ? -1 : 1;
    if (a->for_texture != b->for_texture) return a->for_texture < b->for_texture ? -1 : 1;
    return (a->shader.id > b->shader.id) - (a->shader.id < b->shader.id);
}

void lower_list_resources(HlslLowering *l) {
    Shader *shader = &l->shader;
    HlslResource *sorted = arena_duplicate(&l->c->arena, l->resources.items, l->resources.count * sizeof *sorted);
    qsort(sorted, l->resources.count, sizeof *sorted, by_precedence);

    shader->resources = NEW(l->c, ShaderResource, l->resources.count);
    for (uint32_t i = 0; i < l->resources.count; i++)
        if (is_listed(l, &sorted[i])) shader->resources[shader->resource_count++] = sorted[i].shader;
}

IrValue lower_object_index(const HlslLowering *l, Rvalue value) {
    const IrInstruction *object = ir_at(&l->builder.program, *value.at);
    return object->op == IR_INDEXED ? object->arguments[1] : 0;
}

IrValue lower_indexed(HlslLowering *l, IrValue value, IrValue index, ShaderIndexed which) {
    if (!index) return value;
    bool may_differ = l->has_nonuniform_index && profile_has_ranges(l->profile) &&
                      ir_at(&l->builder.program, index)->op != IR_UNIFORM &&
                      !lower_is_constant(l, index, &(uint32_t){0});
    return ir_emit(l->ir, IR_INDEXED, (const IrValue[]){value, index}, 2,
                   IR_IMM(.array = {.id = which, .component = may_differ}));
}

void lower_fatal_unset_object(HlslLowering *l, SourceLocation location) {
    hlsl_fatal(l->c, location, 4000, "this object is used without having been initialized");
}

uint32_t lower_object_id(HlslLowering *l, Rvalue value) {
    uint32_t id = 0;
    l->met_non_constant = true;
    if (l->is_constant_evaluator) return 0;
    IrValue first = lower_object_index(l, value) ? *ir_at(&l->builder.program, *value.at)->arguments : *value.at;
    if (!lower_is_constant(l, first, &id))
        lower_require_constant(l, "the choice of a sampler, a resource or an interface");
    else if (!id && !l->needs_retry)
        lower_fatal_unset_object(l, l->unit->location);
    return id;
}

HlslStorage lower_resource_storage(HlslLowering *l, Rvalue object, const HlslType *type) {
    lower_require_model(l, 40, type->object->name);
    IrDimension dimension = type->object->dimension;
    HlslStorage storage = {.kind = STORED_IN_TEXEL,
                           .type = type->element,
                           .id = lower_object_id(l, object),
                           .resource_index = lower_object_index(l, object),
                           .dimension = dimension,
                           .space = is_object(type, OBJECT_UAV) ? IR_UAV : IR_SRV};

    if (storage.space == IR_SRV && dimension < IR_TYPED_BUFFER) storage.level = ir_bits(l->ir, 0);
    if (dimension < IR_RAW_BUFFER && type->element->has_doubles)
        hlsl_fatal(l->c, l->unit->location, 3649,
                   "doubles in a texture or a typed buffer are not supported: use a structured buffer");

    if (dimension != IR_STRUCTURED_BUFFER) return storage;
    storage.kind = STORED_IN_MEMORY;
    storage.words = hlsl_word_offsets(l->c, type->element, LAYOUT_TIGHT);
    return storage;
}
