/* Inputs and outputs in shader models 1 to 3: which register each semantic gets, and how the registers are declared. */
#include "bytecode/codegen/sm1/target.h"
#include <strings.h>

/* Usages beyond those of D3DDECLUSAGE. */
enum { NO_USAGE = 255, FACE = 254, SCREEN_POSITION = 253 };

static Sm1IoRegister find_usage(const ShaderElement *element, bool is_pixel_input) {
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
    Sm1IoRegister io = {.usage = NO_USAGE,
                        .usage_index = (uint8_t)MIN(element->semantic_index, MAXD3DDECLUSAGEINDEX + 1)};
    for (size_t i = 0; i < COUNT_OF(usages); i++)
        if (!strcasecmp(element->semantic, usages[i])) io.usage = (uint8_t)i;

    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (strcasecmp(element->semantic, aliases[i].name) != 0) continue;
        io.usage = is_pixel_input && !i ? SCREEN_POSITION : aliases[i].usage;
        io.usage_index += aliases[i].index;
    }
    return io;
}

/* Which rules name the registers. OLD means below shader model 3. BY_DECLARATION registers are numbered freely, and
 * a dcl gives their usage. */
typedef enum { OLD_PIXEL_INPUT, PIXEL_INPUT, PIXEL_OUTPUT, OLD_VERTEX_OUTPUT, BY_DECLARATION } IoRules;

static void find_register(IoRules rules, uint32_t element, bool is_output, Sm1IoRegister *io) {
    static const struct {
        uint8_t rules, usage, count, type, first;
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
    bool is_position = io->usage == D3DDECLUSAGE_POSITION && !io->usage_index;

    io->is_valid = (rules == BY_DECLARATION || (rules == PIXEL_INPUT && !is_position)) &&
                   io->usage <= MAXD3DDECLUSAGE && io->usage_index <= MAXD3DDECLUSAGEINDEX;
    io->type = is_output ? D3DSPR_OUTPUT : D3DSPR_INPUT;
    io->index = element;

    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (fixed[i].rules != rules || fixed[i].usage != io->usage || io->usage_index >= fixed[i].count) continue;
        io->is_valid = true;
        io->type = fixed[i].type;
        io->index = fixed[i].first + io->usage_index;
    }
}

static IoRules rules_for(const Sm1Target *target, bool is_output) {
    bool is_old = target->profile.version < SM1_3_0;
    if (target->profile.pixel && is_output) return PIXEL_OUTPUT;
    if (target->profile.pixel) return is_old ? OLD_PIXEL_INPUT : PIXEL_INPUT;
    return is_output && is_old ? OLD_VERTEX_OUTPUT : BY_DECLARATION;
}

static void check_output(Sm1Target *target, const ShaderElement *element, const Sm1IoRegister *io, bool repeats) {
    bool is_position = !target->profile.pixel && io->usage == D3DDECLUSAGE_POSITION && !io->usage_index;
    bool is_scalar = io->type == D3DSPR_DEPTHOUT || (io->type == D3DSPR_RASTOUT && !is_position);

    const char *fault = NULL;
    if (!io->is_valid)
        fault = "";
    else if (repeats)
        fault = ": it is used more than once";
    else if ((is_position || io->type == D3DSPR_COLOROUT) && element->components != 4)
        fault = ": it must have four components";
    else if (is_scalar && element->components != 1)
        fault = ": it must be a scalar";

    if (fault)
        codegen_fail(target->codegen, element->location, ERROR_SEMANTIC, "invalid %s output semantic '%s%u'%s",
                     target->codegen->profile->name, element->semantic, element->semantic_index, fault);
}

static Sm1IoRegister *assign_registers(Sm1Target *target, const ShaderElements *elements, bool is_output) {
    Sm1IoRegister *io_registers = CODEGEN_NEW(target->codegen, Sm1IoRegister, elements->count);
    /* By usage and index: one more than the first element that has them. */
    uint32_t firsts[MAXD3DDECLUSAGE + 1][MAXD3DDECLUSAGEINDEX + 1] = {0};

    for (uint32_t i = 0; i < elements->count; i++) {
        Sm1IoRegister *io = &io_registers[i];
        *io = find_usage(&elements->items[i], target->profile.pixel && !is_output);
        find_register(rules_for(target, is_output), i, is_output, io);
        uint32_t *first =
            io->is_valid && io->usage <= MAXD3DDECLUSAGE ? &firsts[io->usage][io->usage_index] : &(uint32_t){0};
        if (is_output) check_output(target, &elements->items[i], io, *first);
        if (*first) *io = io_registers[*first - 1];
        if (!*first) *first = i + 1;
    }
    return io_registers;
}

