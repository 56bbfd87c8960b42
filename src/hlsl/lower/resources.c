/* Lays out the uniforms in their buffers, and gives each buffer, texture, sampler, view and shared variable its id. */
#include "hlsl/lower/lower.h"
#include <stdlib.h>

enum { MOST_IDS = SHADER_TABLE - 1, MOST_BUFFER_WORDS = 1 << 24 };

Resource *lower_add_resource(Lowering *l, ShaderResource shader, const Type *type, Place place) {
    shader.id = l->next_id + 1;
    shader.count = MAX(shader.count, 1);
    if ((l->next_id += shader.count) > MOST_IDS) hlsl_error(l->c, place, 3079, "more than %d resources", MOST_IDS);
    ARENA_PUSH(&l->c->arena, l->resources, (Resource){.shader = shader, .type = type, .place = place});
    return &ARRAY_LAST(l->resources);
}

Resource *lower_resource(Lowering *l, uint32_t id) {
    uint32_t low = 0, high = l->resources.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(l->resources.items[middle].shader.id <= id ? &low : &high) = middle;
    }
    return &l->resources.items[low];
}

/* A reservation for this very profile wins over one for its stage, and that over one for all. */
static ShaderRegister reserved(const Lowering *l, const Reservations *reservations, char set) {
    ShaderRegister best = {0};
    size_t best_length = 0;
    for (uint32_t i = 0; i < reservations->count; i++) {
        const Reservation *reservation = &reservations->items[i];
        const char *profile = reservation->profile ? reservation->profile : "";
        size_t length = strlen(profile);
        if (reservation->set != set || length < best_length) continue;
        if (length && (!l->profile || strncmp(l->profile->name, profile, length) != 0)) continue;
        best = (ShaderRegister){true, reservation->index};
        best_length = length;
    }
    return best;
}

static D3D_RESOURCE_RETURN_TYPE return_type_of(Compiler *c, const Type *element) {
    Base base = *hlsl_bases(c, element);
    if (element->modifiers & MODIFIER_UNORM) return D3D_RETURN_TYPE_UNORM;
    if (element->modifiers & MODIFIER_SNORM) return D3D_RETURN_TYPE_SNORM;
    return is_real(base)                            ? D3D_RETURN_TYPE_FLOAT
           : is_unsigned(base) || base == BASE_BOOL ? D3D_RETURN_TYPE_UINT
                                                    : D3D_RETURN_TYPE_SINT;
}

