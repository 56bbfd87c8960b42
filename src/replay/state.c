/* Answers the query `state`: a draw's or a dispatch's states, constants, resources and vertex elements. */
#include "format/d3d9.h"
#include "format/dxgi.h"
#include "inspect/state_list.h"
#include "replay/reflection.h"

/* Splits off the text before the next separator. */
static char *next_field(char **at, char separator) {
    char *field = *at, *end = strchr(field, separator);
    if (end) *end = '\0';
    *at = end ? end + 1 : field + strlen(field);
    return field;
}

/* Writes lines in the form of an ApiState's, and frees them. Without `has_groups`, they are one list of states. */
static void write_lines(Json *json, const char *name, Text *lines, bool has_groups) {
    const char *open_group = NULL;
    json_open(json, name, '[');
    for (char *at = lines->characters; at && *at;) {
        char *line = next_field(&at, '\n');
        const char *group = next_field(&line, '\t');
        if (has_groups && (!open_group || strcmp(group, open_group) != 0)) {
            if (open_group) text_add(&json->text, "]}");
            json_open(json, NULL, '{');
            json_string(json, "name", open_group = group);
            json_open(json, "states", '[');
        }

        json_open(json, NULL, '{');
        json_string(json, "name", next_field(&line, '\t'));
        json_string(json, "value", line);
        json_close(json, '}');
    }
    if (open_group) text_add(&json->text, "]}");
    json_close(json, ']');
    json->text.failed |= lines->failed;
    text_free(lines);
}

typedef struct {
    Json *json;
    uint32_t version;
    const ReflectedShader *shader;
    const RenderBindings *bindings;
} StageWriter;

static void name_place(const ReflectedShader *shader, uint32_t buffer, uint32_t word, Text *text) {
    if (shader->code.is_dxbc)
        text_print(text, "b%u+%u", buffer, 4 * word);
    else if (buffer == SM1_BOOLEAN_BUFFER)
        text_print(text, "b%u", word);
    else if (buffer != OWN_BUFFER)
        text_print(text, "%c%u", buffer == SM1_FLOAT_BUFFER ? 'c' : 'i', word / 4);
}

/* Writes the rows that have registers. A matrix that is stored by columns may instead lack its last columns. */
static void write_rows(const StageWriter *writer, const NamedConstant *constant) {
    json_open(writer->json, "rows", '[');
    for (uint32_t row = 0; row < constant->type->rows && constant_word(constant, row, 0) < constant->end; row++) {
        json_open(writer->json, NULL, '[');
        for (uint32_t column = 0; column < constant->type->columns; column++) {
            Number number = {.type = constant->number};
            uint32_t word = constant_word(constant, row, column);
            for (uint32_t i = 0; i < 2; i++)
                number.words[i] = reflection_read_word(writer->shader, writer->bindings, constant->buffer, word + i);
            if (word < constant->end) json_number(writer->json, number);
        }
        json_close(writer->json, ']');
    }
    json_close(writer->json, ']');
}

static void write_constant(const StageWriter *writer, const NamedConstant *constant) {
    Json *json = writer->json;
    Text place = {0}, type = {0};
    name_place(writer->shader, constant->buffer, constant->word, &place);
    ShaderType element = *constant->type;
    element.elements = 0;
    shader_list_declarator("", &element, &type);
    if (!type.failed) type.characters[type.length - strlen(" ;")] = '\0';

    json_open(json, NULL, '{');
    json_string(json, "name", constant->name ? constant->name : text_string(&place));
    json_take_text(json, "place", &place);
    json_take_text(json, "type", &type);
    write_rows(writer, constant);
    json_close(json, '}');
}

