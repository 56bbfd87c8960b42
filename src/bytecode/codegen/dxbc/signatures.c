/* Inputs and outputs in DXBC: what each semantic means in its stage, how elements are packed into registers, and how
 * they are declared. Direct3D 11 links stages by register, so the packing has to be the same as fxc's. */
#include "bytecode/codegen/dxbc/target.h"
#include <d3dcompiler.h>
#include <strings.h>

/* FLAT and LINEAR are rows of dxbc_interpolations. */
enum { STREAMS = 4, FLAT = 1, LINEAR = 2 };

/* One register of a signature, while elements are packed into it. */
typedef struct {
    uint8_t taken;  /* How many of its components are in use. */
    uint8_t group;  /* Only elements of one group share a register. */
    bool is_closed; /* It holds a system-generated value, after which only such values may follow. */
} SignatureRegister;

typedef struct {
    DxbcTarget *target;
    DxbcSignatureKind kind;
    IrStage stage;
    bool is_output;
    SignatureRegister rows[STREAMS][DXBC_MAX_REGISTERS];
} SignaturePacker;

static _Noreturn void refuse(const SignaturePacker *packer, const ShaderElement *element, const char *reason) {
    Codegen *codegen = packer->target->codegen;
    codegen_fail(codegen, element->location, ERROR_SEMANTIC, "invalid %s %s semantic '%s%u'%s", codegen->profile->name,
                 packer->is_output ? "output" : "input", element->semantic, element->semantic_index, reason);
}

/* Under /Gec, Direct3D 9's names for system values stand for the SV_ ones. */
static const char *modern_semantic(const SignaturePacker *packer, const ShaderElement *element) {
    static const struct {
        const char *old, *modern;
        IrStage stage;
        bool is_output;
    } renamed[] = {{"POSITION", "SV_Position", IR_VERTEX, true},
                   {"POSITION", "SV_Position", IR_GEOMETRY, true},
                   {"POSITION", "SV_Position", IR_GEOMETRY, false},
                   {"POSITION", "SV_Position", IR_PIXEL, false},
                   {"VPOS", "SV_Position", IR_PIXEL, false},
                   {"COLOR", "SV_Target", IR_PIXEL, true},
                   {"DEPTH", "SV_Depth", IR_PIXEL, true}};
    bool renames = packer->target->codegen->shader->flags & D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY;

    for (size_t i = 0; i < COUNT_OF(renamed) && renames; i++)
        if (renamed[i].stage == packer->stage && renamed[i].is_output == packer->is_output &&
            !strcasecmp(renamed[i].old, element->semantic) &&
            (!element->semantic_index || (packer->is_output && packer->stage == IR_PIXEL)))
            return renamed[i].modern;
    return element->semantic;
}

/* Returns the system value that a semantic names in this stage and direction, or null for a program's own semantic.
 * Refuses a system value that cannot stand here. */
static const DxbcSystemValue *find_meaning(const SignaturePacker *packer, const ShaderElement *element,
                                           const char *semantic) {
    const DxbcSystemValue *value = dxbc_system_value(semantic, packer->stage, packer->is_output);
    if (value && (packer->is_output ? value->outputs : value->inputs) >> packer->stage & 1) return value;
    if (packer->stage == IR_COMPUTE || (packer->stage == IR_PIXEL && packer->is_output)) refuse(packer, element, "");

    /* These system values may also pass between stages as plain data, and a vertex buffer may supply them. */
    bool is_plain = value && (value->name == D3D_NAME_VERTEX_ID || value->name == D3D_NAME_INSTANCE_ID ||
                              value->name == D3D_NAME_POSITION);
    if (!is_plain && !strncasecmp(semantic, "SV_", 3)) refuse(packer, element, "");
    return NULL;
}

static bool is_tessellation_factor(uint32_t name) {
    return name >= D3D_NAME_FINAL_QUAD_EDGE_TESSFACTOR && name <= D3D_NAME_FINAL_LINE_DENSITY_TESSFACTOR;
}

