/* Answers the query `trace`, as JSON or as text. */
#include "replay/trace/trace.h"
#include <stdio.h>

/* Of a long trace, the answer has the first steps, and those that lead up to the first special value, to the first NaN
 * and to the end. */
enum { FIRST_STEPS = 5000, LEADING_STEPS = 500 };

typedef struct {
    Asking *asking;
    const Tracer *tracer;
    const DebugInfo *debug;
    TraceReader survey; /* It has read the whole log. */
    bool is_text;
    const DebugPosition *line; /* The last that the text has quoted. */
    uint32_t written_steps, special_index;
} TraceWriter;

static bool leads_up_to(uint32_t step, uint32_t goal) { return goal - step < LEADING_STEPS; }

static bool is_shown(const TraceReader *survey, uint32_t step) {
    return step < FIRST_STEPS || leads_up_to(step, survey->first_special.step) ||
           leads_up_to(step, survey->first_nan.step) || leads_up_to(step, survey->step_count - 1);
}

static void describe_special(const TraceWriter *writer, const TraceSpecial *special, Text *text) {
    const DebugPosition *position = debug_info_position(writer->debug, special->site->instruction);
    text_print(text, "The first %s is at step %u", special->name, special->step);
    if (position) text_print(text, ", %s(%u)", writer->debug->files[position->file].name, position->line);
    text_print(text, ": %s.", text_string(&special->text));
    text->failed |= special->text.failed;
}

static void describe_specials(const TraceWriter *writer, Text *text) {
    const TraceReader *survey = &writer->survey;
    const char *space = writer->is_text ? "\n" : " ";
    describe_special(writer, &survey->first_special, text);
    if (survey->first_nan.name && strcmp(survey->first_nan.name, survey->first_special.name) != 0) {
        text_add(text, space);
        describe_special(writer, &survey->first_nan, text);
    }
    if (survey->has_ended && !survey->ends_in_special && writer->tracer->target.stage != IR_COMPUTE)
        text_print(text, "%sThe outputs are finite.", space);
}

