/* Inputs and outputs in DXBC: what each semantic means in its stage, how elements are packed into registers, and their
 * declarations. Stages are linked by register, so the packing has to be fxc's. */
#include "bytecode/codegen/dxbc_target.h"
#include <d3dcompiler.h>
#include <strings.h>

enum { STREAMS = 4, FLAT = 1, LINEAR = 2 };

typedef struct {
    uint8_t taken; /* Components. */
    uint8_t group; /* Only elements of one group share a register. */
    bool is_closed;
} Row;

typedef struct {
    DxbcTarget *target;
    DxbcSignatureKind kind;
    IrStage stage;
    bool is_output;
    Row rows[STREAMS][DXBC_MAX_REGISTERS];
} Placer;

static _Noreturn void refuse(const Placer *placer, const ShaderElement *element, const char *reason) {
    Job *job = placer->target->job;
    job_fail(job, element->location, ERROR_SEMANTIC, "invalid %s %s semantic '%s%u'%s", job->profile->name,
             placer->is_output ? "output" : "input", element->semantic, element->semantic_index, reason);
}

static const char *modern_semantic(const Placer *placer, const ShaderElement *element) {
    static const struct {
        const char *old, *modern;
        IrStage stage;
        bool is_output;
    } renamed[] = {{"POSITION", "SV_Position", IR_VERTEX, true}, {"POSITION", "SV_Position", IR_GEOMETRY, true},
                   {"POSITION", "SV_Position", IR_PIXEL, false}, {"VPOS", "SV_Position", IR_PIXEL, false},
                   {"COLOR", "SV_Target", IR_PIXEL, true},       {"DEPTH", "SV_Depth", IR_PIXEL, true}};
    bool renames = placer->target->job->shader->flags & D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY;
    for (size_t i = 0; i < COUNT_OF(renamed) && renames; i++)
        if (renamed[i].stage == placer->stage && renamed[i].is_output == placer->is_output &&
            !strcasecmp(renamed[i].old, element->semantic) &&
            (!element->semantic_index || (placer->is_output && placer->stage == IR_PIXEL)))
            return renamed[i].modern;
    return element->semantic;
}

static const DxbcSystemValue *find_meaning(const Placer *placer, const ShaderElement *element, const char *semantic) {
    const DxbcSystemValue *value = dxbc_system_value(semantic, placer->stage, placer->is_output);
    if (value && (placer->is_output ? value->outputs : value->inputs) >> placer->stage & 1) return value;
    if (placer->stage == IR_COMPUTE || (placer->stage == IR_PIXEL && placer->is_output)) refuse(placer, element, "");
    /* What one stage is given may be handed on under the same name, and a vertex may be read from any. */
    bool is_plain = value && (value->name == D3D_NAME_VERTEX_ID || value->name == D3D_NAME_INSTANCE_ID ||
                              value->name == D3D_NAME_POSITION);
    if (!is_plain && !strncasecmp(semantic, "SV_", 3)) refuse(placer, element, "");
    return NULL;
}

static bool is_tessellation_factor(uint32_t name) {
    return name >= D3D_NAME_FINAL_QUAD_EDGE_TESSFACTOR && name <= D3D_NAME_FINAL_LINE_DENSITY_TESSFACTOR;
}

