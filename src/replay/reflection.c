/* Reads the names in a captured shader. */
#include "replay/reflection.h"
#include "bytecode/sm1/tables.h"
#include <ctype.h>

/* A few bytes of nested arrays can describe any number of constants. Those past this limit get no name. */
enum { MOST_VISITS = 1 << 17, LONGEST_NAME = 512 };

typedef struct {
    ReflectedShader *shader;
    NamedConstant variable; /* What all constants of the current variable share. */
    Text name;
    uint32_t visits;
    bool lacks_memory;
} Flattener;

static const char *keep_name(Flattener *flattener) {
    const char *name = arena_string(&flattener->shader->arena, text_string(&flattener->name), flattener->name.length);
    flattener->lacks_memory |= !name || flattener->name.failed;
    return name;
}

static void cut_name(Flattener *flattener, size_t length) {
    flattener->name.length = length;
    if (flattener->name.characters) flattener->name.characters[length] = '\0';
}

/* Adds a scalar, a vector or a matrix that starts at `word`, and returns the word after its last. */
static uint32_t add_constant(Flattener *flattener, const ShaderType *type, uint32_t word) {
    if (type->type_class > D3D_SVC_MATRIX_COLUMNS || type->rows - 1 >= 4 || type->columns - 1 >= 4) return word;
    NamedConstant constant = flattener->variable;
    constant.type = type;
    constant.word = word;
    if (!constant.number) constant.number = number_type_of_variable(type->base);

    /* A b register holds one scalar. */
    bool by_columns = type->type_class == D3D_SVC_MATRIX_COLUMNS;
    bool is_tight = !flattener->shader->code.is_dxbc && constant.buffer == SM1_BOOLEAN_BUFFER;
    uint32_t scalar = constant.number == NUMBER_DOUBLE ? 2 : 1;
    uint32_t vector = ALIGN_UP(scalar * (by_columns ? type->rows : type->columns), is_tight ? 1u : 4u);
    constant.row_stride = by_columns ? scalar : vector;
    constant.column_stride = by_columns ? vector : scalar;

    if (word < constant.end && (constant.name = keep_name(flattener)))
        flattener->lacks_memory |= !ARRAY_PUSH(flattener->shader->constants, constant);
    return constant_word(&constant, type->rows - 1, type->columns - 1) + scalar;
}

/* Adds the constants of a variable or a member, and returns the word after its last. */
static uint32_t flatten(Flattener *flattener, const ShaderType *type, uint32_t word) {
    bool is_dxbc = flattener->shader->code.is_dxbc;
    uint32_t alignment = !is_dxbc && flattener->variable.buffer == SM1_BOOLEAN_BUFFER ? 1 : 4;
    size_t length = flattener->name.length;

    for (uint32_t i = 0; i < MAX(type->elements, 1) && length < LONGEST_NAME && ++flattener->visits < MOST_VISITS;
         i++) {
        uint32_t start = word = i || !is_dxbc ? ALIGN_UP(word, alignment) : word;
        cut_name(flattener, length);
        if (type->elements) text_print(&flattener->name, "[%u]", i);
        if (!type->member_count) word = add_constant(flattener, type, word);

        size_t element_length = flattener->name.length;
        for (uint32_t m = 0; m < type->member_count && ++flattener->visits < MOST_VISITS; m++) {
            cut_name(flattener, element_length);
            text_print(&flattener->name, ".%.*s", LONGEST_NAME, type->members[m].name);
            word = flatten(flattener, type->members[m].type, is_dxbc ? start + type->members[m].offset / 4 : word);
        }
    }
    return word;
}

static void add_variable(Flattener *flattener, const char *name, const ShaderType *type, NamedConstant variable) {
    flattener->variable = variable;
    cut_name(flattener, 0);
    text_print(&flattener->name, "%.*s", LONGEST_NAME - 1, name);
    flatten(flattener, type, variable.word);
}

