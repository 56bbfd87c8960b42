/* Reads and checks an entry point's attributes, such as [numthreads], [maxvertexcount] and [domain]. */
#include "hlsl/lower/lower.h"

/* Returns the attribute after checking that it has `count` arguments, or null if an optional attribute is absent. */
static const Attribute *find_stage_attribute(HlslLowering *l, const Function *entry, const char *name, uint32_t count,
                                             bool required) {
    const Attribute *attribute = hlsl_find_attribute(&entry->attributes, name);
    if (!attribute && required)
        hlsl_fatal(l->c, entry->location, 3514, "'%s' must have a [%s] attribute", entry->name->text, name);
    if (attribute && attribute->arguments.count != count)
        hlsl_fatal(l->c, attribute->name->location, 3554, "attribute '%s' takes %u arguments", name, count);
    return attribute;
}

static double number_argument(HlslLowering *l, const Attribute *attribute, uint32_t index, double least, double most,
                              bool is_integer) {
    const Expression *argument = attribute->arguments.items[index];
    BaseType base = argument->type->base;
    uint32_t bits;

    if (argument->type->kind == TYPE_SCALAR && base != BASE_BOOL && !(is_integer && is_floating(base)) &&
        hlsl_evaluate(l->unit, argument, true, &bits)) {
        double number = is_floating(base) ? (double)float_of_bits(bits) : (double)(int32_t)bits;
        if (number >= least && number <= most) return number;
    }
    hlsl_fatal(l->c, argument->location, 3554, "attribute '%s' takes a literal %s from %g to %g",
               attribute->name->name->text, is_integer ? "integer" : "number", least, most);
}

static uint32_t integer_attribute(HlslLowering *l, const Function *entry, const char *name, uint32_t least,
                                  uint32_t most, bool required) {
    const Attribute *attribute = find_stage_attribute(l, entry, name, 1, required);
    return attribute ? (uint32_t)number_argument(l, attribute, 0, least, most, true) : 0;
}

static const Expression *string_attribute(HlslLowering *l, const Function *entry, const char *name) {
    const Expression *argument = find_stage_attribute(l, entry, name, 1, true)->arguments.items[0];
    if (argument->kind != EXPRESSION_STRING)
        hlsl_fatal(l->c, argument->location, 3554, "attribute '%s' takes a string", name);
    return argument;
}

/* Returns Direct3D's enum value for an attribute's string. `words` lists the strings in the order of the values, which
 * start at 1. */
static uint32_t enum_attribute(HlslLowering *l, const Function *entry, const char *name, const char *const words[4]) {
    const Expression *argument = string_attribute(l, entry, name);
    for (uint32_t i = 0; i < 4 && words[i]; i++)
        if (!strcmp(words[i], argument->string)) return i + 1;
    hlsl_fatal(l->c, argument->location, 3554, "\"%s\" is not a valid %s", argument->string, name);
}

static void read_threads(HlslLowering *l, const Function *entry) {
    bool is_model_4 = l->profile->major < 5;
    uint32_t most = is_model_4 ? 768 : 1024, *threads = l->shader.layout.threads;
    const Attribute *attribute = find_stage_attribute(l, entry, "numthreads", 3, true);
    if (strcmp(attribute->name->name->text, "numthreads") != 0)
        hlsl_fatal(l->c, attribute->name->location, 3084, "'numthreads' must be written in lower case");
    for (uint32_t i = 0; i < 3; i++)
        threads[i] = (uint32_t)number_argument(l, attribute, i, 1, i < 2 ? most : is_model_4 ? 1 : 64, true);

    if (threads[0] * threads[1] * threads[2] > most)
        hlsl_fatal(l->c, attribute->name->location, 4586, "a group may have %u threads", most);
}

/* Returns a function's InputPatch or OutputPatch parameter, or null if it has none. */
static const Variable *find_patch(HlslLowering *l, const Function *function, const char *kind) {
    const Variable *found = NULL;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Variable *parameter = function->parameters.items[i];
        if (!parameter->type->object || strcmp(parameter->type->object->name, kind) != 0) continue;
        if (found) hlsl_fatal(l->c, parameter->location, 3658, "'%s' may have only one %s", function->name->text, kind);
        found = parameter;
    }
    return found;
}