static ShaderResource describe(Lowering *l, const char *name, const Type *whole) {
    const Type *type = hlsl_innermost(whole);
    ShaderResource shader = {.name = name,
                             .kind = type->object->detail,
                             .count = whole->components,
                             .dimension = type->object->dimension,
                             .is_ordered = hlsl_is_ordered_view(type),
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

typedef struct {
    const Variable *variable;
    uint32_t *ids;
    ShaderRegister next[3]; /* These two are by ObjectKind. */
    uint32_t counts[3];
} Objects;

/* An array of objects is one resource. Those in structs are named by their paths. */
static void declare_objects(Lowering *l, Objects *objects, const char *name, const Type *type, uint32_t first) {
    const Type *inner = hlsl_innermost(type);
    if (!type->has_objects || (inner->object && inner->object->kind > OBJECT_VIEW)) return;
    lower_count_steps(l, (uint32_t)strlen(name));
    if (inner->kind == TYPE_STRUCT) {
        for (uint32_t i = 0; i < type->length; i++)
            declare_objects(l, objects, hlsl_format(l->c, "%s[%u]", name, i), type->element,
                            first + i * type->element->components);
        for (const Field *field = type->fields; type->field_count && field < type->fields + type->field_count; field++)
            declare_objects(l, objects, hlsl_format(l->c, "%s.%s", name, field->name->text), field->type,
                            first + field->offset);
        return;
    }
    ShaderResource *shader = &lower_add_resource(l, describe(l, name, type), inner, objects->variable->place)->shader;
    shader->globally_coherent = objects->variable->modifiers & MODIFIER_COHERENT;
    shader->slot = objects->next[inner->object->kind];
    if (type != objects->variable->type) shader->owner = objects->variable;
    shader->slot_in_owner = objects->counts[inner->object->kind];
    objects->counts[inner->object->kind] += shader->count;
    objects->next[inner->object->kind].index += shader->count;
    for (uint32_t i = 0; i < shader->count; i++) objects->ids[first + i] = shader->id + i;
}

static const char *name_of(Lowering *l, const Variable *variable) {
    return variable->is_parameter && variable->modifiers & MODIFIER_UNIFORM && !l->has_integers
               ? hlsl_format(l->c, "$%s", variable->name->text)
               : variable->name->text;
}

static void declare_uniform(Lowering *l, Variable *variable) {
    Home home = {.kind = HOME_UNIFORM, .type = variable->type};
    if (variable->type->has_objects) {
        const Reservations *reservations = &variable->reservations;
        Objects objects = {
            variable,
            home.objects = NEW(l->c, uint32_t, variable->type->components),
            {reserved(l, reservations, 's'), reserved(l, reservations, 't'), reserved(l, reservations, 'u')},
            {0}};
        lower_count_steps(l, variable->type->components);
        declare_objects(l, &objects, name_of(l, variable), variable->type, 0);
    }
    variable->uniform = lower_new_home(l, home);
}

static void declare_shared(Lowering *l, Variable *variable) {
    const Type *type = variable->type;
    const Layout *layout = hlsl_layout(l->c, type, LAYOUT_TIGHT);
    bool structured = type->kind == TYPE_ARRAY && layout->stride;
    ShaderResource shader = {.name = variable->name->text,
                             .kind = SHADER_GROUP_SHARED,
                             .size = 4 * layout->size,
                             .dimension = structured ? IR_STRUCTURED_BUFFER : IR_RAW_BUFFER,
                             .stride = structured ? 4 * layout->stride : 0};
    lower_count_steps(l, type->components);
    variable->uniform = lower_new_home(l, (Home){.kind = HOME_MEMORY,
                                                 .type = type,
                                                 .id = lower_add_resource(l, shader, NULL, variable->place)->shader.id,
                                                 .words = hlsl_words(l->c, type, LAYOUT_TIGHT),
                                                 .space = IR_GROUP_SHARED,
                                                 .dimension = shader.dimension,
                                                 .element_words = shader.stride / 4});
}

static const void *initial_words(Lowering *l, const Variable *variable, const uint32_t *words, uint32_t size) {
    /* Microsoft's D3DX may refuse an effect if a constant table in it lacks an array's initial value. */
    if (!variable->initial) return l->unit->is_effect && size > 4 ? NEW(l->c, uint32_t, ALIGN_UP(size, 4)) : NULL;
    const uint8_t *bases = hlsl_bases(l->c, variable->type);
    uint32_t *initial = NEW(l->c, uint32_t, ALIGN_UP(size, 4));
    for (uint32_t i = 0; i < variable->type->components; i++) {
        uint32_t bits = variable->initial[i];
        if (bases[i] == BASE_OBJECT) continue;
        if (!l->has_integers && !is_real(bases[i]))
            bits = bits_of_float(bases[i] == BASE_BOOL   ? (float)(bits != 0)
                                 : is_unsigned(bases[i]) ? (float)bits
                                                         : (float)(int32_t)bits);
        initial[words[i]] = bits;
        if (lower_is_double(l, bases[i]))
            memcpy(&initial[words[i]], &(double){(double)float_of_bits(bits)}, sizeof(double));
    }
    return initial;
}

static ShaderVariable place_variable(Lowering *l, Variable *variable, uint32_t buffer, uint32_t word) {
    LayoutRule rule = l->has_integers ? LAYOUT_BUFFER : LAYOUT_REGISTERS;
    uint32_t size = hlsl_layout(l->c, variable->type, rule)->size;
    Home *home = variable->uniform->home;
    lower_count_steps(l, variable->type->components);
    if (word > MOST_BUFFER_WORDS)
        hlsl_error(l->c, variable->place, 3079, "a buffer may have %d MB", MOST_BUFFER_WORDS >> 18);

    home->id = buffer;
    home->start = word;
    home->words = hlsl_words(l->c, variable->type, rule);
    const Reservations *reservations = &variable->reservations;
    return (ShaderVariable){name_of(l, variable),
                            hlsl_reflect(l->c, variable->type, rule),
                            4 * word,
                            4 * size,
                            initial_words(l, variable, home->words, size),
                            false,
                            reserved(l, reservations, 'c'),
                            reserved(l, reservations, 'i'),
                            reserved(l, reservations, 'b')};
}

/* The word that packoffset gives, or register(c#) outside a cbuffer. */
static ShaderRegister given_word(Lowering *l, const Variable *variable) {
    if (!l->has_integers || variable->is_parameter) return (ShaderRegister){0};
    if (!variable->buffer) {
        ShaderRegister given = reserved(l, &variable->reservations, 'c');
        return (ShaderRegister){given.given, 4 * given.index};
    }
    uint32_t word = variable->packed_word;
    if (hlsl_align(l->c, variable->type, LAYOUT_BUFFER, word) != word ||
        (word % 4 && variable->type->kind == TYPE_MATRIX))
        hlsl_error(l->c, variable->place, 3530, "'%s': this packoffset is not aligned for the type",
                   variable->name->text);
    return (ShaderRegister){variable->is_packed, word};
}

static int by_offset(const void *a, const void *b) {
    uint32_t first = ((const ShaderVariable *)a)->offset, second = ((const ShaderVariable *)b)->offset;
    return (first > second) - (first < second);
}

static void check_overlaps(Lowering *l, const ShaderResource *buffer, Place place) {
    for (const ShaderVariable *at = buffer->variables; at + 1 < buffer->variables + buffer->variable_count; at++)
        if (at->offset + at->size > at[1].offset)
            hlsl_error(l->c, place, 4019, "'%s' and '%s' overlap in '%s'", at->name, at[1].name, buffer->name);
}

/* The register of a texture, a sampler or a view counts as a packoffset does. */
static bool is_placed_by_hand(const Lowering *l, const Variable *variable) {
    const Reservations *wishes = &variable->reservations;
    return variable->is_packed || reserved(l, wishes, 's').given || reserved(l, wishes, 't').given ||
           reserved(l, wishes, 'u').given;
}

static bool is_packed_by_hand(Lowering *l, const Buffer *buffer) {
    uint32_t count = 0;
    for (uint32_t i = 0; l->has_integers && i < buffer->variables.count; i++)
        count += buffer->variables.items[i]->buffer && is_placed_by_hand(l, buffer->variables.items[i]);
    if (count && count != buffer->variables.count)
        hlsl_error(l->c, buffer->place, 3530,
                   "cannot mix packoffset elements with nonpackoffset elements in a cbuffer");
    return count;
}

/* Those with a given place come first, and the others after the last of them. */
static void declare_buffer(Lowering *l, const Buffer *buffer) {
    ShaderResource shader = {.name = buffer->name->text,
                             .kind = buffer->is_texture_buffer ? D3D_SIT_TBUFFER : D3D_SIT_CBUFFER,
                             .slot = reserved(l, &buffer->reservations, buffer->is_texture_buffer ? 't' : 'b'),
                             .variables = NEW(l->c, ShaderVariable, buffer->variables.count)};
    uint32_t end = 0;
    bool is_used = false;
    for (uint32_t i = 0; i < 2 * buffer->variables.count; i++) {
        Variable *variable = buffer->variables.items[i % buffer->variables.count];
        ShaderRegister given = given_word(l, variable);
        if (!variable->type->has_numbers || given.given != (i < buffer->variables.count)) continue;
        uint32_t word = given.given
                            ? given.index
                            : hlsl_align(l->c, variable->type, l->has_integers ? LAYOUT_BUFFER : LAYOUT_REGISTERS, end);
        ShaderVariable *placed = &shader.variables[shader.variable_count++];
        *placed = place_variable(l, variable, l->next_id + 1, word);
        end = MAX(end, word + placed->size / 4);

        is_used |= variable->is_used;
    }
    qsort(shader.variables, shader.variable_count, sizeof *shader.variables, by_offset);
    if (is_used) check_overlaps(l, &shader, buffer->place);
    shader.flags = is_packed_by_hand(l, buffer) ? D3D_SIF_USERPACKED : 0;
    shader.size = 4 * ALIGN_UP(end, 4);
    if (shader.variable_count || shader.slot.given) lower_add_resource(l, shader, NULL, buffer->place);
}

void lower_declare_resources(Lowering *l, const Variables *parameters) {
    const Unit *unit = l->unit;
    Buffer globals = {.name = hlsl_name_of(l->c, "$Globals")}, given = {.name = hlsl_name_of(l->c, "$Params")};
    for (uint32_t i = 0; i < unit->globals.count + parameters->count; i++) {
        Variable *variable =
            i < unit->globals.count ? unit->globals.items[i] : parameters->items[i - unit->globals.count];
        if (variable->storage == STORAGE_SHARED) declare_shared(l, variable);
        if (variable->storage != STORAGE_UNIFORM && !variable->is_parameter) continue;
        declare_uniform(l, variable);
        if (variable->is_parameter && !lower_is_uniform_parameter(variable)) continue;
        Buffer *buffer = variable->is_parameter && l->has_integers ? &given : &globals;
        if (!variable->buffer || !l->has_integers) ARENA_PUSH(&l->c->arena, buffer->variables, variable);
    }
    declare_buffer(l, &globals);
    declare_buffer(l, &given);
    for (uint32_t i = 0; l->has_integers && i < unit->buffers.count; i++) declare_buffer(l, unit->buffers.items[i]);
}

/* Whether the profile has such a thing. Direct3D 9's `texture` is only for effects. */
static bool is_listed(const Lowering *l, const Resource *resource) {
    if (!resource->type) return true;
    return resource->shader.kind == D3D_SIT_SAMPLER || (l->has_integers && resource->shader.dimension != ANY_DIMENSION);
}

/* fxc gives the first registers to the resources that it makes up, and to pairs in the order of their samplers. */
static int by_precedence(const void *left, const void *right) {
    const Resource *a = left, *b = right;
    if (!a->parts[1] != !b->parts[1]) return a->parts[1] ? -1 : 1;
    if (a->parts[0] && a->parts[1] != b->parts[1]) return a->parts[1] < b->parts[1] ? -1 : 1;
    return (a->shader.id > b->shader.id) - (a->shader.id < b->shader.id);
}

void lower_list_resources(Lowering *l) {
    Shader *shader = &l->shader;
    Resource *sorted = arena_duplicate(&l->c->arena, l->resources.items, l->resources.count * sizeof *sorted);
    qsort(sorted, l->resources.count, sizeof *sorted, by_precedence);
    shader->resources = NEW(l->c, ShaderResource, l->resources.count);
    for (uint32_t i = 0; i < l->resources.count; i++)
        if (is_listed(l, &sorted[i])) shader->resources[shader->resource_count++] = sorted[i].shader;
}

bool lower_is_one_uniform(Lowering *l, uint32_t buffer, uint32_t first, uint32_t last) {
    const ShaderVariable *variable = shader_variable_at(&lower_resource(l, buffer)->shader, first);
    return variable && 4 * last < variable->offset + variable->size;
}

uint32_t lower_object(Lowering *l, Value value) {
    uint32_t id = 0;
    l->met_variable = true;
    if (l->only_constants) return 0;
    if (!lower_is_constant(l, *value.at, &id))
        lower_need_constant(l, "the choice of a sampler or a resource");
    else if (!id && !l->again)
        hlsl_error(l->c, l->unit->place, 4000, "this object is used without having been initialized");
    return id;
}

Home lower_contents(Lowering *l, Value object, const Type *type) {
    lower_require_model(l, 40, type->object->name);
    IrDimension dimension = type->object->dimension;
    Home home = {.kind = HOME_TEXEL,
                 .type = type->element,
                 .id = lower_object(l, object),
                 .dimension = dimension,
                 .space = is_object(type, OBJECT_VIEW) ? IR_UAV : IR_SRV};
    if (home.space == IR_SRV && dimension < IR_TYPED_BUFFER) home.level = ir_bits(l->ir, 0);
    if (dimension < IR_RAW_BUFFER && type->element->has_doubles)
        hlsl_error(l->c, l->unit->place, 3649,
                   "doubles in a texture or a typed buffer are not supported: use a structured buffer");
    if (dimension != IR_STRUCTURED_BUFFER) return home;
    home.kind = HOME_MEMORY;
    home.words = hlsl_words(l->c, type->element, LAYOUT_TIGHT);
    return home;
}
