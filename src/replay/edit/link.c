/* Links an edited shader to its original: finds what the capture has for each of its constants, resources and inputs.
 * An edit that needs more than that is refused, since it would be drawn with zeros that the program never set. */
#include "capture/used_slots.h"
#include "replay/edit/edit.h"
#include <strings.h>

#define LACKS "the capture has only what the original shader uses, and so lacks "

typedef struct {
    Asking *asking;
    ShaderEdit *edit;
    ShaderCode *code;
    const ShaderCode *original;
    uint32_t index;
} EditLinker;

static void check_memory(const EditLinker *linker, bool has_memory) {
    if (!has_memory && status_is_ok(linker->asking->status)) linker->asking->status = status_out_of_memory();
}

static FlowKey *flow_of(ShaderCode *code) { return (FlowKey *)shader_code_flow(code); }

/* A device treats the shaders of one of these groups alike. */
static uint32_t group_of_version(Sm1Profile profile) {
    return profile.version >= SM1_3_0 ? 2 : !profile.pixel || profile.version >= SM1_1_4;
}

static void check_declarations(const EditLinker *linker) {
    const ShaderLayout *layout = &linker->code->dxbc.layout, *original = &linker->original->dxbc.layout;
    if (group_of_version(linker->code->sm1.profile) != group_of_version(linker->original->sm1.profile))
        asking_refuse(linker->asking, "the edit must keep to the original's shader model");
    if (layout->input_primitive != original->input_primitive || layout->input_points != original->input_points ||
        layout->output_points != original->output_points || layout->domain != original->domain)
        asking_refuse(linker->asking, "the edit must keep the original's primitive, domain and control points");
}

/* Makes one of the edit's buffers have at least this many words. */
static void grow_buffer(const EditLinker *linker, uint32_t slot, uint32_t words) {
    ShaderEdit *edit = linker->edit;
    size_t count = edit->buffers[slot].count, wanted = ALIGN_UP(words, 4);
    if (wanted <= count) return;
    check_memory(linker, ARRAY_RESERVE(edit->buffers[slot], wanted));
    if (edit->buffers[slot].capacity < wanted) return;
    memset(edit->buffers[slot].items + count, 0, (wanted - count) * sizeof(uint32_t));
    edit->buffers[slot].count = wanted;
}

static uint32_t count_words(const NamedConstant *constant) {
    uint32_t last = constant_word(constant, constant->type->rows - 1, constant->type->columns - 1);
    return MIN(last + (constant->number == NUMBER_DOUBLE ? 2 : 1), constant->end) - constant->word;
}

static bool is_in_key(const ShaderCode *code, uint32_t buffer, uint32_t word) {
    return !code->is_dxbc && ((buffer == SM1_BOOLEAN_BUFFER && word < SM1_FIXED_REGISTERS) ||
                              (buffer == SM1_INTEGER_BUFFER && word < 4 * SM1_FIXED_REGISTERS));
}

/* Moves i or b registers within the variant's key. Returns false if they are not in the original's. */
static bool move_in_key(const EditLinker *linker, const ConstantMove *move) {
    const FlowKey *from = shader_code_flow(linker->original);
    FlowKey *to = flow_of(linker->code);
    for (uint32_t i = 0; i < move->count; i++) {
        uint32_t source = move->from_word + i, target = move->to_word + i;
        if (!is_in_key(linker->original, move->from_buffer, source) ||
            !is_in_key(linker->code, move->to_buffer, target))
            return false;
        if (move->to_buffer == SM1_BOOLEAN_BUFFER)
            to->booleans = (uint16_t)((to->booleans & ~(1u << target)) | (from->booleans >> source & 1u) << target);
        else
            memcpy(to->integers[target / 4], from->integers[source / 4], sizeof *to->integers);
    }
    return true;
}

