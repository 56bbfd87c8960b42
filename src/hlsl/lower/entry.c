/* Joins an entry point's parameters and result to the shader's signatures. */
#include "hlsl/lower/lower.h"
#include <stdlib.h>
#include <strings.h>

enum { MOST_ELEMENTS = 1024 };

/* One walk over a parameter's type. */
typedef struct {
    Elements *elements;
    bool is_output, starts_register;
    bool passes_objects; /* They are uniforms, and have no slots. */
    uint8_t stream;
    Slot *next;
} Walk;

/* What holds for a part of the type. An outer semantic overrides inner ones, and its index runs on through them. */
typedef struct {
    const char *name, *semantic;
    uint32_t *index;
    uint32_t modifiers;
    bool in_array;
    bool is_centroid; /* By the semantic, as in TEXCOORD0_centroid. */
    Place place;
} Label;

static Label with_semantic(Lowering *l, Label label, const Name *semantic) {
    if (label.semantic || !semantic) return label;
    static const char suffix[] = "_centroid";
    size_t length = semantic->length;
    if (length > strlen(suffix) && !strcasecmp(semantic->text + length - strlen(suffix), suffix)) {
        length -= strlen(suffix);
        label.is_centroid = true;
    }
    while (semantic->text[length - 1] >= '0' && semantic->text[length - 1] <= '9') length--;
    label.semantic = arena_string(&l->c->arena, semantic->text, length);
    label.index = NEW(l->c, uint32_t, 1);
    *label.index = (uint32_t)MIN(strtoull(semantic->text + length, NULL, 10), INT32_MAX);
    return label;
}

static ShaderElement describe(const Lowering *l, const Walk *walk, const Label *label, Base base, uint32_t components) {
    uint32_t modifiers = label->modifiers;
    bool is_float = lower_is_float(l, base) || !l->has_integers;
    return (ShaderElement){.semantic = label->semantic,
                           .semantic_index = (*label->index)++,
                           .type = is_float                                 ? D3D_REGISTER_COMPONENT_FLOAT32
                                   : is_unsigned(base) || base == BASE_BOOL ? D3D_REGISTER_COMPONENT_UINT32
                                                                            : D3D_REGISTER_COMPONENT_SINT32,
                           .components = (uint8_t)components,
                           .interpolation = modifiers & MODIFIER_FLAT || !is_float ? IR_FLAT
                                            : modifiers & MODIFIER_NO_PERSPECTIVE  ? IR_SCREEN_LINEAR
                                                                                   : IR_PERSPECTIVE,
                           .centroid = modifiers & MODIFIER_CENTROID || label->is_centroid,
                           .per_sample = modifiers & MODIFIER_SAMPLE,
                           .in_array = label->in_array || walk->starts_register,
                           .stream = walk->stream,
                           .location = label->place};
}

/* An input may be named twice. */
static uint32_t add_element(Lowering *l, Walk *walk, ShaderElement element) {
    Elements *elements = walk->elements;
    walk->starts_register = false;
    for (uint32_t i = 0; i < elements->count; i++) {
        ShaderElement *old = &elements->items[i];
        if (old->semantic_index != element.semantic_index || old->stream != element.stream ||
            strcasecmp(old->semantic, element.semantic) != 0)
            continue;
        if (walk->is_output ||
            (old->type == D3D_REGISTER_COMPONENT_FLOAT32) != (element.type == D3D_REGISTER_COMPONENT_FLOAT32))
            hlsl_error(l->c, element.location, 4503, "semantic '%s%u' is used more than once", element.semantic,
                       element.semantic_index);
        old->components = MAX(old->components, element.components);
        return i;
    }
    if (elements->count == MOST_ELEMENTS) hlsl_error(l->c, element.location, 4506, "too many inputs or outputs");
    ARENA_PUSH(&l->c->arena, *elements, element);
    return elements->count - 1;
}