static void name_slots(Flattener *flattener, SlotKind kind, const char *name, uint32_t first, uint32_t count) {
    for (uint32_t i = 0; i < count && first < RENDER_MAX_TEXTURES && first + i < RENDER_MAX_TEXTURES; i++) {
        if (flattener->shader->slots[kind][first + i]) continue;
        cut_name(flattener, 0);
        text_print(&flattener->name, count > 1 ? "%.*s[%u]" : "%.*s", LONGEST_NAME, name, i);
        flattener->shader->slots[kind][first + i] = keep_name(flattener);
    }
}

static void add_table(Flattener *flattener, const ConstantTable *table) {
    static const NamedConstant sets[] = {[CONSTANT_BOOLS] = {.number = NUMBER_BOOL, .buffer = SM1_BOOLEAN_BUFFER},
                                         [CONSTANT_INTS] = {.number = NUMBER_INT, .buffer = SM1_INTEGER_BUFFER},
                                         [CONSTANT_FLOATS] = {.number = NUMBER_FLOAT, .buffer = SM1_FLOAT_BUFFER}};
    for (uint32_t i = 0; i < table->count; i++) {
        const Constant *constant = &table->constants[i];
        if (constant->set == CONSTANT_SAMPLERS) {
            name_slots(flattener, SLOT_TEXTURE, constant->name, constant->first, constant->count);
            name_slots(flattener, SLOT_SAMPLER, constant->name, constant->first, constant->count);
            continue;
        }

        NamedConstant variable = sets[constant->set];
        uint32_t words = constant->set == CONSTANT_BOOLS ? 1 : 4;
        variable.word = words * constant->first;
        variable.end = variable.word + words * constant->count;
        variable.is_used = true;
        add_variable(flattener, constant->name, constant->type, variable);
    }
}

static void add_buffer(Flattener *flattener, const DxbcBuffer *buffer, uint32_t slot) {
    for (uint32_t i = 0; i < buffer->variable_count && ++flattener->visits < MOST_VISITS; i++) {
        const DxbcVariable *variable = &buffer->variables[i];
        add_variable(flattener, variable->name, variable->type,
                     (NamedConstant){.buffer = slot,
                                     .word = variable->offset / 4,
                                     .end = 4 * DXBC_MAX_BUFFER_SIZE,
                                     .is_used = variable->flags & D3D_SVF_USED});
    }
}

static void add_definitions(Flattener *flattener, const DxbcDefinitions *definitions) {
    uint32_t named_buffers = 0;
    for (uint32_t i = 0; i < definitions->binding_count; i++) {
        const DxbcBinding *binding = &definitions->bindings[i];
        uint32_t kind = binding->kind;
        if (kind != D3D_SIT_CBUFFER) {
            bool is_read_only = kind < D3D_SIT_SAMPLER || kind == D3D_SIT_STRUCTURED || kind == D3D_SIT_BYTEADDRESS;
            name_slots(flattener,
                       kind == D3D_SIT_SAMPLER ? SLOT_SAMPLER
                       : is_read_only          ? SLOT_TEXTURE
                                               : SLOT_UAV,
                       binding->name, binding->slot, binding->count);
        } else if (binding->slot < DXBC_MAX_BUFFERS && !(named_buffers >> binding->slot & 1)) {
            named_buffers |= 1u << binding->slot;
            for (uint32_t b = 0; b < definitions->buffer_count; b++)
                if (!strcmp(definitions->buffers[b].name, binding->name))
                    add_buffer(flattener, &definitions->buffers[b], binding->slot);
        }
    }
}

/* Before ps_2_0, these texture instructions name a stage but read only its coordinates. */
static bool only_reads_coordinates(uint32_t opcode) {
    return opcode == D3DSIO_TEXCOORD || opcode == D3DSIO_TEXKILL || opcode == D3DSIO_TEXM3x2PAD ||
           opcode == D3DSIO_TEXM3x3PAD || opcode == D3DSIO_TEXDP3 || opcode == D3DSIO_TEXM3x3 ||
           opcode == D3DSIO_TEXM3x2DEPTH || opcode == D3DSIO_TEXDEPTH;
}

