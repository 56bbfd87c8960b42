/* Inputs and outputs in shader models 1 to 3: the register of each semantic, and the declarations. */
#include "bytecode/codegen/sm1_target.h"
#include <strings.h>

enum { NO_USAGE = 255, FACE = 254, SCREEN_POSITION = 253 };

static Sm1Port find_usage(const ShaderElement *element, bool is_pixel_input) {
    static const char *const usages[] = {"POSITION", "BLENDWEIGHT", "BLENDINDICES", "NORMAL",     "PSIZE",
                                         "TEXCOORD", "TANGENT",     "BINORMAL",     "TESSFACTOR", "POSITIONT",
                                         "COLOR",    "FOG",         "DEPTH",        "SAMPLE"};
    static const struct {
        const char *name;
        uint8_t usage, index;
    } aliases[] = {{"SV_Position", D3DDECLUSAGE_POSITION, 0},
                   {"SV_Target", D3DDECLUSAGE_COLOR, 0},
                   {"SV_Depth", D3DDECLUSAGE_DEPTH, 0},
                   {"DIFFUSE", D3DDECLUSAGE_COLOR, 0},
                   {"SPECULAR", D3DDECLUSAGE_COLOR, 1},
                   {"VPOS", SCREEN_POSITION, 0},
                   {"VFACE", FACE, 0},
                   {"SV_IsFrontFace", FACE, 0}};
    Sm1Port port = {.usage = NO_USAGE, .usage_index = (uint8_t)MIN(element->semantic_index, MAXD3DDECLUSAGEINDEX + 1)};
    for (size_t i = 0; i < COUNT_OF(usages); i++)
        if (!strcasecmp(element->semantic, usages[i])) port.usage = (uint8_t)i;
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcasecmp(element->semantic, aliases[i].name) != 0) continue;
        port.usage = is_pixel_input && !i ? SCREEN_POSITION : aliases[i].usage;
        port.usage_index += aliases[i].index;
    }
    return port;
}

typedef enum { OLD_PIXEL_INPUT, PIXEL_INPUT, PIXEL_OUTPUT, OLD_VERTEX_OUTPUT, BY_DECLARATION } Side;

static void find_register(Side side, uint32_t element, bool is_output, Sm1Port *port) {
    static const struct {
        uint8_t side, usage, count, type, first;
    } fixed[] = {{OLD_PIXEL_INPUT, D3DDECLUSAGE_COLOR, 2, D3DSPR_INPUT, 0},
                 {OLD_PIXEL_INPUT, D3DDECLUSAGE_TEXCOORD, 8, D3DSPR_TEXTURE, 0},
                 {PIXEL_INPUT, SCREEN_POSITION, 1, D3DSPR_MISCTYPE, D3DSMO_POSITION},
                 {PIXEL_INPUT, FACE, 1, D3DSPR_MISCTYPE, D3DSMO_FACE},
                 {PIXEL_OUTPUT, D3DDECLUSAGE_COLOR, 4, D3DSPR_COLOROUT, 0},
                 {PIXEL_OUTPUT, D3DDECLUSAGE_DEPTH, 1, D3DSPR_DEPTHOUT, 0},
                 {OLD_VERTEX_OUTPUT, D3DDECLUSAGE_POSITION, 1, D3DSPR_RASTOUT, D3DSRO_POSITION},
                 {OLD_VERTEX_OUTPUT, D3DDECLUSAGE_FOG, 1, D3DSPR_RASTOUT, D3DSRO_FOG},
                 {OLD_VERTEX_OUTPUT, D3DDECLUSAGE_PSIZE, 1, D3DSPR_RASTOUT, D3DSRO_POINT_SIZE},
                 {OLD_VERTEX_OUTPUT, D3DDECLUSAGE_COLOR, 2, D3DSPR_ATTROUT, 0},
                 {OLD_VERTEX_OUTPUT, D3DDECLUSAGE_TEXCOORD, 8, D3DSPR_TEXCRDOUT, 0}};
    bool is_position = port->usage == D3DDECLUSAGE_POSITION && !port->usage_index;
    port->is_valid = (side == BY_DECLARATION || (side == PIXEL_INPUT && !is_position)) &&
                     port->usage <= MAXD3DDECLUSAGE && port->usage_index <= MAXD3DDECLUSAGEINDEX;
    port->type = is_output ? D3DSPR_OUTPUT : D3DSPR_INPUT;
    port->index = element;
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (fixed[i].side != side || fixed[i].usage != port->usage || port->usage_index >= fixed[i].count) continue;
        port->is_valid = true;
        port->type = fixed[i].type;
        port->index = fixed[i].first + port->usage_index;
    }
}

static Side side_of(const Sm1Target *target, bool is_output) {
    bool is_old = target->profile.version < SM1_3_0;
    if (target->profile.pixel) return is_output ? PIXEL_OUTPUT : is_old ? OLD_PIXEL_INPUT : PIXEL_INPUT;
    return is_output && is_old ? OLD_VERTEX_OUTPUT : BY_DECLARATION;
}