/* Plans the move of a constant's words as they are stored, so an edit that changes a matrix's packing reads the same
 * words in the other order, as it would in the program. Returns false if the original's constant can't serve. */
static bool move_constant(const EditLinker *linker, const NamedConstant *to, const NamedConstant *from) {
    ConstantMove move = {to->buffer, to->word, from->buffer, from->word, count_words(to), false};
    if (move.count > count_words(from)) return false;
    if (!linker->code->is_dxbc && to->buffer != from->buffer) {
        if (to->buffer != SM1_FLOAT_BUFFER || to->type->rows > 1) return false;
        move.makes_floats = true;
    }
    if (is_in_key(linker->code, move.to_buffer, move.to_word)) return move_in_key(linker, &move);

    grow_buffer(linker, move.to_buffer, move.to_word + move.count);
    check_memory(linker, ARRAY_PUSH(linker->edit->moves, move));
    return true;
}

static void link_constants(const EditLinker *linker) {
    /* In Direct3D 9, a variable can be in several sets of registers. */
    enum { SETS = SM1_BUMP_BUFFER };
    const ReflectedShader *edited = &linker->edit->reflected, *original = &linker->edit->original;
    Table by_name[SETS] = {0};
    for (size_t i = 0; i < original->constants.count; i++) {
        NamedConstant *constant = &original->constants.items[i];
        Table *table = &by_name[linker->code->is_dxbc ? 0 : constant->buffer];
        check_memory(linker, table_set(table, constant->name, strlen(constant->name) + 1, constant));
    }

    for (size_t i = 0; i < edited->constants.count && status_is_ok(linker->asking->status); i++) {
        const NamedConstant *constant = &edited->constants.items[i];
        bool is_moved = false, has_namesake = false;
        for (uint32_t set = 0; set < SETS && !is_moved; set++) {
            const NamedConstant *from = table_find(&by_name[set], constant->name, strlen(constant->name) + 1);
            has_namesake |= from != NULL;
            is_moved = from && move_constant(linker, constant, from);
        }
        if (!is_moved && constant->is_used)
            asking_refuse(linker->asking,
                          has_namesake ? LACKS "a part of '%s' that the edit reads"
                                       : LACKS "a value for '%s'. Declare it 'static const', with a value",
                          constant->name);
    }
    for (uint32_t set = 0; set < SETS; set++) table_free(&by_name[set], NULL);
}

/* Checks the registers of assembly, which stay where they are. */
static void check_registers(const EditLinker *linker) {
    const D3d9ShaderUse *use = &linker->code->use, *original = &linker->original->use;
    FOR_EACH_BIT (index, use->integers & ~original->integers) asking_refuse(linker->asking, LACKS "i%u", index);
    FOR_EACH_BIT (index, use->booleans & ~original->booleans) asking_refuse(linker->asking, LACKS "b%u", index);

    /* The capture's copy of indexed registers has the original's definitions in it. */
    for (uint32_t index = 0; index < original->defined_float_end; index++)
        if (linker->edit->reflected.float_uses[index] == FLOAT_IS_READ &&
            linker->edit->original.float_uses[index] & FLOAT_IS_DEFINED)
            asking_refuse(linker->asking, LACKS "c%u", index);
}

/* Whether a name is what the template makes of the original's. */
static bool is_template_name(const char *name, const char *original) {
    while (*original && *name == template_letter(*original)) name++, original++;
    return !*original && (!*name || !strcmp(name, TEMPLATE_SAMPLER_SUFFIX));
}

/* Returns the original's slot that has a name, or NO_SOURCE. */
static uint32_t find_named_slot(const char *const *originals, const char *name) {
    uint32_t found = NO_SOURCE;
    for (uint32_t slot = 0; name && slot < RENDER_MAX_TEXTURES; slot++) {
        if (originals[slot] && !strcmp(name, originals[slot])) return slot;
        if (originals[slot] && is_template_name(name, originals[slot])) found = slot;
    }
    return found;
}