/* Writes a register that has no name. */
static void write_register(const StageWriter *writer, uint32_t buffer, uint32_t index, NumberType number) {
    static const ShaderType types[] = {
        [NUMBER_UNTYPED] = {"register", .type_class = D3D_SVC_OBJECT, .rows = 1, .columns = 4},
        [NUMBER_FLOAT] = {.type_class = D3D_SVC_VECTOR, .base = D3D_SVT_FLOAT, .rows = 1, .columns = 4},
        [NUMBER_INT] = {.type_class = D3D_SVC_VECTOR, .base = D3D_SVT_INT, .rows = 1, .columns = 3},
        [NUMBER_BOOL] = {.type_class = D3D_SVC_SCALAR, .base = D3D_SVT_BOOL, .rows = 1, .columns = 1}};
    Text name = {0};
    if (writer->shader->code.is_dxbc) text_print(&name, "cb%u[%u]", buffer, index);
    write_constant(writer,
                   &(NamedConstant){name.characters, &types[number], number, buffer,
                                    number == NUMBER_BOOL ? index : 4 * index, .column_stride = 1, .end = UINT32_MAX});
    text_free(&name);
}

static bool has_name(const ReflectedShader *shader, uint32_t index) {
    for (uint32_t i = 0; i < shader->table.count; i++) {
        const Constant *constant = &shader->table.constants[i];
        if (constant->set == CONSTANT_FLOATS && index - constant->first < constant->count) return true;
    }
    return false;
}

/* Writes the registers that a shader of model 1 to 3 reads, and that have no name. Beside a constant table, those are
 * the results of an effect's preshader. */
static void write_sm1_registers(const StageWriter *writer) {
    const ReflectedShader *shader = writer->shader;
    uint32_t captured = writer->bindings->constants[SM1_FLOAT_BUFFER].word_count / 4;
    for (uint32_t index = 0; index < STATE_SOFTWARE_FLOATS; index++) {
        uint8_t use = shader->float_uses[index];
        bool may_be_indexed = !shader->has_names && index >= shader->first_indexed_float && index < captured;
        if (!(use & FLOAT_IS_DEFINED) && (use || may_be_indexed) && !has_name(shader, index))
            write_register(writer, SM1_FLOAT_BUFFER, index, NUMBER_FLOAT);
    }
    if (shader->has_names) return;
    FOR_EACH_BIT (index, shader->code.use.integers) write_register(writer, SM1_INTEGER_BUFFER, index, NUMBER_INT);
    FOR_EACH_BIT (index, shader->code.use.booleans) write_register(writer, SM1_BOOLEAN_BUFFER, index, NUMBER_BOOL);
}

static void write_fixed_matrix(const StageWriter *writer) {
    static const ShaderType matrix = {
        .type_class = D3D_SVC_MATRIX_ROWS, .base = D3D_SVT_FLOAT, .rows = 4, .columns = 4};
    const ShaderCode *code = &writer->shader->code;
    if (code->origin.stage != IR_VERTEX || code->key.vertex.fixed.pretransformed) return;
    const char *name = code->key.vertex.fixed.blended_matrices ? "view * projection" : "world * view * projection";
    write_constant(writer, &(NamedConstant){name, &matrix, NUMBER_FLOAT, OWN_BUFFER, WORD_OF(VertexConstants, to_clip),
                                            .row_stride = 4, .column_stride = 1, .end = UINT32_MAX});
}

static void write_constants(const StageWriter *writer) {
    const ReflectedShader *shader = writer->shader;
    json_open(writer->json, "constants", '[');
    for (size_t i = 0; i < shader->constants.count; i++) {
        const NamedConstant *constant = &shader->constants.items[i];
        if (constant->is_used || constant->word < writer->bindings->constants[constant->buffer].word_count)
            write_constant(writer, constant);
    }

    if (is_fixed_function(&shader->code))
        write_fixed_matrix(writer);
    else if (!shader->code.is_dxbc)
        write_sm1_registers(writer);
    for (uint32_t slot = 0; shader->code.is_dxbc && !shader->has_names && slot < DXBC_MAX_BUFFERS; slot++) {
        uint32_t declared = shader->code.dxbc.buffers[slot].size / 16;
        uint32_t count = declared ? declared : writer->bindings->constants[slot].word_count / 4;
        for (uint32_t index = 0; index < MIN(count, DXBC_MAX_BUFFER_SIZE); index++)
            write_register(writer, slot, index, NUMBER_UNTYPED);
    }
    json_close(writer->json, ']');
}

