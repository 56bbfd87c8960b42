/* Connects an entry point to its input and output signatures. Each parameter and the result are flattened into
 * signature elements by their semantics. Inputs are read before the function is inlined, and outputs written after
 * it. */
#include "hlsl/lower/lower.h"
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_ELEMENTS = 1024 };

/* The state of a walk over one parameter's type, which declares its signature elements. */
typedef struct {
    ElementList *elements;
    bool is_output, starts_register; /* `starts_register` is set for the first element of a struct. */
    bool passes_objects;             /* Objects are allowed and skipped, because they are uniforms and have no slots. */
    uint8_t stream;
    SignatureSlot *next; /* Where the slot of the next component is written. */
} SignatureWalk;

/* What a part of the type inherits from the declarations around it. An outer semantic overrides inner ones, and its
 * index keeps counting up through all the members and elements. */
typedef struct {
    const char *name, *semantic;
    uint32_t *index;
    uint32_t modifiers;
    bool in_array;
    bool is_centroid; /* The semantic has the suffix _centroid, as in TEXCOORD0_centroid. */
    SourceLocation location;
} SemanticContext;

/* Splits a semantic such as TEXCOORD3 into its name and its index, unless an outer semantic applies. */
static SemanticContext with_semantic(HlslLowering *l, SemanticContext context, const Name *semantic) {
    if (context.semantic || !semantic) return context;

    static const char suffix[] = "_centroid";
    size_t length = semantic->length;
    if (length > strlen(suffix) && !strcasecmp(semantic->text + length - strlen(suffix), suffix)) {
        length -= strlen(suffix);
        context.is_centroid = true;
    }

    while (semantic->text[length - 1] >= '0' && semantic->text[length - 1] <= '9') length--;
    context.semantic = arena_string(&l->c->arena, semantic->text, length);
    context.index = NEW(l->c, uint32_t, 1);
    *context.index = (uint32_t)MIN(strtoull(semantic->text + length, NULL, 10), INT32_MAX);
    return context;
}

static ShaderElement describe_element(const HlslLowering *l, const SignatureWalk *walk, const SemanticContext *context,
                                      BaseType base, uint32_t components) {
    uint32_t modifiers = context->modifiers;
    bool is_float = lower_is_float(l, base) || !l->has_integers;
    return (ShaderElement){.semantic = context->semantic,
                           .semantic_index = (*context->index)++,
                           .type = is_float                                 ? D3D_REGISTER_COMPONENT_FLOAT32
                                   : is_unsigned(base) || base == BASE_BOOL ? D3D_REGISTER_COMPONENT_UINT32
                                                                            : D3D_REGISTER_COMPONENT_SINT32,
                           .components = (uint8_t)components,
                           .interpolation = modifiers & MODIFIER_FLAT || !is_float ? IR_FLAT
                                            : modifiers & MODIFIER_NO_PERSPECTIVE  ? IR_SCREEN_LINEAR
                                                                                   : IR_PERSPECTIVE,
                           .centroid = modifiers & MODIFIER_CENTROID || context->is_centroid,
                           .per_sample = modifiers & MODIFIER_SAMPLE,
                           .in_array = context->in_array || walk->starts_register,
                           .stream = walk->stream,
                           .location = context->location};
}

/* Adds an element to the signature, and returns its index. Two inputs may have the same semantic, and then share one
 * element. */
static uint32_t add_element(HlslLowering *l, SignatureWalk *walk, ShaderElement element) {
    ElementList *elements = walk->elements;
    walk->starts_register = false;
    for (uint32_t i = 0; i < elements->count; i++) {
        ShaderElement *old = &elements->items[i];
        if (old->semantic_index != element.semantic_index || old->stream != element.stream ||
            strcasecmp(old->semantic, element.semantic) != 0)
            continue;
        if (walk->is_output ||
            (old->type == D3D_REGISTER_COMPONENT_FLOAT32) != (element.type == D3D_REGISTER_COMPONENT_FLOAT32))
            hlsl_fatal(l->c, element.location, 4503, "semantic '%s%u' is used more than once", element.semantic,
                       element.semantic_index);
        if (l->has_integers && (old->components != element.components || old->is_matrix_row != element.is_matrix_row))
            hlsl_fatal(l->c, element.location, 3536,
                       "inputs that share the semantic '%s%u' must have one size and layout", element.semantic,
                       element.semantic_index);
        old->components = MAX(old->components, element.components);
        return i;
    }

    if (elements->count == MAX_ELEMENTS) hlsl_fatal(l->c, element.location, 4506, "too many inputs or outputs");
    ARENA_PUSH(&l->c->arena, *elements, element);
    return elements->count - 1;
}