/* Returns a tessellation factor's D3D_NAME for the signature, which says only the kind of factor. Also sets
 * `io->declared_name`, which is different for each factor. */
static uint32_t name_factor(const SignaturePacker *packer, const ShaderElement *element, bool is_inside,
                            DxbcIoRegister *io) {
    static const struct {
        uint8_t name, declared_name, count;
    } factors[][2] = {[D3D_TESSELLATOR_DOMAIN_QUAD] = {{D3D_NAME_FINAL_QUAD_EDGE_TESSFACTOR, 11, 4},
                                                       {D3D_NAME_FINAL_QUAD_INSIDE_TESSFACTOR, 15, 2}},
                      [D3D_TESSELLATOR_DOMAIN_TRI] = {{D3D_NAME_FINAL_TRI_EDGE_TESSFACTOR, 17, 3},
                                                      {D3D_NAME_FINAL_TRI_INSIDE_TESSFACTOR, 20, 1}},
                      [D3D_TESSELLATOR_DOMAIN_ISOLINE] = {{D3D_NAME_FINAL_LINE_DENSITY_TESSFACTOR, 22, 2}}};
    uint32_t domain = packer->target->codegen->shader->layout.domain % COUNT_OF(factors),
             index = element->semantic_index;
    if (packer->kind != DXBC_PATCH_CONSTANTS || element->components != 1 || index >= factors[domain][is_inside].count)
        refuse(packer, element, ": the domain has no such factor");

    /* An isoline's density is its first factor, but its name has the higher number. */
    bool is_line = domain == D3D_TESSELLATOR_DOMAIN_ISOLINE;
    io->declared_name = factors[domain][is_inside].declared_name + (is_line ? -index : index);
    return factors[domain][is_inside].name - (is_line ? index : 0);
}

static uint8_t find_interpolation(const ShaderElement *element, uint32_t name) {
    if (element->type != D3D_REGISTER_COMPONENT_FLOAT32 || element->interpolation == IR_FLAT ||
        name == D3D_NAME_IS_FRONT_FACE)
        return FLAT;

    uint32_t interpolation = name == D3D_NAME_POSITION ? IR_SCREEN_LINEAR : element->interpolation;
    uint8_t row = LINEAR;
    while (dxbc_interpolations[row].interpolation != interpolation ||
           dxbc_interpolations[row].per_sample != element->per_sample ||
           dxbc_interpolations[row].centroid != (element->centroid && !element->per_sample))
        row++;
    return row;
}

/* Whether the pipeline generates this system value, so that it is declared with _sgv and not _siv. */
static bool is_generated(uint32_t name) { return name >= D3D_NAME_VERTEX_ID && name <= D3D_NAME_SAMPLE_INDEX; }

/* Puts an element in the emptiest register that suits it, unless it has to start a new one. */
static void pack(SignaturePacker *packer, const ShaderElement *element, uint32_t name, DxbcIoRegister *io) {
    enum { DISTANCES = 8, PATCH, RASTERIZED };
    SignatureRegister *rows = packer->rows[io->stream], *best = NULL;
    bool is_distance = name == D3D_NAME_CLIP_DISTANCE || name == D3D_NAME_CULL_DISTANCE;
    bool is_alone = (packer->stage == IR_VERTEX && !packer->is_output) || name == D3D_NAME_POSITION;
    bool starts = is_alone || (element->in_array && !is_distance) || is_tessellation_factor(name);
    uint8_t group = is_distance ? DISTANCES : io->interpolation;
    if (packer->kind == DXBC_PATCH_CONSTANTS) group = PATCH;
    if (packer->stage == IR_PIXEL && (name == D3D_NAME_IS_FRONT_FACE || name == D3D_NAME_SAMPLE_INDEX))
        group = RASTERIZED;

    uint32_t count = 0;
    for (; count < DXBC_MAX_REGISTERS && rows[count].taken; count++)
        if (!starts && rows[count].group == group && rows[count].taken + element->components <= 4 &&
            (!rows[count].is_closed || is_generated(name)) && (!best || rows[count].taken < best->taken))
            best = &rows[count];

    const Profile *profile = packer->target->codegen->profile;
    bool is_narrow = packer->stage == IR_VERTEX && profile->major == 4 && !profile->minor;
    if (!best && count == (is_narrow ? 16 : DXBC_MAX_REGISTERS))
        codegen_fail(packer->target->codegen, element->location, ERROR_TOO_MANY_INPUTS, "%s has only %u %s registers",
                     profile->name, count, packer->is_output ? "output" : "input");

    if (!best) best = &rows[count];
    io->index = (uint32_t)(best - rows);
    io->first = best->taken;
    *best = (SignatureRegister){is_alone ? 4 : best->taken + element->components, group,
                                best->is_closed || is_generated(name)};
}