static void write_vectors(Json *json, const char *name, const TraceStep *step, TraceRole role) {
    json_open(json, name, '[');
    for (size_t i = 0; i < step->vectors.count; i++) {
        const TraceVector *vector = &step->vectors.items[i];
        if (vector->scalar->role != role) continue;
        Text text = {0};
        trace_name_vector(vector, &text);
        json_open(json, NULL, '{');
        json_take_text(json, "name", &text);
        json_open(json, "values", '[');
        FOR_EACH_BIT (component, trace_shown_components(vector)) json_number(json, vector->numbers[component]);
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_json_step(const TraceWriter *writer, const TraceStep *step) {
    Json *json = writer->asking->json;
    const DebugPosition *position = debug_info_position(writer->debug, step->site->instruction);
    json_open(json, NULL, '{');
    json_string(json, "text", step->site->text);
    if (step->site->instruction != NO_INSTRUCTION_NUMBER) json_integer(json, "instruction", step->site->instruction);
    if (position) json_integer(json, "file", position->file);
    if (position) json_integer(json, "line", position->line);
    write_vectors(json, "reads", step, TRACE_READ);
    write_vectors(json, "writes", step, TRACE_WRITE);
    write_vectors(json, "variables", step, TRACE_VARIABLE);
    json_close(json, '}');
}

static void quote_line(TraceWriter *writer, const DebugPosition *position, Text *text) {
    enum { LONGEST_QUOTE = 200 };
    const DebugPosition *last = writer->line;
    if (!position || (last && last->file == position->file && last->line == position->line)) return;
    writer->line = position;

    size_t length;
    const char *line = debug_info_line(writer->debug, position, &length);
    for (; length && (*line == ' ' || *line == '\t'); length--) line++;
    text_print(text, "%s(%u): %.*s\n", writer->debug->files[position->file].name, position->line,
               (int)MIN(length, LONGEST_QUOTE), line);
}

static void write_text_step(TraceWriter *writer, const TraceStep *step) {
    Text *text = &writer->asking->json->text;
    const TraceSpecial *specials[] = {&writer->survey.first_nan, &writer->survey.first_special};
    quote_line(writer, debug_info_position(writer->debug, step->site->instruction), text);
    text_print(text, "%6u  %s", step->number, step->site->text);
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (!specials[i]->name || specials[i]->step != step->number) continue;
        text_print(text, "    <== the first %s", specials[i]->name);
        break;
    }

    /* A stage has too many values for one line. */
    const char *new_line = "\n            ",
               *between = step->site->instruction == NO_INSTRUCTION_NUMBER ? new_line : ", ";
    trace_print_vectors(step, TRACE_READ, new_line, between, text);
    trace_print_vectors(step, TRACE_WRITE, "\n         -> ", between, text);
    trace_print_vectors(step, TRACE_VARIABLE, "\n         so ", ", ", text);
    text_add(text, "\n");
}

/* Adds a step that is only words. */
static void write_remark(TraceWriter *writer, const char *remark) {
    if (writer->is_text)
        text_print(&writer->asking->json->text, "        %s\n", remark);
    else
        write_json_step(writer, &(TraceStep){.site = &(TraceSite){remark, .instruction = NO_INSTRUCTION_NUMBER}});
    writer->written_steps++;
}

/* Writes the steps, and returns whether any is missing. */
static bool write_steps(TraceWriter *writer, const uint32_t *log) {
    const TraceReader *survey = &writer->survey;
    TraceReader reader;
    bool has_gap = false;
    trace_reader_open(&reader, writer->tracer, log);
    for (uint32_t skipped = 0; trace_read_step(&reader);) {
        if (!is_shown(survey, reader.step.number)) {
            skipped++;
            continue;
        }
        if (skipped) {
            char remark[64];
            snprintf(remark, sizeof remark, "%u steps are left out", skipped);
            write_remark(writer, remark);
            skipped = 0;
            has_gap = true;
        }

        if (reader.step.number == survey->first_special.step) writer->special_index = writer->written_steps;
        writer->written_steps++;
        if (writer->is_text)
            write_text_step(writer, &reader.step);
        else
            write_json_step(writer, &reader.step);
    }
    writer->asking->json->text.failed |= reader.lacks_memory || survey->lacks_memory;
    trace_reader_close(&reader);

    bool is_stopped = survey->is_full || writer->tracer->was_stopped;
    if (!survey->has_ended)
        write_remark(writer, is_stopped ? "The rest is too long to trace" : "The pixel is discarded");
    return has_gap || (is_stopped && !survey->has_ended);
}

static void write_json(TraceWriter *writer, const uint32_t *log, uint32_t shader) {
    Json *json = writer->asking->json;
    json_open(json, NULL, '{');
    json_integer(json, "shader", shader);
    json_open(json, "files", '[');
    for (uint32_t i = 0; i < writer->debug->file_count; i++) {
        Text text = {0};
        text_add_bytes(&text, writer->debug->files[i].text, writer->debug->files[i].size);
        json_open(json, NULL, '{');
        json_string(json, "name", writer->debug->files[i].name);
        json_take_text(json, "text", &text);
        json_close(json, '}');
    }
    json_close(json, ']');

    json_open(json, "steps", '[');
    bool is_cut_short = write_steps(writer, log);
    json_close(json, ']');
    if (writer->survey.first_special.name) {
        Text text = {0};
        describe_specials(writer, &text);
        json_open(json, "first_special", '{');
        json_integer(json, "step", writer->special_index);
        json_take_text(json, "text", &text);
        json_close(json, '}');
    }
    json_boolean(json, "is_cut_short", is_cut_short);
    json_close(json, '}');
}

static void write_text(TraceWriter *writer, const uint32_t *log, uint32_t shader) {
    Text *text = &writer->asking->json->text;
    const ReflectedShader *reflected = writer->tracer->shader;
    writer->asking->answer->is_binary = true;
    text_print(text, "Shader %u (%s, ", shader, replay_stage_names[writer->tracer->target.stage]);
    reflection_name_profile(reflected, text);
    if (reflected->debug.entry) text_print(text, ", %s", reflected->debug.entry);
    text_print(text, ") takes %s%u steps.\n", writer->survey.is_full ? "over " : "", writer->survey.step_count);
    if (writer->survey.first_special.name) describe_specials(writer, text);
    text_add(text, writer->survey.first_special.name ? "\n\n" : "No value is NaN or infinite.\n\n");
    write_steps(writer, log);
}

static void write_answer(Asking *asking, const Tracer *tracer, uint32_t shader, bool is_text) {
    const uint32_t *log = render_buffer_map(tracer->log, RENDER_MAP_READ);
    TraceWriter writer = {asking, tracer, &tracer->shader->debug, .is_text = is_text};
    trace_reader_open(&writer.survey, tracer, log);
    while (trace_read_step(&writer.survey)) continue;
    (is_text ? write_text : write_json)(&writer, log, shader);
    trace_reader_close(&writer.survey);
    render_buffer_unmap(tracer->log);
}

static TraceTarget read_thread(Asking *asking) {
    TraceTarget target = {.stage = IR_COMPUTE};
    const char *text = asking_text(asking, "thread");
    for (uint32_t axis = 0; text && *text; text++) {
        if (*text == ',' && axis < 2)
            axis++;
        else if (*text >= '0' && *text <= '9' && target.at[axis] < UINT32_MAX / 10)
            target.at[axis] = 10 * target.at[axis] + (uint32_t)(*text - '0');
        else
            asking_refuse(asking, "a thread is given as X,Y,Z");
    }
    return target;
}

static TraceTarget read_target(Asking *asking, uint32_t event) {
    if (asking->replay->capture.events.items[event].command.kind == COMMAND_DISPATCH) return read_thread(asking);
    if (asking_has(asking, "thread")) asking_refuse(asking, "event %u is a draw, and has no threads", event);

    InspectedDraw draw = replay_open_draw(asking->replay, event);
    TraceTarget target = {.stage = asking_has(asking, "vertex") ? IR_VERTEX : IR_PIXEL,
                          .instance = asking_number(asking, "instance", MAX(draw.call.instances, 1)),
                          .primitive = ANY_PRIMITIVE};
    if (target.stage == IR_VERTEX) {
        target.at[0] = asking_number(asking, "vertex", draw.call.index_size ? (uint64_t)1 << 32 : draw.call.count);
        return target;
    }

    target.at[0] = asking_number(asking, "x", RENDER_MAX_SIZE);
    target.at[1] = asking_number(asking, "y", RENDER_MAX_SIZE);
    if (draw.is_plain && asking_has(asking, "primitive"))
        target.primitive = asking_number(asking, "primitive", draw.primitive_count);

    /* The query counts layers from the image's first, and a shader from the view's. */
    const RenderTargets *targets = &draw.state->targets;
    uint32_t first = (targets->colors[0].image ? targets->colors[0] : targets->depth).layer;
    uint32_t layer = asking_number(asking, "layer", RENDER_MAX_LAYERS);
    target.at[2] = layer - MIN(layer, first);
    return target;
}

void answer_trace(Asking *asking) {
    uint32_t event = asking_event(asking, 1u << COMMAND_DRAW | 1u << COMMAND_DISPATCH);
    bool is_text = asking_number(asking, "text", 2);
    if (status_failed(asking->status)) return;

    TraceTarget target = read_target(asking, event);
    const RenderShader *real = *command_shader_slot(replay_load_state(asking->replay, event), target.stage);
    if (!real) asking_refuse(asking, "event %u has no %s shader", event, replay_stage_names[target.stage]);
    if (status_failed(asking->status)) return;

    ReflectedShader own = {0};
    Tracer tracer = {0};
    uint32_t index = replay_shader_index(real);
    const ReflectedShader *shader = asking_open_shader(asking, index, &own);
    if (shader) asking->status = tracer_begin(&tracer, shader, target);
    if (status_is_ok(asking->status)) tracer_run(asking, event, &tracer);
    if (status_is_ok(asking->status)) write_answer(asking, &tracer, index, is_text);
    tracer_free(&tracer);
    reflection_free(&own);
}