static void find_register_uses(ReflectedShader *shader) {
    const Sm1Shader *sm1 = &shader->code.sm1;
    shader->first_indexed_float = UINT32_MAX;
    shader->sampled = sm1->profile.version >= SM1_2_0 ? shader->code.use.samplers : 0;
    for (size_t i = 0; i < sm1->code.count; i++) {
        const Sm1Instruction *instruction = &sm1->code.items[i];
        if (sm1->profile.version < SM1_2_0 && sm1_op(sm1->profile, instruction->opcode)->traits & SM1_TEXTURE_OP &&
            !only_reads_coordinates(instruction->opcode))
            shader->sampled |= 1u << instruction->destination.reg.index;
        if (instruction->opcode == D3DSIO_DEF)
            shader->float_uses[instruction->destination.reg.index % STATE_SOFTWARE_FLOATS] |= FLOAT_IS_DEFINED;

        for (uint32_t source = 0; source < sm1_op(sm1->profile, instruction->opcode)->source_count; source++) {
            Sm1Register reg = instruction->sources[source].reg;
            uint32_t rows = source == SM1_MATRIX_FIRST_ROW ? sm1_matrix_shape(instruction->opcode).rows : 0;
            if (reg.type != D3DSPR_CONST) continue;
            if (reg.relative) shader->first_indexed_float = MIN(shader->first_indexed_float, reg.index);
            for (uint32_t row = 0; row < MAX(rows, 1) && !reg.relative; row++)
                shader->float_uses[(reg.index + row) % STATE_SOFTWARE_FLOATS] |= FLOAT_IS_READ;
        }
    }
}

static Status read_names(ReflectedShader *shader) {
    const ShaderCode *code = &shader->code;
    if (code->is_dxbc) {
        Status status = dxbc_read_definitions(&code->dxbc.container, &shader->arena, &shader->definitions);
        shader->has_names = status_is_ok(status) && shader->definitions.creator;
        return status;
    }

    size_t size;
    const void *comment = sm1_find_comment(code->origin.bytecode, code->origin.size / 4, CONSTANT_TABLE_TAG, &size);
    Status status = comment ? constant_table_read(comment, size, &shader->arena, &shader->table) : status_ok();
    shader->has_names = comment && status_is_ok(status);
    return status;
}

Status reflection_read(uint32_t version, const ShaderOrigin *origin, ReflectedShader *shader) {
    memset(shader, 0, sizeof *shader);
    Status status = shader_code_read(version, origin, &shader->code);
    if (status_failed(status) || is_fixed_function(&shader->code)) return status;

    status = debug_info_read(shader->code.origin.bytecode, origin->size, &shader->arena, &shader->debug);
    if (status.code != STATUS_OUT_OF_MEMORY) status = read_names(shader);
    if (status.code == STATUS_OUT_OF_MEMORY) return status;

    find_register_uses(shader);
    Flattener flattener = {.shader = shader};
    add_table(&flattener, &shader->table);
    add_definitions(&flattener, &shader->definitions);
    text_free(&flattener.name);
    return flattener.lacks_memory ? status_out_of_memory() : status_ok();
}

void reflection_free(ReflectedShader *shader) {
    shader_code_free(&shader->code);
    ARRAY_FREE(shader->constants);
    arena_free(&shader->arena);
}