/* Returns the register of an earlier element that has this element's stream and semantic, or null if there is none. */
static const DxbcIoRegister *find_same(const SignaturePacker *packer, const ShaderElement *element,
                                       const char *semantic, const DxbcIoRegister *io) {
    for (const DxbcIoRegister *other = packer->target->io_registers[packer->kind]; other < io; other++)
        if (other->element && other->stream == io->stream &&
            other->element->semantic_index == element->semantic_index &&
            !strcasecmp(other->element->semantic, semantic))
            return other;
    return NULL;
}

static void assign_register(SignaturePacker *packer, const ShaderElement *element, DxbcIoRegister *io) {
    const char *semantic = modern_semantic(packer, element);
    const DxbcSystemValue *value = find_meaning(packer, element, semantic);
    uint32_t name = value ? value->name : D3D_NAME_UNDEFINED;
    DxbcRegisterType input_type = packer->kind == DXBC_PATCH_CONSTANTS ? DXBC_PATCH_CONSTANT : DXBC_INPUT;

    *io = (DxbcIoRegister){.type = packer->is_output ? DXBC_OUTPUT : input_type,
                           .stream = element->stream % STREAMS,
                           .interpolation = find_interpolation(element, name),
                           .declared_name = name < D3D_NAME_TARGET ? name : 0};

    const DxbcIoRegister *same = find_same(packer, element, semantic, io);
    if (same && (packer->is_output || (uint32_t)same->mask >> same->first < low_bits(element->components)))
        refuse(packer, element, ": it is used more than once");
    if (same) {
        *io = *same;
        io->repeats = true;
        return;
    }

    if (is_tessellation_factor(name))
        name = name_factor(packer, element, name == D3D_NAME_FINAL_QUAD_INSIDE_TESSFACTOR, io);

    bool has_own_register = value && value->register_stages >> packer->stage & 1;
    if (has_own_register) {
        io->type = value->own_register;
        io->declared_name = 0;
        if (element->components > dxbc_registers[io->type].components) refuse(packer, element, ": it must be a scalar");
    } else if (name == D3D_NAME_TARGET) {
        io->index = element->semantic_index;
        if (io->index >= DXBC_MAX_TARGETS) refuse(packer, element, ": there are eight targets");
    } else {
        pack(packer, element, name, io);
    }

    io->mask = (uint8_t)(low_bits(element->components) << io->first);
    if (has_own_register && !packer->is_output && !(packer->stage == IR_GEOMETRY && name == D3D_NAME_PRIMITIVE_ID))
        return;

    DxbcSignature *signature = &packer->target->signatures[packer->kind];
    io->element = &signature->items[signature->count++];
    *io->element = (DxbcElement){.semantic = semantic,
                                 .semantic_index = element->semantic_index,
                                 .stream = io->stream,
                                 .register_index = has_own_register ? DXBC_NO_REGISTER : io->index,
                                 .system_value = name,
                                 .type = element->type,
                                 .mask = io->mask,
                                 .use_mask = packer->is_output ? 0xf : 0};
}