static void refuse_slot(const EditLinker *linker, SlotKind kind, uint32_t slot) {
    const char *name = linker->edit->reflected.slots[kind][slot];
    if (name && linker->edit->is_by_name)
        asking_refuse(linker->asking, LACKS "'%s'", name);
    else
        asking_refuse(linker->asking, LACKS "%c%u", linker->code->is_dxbc ? "tsu"[kind] : 's', slot);
}

static void link_slots(const EditLinker *linker, SlotKind kind) {
    ShaderEdit *edit = linker->edit;
    memset(edit->slot_sources[kind], NO_SOURCE, sizeof edit->slot_sources[kind]);
    for (uint32_t slot = 0; slot < RENDER_MAX_TEXTURES; slot++) {
        if (!reflection_has_slot(&edit->reflected, kind, slot)) continue;
        uint32_t source =
            edit->is_by_name ? find_named_slot(edit->original.slots[kind], edit->reflected.slots[kind][slot]) : slot;
        if (reflection_has_slot(&edit->original, kind, source))
            edit->slot_sources[kind][slot] = (uint8_t)source;
        else
            refuse_slot(linker, kind, slot);
    }
}

/* Gives the variant's key the kinds of the textures, which have moved with their samplers. */
static void move_sampler_kinds(const EditLinker *linker) {
    uint8_t *kinds = (uint8_t *)shader_code_samplers(linker->code);
    Sm1Profile profile = linker->code->sm1.profile;
    FOR_EACH_BIT (slot, linker->edit->reflected.sampled) {
        uint32_t source = linker->edit->slot_sources[SLOT_SAMPLER][slot];
        kinds[slot] = shader_code_samplers(linker->original)[source];
        if (source != slot && (kinds[slot] & SAMPLER_GATHERS || !group_of_version(profile)))
            asking_refuse(linker->asking, "the edit must keep '%s' in s%u",
                          linker->edit->original.slots[SLOT_SAMPLER][source], source);
    }
}

static const DxbcElement *find_namesake(const DxbcSignature *signature, const DxbcElement *element) {
    for (const DxbcElement *other = signature->items; other && other < signature->items + signature->count; other++)
        if (other->semantic_index == element->semantic_index && other->stream == element->stream &&
            !strcasecmp(other->semantic, element->semantic))
            return other;
    return NULL;
}

/* Whether the components of `part` are the first of those of `whole`. */
static bool starts_with(const DxbcElement *whole, const DxbcElement *part) {
    return !(part->mask & ~whole->mask) && (part->mask & -part->mask) == (whole->mask & -whole->mask);
}

static bool is_supplied_by_system(IrStage stage, const DxbcElement *input) {
    uint32_t name = input->system_value;
    if (input->register_index == DXBC_NO_REGISTER) return true;
    if (stage == IR_VERTEX) return name == D3D_NAME_VERTEX_ID || name == D3D_NAME_INSTANCE_ID;
    return stage == IR_PIXEL && (name == D3D_NAME_POSITION || name == D3D_NAME_PRIMITIVE_ID ||
                                 name == D3D_NAME_IS_FRONT_FACE || name == D3D_NAME_SAMPLE_INDEX);
}