uint32_t reflection_read_word(const ReflectedShader *shader, const RenderBindings *bindings, uint32_t buffer,
                              uint32_t word) {
    const FlowKey *flow = shader_code_flow(&shader->code);
    if (flow && buffer == SM1_BOOLEAN_BUFFER && word < SM1_FIXED_REGISTERS) return flow->booleans >> word & 1;
    if (flow && buffer == SM1_INTEGER_BUFFER && word / 4 < SM1_FIXED_REGISTERS)
        return (uint32_t)draw_flow_integer(flow, word / 4, word % 4);

    uint32_t bits = 0;
    const RenderConstants *constants = &bindings->constants[buffer];
    if (word < constants->word_count) memcpy(&bits, (const uint8_t *)constants->words + 4 * (size_t)word, sizeof bits);
    return bits;
}

bool reflection_has_slot(const ReflectedShader *shader, SlotKind kind, uint32_t slot) {
    const ShaderCode *code = &shader->code;
    if (code->is_dxbc) {
        const DxbcResource *resources[SLOT_KINDS] = {code->dxbc.srvs, code->dxbc.samplers, code->dxbc.uavs};
        static const uint32_t counts[SLOT_KINDS] = {DXBC_MAX_SRVS, DXBC_MAX_SAMPLERS, DXBC_MAX_UAVS};
        return slot < counts[kind] && resources[kind][slot].is_declared;
    }

    if (kind == SLOT_UAV || slot >= STATE_PIXEL_SAMPLERS) return false;
    if (is_fixed_function(code)) return code->origin.stage == IR_PIXEL && code->key.pixel.samplers[slot];
    return shader->sampled >> slot & 1;
}

const DxbcElement *reflection_find_element(const ReflectedShader *shader, DxbcSignatureKind kind, uint32_t index,
                                           uint32_t component) {
    const DxbcSignature *signature = &shader->code.dxbc.signatures[kind];
    for (uint32_t i = 0; i < signature->count; i++)
        if (signature->items[i].register_index == index && signature->items[i].mask >> component & 1)
            return &signature->items[i];
    return NULL;
}

void reflection_name_semantic(const ReflectedShader *shader, DxbcSignatureKind kind, uint32_t semantic, Text *text) {
    static const char *const names[][2] = {[IR_POSITION] = {"POSITION", "SV_Position"},
                                           [IR_POINT_SIZE] = {"PSIZE", "PSIZE"},
                                           [IR_CLIP_DISTANCE] = {"clip distances ", "SV_ClipDistance"},
                                           [IR_TARGET] = {"COLOR", "SV_Target"},
                                           [IR_DEPTH] = {"DEPTH", "SV_Depth"},
                                           [IR_COVERAGE] = {"SV_Coverage", "SV_Coverage"}};
    uint32_t usage = semantic >> 8, index = semantic & 0xff;
    if (semantic == IR_STENCIL_REFERENCE) {
        text_add(text, "SV_StencilRef");
    } else if (usage && usage < IR_FIRST_USAGE) {
        text_add(text, names[usage][shader->code.is_dxbc]);
        if (usage == IR_TARGET || usage == IR_CLIP_DISTANCE) text_print(text, "%u", index);
    } else if (shader->code.is_dxbc) {
        const DxbcElement *element = reflection_find_element(shader, kind, index, 0);
        text_print(text, "%s%u",
                   element               ? element->semantic
                   : kind == DXBC_INPUTS ? "v"
                                         : "o",
                   element ? element->semantic_index : index);
    } else {
        for (const char *at = NAME_IN_LIST(sm1_usage_names, usage - IR_FIRST_USAGE); *at; at++)
            text_print(text, "%c", toupper(*at));
        text_print(text, "%u", index);
    }
}

void reflection_name_profile(const ReflectedShader *shader, Text *text) {
    const ShaderCode *code = &shader->code;
    if (code->is_dxbc)
        text_print(text, "%cs_%u_%u", *replay_stage_names[code->origin.stage], code->dxbc.code.major,
                   code->dxbc.code.minor);
    else
        text_add(text, is_fixed_function(code) ? "fixed function" : sm1_profile_name(code->sm1.profile).characters);
}