void dxbc_assign_io_registers(DxbcTarget *target) {
    Codegen *codegen = target->codegen;
    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS; kind++) {
        const ShaderElements *elements = shader_elements(codegen->shader, kind);
        IrStage stage = codegen->profile->stage;
        SignaturePacker packer = {.target = target,
                                  .kind = kind,
                                  .stage = stage,
                                  .is_output =
                                      kind == DXBC_OUTPUTS || (kind == DXBC_PATCH_CONSTANTS && stage == IR_HULL)};

        target->io_registers[kind] = CODEGEN_NEW(codegen, DxbcIoRegister, elements->count);
        target->signatures[kind].items = CODEGEN_NEW(codegen, DxbcElement, elements->count);
        for (uint32_t i = 0; i < elements->count; i++)
            assign_register(&packer, &elements->items[i], &target->io_registers[kind][i]);
    }
}

DxbcRegisterType dxbc_written_type(const DxbcTarget *target, DxbcRegisterType type, bool is_patch_program) {
    bool is_plain = target->codegen->profile->stage != IR_DOMAIN && !is_patch_program;
    return type == DXBC_INPUT_POINT && is_plain ? DXBC_INPUT : type;
}

/* By register type and index, the components that a program touches. */
typedef uint8_t TouchedComponents[DXBC_REGISTER_TYPES][DXBC_MAX_REGISTERS];

static void find_touched(const MirProgram *mir, TouchedComponents touched) {
    for (size_t i = 0; i < mir->operations.count; i++) {
        const MirOperation *operation = mir->operations.items[i];
        const MirBundle *bundle = mir_write_count(operation) ? cell_bundle(mir, operation->result.lanes[0]) : NULL;
        if (bundle && bundle->file != FILE_CELLS)
            touched[bundle->file - FILE_OF_TARGET][bundle->index] |= operand_mask(mir, &operation->result);
        for (const MirOperand *source = operation->sources; source < operation->sources + operation->source_count;
             source++)
            if (source->file >= FILE_OF_TARGET && source->index < DXBC_MAX_REGISTERS)
                touched[source->file - FILE_OF_TARGET][source->index] |= operand_mask(mir, source);
    }
}

static uint32_t count_vertices(const Shader *shader, DxbcRegisterType type) {
    if (shader->profile->stage == IR_GEOMETRY) return dxbc_primitive_vertices(shader->layout.input_primitive);
    return type == DXBC_OUTPUT_POINT ? shader->layout.output_points : shader->layout.input_points;
}

static void declare_io_register(DxbcTarget *target, const DxbcIoRegister *io, DxbcRegisterType type, uint32_t mask,
                                bool is_patch_program) {
    IrStage stage = target->codegen->profile->stage;
    DxbcOperand operand = {.type = dxbc_written_type(target, type, is_patch_program),
                           .components = 4,
                           .mask = (uint8_t)mask,
                           .index_count = dxbc_registers[type].least_indices,
                           .index = {io->index}};
    bool is_point = operand.index_count == 2;

    if (is_point) {
        operand.index[0] = count_vertices(target->codegen->shader, type);
        operand.index[1] = io->index;
    }

    bool is_tested = type == DXBC_DEPTH || type == DXBC_DEPTH_AT_LEAST || type == DXBC_DEPTH_AT_MOST ||
                     type == DXBC_STENCIL_REFERENCE;
    if (dxbc_registers[type].components == 1 || type == DXBC_INPUT_COVERAGE || type == DXBC_THREAD_INDEX ||
        type == DXBC_GS_INSTANCE)
        operand.components = is_tested || type == DXBC_INPUT_COVERAGE;

    /* Between the tessellation stages, the system values of a control point are plain data. */
    bool is_data = stage == IR_HULL ? !is_tessellation_factor(io->element ? io->element->system_value : 0)
                                    : stage == IR_DOMAIN && is_point;
    uint32_t name = is_data ? 0 : io->declared_name;
    bool is_output = type == DXBC_OUTPUT || type == DXBC_OUTPUT_COVERAGE || is_tested,
         is_interpolated = stage == IR_PIXEL && type == DXBC_INPUT;

    /* Each plain declaration's opcode is followed by that of its _sgv form, and then by that of its _siv form. */
    DxbcOpcode opcode = is_interpolated ? DXBC_DCL_INPUT_PS : DXBC_DCL_INPUT;
    if (is_output) opcode = DXBC_DCL_OUTPUT;
    if (name) opcode += is_generated(name) ? 1 : 2;
    dxbc_declare(target, opcode, is_interpolated ? io->interpolation : 0, &operand, name, 0, 0);
}