static void walk_numbers(Lowering *l, Walk *walk, const Type *type, Label label) {
    if (lower_is_double(l, type->base))
        hlsl_error(l->c, label.place, 3649, "'%s': a double cannot be an input or an output; pass its two uints",
                   label.name);
    if (!label.semantic)
        hlsl_error(l->c, label.place, walk->is_output ? 3503 : 3502, "'%s': %s missing semantics", label.name,
                   walk->is_output ? "output" : "input");
    if (label.modifiers & MODIFIER_FLAT) label.modifiers = MODIFIER_FLAT;
    bool by_columns = type->kind == TYPE_MATRIX && !hlsl_is_row_major(l->c, type);
    uint32_t registers = by_columns ? type->columns : type->rows, each = type->components / registers;
    label.in_array |= registers > 1;
    for (uint32_t i = 0; i < registers; i++) {
        uint32_t element = add_element(l, walk, describe(l, walk, &label, type->base, each));
        for (uint32_t j = 0; j < each; j++)
            walk->next[by_columns ? j * registers + i : i * each + j] = (Slot){element, j};
    }
    walk->next += type->components;
}

static void walk_type(Lowering *l, Walk *walk, const Type *type, Label label) {
    if (type->has_objects && !walk->passes_objects)
        hlsl_error(l->c, label.place, 3502, "'%s': this input or output cannot hold an object", label.name);
    if (type->kind == TYPE_OBJECT) {
        walk->next++;
        return;
    }
    lower_count_steps(l, 1);
    if (is_numeric(type)) walk_numbers(l, walk, type, label);
    label.in_array |= type->kind == TYPE_ARRAY;
    for (uint32_t i = 0; i < type->length; i++) walk_type(l, walk, type->element, label);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        Label inner = with_semantic(l, label, field->semantic);
        inner.name = field->name->text;
        inner.place = field->place;
        inner.modifiers |= field->modifiers;
        walk->starts_register |= !i;
        walk_type(l, walk, field->type, inner);
    }
}

static const Slot *slots_of(Lowering *l, Walk walk, const Variable *variable, const Type *type) {
    Slot *slots = walk.next = NEW(l->c, Slot, type->components);
    Label label = {.name = variable->name->text, .modifiers = variable->modifiers, .place = variable->place};
    walk_type(l, &walk, type, with_semantic(l, label, variable->semantic));
    return slots;
}

/* Beside its vertices, a geometry or hull shader can be told only which it is. */
static void check_lone_input(Lowering *l, const ShaderElement *element) {
    IrStage stage = l->profile->stage;
    if ((stage == IR_GEOMETRY || stage == IR_HULL) && strcasecmp(element->semantic, "SV_PrimitiveID") != 0 &&
        strcasecmp(element->semantic, stage == IR_HULL ? "SV_OutputControlPointID" : "SV_GSInstanceID") != 0)
        hlsl_error(l->c, element->location, 4502, "'%s' must be a part of the input primitive or patch",
                   element->semantic);
}

static Value read_inputs(Lowering *l, const Variable *parameter) {
    Elements *elements = l->profile->stage == IR_DOMAIN ? &l->patch_constants : &l->inputs;
    const Slot *slots =
        slots_of(l, (Walk){.elements = elements, .passes_objects = parameter->uniform}, parameter, parameter->type);
    const uint8_t *bases = hlsl_bases(l->c, parameter->type);
    Value value = lower_new(l, parameter->type->components);
    for (uint32_t i = 0; i < value.count; i++) {
        if (bases[i] == BASE_OBJECT) {
            value.at[i] = ir_bits(l->ir, parameter->uniform->home->objects[i]);
            continue;
        }
        check_lone_input(l, &elements->items[slots[i].element]);
        IrValue word = ir_input(l->ir, slots[i].element, slots[i].component);
        /* Direct3D 9 tells the face by a sign. */
        bool is_sign = !l->has_integers && !strcasecmp(elements->items[slots[i].element].semantic, "SV_IsFrontFace");
        value.at[i] = is_sign ? lower_change_base(l, IR(l->ir, GE, word, ir_bits(l->ir, 0)), BASE_BOOL, bases[i])
                              : lower_from_word(l, word, bases[i]);
    }
    return value;
}