/* The vertex and pixel stages find an input by its IrSlot, so there it may be in another register. */
static void link_inputs(const EditLinker *linker, DxbcSignatureKind kind) {
    const DxbcSignature *inputs = &linker->code->dxbc.signatures[kind];
    IrStage stage = linker->code->origin.stage;
    for (uint32_t i = 0; i < inputs->count; i++) {
        const DxbcElement *input = &inputs->items[i];
        if (!input->use_mask || is_supplied_by_system(stage, input)) continue;
        const DxbcElement *source = find_namesake(&linker->original->dxbc.signatures[kind], input);
        if (!source || source->register_index >= IR_MAX_SLOTS || input->register_index >= IR_MAX_SLOTS) {
            asking_refuse(linker->asking, "the edit reads %s%u, which is not among the original's inputs",
                          input->semantic, input->semantic_index);
            return;
        }

        uint32_t semantic = DXBC_SEMANTIC(source->register_index),
                 *linked = &linker->code->linked_inputs[input->register_index];
        bool may_move = stage <= IR_PIXEL && (!*linked || *linked == semantic);
        bool fits = stage == IR_VERTEX || starts_with(source, input);
        if (!fits || (!may_move && (stage <= IR_PIXEL || source->register_index != input->register_index)))
            asking_refuse(linker->asking,
                          "the input %s%u no longer links: declare the inputs up to it as the original does",
                          input->semantic, input->semantic_index);
        if (may_move) *linked = semantic;
    }
}

static void check_outputs(const EditLinker *linker, DxbcSignatureKind kind) {
    const DxbcSignature *outputs = &linker->original->dxbc.signatures[kind];
    for (uint32_t i = 0; i < outputs->count; i++) {
        const DxbcElement *output = &outputs->items[i],
                          *edited = find_namesake(&linker->code->dxbc.signatures[kind], output);
        if (!edited || edited->register_index != output->register_index || !starts_with(edited, output))
            asking_refuse(
                linker->asking,
                "the output %s%u no longer links: the next stage needs the original's outputs, in their order",
                output->semantic, output->semantic_index);
    }
}

static void link_signatures(const EditLinker *linker) {
    IrStage stage = linker->code->origin.stage;
    link_inputs(linker, DXBC_INPUTS);
    if (stage == IR_DOMAIN) link_inputs(linker, DXBC_PATCH_CONSTANTS);
    if (stage == IR_HULL) check_outputs(linker, DXBC_PATCH_CONSTANTS);
    if (stage != IR_PIXEL) check_outputs(linker, DXBC_OUTPUTS);
}

static uint32_t find_slot(const IrSlot *slots, uint32_t semantic) {
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++)
        if (slots[slot].semantic == semantic) return slot;
    return NO_SOURCE;
}

/* Whether an input that the original pixel shader lacks would need state that the capture lacks too: that of flat
 * shading, sprites or wrapping, or a pre-transformed element that only ps_3_0 gets. */
static bool new_input_needs_state(const EditLinker *linker) {
    Replay *replay = linker->asking->replay;
    for (uint32_t i = 0; i < replay->capture.events.count; i++) {
        const Event *event = &replay->capture.events.items[i];
        if (event->command.kind != COMMAND_DRAW) continue;
        const RenderPipelineState *pipeline = &replay_load_state(replay, i)->pipeline;
        if (pipeline->shaders[IR_PIXEL] && replay_shader_index(pipeline->shaders[IR_PIXEL]) == linker->index &&
            (strstr(event->api_state->lines, STATE_INTERPOLATION_GROUP "\t") ||
             (pipeline->pretransformed && linker->code->sm1.profile.version >= SM1_3_0)))
            return true;
    }
    return false;
}

static void refuse_semantic(const EditLinker *linker, const char *what, uint32_t semantic) {
    Text name = {0};
    reflection_name_semantic(&linker->edit->reflected, DXBC_INPUTS, semantic, &name);
    asking_refuse(linker->asking, LACKS "%s %s", what, text_string(&name));
    text_free(&name);
}

static void link_sm1_semantics(const EditLinker *linker, const IrProgram *original) {
    const IrProgram *program = render_shader_program(linker->edit->shader);
    bool is_pixel = program->stage == IR_PIXEL;
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        uint32_t input = program->inputs[slot].semantic, output = program->outputs[slot].semantic;
        uint32_t source = input ? find_slot(original->inputs, input) : NO_SOURCE;
        linker->edit->input_sources[slot] = (uint8_t)source;
        if (input && source == NO_SOURCE && (!is_pixel || new_input_needs_state(linker)))
            refuse_semantic(linker, "the input", input);
        if (output >> 8 == IR_TARGET && find_slot(original->outputs, output) == NO_SOURCE)
            refuse_semantic(linker, "the states for the output", output);
    }
}