static void check_output(Sm1Target *target, const ShaderElement *element, const Sm1Port *port, bool repeats) {
    bool is_position = !target->profile.pixel && port->usage == D3DDECLUSAGE_POSITION && !port->usage_index;
    bool is_scalar = port->type == D3DSPR_DEPTHOUT || (port->type == D3DSPR_RASTOUT && !is_position);
    const char *fault = !port->is_valid ? ""
                        : repeats       ? ": it is used more than once"
                        : (is_position || port->type == D3DSPR_COLOROUT) && element->components != 4
                            ? ": it must have four components"
                        : is_scalar && element->components != 1 ? ": it must be a scalar"
                                                                : NULL;
    if (fault)
        job_fail(target->job, element->location, ERROR_SEMANTIC, "invalid %s output semantic '%s%u'%s",
                 target->job->profile->name, element->semantic, element->semantic_index, fault);
}

static Sm1Port *place_elements(Sm1Target *target, const ShaderElements *elements, bool is_output) {
    Sm1Port *ports = JOB_NEW(target->job, Sm1Port, elements->count);
    uint32_t firsts[MAXD3DDECLUSAGE + 1][MAXD3DDECLUSAGEINDEX + 1] = {0}; /* One more than the element. */
    for (uint32_t i = 0; i < elements->count; i++) {
        Sm1Port *port = &ports[i];
        *port = find_usage(&elements->items[i], target->profile.pixel && !is_output);
        find_register(side_of(target, is_output), i, is_output, port);
        uint32_t *first =
            port->is_valid && port->usage <= MAXD3DDECLUSAGE ? &firsts[port->usage][port->usage_index] : &(uint32_t){0};
        if (is_output) check_output(target, &elements->items[i], port, *first);
        if (*first) *port = ports[*first - 1];
        if (!*first) *first = i + 1;
    }
    return ports;
}

void sm1_place_elements(Sm1Target *target) {
    target->inputs = place_elements(target, &target->job->shader->inputs, false);
    target->outputs = place_elements(target, &target->job->shader->outputs, true);
}

/* Gives the components of a register that the steps read, and gives it its number, which is no higher than before. */
static uint32_t renumber_input(Machine *machine, const Sm1Port *port, uint32_t number) {
    uint32_t mask = 0;
    for (size_t i = 0; i < machine->steps.count; i++) {
        Step *step = machine->steps.items[i];
        for (Operand *source = step->sources; source < step->sources + step->source_count; source++) {
            if (!sm1_is_file(source, port->type) || source->index != port->index) continue;
            mask |= operand_mask(machine, source);
            source->index = number;
        }
    }
    return mask;
}

static void declare(Sm1Target *target, const ShaderElement *element, const Sm1Port *port, uint32_t index,
                    uint32_t mask) {
    bool has_usage = port->type != D3DSPR_MISCTYPE && (!target->profile.pixel || target->profile.version >= SM1_3_0);
    if (index >= sm1_register_count(target->profile, port->type))
        job_fail(target->job, element->location, ERROR_TOO_MANY_INPUTS, "%s has only %u %s registers",
                 target->job->profile->name, index, port->type == D3DSPR_OUTPUT ? "output" : "input");
    Sm1Destination destination = {.reg = {.type = port->type, .index = (uint16_t)index},
                                  .mask = (uint8_t)mask,
                                  .modifiers = target->profile.pixel && element->centroid ? SM1_CENTROID : 0};
    JOB_PUSH(target->job, target->shader.code,
             (Sm1Instruction){.opcode = D3DSIO_DCL,
                              .destination = destination,
                              .usage = has_usage ? port->usage : 0,
                              .usage_index = has_usage ? port->usage_index : 0});
}

static void declare_inputs(Sm1Target *target) {
    const ShaderElements *inputs = &target->job->shader->inputs;
    bool is_done[D3DSPR_MISCTYPE + 1][8] = {0};
    for (uint32_t i = 0, used = 0; i < inputs->count; i++) {
        const Sm1Port *port = &target->inputs[i];
        bool is_numbered = port->type == D3DSPR_INPUT && side_of(target, false) != OLD_PIXEL_INPUT;
        if (!port->is_valid || (is_numbered ? port->index != i : is_done[port->type][port->index])) continue;
        if (!is_numbered) is_done[port->type][port->index] = true;
        uint32_t index = is_numbered ? used : port->index, mask = renumber_input(&target->machine, port, index);
        if (!mask) continue;
        used += is_numbered;
        bool is_whole = !target->profile.pixel || port->usage == FACE;
        declare(target, &inputs->items[i], port, index,
                is_whole                         ? 0xf
                : port->usage == SCREEN_POSITION ? 3
                                                 : low_bits(32 - (uint32_t)__builtin_clz(mask)));
    }
}

void sm1_declare_ports(Sm1Target *target) {
    const ShaderElements *outputs = &target->job->shader->outputs;
    declare_inputs(target);
    for (uint32_t i = 0; i < outputs->count && side_of(target, true) == BY_DECLARATION; i++) {
        const Sm1Port *port = &target->outputs[i];
        declare(target, &outputs->items[i], port, i,
                port->usage == D3DDECLUSAGE_PSIZE ? 0xf : low_bits(outputs->items[i].components));
    }
}