void sm1_assign_io_registers(Sm1Target *target) {
    target->inputs = assign_registers(target, &target->codegen->shader->inputs, false);
    target->outputs = assign_registers(target, &target->codegen->shader->outputs, true);
}

const Sm1IoRegister *sm1_input_register(const Sm1Target *target, const IrInstruction *input) {
    Codegen *codegen = target->codegen;
    if (input->imm.io.slot >= codegen->shader->inputs.count)
        codegen_fail(codegen, input->location, ERROR_SEMANTIC, "an input is not declared");

    const ShaderElement *element = &codegen->shader->inputs.items[input->imm.io.slot];
    const Sm1IoRegister *io = &target->inputs[input->imm.io.slot];
    if (!io->is_valid || (io->type == D3DSPR_TEXTURE && io->index >= sm1_register_count(target->profile, io->type)))
        codegen_fail(codegen, element->location, ERROR_SEMANTIC, "invalid %s input semantic '%s%u'",
                     codegen->profile->name, element->semantic, element->semantic_index);
    return io;
}

/* Gives an input register its final number, and returns the mask of the components that are read. The number is
 * never higher than the old one, so it cannot clash with a register that is still to be renumbered. */
static uint32_t renumber_input(MirProgram *mir, const Sm1IoRegister *io, uint32_t number) {
    uint32_t mask = 0;
    for (size_t i = 0; i < mir->operations.count; i++) {
        MirOperation *operation = mir->operations.items[i];
        for (MirOperand *source = operation->sources; source < operation->sources + operation->source_count; source++) {
            if (!sm1_is_file(source, io->type) || source->index != io->index) continue;
            mask |= operand_mask(mir, source);
            source->index = number;
        }
    }
    return mask;
}

static void declare(Sm1Target *target, const ShaderElement *element, const Sm1IoRegister *io, uint32_t index,
                    uint32_t mask) {
    bool has_usage = io->type != D3DSPR_MISCTYPE && (!target->profile.pixel || target->profile.version >= SM1_3_0);
    if (index >= sm1_register_count(target->profile, io->type))
        codegen_fail(target->codegen, element->location, ERROR_TOO_MANY_INPUTS, "%s has only %u %s registers",
                     target->codegen->profile->name, index, io->type == D3DSPR_OUTPUT ? "output" : "input");

    bool takes_centroid = target->profile.pixel && (has_usage || io->type == D3DSPR_TEXTURE);
    Sm1Destination destination = {.reg = {.type = io->type, .index = (uint16_t)index},
                                  .mask = (uint8_t)mask,
                                  .modifiers = element->centroid && takes_centroid ? SM1_CENTROID : 0};
    ARENA_PUSH(&target->codegen->arena, target->shader.code,
               (Sm1Instruction){.opcode = D3DSIO_DCL,
                                .destination = destination,
                                .usage = has_usage ? io->usage : 0,
                                .usage_index = has_usage ? io->usage_index : 0});
}

static void declare_inputs(Sm1Target *target) {
    const ShaderElements *inputs = &target->codegen->shader->inputs;
    bool is_done[D3DSPR_MISCTYPE + 1][8] = {0};
    for (uint32_t i = 0, used = 0; i < inputs->count; i++) {
        const Sm1IoRegister *io = &target->inputs[i];
        bool is_numbered = io->type == D3DSPR_INPUT && rules_for(target, false) != OLD_PIXEL_INPUT;
        if (!io->is_valid || (is_numbered ? io->index != i : is_done[io->type][io->index])) continue;
        if (!is_numbered) is_done[io->type][io->index] = true;
        uint32_t index = is_numbered ? used : io->index, mask = renumber_input(&target->mir, io, index);
        if (!mask) continue;
        used += is_numbered;

        /* A pixel shader declares the components up to the last that it reads. */
        uint32_t declared = io->usage == SCREEN_POSITION ? 3 : low_bits(32 - (uint32_t)__builtin_clz(mask));
        if (!target->profile.pixel || io->usage == FACE) declared = 0xf;
        declare(target, &inputs->items[i], io, index, declared);
    }
}

void sm1_declare_io(Sm1Target *target) {
    const ShaderElements *outputs = &target->codegen->shader->outputs;
    declare_inputs(target);

    for (uint32_t i = 0; i < outputs->count && rules_for(target, true) == BY_DECLARATION; i++) {
        const Sm1IoRegister *io = &target->outputs[i];
        declare(target, &outputs->items[i], io, i,
                io->usage == D3DDECLUSAGE_PSIZE ? 0xf : low_bits(outputs->items[i].components));
    }
}