static bool has_bit(const uint32_t *bits, uint32_t index) { return bits[index / 32] >> index % 32 & 1; }

/* Checks that the slots which the edit's code really uses have been captured. */
static void check_captured(const EditLinker *linker, const RenderShader *original) {
    const ShaderEdit *edit = linker->edit;
    UsedSlots needed = used_slots_of_shader(edit->shader), captured = used_slots_of_shader(original);
    const uint32_t *needs[SLOT_KINDS] = {needed.textures, &needed.samplers, needed.uavs};
    const uint32_t *has[SLOT_KINDS] = {captured.textures, &captured.samplers, captured.uavs};
    for (SlotKind kind = 0; kind < SLOT_KINDS; kind++)
        for (uint32_t slot = 0; slot < RENDER_MAX_TEXTURES; slot++)
            if (edit->slot_sources[kind][slot] != NO_SOURCE && has_bit(needs[kind], slot) &&
                !has_bit(has[kind], edit->slot_sources[kind][slot]))
                refuse_slot(linker, kind, slot);

    uint32_t moved = edit->is_by_name ? low_bits(linker->code->is_dxbc ? DXBC_MAX_BUFFERS : SM1_BUMP_BUFFER) : 0;
    uint32_t buffers = needed.constants & ~moved & ~(linker->code->is_dxbc ? 1u << DXBC_TABLE_BUFFER : 0);
    for (size_t i = 0; i < edit->moves.count; i++) {
        const ConstantMove *move = &edit->moves.items[i];
        if (needed.constants >> move->to_buffer & 1 && !is_in_key(linker->original, move->from_buffer, move->from_word))
            buffers |= 1u << move->from_buffer;
    }
    FOR_EACH_BIT (slot, buffers & ~captured.constants) {
        if (linker->code->is_dxbc) asking_refuse(linker->asking, LACKS "the constant buffer b%u", slot);
        asking_refuse(linker->asking, LACKS "%s",
                      slot == SM1_BUMP_BUFFER ? "the bump matrices" : "the constants that the edit reads");
    }
}

void edit_link(Asking *asking, ShaderEdit *edit, uint32_t index) {
    EditLinker linker = {asking, edit, &edit->reflected.code, &edit->original.code, index};
    bool is_dxbc = linker.code->is_dxbc;
    edit->is_by_name = !edit->is_assembly && edit->original.has_names;
    check_declarations(&linker);
    for (SlotKind kind = 0; kind < SLOT_KINDS; kind++) link_slots(&linker, kind);
    if (status_failed(asking->status)) return;

    if (edit->is_by_name) link_constants(&linker);
    if (edit->is_by_name) preshader_link(asking, edit);
    grow_buffer(&linker, SM1_FLOAT_BUFFER, edit->preshader.result_count);
    if (linker.code->use.defined_float_end)
        grow_buffer(&linker, SM1_FLOAT_BUFFER,
                    4 * (edit->is_by_name ? linker.code->use.defined_float_end : STATE_SOFTWARE_FLOATS));
    if (!edit->is_by_name) check_registers(&linker);
    (is_dxbc ? link_signatures : move_sampler_kinds)(&linker);

    if (status_is_ok(asking->status))
        asking->status = shader_code_compile(linker.code, NULL, asking->replay->renderer, &edit->shader);
    if (status_failed(asking->status)) return;

    const RenderShader *original = asking->replay->capture.shaders.items[index].shader;
    render_shader_notes(edit->shader)->number = render_shader_notes(original)->number;
    check_captured(&linker, original);
    if (!is_dxbc) link_sm1_semantics(&linker, render_shader_program(original));
}
