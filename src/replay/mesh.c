/* The queries `mesh` and `vertices`: a draw's vertices as the vertex shader gets them, and as it leaves them. */
#include "bytecode/dxbc/dxbc.h"
#include "ir/builder.h"
#include "replay/query.h"

enum { MOST_MESH_VERTICES = 3 << 17, MOST_ROWS = 256 };

typedef float Attribute[4];

/* The inputs or the outputs of the vertex shader. */
typedef struct {
    RenderShader *shader; /* One that writes them. */
    uint32_t count;
    uint32_t semantics[IR_MAX_SLOTS], slots[IR_MAX_SLOTS];
    uint8_t widths[IR_MAX_SLOTS];
} Columns;

static Columns find_columns(const RenderShader *shader, IrOp op) {
    const IrProgram *program = render_shader_program(shader);
    uint8_t widths[IR_MAX_SLOTS] = {0};
    for (const IrInstruction *at = program->code.items; at < program->code.items + program->code.count; at++)
        if (at->op == op) widths[at->imm.io.slot] = (uint8_t)MAX(widths[at->imm.io.slot], at->imm.io.component + 1);

    Columns columns = {(RenderShader *)shader, .count = 0};
    for (uint32_t slot = 0; slot < IR_MAX_SLOTS; slot++) {
        if (!widths[slot]) continue;
        columns.semantics[columns.count] = (op == IR_INPUT ? program->inputs : program->outputs)[slot].semantic;
        columns.slots[columns.count] = slot;
        columns.widths[columns.count++] = widths[slot];
    }
    return columns;
}

/* Finds the inputs that the shader reads, and makes a shader that passes them on. The caller releases that. */
static Columns open_inputs(const InspectedDraw *subject) {
    const RenderShader *real = subject->state->pipeline.shaders[IR_VERTEX];
    Columns inputs = find_columns(real, IR_INPUT);
    IrBuilder builder;
    ir_begin(&builder, IR_VERTEX);
    for (uint32_t i = 0; i < inputs.count; i++) {
        builder.program.inputs[i] = render_shader_program(real)->inputs[inputs.slots[i]];
        builder.program.outputs[i].semantic = inputs.semantics[i];
        for (uint32_t component = 0; component < 4; component++)
            ir_output(&builder, i, component, ir_input(&builder, i, component));
    }

    IrProgram program;
    inputs.shader = status_failed(ir_finish(&builder, &program))
                        ? NULL
                        : render_shader_create(subject->inspector->renderer, &program);
    return inputs;
}

/* Shades the vertices with these indices. Each fills as many values as there are columns. Indices that lie close
 * together are shaded as one range. */
static bool shade(const InspectedDraw *subject, uint32_t instance, const Columns *columns, const uint32_t *indices,
                  uint32_t count, Attribute *values) {
    enum { SPARE_VERTICES = 64 };
    if (!count || !columns->count) return true;
    uint32_t low = UINT32_MAX, high = 0, half = count / 2;
    for (uint32_t i = 0; i < count; i++) {
        low = MIN(low, indices[i]);
        high = MAX(high, indices[i]);
    }
    if (high - low > 2 * count + SPARE_VERTICES)
        return shade(subject, instance, columns, indices, half, values) &&
               shade(subject, instance, columns, indices + half, count - half, values + (size_t)half * columns->count);

    size_t size = columns->count * sizeof *values;
    Attribute *range = memory_zeroed(high - low + 1, size);
    RenderState *state = &subject->inspector->state;
    state->pipeline.shaders[IR_VERTEX] = columns->shader;
    bool is_shaded = range && columns->shader &&
                     render_process_draw(subject->inspector->renderer, state, &subject->call, instance, low,
                                         high - low + 1, columns->semantics, columns->count, range);
    for (uint32_t i = 0; is_shaded && i < count; i++)
        memcpy(values + (size_t)i * columns->count, range + (size_t)(indices[i] - low) * columns->count, size);
    memory_free(range);
    return is_shaded;
}

/* Reads `event` and `instance`, and opens the draw with a copy of its state for shading. */
static bool open_draw(Asking *asking, InspectedDraw *subject, uint32_t *instance) {
    uint32_t event = asking_event(asking, 1 << COMMAND_DRAW);
    if (status_failed(asking->status)) return false;
    *subject = replay_open_draw(asking->replay, event);
    *instance = asking_number(asking, "instance", MAX(subject->call.instances, 1));
    subject_copy_state(subject);
    return status_is_ok(asking->status);
}