/* A signature names the kind of a factor, and a declaration names each factor. */
static uint32_t name_factor(const Placer *placer, const ShaderElement *element, bool is_inside, Port *port) {
    static const struct {
        uint8_t name, declared_name, count;
    } factors[][2] = {[D3D_TESSELLATOR_DOMAIN_QUAD] = {{D3D_NAME_FINAL_QUAD_EDGE_TESSFACTOR, 11, 4},
                                                       {D3D_NAME_FINAL_QUAD_INSIDE_TESSFACTOR, 15, 2}},
                      [D3D_TESSELLATOR_DOMAIN_TRI] = {{D3D_NAME_FINAL_TRI_EDGE_TESSFACTOR, 17, 3},
                                                      {D3D_NAME_FINAL_TRI_INSIDE_TESSFACTOR, 20, 1}},
                      [D3D_TESSELLATOR_DOMAIN_ISOLINE] = {{D3D_NAME_FINAL_LINE_DENSITY_TESSFACTOR, 22, 2}}};
    uint32_t domain = placer->target->job->shader->layout.domain % COUNT_OF(factors), index = element->semantic_index;
    if (placer->kind != DXBC_PATCH_CONSTANTS || element->components != 1 || index >= factors[domain][is_inside].count)
        refuse(placer, element, ": the domain has no such factor");
    /* An isoline's density comes first, but has the later name. */
    bool is_line = domain == D3D_TESSELLATOR_DOMAIN_ISOLINE;
    port->declared_name = factors[domain][is_inside].declared_name + (is_line ? -index : index);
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

static bool is_generated(uint32_t name) { return name >= D3D_NAME_VERTEX_ID && name <= D3D_NAME_SAMPLE_INDEX; }

/* Joins the emptiest register that suits, unless the element has to start one. */
static void pack(Placer *placer, const ShaderElement *element, uint32_t name, Port *port) {
    enum { DISTANCES = 8, PATCH };
    Row *rows = placer->rows[port->stream], *best = NULL;
    bool is_distance = name == D3D_NAME_CLIP_DISTANCE || name == D3D_NAME_CULL_DISTANCE;
    bool is_alone = (placer->stage == IR_VERTEX && !placer->is_output) || name == D3D_NAME_POSITION;
    bool starts = is_alone || (element->in_array && !is_distance) || is_tessellation_factor(name);
    uint8_t group = placer->kind == DXBC_PATCH_CONSTANTS ? PATCH : is_distance ? DISTANCES : port->interpolation;
    uint32_t count = 0;
    for (; count < DXBC_MAX_REGISTERS && rows[count].taken; count++)
        if (!starts && rows[count].group == group && rows[count].taken + element->components <= 4 &&
            (!rows[count].is_closed || is_generated(name)) && (!best || rows[count].taken < best->taken))
            best = &rows[count];
    const Profile *profile = placer->target->job->profile;
    bool is_narrow = placer->stage == IR_VERTEX && profile->major == 4 && !profile->minor;
    if (!best && count == (is_narrow ? 16 : DXBC_MAX_REGISTERS))
        job_fail(placer->target->job, element->location, ERROR_TOO_MANY_INPUTS, "%s has only %u %s registers",
                 profile->name, count, placer->is_output ? "output" : "input");
    if (!best) best = &rows[count];
    port->index = (uint32_t)(best - rows);
    port->first = best->taken;
    *best = (Row){is_alone ? 4 : best->taken + element->components, group, best->is_closed || is_generated(name)};
}

static const Port *find_same(const Placer *placer, const ShaderElement *element, const char *semantic,
                             const Port *port) {
    for (const Port *other = placer->target->ports[placer->kind]; other < port; other++)
        if (other->element && other->stream == port->stream &&
            other->element->semantic_index == element->semantic_index &&
            !strcasecmp(other->element->semantic, semantic))
            return other;
    return NULL;
}

static void place(Placer *placer, const ShaderElement *element, Port *port) {
    const char *semantic = modern_semantic(placer, element);
    const DxbcSystemValue *value = find_meaning(placer, element, semantic);
    uint32_t name = value ? value->name : D3D_NAME_UNDEFINED;
    *port = (Port){.type = placer->is_output                      ? DXBC_OUTPUT
                           : placer->kind == DXBC_PATCH_CONSTANTS ? DXBC_PATCH_CONSTANT
                                                                  : DXBC_INPUT,
                   .stream = element->stream % STREAMS,
                   .interpolation = find_interpolation(element, name),
                   .declared_name = name < D3D_NAME_TARGET ? name : 0};
    const Port *same = find_same(placer, element, semantic, port);
    if (same && (placer->is_output || (uint32_t)same->mask >> same->first < low_bits(element->components)))
        refuse(placer, element, ": it is used more than once");
    if (same) {
        *port = *same;
        port->repeats = true;
        return;
    }
    if (is_tessellation_factor(name))
        name = name_factor(placer, element, name == D3D_NAME_FINAL_QUAD_INSIDE_TESSFACTOR, port);
    bool has_own_register = value && value->register_stages >> placer->stage & 1;
    if (has_own_register) {
        port->type = value->own_register;
        port->declared_name = 0;
        if (element->components > dxbc_registers[port->type].components)
            refuse(placer, element, ": it must be a scalar");
    } else if (name == D3D_NAME_TARGET) {
        if ((port->index = element->semantic_index) >= DXBC_MAX_TARGETS)
            refuse(placer, element, ": there are eight targets");
    } else {
        pack(placer, element, name, port);
    }
    port->mask = (uint8_t)(low_bits(element->components) << port->first);
    if (has_own_register && !placer->is_output && !(placer->stage == IR_GEOMETRY && name == D3D_NAME_PRIMITIVE_ID))
        return;
    DxbcSignature *signature = &placer->target->signatures[placer->kind];
    port->element = &signature->items[signature->count++];
    *port->element = (DxbcElement){semantic,
                                   element->semantic_index,
                                   port->stream,
                                   has_own_register ? DXBC_NO_REGISTER : port->index,
                                   name,
                                   element->type,
                                   0,
                                   port->mask,
                                   placer->is_output ? 0xf : 0};
}

void dxbc_place_elements(DxbcTarget *target) {
    Job *job = target->job;
    for (DxbcSignatureKind kind = 0; kind < DXBC_SIGNATURE_KINDS; kind++) {
        const ShaderElements *elements = shader_elements(job->shader, kind);
        IrStage stage = job->profile->stage;
        Placer placer = {.target = target,
                         .kind = kind,
                         .stage = stage,
                         .is_output = kind == DXBC_OUTPUTS || (kind == DXBC_PATCH_CONSTANTS && stage == IR_HULL)};
        target->ports[kind] = JOB_NEW(job, Port, elements->count);
        target->signatures[kind].items = JOB_NEW(job, DxbcElement, elements->count);
        for (uint32_t i = 0; i < elements->count; i++) place(&placer, &elements->items[i], &target->ports[kind][i]);
    }
}

DxbcRegisterType dxbc_written_type(const DxbcTarget *target, DxbcRegisterType type, bool is_patch_program) {
    bool is_plain = target->job->profile->stage != IR_DOMAIN && !is_patch_program;
    return type == DXBC_INPUT_POINT && is_plain ? DXBC_INPUT : type;
}

/* By register type and index, the components that a program touches. */
typedef uint8_t Touched[DXBC_REGISTER_TYPES][DXBC_MAX_REGISTERS];

static void find_touched(const Machine *machine, Touched touched) {
    for (size_t i = 0; i < machine->steps.count; i++) {
        const Step *step = machine->steps.items[i];
        const Bundle *bundle = step_write_count(step) ? cell_bundle(machine, step->result.lanes[0]) : NULL;
        if (bundle && bundle->file != FILE_CELLS)
            touched[bundle->file - FILE_OF_TARGET][bundle->index] |= operand_mask(machine, &step->result);
        for (const Operand *source = step->sources; source < step->sources + step->source_count; source++)
            if (source->file >= FILE_OF_TARGET && source->index < DXBC_MAX_REGISTERS)
                touched[source->file - FILE_OF_TARGET][source->index] |= operand_mask(machine, source);
    }
}

static uint32_t count_vertices(const Shader *shader, DxbcRegisterType type) {
    if (shader->profile->stage == IR_GEOMETRY) return dxbc_primitive_vertices(shader->layout.input_primitive);
    return type == DXBC_OUTPUT_POINT ? shader->layout.output_points : shader->layout.input_points;
}

static void declare_port(DxbcTarget *target, const Port *port, DxbcRegisterType type, uint32_t mask,
                         bool is_patch_program) {
    IrStage stage = target->job->profile->stage;
    DxbcOperand operand = {.type = dxbc_written_type(target, type, is_patch_program),
                           .components = 4,
                           .mask = (uint8_t)mask,
                           .index_count = dxbc_registers[type].least_indices,
                           .index = {port->index}};
    bool is_point = operand.index_count == 2;
    if (is_point) memcpy(operand.index, (const uint32_t[]){count_vertices(target->job->shader, type), port->index}, 8);
    bool is_depth = type == DXBC_DEPTH || type == DXBC_DEPTH_AT_LEAST || type == DXBC_DEPTH_AT_MOST;
    if (dxbc_registers[type].components == 1 || type == DXBC_INPUT_COVERAGE || type == DXBC_THREAD_INDEX ||
        type == DXBC_GS_INSTANCE)
        operand.components = is_depth || type == DXBC_INPUT_COVERAGE;
    /* Between the tessellation stages a point's elements are only data. */
    bool is_data = stage == IR_HULL ? !is_tessellation_factor(port->element ? port->element->system_value : 0)
                                    : stage == IR_DOMAIN && is_point;
    uint32_t name = is_data ? 0 : port->declared_name;
    bool is_output = type == DXBC_OUTPUT || type == DXBC_OUTPUT_COVERAGE || is_depth,
         is_interpolated = stage == IR_PIXEL && type == DXBC_INPUT;
    DxbcOpcode plain = is_output ? DXBC_DCL_OUTPUT : is_interpolated ? DXBC_DCL_INPUT_PS : DXBC_DCL_INPUT;
    dxbc_declare(target,
                 plain + (!name                ? 0
                          : is_generated(name) ? 1
                                               : 2),
                 is_interpolated ? port->interpolation : 0, &operand, name, 0, 0);
}

static void declare_inputs(DxbcTarget *target, DxbcSignatureKind kind, Touched touched, bool is_patch_program) {
    IrStage stage = target->job->profile->stage;
    for (uint32_t i = 0; i < shader_elements(target->job->shader, kind)->count; i++) {
        const Port *port = &target->ports[kind][i];
        bool is_per_vertex = port->type == DXBC_INPUT && stage != IR_VERTEX && stage != IR_PIXEL;
        DxbcRegisterType type = kind == DXBC_OUTPUTS ? DXBC_OUTPUT_POINT
                                : is_per_vertex      ? DXBC_INPUT_POINT
                                                     : port->type;
        uint32_t mask = touched[type][port->index] & port->mask;
        if (port->element && kind != DXBC_OUTPUTS) port->element->use_mask |= mask;
        /* The geometry stage declares all that it is given. */
        if (stage == IR_GEOMETRY && is_per_vertex && !port->repeats) mask = port->mask;
        if (mask) declare_port(target, port, type, mask, is_patch_program);
        touched[type][port->index] &= ~mask;
    }
}

static void declare_outputs(DxbcTarget *target, DxbcSignatureKind kind, uint32_t stream, Touched touched) {
    for (uint32_t i = 0; i < shader_elements(target->job->shader, kind)->count; i++) {
        const Port *port = &target->ports[kind][i];
        uint32_t mask = touched[port->type][port->index] & port->mask;
        if (!mask || port->stream != stream) continue;
        port->element->use_mask &= ~mask;
        declare_port(target, port, port->type, mask, kind == DXBC_PATCH_CONSTANTS);
    }
}

void dxbc_declare_ports(DxbcTarget *target, const Machine *machine, bool is_patch_program) {
    const Shader *shader = target->job->shader;
    Touched touched = {0};
    find_touched(machine, touched);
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
