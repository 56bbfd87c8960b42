/* Reads what an entry point's attributes say of its stage. */
#include "hlsl/lower/lower.h"

/* Null if it is absent and may be. */
static const Attribute *attribute_of(Lowering *l, const Function *entry, const char *name, uint32_t count,
                                     bool required) {
    const Attribute *attribute = hlsl_find_attribute(&entry->attributes, name);
    if (!attribute && required)
        hlsl_error(l->c, entry->place, 3514, "'%s' must have a [%s] attribute", entry->name->text, name);
    if (attribute && attribute->arguments.count != count)
        hlsl_error(l->c, attribute->name->place, 3554, "attribute '%s' takes %u arguments", name, count);
    return attribute;
}

static double number_in(Lowering *l, const Attribute *attribute, uint32_t index, double least, double most,
                        bool whole) {
    const Expression *argument = attribute->arguments.items[index];
    Base base = argument->type->base;
    uint32_t bits;
    if (is_single(argument->type) && base != BASE_BOOL && !(whole && is_real(base)) &&
        hlsl_evaluate(l->unit, argument, true, &bits)) {
        double number = is_real(base) ? (double)float_of_bits(bits) : (double)(int32_t)bits;
        if (number >= least && number <= most) return number;
    }
    hlsl_error(l->c, argument->place, 3554, "attribute '%s' takes a literal %s from %g to %g",
               attribute->name->name->text, whole ? "integer" : "number", least, most);
}

static uint32_t count_of(Lowering *l, const Function *entry, const char *name, uint32_t least, uint32_t most,
                         bool required) {
    const Attribute *attribute = attribute_of(l, entry, name, 1, required);
    return attribute ? (uint32_t)number_in(l, attribute, 0, least, most, true) : 0;
}

static const Expression *string_of(Lowering *l, const Function *entry, const char *name) {
    const Expression *argument = attribute_of(l, entry, name, 1, true)->arguments.items[0];
    if (argument->kind != EXPRESSION_STRING)
        hlsl_error(l->c, argument->place, 3554, "attribute '%s' takes a string", name);
    return argument;
}

/* The words are in the order of Direct3D's values, which start at 1. */
static uint32_t word_of(Lowering *l, const Function *entry, const char *name, const char *const words[4]) {
    const Expression *argument = string_of(l, entry, name);
    for (uint32_t i = 0; i < 4 && words[i]; i++)
        if (!strcmp(words[i], argument->string)) return i + 1;
    hlsl_error(l->c, argument->place, 3554, "\"%s\" is not a valid %s", argument->string, name);
}

static void read_threads(Lowering *l, const Function *entry) {
    bool is_early = l->profile->major < 5;
    uint32_t most = is_early ? 768 : 1024, *threads = l->shader.layout.threads;
    const Attribute *attribute = attribute_of(l, entry, "numthreads", 3, true);
    for (uint32_t i = 0; i < 3; i++)
        threads[i] = (uint32_t)number_in(l, attribute, i, 1, i < 2 ? most : is_early ? 1 : 64, true);
    if (threads[0] * threads[1] * threads[2] > most)
        hlsl_error(l->c, attribute->name->place, 4586, "a group may have %u threads", most);
}

static Function *read_hull(Lowering *l, const Function *entry) {
    ShaderLayout *layout = &l->shader.layout;
    layout->partitioning =
        word_of(l, entry, "partitioning", (const char *[]){"integer", "pow2", "fractional_odd", "fractional_even"});
    layout->output_primitive =
        word_of(l, entry, "outputtopology", (const char *[]){"point", "line", "triangle_cw", "triangle_ccw"});
    layout->output_points = count_of(l, entry, "outputcontrolpoints", 0, 32, true);
    const Attribute *most = attribute_of(l, entry, "maxtessfactor", 1, false);
    if (most) layout->max_tessellation = (float)number_in(l, most, 0, 1, 64, false);
    if (layout->output_primitive != D3D_TESSELLATOR_OUTPUT_POINT &&
        (layout->output_primitive == D3D_TESSELLATOR_OUTPUT_LINE) != (layout->domain == D3D_TESSELLATOR_DOMAIN_ISOLINE))
        hlsl_error(l->c, entry->place, 3554, "the output topology does not suit the domain");
    const Expression *name = string_of(l, entry, "patchconstantfunc");
    for (Function *function = hlsl_name_of(l->c, name->string)->functions; function; function = function->next)
        if (function->body && function != entry) return function;
    hlsl_error(l->c, name->place, 3501, "'%s': patch constant function not found", name->string);
}

Function *lower_attributes(Lowering *l, const Function *entry) {
    ShaderLayout *layout = &l->shader.layout;
    IrStage stage = l->profile->stage;
    if (stage == IR_PIXEL)
        layout->early_depth_stencil = attribute_of(l, entry, "earlydepthstencil", 0, false) && l->profile->major > 4;
    if (stage == IR_COMPUTE) read_threads(l, entry);
    if (stage == IR_GEOMETRY) {
        layout->max_vertices = count_of(l, entry, "maxvertexcount", 1, 1024, true);
        layout->instances = count_of(l, entry, "instance", 1, 32, false);
    }
    if (stage == IR_HULL || stage == IR_DOMAIN)
        layout->domain = word_of(l, entry, "domain", (const char *[]){"isoline", "tri", "quad", NULL});
    return stage == IR_HULL ? read_hull(l, entry) : NULL;
}

void lower_check_geometry(Lowering *l, const Function *entry) {
    enum { MOST_SCALARS = 1024 };
    const ShaderLayout *layout = &l->shader.layout;
    if (!layout->input_primitive) hlsl_error(l->c, entry->place, 3514, "'%s' must take a primitive", entry->name->text);
    uint32_t scalars[COUNT_OF(l->streams)] = {0};
    for (uint32_t i = 0; i < l->outputs.count; i++) {
        const ShaderElement *element = &l->outputs.items[i];
        if ((scalars[element->stream] += element->components) * layout->max_vertices > MOST_SCALARS)
            hlsl_error(l->c, entry->place, 8000, "maxvertexcount times the scalars of a vertex may be %d at most",
                       MOST_SCALARS);
    }
}