static bool is_restart(const InspectedDraw *subject, uint32_t index) {
    return subject->call.restarts && subject->call.index_size && index == low_bits(8 * subject->call.index_size);
}

/* Converts a position in pixels, with depth and rhw, to one in clip space that the viewport would take there. */
static void unproject(const RenderViewport *viewport, float position[4]) {
    position[0] = 2 * (position[0] - viewport->x) / viewport->width - 1;
    position[1] = 1 - 2 * (position[1] - viewport->y) / viewport->height;
    position[3] = 1;
}

/* Lists the indices of the primitives that the mesh shows, and returns how many there are. */
static uint32_t list_mesh_indices(const InspectedDraw *subject, uint32_t *indices, uint32_t most) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < subject->primitive_count && count + subject->vertices_per_primitive <= most; i++) {
        subject_primitive_indices(subject, i, indices + count);
        count += subject->vertices_per_primitive;
    }
    for (uint32_t i = 0; !subject->is_plain && i < MIN(subject->call.count, most); i++) {
        indices[count] = subject_index_at(subject, i);
        count += !is_restart(subject, indices[count]);
    }
    return count;
}

void answer_mesh(Asking *asking) {
    InspectedDraw subject;
    uint32_t instance;
    if (!open_draw(asking, &subject, &instance)) return;

    const RenderPipelineState *pipeline = &subject.state->pipeline;
    uint32_t corners = subject.is_plain ? subject.vertices_per_primitive : 1;
    uint32_t total = subject.is_plain ? subject.primitive_count : subject.call.count;
    uint32_t room = (uint32_t)MIN((uint64_t)total * corners, MOST_MESH_VERTICES);
    uint32_t *indices = memory_zeroed(room + 1, sizeof *indices),
             count = indices ? list_mesh_indices(&subject, indices, room) : 0;
    Attribute *before = memory_zeroed(2 * (size_t)count + 1, sizeof *before), *after = before ? before + count : NULL;

    Columns inputs = open_inputs(&subject);
    Columns position = {pipeline->shaders[IR_VERTEX], 1,
                        .semantics = {render_shader_position(pipeline->shaders[IR_VERTEX])}};
    for (uint32_t i = 0; asking->replay->capture.version <= 9 && i < inputs.count; i++)
        if (inputs.semantics[i] == IR_SEMANTIC(IR_FIRST_USAGE, 0)) inputs.semantics[0] = inputs.semantics[i];
    inputs.count = MIN(inputs.count, 1);
    bool is_shaded = indices && before && shade(&subject, instance, &inputs, indices, count, before) &&
                     shade(&subject, instance, &position, indices, count, after);
    if (!is_shaded) asking->status = status_out_of_memory();

    asking->answer->is_binary = true;
    const uint32_t header[] = {corners, count / corners, total};
    text_add_bytes(&asking->json->text, header, sizeof header);
    for (uint32_t i = 0; is_shaded && i < count; i++) {
        if (pipeline->pretransformed) unproject(&subject.state->raster.viewport, after[i]);
        text_add_bytes(&asking->json->text, before[i], sizeof before[i]);
        text_add_bytes(&asking->json->text, after[i], sizeof after[i]);
    }
    render_shader_release(inputs.shader);
    memory_free(before);
    memory_free(indices);
}

static void name_d3d9_column(const Inspector *inspector, uint32_t semantic, Text *name) {
    static const char *const fixed[IR_FIRST_USAGE] = {
        [IR_POSITION] = "POSITION", [IR_POINT_SIZE] = "PSIZE", [IR_CLIP_DISTANCE] = "clip distances"};
    if (semantic >> 8 < IR_FIRST_USAGE)
        text_add(name, fixed[semantic >> 8] ? fixed[semantic >> 8] : "?");
    else
        names_semantic(inspector, semantic, name);
}

/* Adds the columns' names, and finds the D3D_REGISTER_COMPONENT_TYPE of their components. Direct3D 9 has no
 * signatures. */