/* Declares an element for a scalar or a vector, or for each stored vector of a matrix. */
static void walk_numbers(HlslLowering *l, SignatureWalk *walk, const HlslType *type, SemanticContext context) {
    if (lower_is_double(l, type->base))
        hlsl_fatal(l->c, context.location, 3649, "'%s': a double cannot be an input or an output; pass its two uints",
                   context.name);
    if (!context.semantic)
        hlsl_fatal(l->c, context.location, walk->is_output ? 3503 : 3502, "'%s': %s missing semantics", context.name,
                   walk->is_output ? "output" : "input");

    if (context.modifiers & MODIFIER_FLAT) context.modifiers = MODIFIER_FLAT;
    bool by_columns = type->kind == TYPE_MATRIX && !hlsl_is_row_major(l->c, type);
    uint32_t registers = by_columns ? type->columns : type->rows, each = type->components / registers;
    context.in_array |= registers > 1;
    for (uint32_t i = 0; i < registers; i++) {
        ShaderElement described = describe_element(l, walk, &context, type->base, each);
        described.is_matrix_row = type->kind == TYPE_MATRIX && !by_columns;
        uint32_t element = add_element(l, walk, described);
        for (uint32_t j = 0; j < each; j++)
            walk->next[by_columns ? j * registers + i : i * each + j] = (SignatureSlot){element, j};
    }
    walk->next += type->components;
}

static void walk_type(HlslLowering *l, SignatureWalk *walk, const HlslType *type, SemanticContext context) {
    if (type->has_objects && !walk->passes_objects)
        hlsl_fatal(l->c, context.location, 3502, "'%s': this input or output cannot hold an object", context.name);
    if (type->kind == TYPE_OBJECT) {
        walk->next++;
        return;
    }

    lower_count_steps(l, 1);
    if (is_numeric(type)) walk_numbers(l, walk, type, context);
    context.in_array |= type->kind == TYPE_ARRAY;
    for (uint32_t i = 0; i < type->length; i++) walk_type(l, walk, type->element, context);
    for (uint32_t i = 0; i < type->field_count; i++) {
        const StructField *field = &type->fields[i];
        SemanticContext inner = with_semantic(l, context, field->semantic);
        inner.name = field->name->text;
        inner.location = field->location;
        inner.modifiers |= field->modifiers;
        walk->starts_register |= !i;
        walk_type(l, walk, field->type, inner);
    }
}

static const SignatureSlot *declare_elements(HlslLowering *l, SignatureWalk walk, const Variable *variable,
                                             const HlslType *type) {
    SignatureSlot *slots = walk.next = NEW(l->c, SignatureSlot, type->components);
    SemanticContext context = {
        .name = variable->name->text, .modifiers = variable->modifiers, .location = variable->location};
    walk_type(l, &walk, type, with_semantic(l, context, variable->semantic));
    return slots;
}

/* Reports an error for a geometry or hull shader's input that is not part of its vertices, unless it is a system value
 * that identifies the invocation. */
static void check_lone_input(HlslLowering *l, const ShaderElement *element) {
    IrStage stage = l->profile->stage;
    if ((stage == IR_GEOMETRY || stage == IR_HULL) && strcasecmp(element->semantic, "SV_PrimitiveID") != 0 &&
        strcasecmp(element->semantic, stage == IR_HULL ? "SV_OutputControlPointID" : "SV_GSInstanceID") != 0)
        hlsl_fatal(l->c, element->location, 4502, "'%s' must be a part of the input primitive or patch",
                   element->semantic);
}

static Rvalue read_inputs(HlslLowering *l, const Variable *parameter) {
    ElementList *elements = l->profile->stage == IR_DOMAIN ? &l->patch_constants : &l->inputs;
    const SignatureSlot *slots =
        declare_elements(l, (SignatureWalk){.elements = elements, .passes_objects = parameter->resource_lvalue},
                         parameter, parameter->type);
    const uint8_t *bases = hlsl_base_types(l->c, parameter->type);
    Rvalue value = lower_new_rvalue(l, parameter->type->components);

    for (uint32_t i = 0; i < value.count; i++) {
        if (bases[i] == BASE_OBJECT) {
            value.at[i] = ir_bits(l->ir, parameter->resource_lvalue->storage->objects[i]);
            continue;
        }
        check_lone_input(l, &elements->items[slots[i].element]);
        IrValue word = ir_input(l->ir, slots[i].element, slots[i].component);
        /* In Direct3D 9, the face register is a float whose sign tells front from back. */
        bool is_sign = !l->has_integers && !strcasecmp(elements->items[slots[i].element].semantic, "SV_IsFrontFace");
        value.at[i] = is_sign ? lower_change_base(l, IR(l->ir, GE, word, ir_bits(l->ir, 0)), BASE_BOOL, bases[i])
                              : lower_from_word(l, word, bases[i]);
    }
    return value;
}