static void check_patches(HlslLowering *l, const Function *entry, const Function *patch_function) {
    const Variable *declared = find_patch(l, entry, "InputPatch"), *input = find_patch(l, patch_function, "InputPatch"),
                   *output = find_patch(l, patch_function, "OutputPatch");
    if (declared && input && !hlsl_same_type(declared->type->element, input->type->element))
        hlsl_fatal(l->c, input->location, 3659, "these must be the control points that '%s' takes", entry->name->text);
    if (output && entry->result->kind != TYPE_VOID && !hlsl_same_type(entry->result, output->type->element))
        hlsl_fatal(l->c, output->location, 3659, "these must be the control points that '%s' returns",
                   entry->name->text);

    for (uint32_t i = 0; i < entry->parameters.count; i++)
        if (entry->parameters.items[i]->modifiers & MODIFIER_OUT)
            hlsl_fatal(l->c, entry->parameters.items[i]->location, 3500, "a hull shader has no output parameters");
}

static Function *read_hull(HlslLowering *l, const Function *entry) {
    ShaderLayout *layout = &l->shader.layout;
    layout->partitioning = enum_attribute(l, entry, "partitioning",
                                          (const char *[]){"integer", "pow2", "fractional_odd", "fractional_even"});
    layout->output_primitive =
        enum_attribute(l, entry, "outputtopology", (const char *[]){"point", "line", "triangle_cw", "triangle_ccw"});
    layout->output_points = integer_attribute(l, entry, "outputcontrolpoints", 0, 32, true);
    const Attribute *most = find_stage_attribute(l, entry, "maxtessfactor", 1, false);
    if (most) layout->max_tessellation = (float)number_argument(l, most, 0, 1, 64, false);
    if (layout->output_primitive != D3D_TESSELLATOR_OUTPUT_POINT &&
        (layout->output_primitive == D3D_TESSELLATOR_OUTPUT_LINE) != (layout->domain == D3D_TESSELLATOR_DOMAIN_ISOLINE))
        hlsl_fatal(l->c, entry->location, 3554, "the output topology does not suit the domain");

    const Expression *name = string_attribute(l, entry, "patchconstantfunc");
    for (Function *function = hlsl_intern_string(l->c, name->string)->functions; function; function = function->next)
        if (function->body && function != entry) {
            check_patches(l, entry, function);
            return function;
        }
    hlsl_fatal(l->c, name->location, 3501, "'%s': patch constant function not found", name->string);
}

Function *lower_attributes(HlslLowering *l, const Function *entry) {
    ShaderLayout *layout = &l->shader.layout;
    IrStage stage = l->profile->stage;
    if (stage == IR_PIXEL)
        layout->early_depth_stencil =
            find_stage_attribute(l, entry, "earlydepthstencil", 0, false) && l->profile->major > 4;
    if (stage == IR_COMPUTE) read_threads(l, entry);
    if (stage == IR_GEOMETRY) {
        layout->max_vertices = integer_attribute(l, entry, "maxvertexcount", 1, 1024, true);
        layout->instances = integer_attribute(l, entry, "instance", 1, 32, false);
    }
    if (stage == IR_DOMAIN) find_patch(l, entry, "OutputPatch");
    if (stage == IR_HULL || stage == IR_DOMAIN)
        layout->domain = enum_attribute(l, entry, "domain", (const char *[]){"isoline", "tri", "quad", NULL});
    return stage == IR_HULL ? read_hull(l, entry) : NULL;
}

void lower_check_geometry(HlslLowering *l, const Function *entry) {
    enum { MAX_SCALARS = 1024 };
    const ShaderLayout *layout = &l->shader.layout;
    if (!layout->input_primitive)
        hlsl_fatal(l->c, entry->location, 3514, "'%s' must take a primitive", entry->name->text);

    uint32_t scalars[COUNT_OF(l->streams)] = {0};
    for (uint32_t i = 0; i < l->outputs.count; i++) {
        const ShaderElement *element = &l->outputs.items[i];
        if ((scalars[element->stream] += element->components) * layout->max_vertices > MAX_SCALARS)
            hlsl_fatal(l->c, entry->location, 8000, "maxvertexcount times the scalars of a vertex may be %d at most",
                       MAX_SCALARS);
    }
}