void lower_write_outputs(Lowering *l, const Slot *slots, const Type *type, Value value) {
    const uint8_t *bases = hlsl_bases(l->c, type);
    for (uint32_t i = 0; i < value.count; i++)
        ir_output(l->ir, slots[i].element, slots[i].component, lower_to_word(l, value.at[i], bases[i]));
}

static _Noreturn void refuse_parameter(Lowering *l, const Variable *parameter, const char *reason) {
    hlsl_error(l->c, parameter->place, 3514, "'%s': %s", parameter->name->text, reason);
}

static void declare_primitive(Lowering *l, const Variable *parameter) {
    static const struct {
        uint32_t modifier, vertices;
        D3D_PRIMITIVE primitive;
    } primitives[] = {{MODIFIER_POINT, 1, D3D_PRIMITIVE_POINT},
                      {MODIFIER_LINE, 2, D3D_PRIMITIVE_LINE},
                      {MODIFIER_TRIANGLE, 3, D3D_PRIMITIVE_TRIANGLE},
                      {MODIFIER_LINE_ADJACENT, 4, D3D_PRIMITIVE_LINE_ADJ},
                      {MODIFIER_TRIANGLE_ADJACENT, 6, D3D_PRIMITIVE_TRIANGLE_ADJ}};
    uint32_t modifier = parameter->modifiers & MODIFIERS_PRIMITIVE, vertices = parameter->type->length;
    D3D_PRIMITIVE primitive = modifier ? 0 : D3D_PRIMITIVE_1_CONTROL_POINT_PATCH + vertices - 1;
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (primitives[i].modifier == modifier && primitives[i].vertices == vertices)
            primitive = primitives[i].primitive;
    if (!primitive || parameter->type->kind != TYPE_ARRAY)
        refuse_parameter(l, parameter, "it must be an array of the primitive's vertices");
    if (parameter->type->object && (modifier || l->profile->major < 5))
        refuse_parameter(l, parameter, "a geometry shader's patch needs shader model 5, and takes no primitive type");
    D3D_PRIMITIVE *declared = &l->shader.layout.input_primitive;
    if (*declared && *declared != primitive)
        refuse_parameter(l, parameter, "its primitive differs from an earlier parameter's");
    *declared = primitive;
}

static void bind_vertices(Lowering *l, Variable *parameter, bool is_patch_function) {
    const Type *type = parameter->type;
    IrStage stage = l->profile->stage;
    ShaderLayout *layout = &l->shader.layout;
    bool is_output_patch = type->object && !strcmp(type->object->name, "OutputPatch");
    bool own_points = is_output_patch && is_patch_function;
    if (is_output_patch ? stage != IR_DOMAIN && !own_points : stage != IR_GEOMETRY && stage != IR_HULL)
        refuse_parameter(l, parameter, "this function cannot take such a primitive or patch");
    if (parameter->modifiers & MODIFIER_OUT) refuse_parameter(l, parameter, "a primitive or a patch can only be read");
    uint32_t *points = own_points ? &layout->output_points : &layout->input_points;
    if (stage == IR_GEOMETRY)
        declare_primitive(l, parameter);
    else if (*points && *points != type->length)
        refuse_parameter(l, parameter, "the patch has another number of control points");
    else
        *points = type->length;
    const Slot *slots =
        slots_of(l, (Walk){.elements = own_points ? &l->outputs : &l->inputs}, parameter, type->element);
    lower_alias(
        l, parameter,
        lower_new_home(l, (Home){.kind = HOME_VERTICES, .type = type, .slots = slots, .own_points = own_points}));
    if (parameter->is_assigned) lower_bind(l, parameter, lower_load(l, parameter->home), true);
}