static void declare_inputs(DxbcTarget *target, DxbcSignatureKind kind, TouchedComponents touched,
                           bool is_patch_program) {
    IrStage stage = target->codegen->profile->stage;
    for (uint32_t i = 0; i < shader_elements(target->codegen->shader, kind)->count; i++) {
        const DxbcIoRegister *io = &target->io_registers[kind][i];
        bool is_per_vertex = io->type == DXBC_INPUT && stage != IR_VERTEX && stage != IR_PIXEL;
        DxbcRegisterType type = is_per_vertex ? DXBC_INPUT_POINT : io->type;
        if (kind == DXBC_OUTPUTS) type = DXBC_OUTPUT_POINT;

        uint32_t mask = touched[type][io->index] & io->mask;
        if (io->element && kind != DXBC_OUTPUTS) io->element->use_mask |= mask;
        /* A geometry shader declares all of its per-vertex inputs, whether it reads them or not. */
        if (stage == IR_GEOMETRY && is_per_vertex && !io->repeats) mask = io->mask;
        if (mask) declare_io_register(target, io, type, mask, is_patch_program);
        touched[type][io->index] &= ~mask;
    }
}

static void declare_outputs(DxbcTarget *target, DxbcSignatureKind kind, uint32_t stream, TouchedComponents touched) {
    for (uint32_t i = 0; i < shader_elements(target->codegen->shader, kind)->count; i++) {
        const DxbcIoRegister *io = &target->io_registers[kind][i];
        uint32_t mask = touched[io->type][io->index] & io->mask;
        if (!mask || io->stream != stream) continue;
        io->element->use_mask &= ~mask;
        declare_io_register(target, io, io->type, mask, kind == DXBC_PATCH_CONSTANTS);
    }
}

void dxbc_declare_io(DxbcTarget *target, const MirProgram *mir, bool is_patch_program) {
    const Shader *shader = target->codegen->shader;
    TouchedComponents touched = {0};
    find_touched(mir, touched);
    declare_inputs(target, DXBC_INPUTS, touched, is_patch_program);
    if (is_patch_program) declare_inputs(target, DXBC_OUTPUTS, touched, true);
    if (shader->profile->stage == IR_DOMAIN) declare_inputs(target, DXBC_PATCH_CONSTANTS, touched, false);

    if (shader->profile->stage != IR_GEOMETRY) {
        declare_outputs(target, is_patch_program ? DXBC_PATCH_CONSTANTS : DXBC_OUTPUTS, 0, touched);
        return;
    }

    dxbc_declare(target, DXBC_DCL_INPUTPRIMITIVE, shader->layout.input_primitive, NULL, 0, 0, 0);
    for (uint32_t stream = 0; stream < STREAMS; stream++) {
        if (!shader->layout.output_topologies[stream]) continue;
        if (shader->profile->major >= 5)
            dxbc_declare(target, DXBC_DCL_STREAM, 0,
                         &(DxbcOperand){.type = DXBC_STREAM, .index_count = 1, .index = {stream}}, 0, 0, 0);
        dxbc_declare(target, DXBC_DCL_OUTPUTTOPOLOGY, shader->layout.output_topologies[stream], NULL, 0, 0, 0);
        declare_outputs(target, DXBC_OUTPUTS, stream, touched);
    }
}