void lower_write_outputs(HlslLowering *l, const SignatureSlot *slots, const HlslType *type, Rvalue value) {
    const uint8_t *bases = hlsl_base_types(l->c, type);
    for (uint32_t i = 0, bits; i < value.count; i++) {
        if (l->profile->major < 4 && !l->c->source->is_for_d3dx && is_floating(bases[i]) &&
            lower_is_constant(l, value.at[i], &bits) && !isfinite(float_of_bits(bits)))
            hlsl_fatal(l->c, l->builder.location, 4579, "NaN and infinity literals are not allowed in %s",
                       l->profile->name);
        ir_output(l->ir, slots[i].element, slots[i].component, lower_to_word(l, value.at[i], bases[i]));
    }
}

static _Noreturn void fatal_parameter(HlslLowering *l, const Variable *parameter, const char *reason) {
    hlsl_fatal(l->c, parameter->location, 3514, "'%s': %s", parameter->name->text, reason);
}

static void declare_primitive(HlslLowering *l, const Variable *parameter) {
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
        fatal_parameter(l, parameter, "it must be an array of the primitive's vertices");
    if (parameter->type->object && (modifier || l->profile->major < 5))
        fatal_parameter(l, parameter, "a geometry shader's patch needs shader model 5, and takes no primitive type");

    D3D_PRIMITIVE *declared = &l->shader.layout.input_primitive;
    if (*declared && *declared != primitive)
        fatal_parameter(l, parameter, "its primitive differs from an earlier parameter's");
    *declared = primitive;
}

static void bind_vertices(HlslLowering *l, Variable *parameter, bool is_patch_function) {
    const HlslType *type = parameter->type;
    IrStage stage = l->profile->stage;
    ShaderLayout *layout = &l->shader.layout;
    bool is_output_patch = type->object && !strcmp(type->object->name, "OutputPatch");
    bool is_own_point = is_output_patch && is_patch_function;
    if (is_output_patch ? stage != IR_DOMAIN && !is_own_point : stage != IR_GEOMETRY && stage != IR_HULL)
        fatal_parameter(l, parameter, "this function cannot take such a primitive or patch");
    if (type->length > D3D_PRIMITIVE_32_CONTROL_POINT_PATCH - D3D_PRIMITIVE_1_CONTROL_POINT_PATCH + 1)
        fatal_parameter(l, parameter, "a patch has from 1 to 32 control points");
    if (parameter->modifiers & MODIFIER_OUT) fatal_parameter(l, parameter, "a primitive or a patch can only be read");

    uint32_t *points = is_own_point ? &layout->output_points : &layout->input_points;
    if (stage == IR_GEOMETRY)
        declare_primitive(l, parameter);
    else if (*points && *points != type->length)
        fatal_parameter(l, parameter, "the patch has another number of control points");
    else
        *points = type->length;

    const SignatureSlot *slots = declare_elements(
        l, (SignatureWalk){.elements = is_own_point ? &l->outputs : &l->inputs}, parameter, type->element);
    lower_alias(
        l, parameter,
        lower_new_storage(
            l, (HlslStorage){.kind = STORED_IN_VERTICES, .type = type, .slots = slots, .is_own_point = is_own_point}));
    if (parameter->is_assigned) lower_bind(l, parameter, lower_load(l, parameter->lvalue), true);
}

static bool uses_any_stream(const Function *entry) {
    for (uint32_t i = 0; i < entry->parameters.count; i++)
        if (is_object(entry->parameters.items[i]->type, OBJECT_STREAM) && entry->parameters.items[i]->is_used)
            return true;
    return false;
}

/* Binds a geometry shader's stream parameter to the next output stream. The stream object's value is its index plus
 * one, since 0 means no object. As in fxc, a stream that is never named has an index but is not declared. */