static void add_names(Asking *asking, const char *member, const Columns *columns, const DxbcSignature *signature,
                      uint8_t (*types)[4]) {
    json_open(asking->json, member, '[');
    for (uint32_t i = 0; i < columns->count; i++) {
        Text name = {0};
        for (uint32_t j = 0; j < signature->count; j++) {
            const DxbcElement *element = &signature->items[j];
            if (element->register_index != columns->slots[i]) continue;
            text_print(&name, "%s%s%u", name.length ? ", " : "", element->semantic, element->semantic_index);
            FOR_EACH_BIT (component, element->mask & 15u) types[i][component] = (uint8_t)element->type;
        }
        if (!name.length) name_d3d9_column(asking->replay->inspector, columns->semantics[i], &name);
        json_take_text(asking->json, NULL, &name);
    }
    json_close(asking->json, ']');
}

static void add_values(Json *json, const char *member, const Columns *columns, Attribute *values, uint8_t (*types)[4]) {
    enum { UNSIGNED_TYPE = 1, SIGNED_TYPE };
    json_open(json, member, '[');
    for (uint32_t i = 0; i < columns->count; i++) {
        json_open(json, NULL, '[');
        for (uint32_t component = 0; component < columns->widths[i]; component++) {
            uint32_t bits = bits_of_float(values[i][component]), type = types[i][component];
            if (type == UNSIGNED_TYPE || type == SIGNED_TYPE)
                json_integer(json, NULL, type == SIGNED_TYPE ? (int64_t)(int32_t)bits : (int64_t)bits);
            else
                json_float(json, NULL, values[i][component]);
        }
        json_close(json, ']');
    }
    json_close(json, ']');
}

/* The two sides of the table of vertices: the inputs, and then the outputs. */
typedef struct {
    Columns columns;
    Attribute values[MOST_ROWS * IR_MAX_SLOTS];
    uint8_t types[IR_MAX_SLOTS][4];
} TableSide;

static void add_table(Asking *asking, const InspectedDraw *subject, TableSide sides[2], const uint32_t *indices,
                      uint32_t count) {
    static const char *const members[] = {"inputs", "outputs"};
    const Capture *capture = &asking->replay->capture;
    const ShaderOrigin *origin =
        &capture->shaders.items[replay_shader_index(subject->state->pipeline.shaders[IR_VERTEX])].origin;
    Json *json = asking->json;
    DxbcShader dxbc = {0};
    if (capture->version > 9) asking->status = dxbc_read(origin->bytecode, origin->size, &dxbc);

    json_open(json, NULL, '{');
    json_integer(json, "total", subject->call.count);
    json_integer(json, "instances", subject->call.instances);
    json_float(json, "aspect", subject->state->raster.viewport.width / subject->state->raster.viewport.height);
    for (uint32_t side = 0; side < 2; side++)
        add_names(asking, members[side], &sides[side].columns, &dxbc.signatures[side ? DXBC_OUTPUTS : DXBC_INPUTS],
                  sides[side].types);
    dxbc_free(&dxbc);

    json_open(json, "rows", '[');
    for (size_t row = 0; row < count; row++) {
        json_open(json, NULL, '{');
        json_integer(json, "vertex", indices[row]);
        for (TableSide *side = sides; side < sides + 2; side++)
            add_values(json, members[side - sides], &side->columns, side->values + row * side->columns.count,
                       side->types);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void answer_vertices(Asking *asking) {
    InspectedDraw subject;
    uint32_t instance, indices[MOST_ROWS];
    if (!open_draw(asking, &subject, &instance)) return;
    uint32_t first = asking_number(asking, "first", (uint64_t)subject.call.count + 1);
    uint32_t count = asking_number(asking, "count", MOST_ROWS + 1);
    TableSide *sides = status_is_ok(asking->status) ? memory_zeroed(2, sizeof *sides) : NULL;
    if (status_is_ok(asking->status) && !sides) asking->status = status_out_of_memory();
    if (!sides) return;

    count = MIN(count, subject.call.count - first);
    for (uint32_t i = 0; i < count; i++) indices[i] = subject_index_at(&subject, first + i);
    sides[0].columns = open_inputs(&subject);
    sides[1].columns = find_columns(subject.state->pipeline.shaders[IR_VERTEX], IR_OUTPUT);
    if (shade(&subject, instance, &sides[0].columns, indices, count, sides[0].values) &&
        shade(&subject, instance, &sides[1].columns, indices, count, sides[1].values))
        add_table(asking, &subject, sides, indices, count);
    else
        asking->status = status_out_of_memory();

    render_shader_release(sides[0].columns.shader);
    memory_free(sides);
}