/* As a value, a stream is its number plus one. */
static void bind_stream(Lowering *l, Variable *parameter) {
    uint32_t stream = l->stream_count++;
    D3D_PRIMITIVE_TOPOLOGY *topologies = l->shader.layout.output_topologies;
    if (l->profile->stage != IR_GEOMETRY) refuse_parameter(l, parameter, "only a geometry shader has streams");
    if (stream == (l->profile->major < 5 ? 1 : COUNT_OF(l->streams)))
        refuse_parameter(l, parameter, "there are too many streams");
    if (~parameter->modifiers & (MODIFIER_IN | MODIFIER_OUT))
        refuse_parameter(l, parameter, "a stream must be 'inout'");
    topologies[stream] = parameter->type->object->detail;
    if (stream && (topologies[0] != D3D_PRIMITIVE_TOPOLOGY_POINTLIST || topologies[stream] != topologies[0]))
        refuse_parameter(l, parameter, "with several streams, all must be PointStreams");
    Walk walk = {.elements = &l->outputs, .is_output = true, .stream = (uint8_t)stream};
    l->streams[stream] = slots_of(l, walk, parameter, parameter->type->element);
    lower_bind(l, parameter, BITS(stream + 1), false);
}

bool lower_is_uniform_parameter(const Variable *parameter) {
    const Type *type = parameter->type;
    return parameter->modifiers & MODIFIER_UNIFORM ||
           (type->has_objects && !type->has_numbers && !is_object(type, OBJECT_STREAM));
}

static void bind_parameter(Lowering *l, Variable *parameter, const Expression *argument, bool is_patch_function) {
    const Type *type = parameter->type;
    if (argument) {
        lower_bind(l, parameter, lower_expression(l, argument), parameter->is_assigned);
    } else if (lower_is_uniform_parameter(parameter)) {
        if (is_patch_function) refuse_parameter(l, parameter, "a patch constant function takes no uniforms");
        lower_alias(l, parameter, parameter->uniform);
        if (parameter->is_assigned) lower_bind(l, parameter, lower_load(l, parameter->uniform), true);
    } else if (is_object(type, OBJECT_STREAM)) {
        bind_stream(l, parameter);
    } else if (is_object(type, OBJECT_PATCH) || parameter->modifiers & MODIFIERS_PRIMITIVE) {
        bind_vertices(l, parameter, is_patch_function);
    } else {
        lower_bind(l, parameter, parameter->modifiers & MODIFIER_IN ? read_inputs(l, parameter) : (Value){0},
                   parameter->is_assigned);
    }
}

static void write_result(Lowering *l, Elements *elements, const Variable *variable, Value value) {
    if (l->profile->stage == IR_GEOMETRY && value.count)
        refuse_parameter(l, variable, "a geometry shader's outputs go to its streams");
    const Slot *slots = slots_of(l, (Walk){.elements = elements, .is_output = true}, variable, variable->type);
    l->builder.location = variable->place;
    lower_write_outputs(l, slots, variable->type, value);
}

void lower_entry(Lowering *l, Function *function, const Expressions *arguments, bool is_patch_function) {
    Variable *const *parameters = function->parameters.items;
    for (uint32_t i = 0, given = 0; i < function->parameters.count; i++) {
        bool is_given = arguments && lower_is_uniform_parameter(parameters[i]);
        l->unit->place = parameters[i]->place;
        bind_parameter(l, parameters[i], is_given ? arguments->items[given++] : NULL, is_patch_function);
    }
    Value value = lower_inline(l, function, function->place);
    Elements *outputs = is_patch_function ? &l->patch_constants : &l->outputs;
    Variable result = {.name = function->name,
                       .semantic = function->semantic,
                       .place = function->place,
                       .type = function->result,
                       .modifiers = function->modifiers};
    write_result(l, outputs, &result, value);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        if (parameters[i]->modifiers & MODIFIER_OUT && !is_object(parameters[i]->type, OBJECT_STREAM))
            write_result(l, outputs, parameters[i], lower_load(l, parameters[i]->home));
}