static void write_view(Json *json, const RenderView *view) {
    if (view->image) {
        json_integer(json, "image", replay_image_index(view->image));
        json_integer(json, "level", view->first_level);
        json_integer(json, "layer", view->first_layer);
    } else if (view->buffer) {
        int64_t stride = view->stride ? view->stride : view->format ? format_info(view->format)->bytes : 4;
        json_integer(json, "buffer", replay_buffer_index(view->buffer));
        json_integer(json, "offset", stride * view->first_element);
        json_integer(json, "size", stride * view->element_count);
        json_integer(json, "stride", stride);
    }
}

static void write_slots(const StageWriter *writer, const char *name, SlotKind kind) {
    const ReflectedShader *shader = writer->shader;
    const RenderBindings *bindings = writer->bindings;
    Json *json = writer->json;
    json_open(json, name, '[');
    for (uint32_t slot = 0; slot < RENDER_MAX_TEXTURES; slot++) {
        if (!reflection_has_slot(shader, kind, slot)) continue;
        json_open(json, NULL, '{');
        json_integer(json, "slot", slot);
        json_string(json, "name", shader->slots[kind][slot] ? shader->slots[kind][slot] : "");
        if (kind == SLOT_SAMPLER) {
            /* A capture has no sampler that the shader never gets to use, and every real one has address modes. */
            Text lines = {0};
            bool compares = shader->code.is_dxbc && shader->code.dxbc.samplers[slot].compares;
            if (*bindings->samplers[slot].address)
                state_list_sampler(writer->version, &bindings->samplers[slot], &bindings->textures[slot], compares,
                                   &lines);
            write_lines(json, "states", &lines, false);
        } else {
            write_view(json, kind == SLOT_UAV ? &bindings->uavs[slot] : &bindings->textures[slot]);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

static ApiName name_vertex_format(uint32_t version, Format format) {
    for (D3DDECLTYPE type = 0; version < 10 && type < D3DDECLTYPE_UNUSED; type++)
        if (format_from_declaration_type(type) == format) return api_name_of_d3d9_declaration_type(type);
    for (DXGI_FORMAT number = 0; number <= DXGI_FORMAT_B4G4R4A4_UNORM; number++) {
        const DxgiFormat *dxgi = format_from_dxgi(number);
        if (dxgi->format == format && !dxgi->is_typeless && !dxgi->srgb) return api_name_of_dxgi_format(number);
    }
    return api_name_of_dxgi_format(DXGI_FORMAT_UNKNOWN);
}

static void write_element(Asking *asking, const ReflectedShader *shader, const RenderElement *element) {
    Text name = {0};
    if (asking->replay->state.pipeline.pretransformed && element->semantic == SM1_SEMANTIC(D3DDECLUSAGE_POSITION, 0))
        text_add(&name, "POSITIONT");
    else
        reflection_name_semantic(shader, DXBC_INPUTS, element->semantic, &name);
    json_open(asking->json, NULL, '{');
    json_take_text(asking->json, "name", &name);
    json_string(asking->json, "format", name_vertex_format(asking->replay->capture.version, element->format).text);
    json_integer(asking->json, "offset", element->offset);
    json_close(asking->json, '}');
}

/* The elements are named by the original vertex shader, whose registers they have even under an edit. */
static void write_streams(Asking *asking, const Event *event) {
    const Capture *capture = &asking->replay->capture;
    const RenderState *state = &asking->replay->state;
    const RenderPipelineState *pipeline = &state->pipeline;
    Json *json = asking->json;
    ReflectedShader shader = {0};
    uint32_t streams = 0;
    if (event->command.kind == COMMAND_DRAW && pipeline->shaders[IR_VERTEX] && status_is_ok(asking->status)) {
        const CapturedShader *original = &capture->shaders.items[replay_shader_index(pipeline->shaders[IR_VERTEX])];
        asking->status = reflection_read(capture->version, &original->origin, &shader);
        for (uint32_t i = 0; i < pipeline->element_count; i++) streams |= 1u << pipeline->elements[i].stream;
    }

    json_open(json, "streams", '[');
    FOR_EACH_BIT (index, streams) {
        const RenderStream *stream = &state->streams[index];
        json_open(json, NULL, '{');
        json_integer(json, "slot", event->api_state->input_slots[index]);
        if (stream->buffer) json_integer(json, "buffer", replay_buffer_index(stream->buffer));
        json_integer(json, "offset", stream->offset);
        json_integer(json, "stride", stream->stride);
        if (stream->instance_step) json_integer(json, "instance_step", stream->instance_step);
        json_open(json, "elements", '[');
        for (uint32_t i = 0; i < pipeline->element_count; i++)
            if (pipeline->elements[i].stream == index) write_element(asking, &shader, &pipeline->elements[i]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
    reflection_free(&shader);
}

static void write_indices(Json *json, uint32_t version, const RenderDraw *draw) {
    static const char *const formats[2][2] = {{"D3DFMT_INDEX16", "D3DFMT_INDEX32"},
                                              {"DXGI_FORMAT_R16_UINT", "DXGI_FORMAT_R32_UINT"}};
    json_open(json, "indices", '{');
    if (draw->indices) json_integer(json, "buffer", replay_buffer_index(draw->indices));
    json_integer(json, "offset", draw->index_offset + (int64_t)draw->first * draw->index_size);
    json_string(json, "format", formats[version >= 10][draw->index_size == 4]);
    json_close(json, '}');
}

static void write_stage(Asking *asking, IrStage stage) {
    RenderState *state = &asking->replay->state;
    const RenderShader *bound = *command_shader_slot(state, stage);
    if (!bound || status_failed(asking->status)) return;

    ReflectedShader own = {0};
    StageWriter writer = {asking->json, asking->replay->capture.version,
                          asking_open_shader(asking, replay_shader_index(bound), &own), &state->bindings[stage]};
    if (writer.shader) {
        json_open(writer.json, NULL, '{');
        json_string(writer.json, "stage", replay_stage_names[stage]);
        json_integer(writer.json, "shader", replay_shader_index(bound));
        write_constants(&writer);
        write_slots(&writer, "textures", SLOT_TEXTURE);
        write_slots(&writer, "uavs", SLOT_UAV);
        write_slots(&writer, "samplers", SLOT_SAMPLER);
        json_close(writer.json, '}');
    }
    reflection_free(&own);
}

void answer_state(Asking *asking) {
    static const IrStage stages[] = {IR_VERTEX, IR_HULL, IR_DOMAIN, IR_GEOMETRY, IR_PIXEL, IR_COMPUTE};
    uint32_t number = asking_event(asking, 1u << COMMAND_DRAW | 1u << COMMAND_DISPATCH);
    if (status_failed(asking->status)) return;

    const Capture *capture = &asking->replay->capture;
    const Event *event = &capture->events.items[number];
    const RenderState *state = replay_load_state(asking->replay, number);
    bool is_draw = event->command.kind == COMMAND_DRAW;
    Text lines = {0};
    if (is_draw) state_list_draw(capture->version, state, &event->command, event->api_state, &lines);
    if (is_draw) text_add(&lines, event->api_state->lines);
    for (uint32_t i = 0; i < 3 && !is_draw && !event->command.indirect.buffer; i++)
        text_print(&lines, "Dispatch\tThreadGroupCount%c\t%u\n", "XYZ"[i], event -> command.groups[i]);

    Json *json = asking->json;
    json_open(json, NULL, '{');
    write_lines(json, "groups", &lines, true);
    json_open(json, "stages", '[');
    for (size_t i = 0; i < COUNT_OF(stages); i++) write_stage(asking, stages[i]);
    json_close(json, ']');
    write_streams(asking, event);
    if (is_draw && event->command.draw.index_size) write_indices(json, capture->version, &event->command.draw);
    json_close(json, '}');
}