static void bind_stream(HlslLowering *l, const Function *entry, Variable *parameter) {
    uint32_t stream = l->stream_count++;
    if (l->profile->stage != IR_GEOMETRY) fatal_parameter(l, parameter, "only a geometry shader has streams");
    if (~parameter->modifiers & (MODIFIER_IN | MODIFIER_OUT)) fatal_parameter(l, parameter, "a stream must be 'inout'");
    if (!parameter->is_used && (stream || uses_any_stream(entry))) return;
    if (stream >= (l->profile->major < 5 ? 1 : COUNT_OF(l->streams)))
        fatal_parameter(l, parameter, "there are too many streams");

    D3D_PRIMITIVE_TOPOLOGY *topologies = l->shader.layout.output_topologies;
    topologies[stream] = parameter->type->object->detail;
    for (uint32_t i = 0; i < stream; i++)
        if (topologies[i] && MAX(topologies[i], topologies[stream]) != D3D_PRIMITIVE_TOPOLOGY_POINTLIST)
            fatal_parameter(l, parameter, "with several streams, all must be PointStreams");

    SignatureWalk walk = {.elements = &l->outputs, .is_output = true, .stream = (uint8_t)stream};
    l->streams[stream] = declare_elements(l, walk, parameter, parameter->type->element);
    lower_bind(l, parameter, BITS(stream + 1), false);
}

static void bind_parameter(HlslLowering *l, const Function *entry, Variable *parameter, const Expression *argument,
                           bool is_patch_function) {
    const HlslType *type = parameter->type;
    if (argument) {
        lower_bind(l, parameter, lower_expression(l, argument), parameter->is_assigned);
    } else if (is_uniform_parameter(parameter)) {
        if (is_patch_function) fatal_parameter(l, parameter, "a patch constant function takes no uniforms");
        lower_alias(l, parameter, parameter->resource_lvalue);
        if (parameter->is_assigned) lower_bind(l, parameter, lower_load(l, parameter->resource_lvalue), true);
    } else if (is_object(type, OBJECT_STREAM)) {
        bind_stream(l, entry, parameter);
    } else if (is_object(type, OBJECT_PATCH) || parameter->modifiers & MODIFIERS_PRIMITIVE) {
        bind_vertices(l, parameter, is_patch_function);
    } else {
        lower_bind(l, parameter, parameter->modifiers & MODIFIER_IN ? read_inputs(l, parameter) : (Rvalue){0},
                   parameter->is_assigned);
    }
}

/* Applies [maxtessfactor] to the tessellation factors among these patch constants, as the domain shader sees them. */
static Rvalue limit_factors(HlslLowering *l, const SignatureSlot *slots, const HlslType *type, Rvalue value) {
    const uint8_t *bases = hlsl_base_types(l->c, type);
    Rvalue limited = lower_new_rvalue(l, value.count);
    for (uint32_t i = 0; i < value.count; i++) {
        const char *semantic = l->patch_constants.items[slots[i].element].semantic;
        bool is_factor = !strcasecmp(semantic, "SV_TessFactor") || !strcasecmp(semantic, "SV_InsideTessFactor");
        limited.at[i] = is_factor && is_floating(bases[i])
                            ? IR(l->ir, MIN, value.at[i], ir_float(l->ir, l->shader.layout.max_tessellation))
                            : value.at[i];
    }
    return limited;
}

static void write_result(HlslLowering *l, ElementList *elements, const Variable *variable, Rvalue value) {
    if (l->profile->stage == IR_GEOMETRY && value.count)
        fatal_parameter(l, variable, "a geometry shader's outputs go to its streams");
    const SignatureSlot *slots =
        declare_elements(l, (SignatureWalk){.elements = elements, .is_output = true}, variable, variable->type);
    l->builder.location = variable->location;
    if (elements == &l->patch_constants && l->shader.layout.max_tessellation != 0)
        value = limit_factors(l, slots, variable->type, value);
    lower_write_outputs(l, slots, variable->type, value);
}

void lower_entry(HlslLowering *l, Function *function, const Expressions *arguments, bool is_patch_function) {
    Variable *const *parameters = function->parameters.items;
    for (uint32_t i = 0, given = 0; i < function->parameters.count; i++) {
        bool is_given = arguments && is_effect_argument(parameters[i]);
        l->unit->location = parameters[i]->location;
        bind_parameter(l, function, parameters[i], is_given ? arguments->items[given++] : NULL, is_patch_function);
    }

    Rvalue value = lower_inline(l, function, function->location);

    ElementList *outputs = is_patch_function ? &l->patch_constants : &l->outputs;
    Variable result = {.name = function->name,
                       .semantic = function->semantic,
                       .location = function->location,
                       .type = function->result,
                       .modifiers = function->modifiers};
    write_result(l, outputs, &result, value);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        if (parameters[i]->modifiers & MODIFIER_OUT && !is_object(parameters[i]->type, OBJECT_STREAM))
            write_result(l, outputs, parameters[i], lower_load(l, parameters[i]->lvalue));
}
