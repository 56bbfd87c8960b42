/* Answers the queries `shader`, `edit` and `revert`. */
#include "d3dcompiler/d3dcompiler.h"
#include "hlsl/hlsl.h"
#include "replay/edit/edit.h"

const ReflectedShader *asking_open_shader(Asking *asking, uint32_t index, ReflectedShader *own) {
    const Replay *replay = asking->replay;
    if (replay->edits[index]) return &replay->edits[index]->reflected;
    asking->status = reflection_read(replay->capture.version, &replay->capture.shaders.items[index].origin, own);
    return status_is_ok(asking->status) ? own : NULL;
}

/* Version 1 of the debug information has only the files that have code. One such file may be the whole source. */
static bool has_source(const ReflectedShader *shader) {
    return shader->debug.source || (shader->debug.file_count == 1 && shader->debug.files->size);
}

static bool is_edited_as_assembly(const ReflectedShader *shader) {
    return !shader->code.is_dxbc && !has_source(shader);
}

/* Adds HLSL with its #line directives as comments, so that messages and traces have the editor's line numbers. */
static void add_without_line_directives(const char *source, Text *text) {
    while (*source) {
        const char *start = source + strspn(source, " \t");
        size_t length = strcspn(source, "\n");
        length += source[length] == '\n';
        if (*start == '#' && !strncmp(start + 1 + strspn(start + 1, " \t"), "line", 4)) text_add(text, "// ");
        text_add_bytes(text, source, length);
        source += length;
    }
}

static void write_source(const ReflectedShader *shader, Text *text) {
    if (shader->debug.source) {
        add_without_line_directives(shader->debug.source, text);
    } else if (has_source(shader)) {
        text_add_bytes(text, shader->debug.files->text, shader->debug.files->size);
    } else if (shader->code.is_dxbc) {
        template_write(shader, text);
    } else {
        if (shader->has_names) constant_table_list(&shader->table, text);
        sm1_list(&shader->code.sm1, text);
    }
}

void answer_shader(Asking *asking) {
    uint32_t index = asking_number(asking, "shader", asking->replay->capture.shaders.count);
    ReflectedShader own = {0};
    const ReflectedShader *shader = status_is_ok(asking->status) ? asking_open_shader(asking, index, &own) : NULL;
    if (shader) {
        const ShaderEdit *edit = asking->replay->edits[index];
        const ShaderOrigin *origin = &shader->code.origin;
        Json *json = asking->json;
        Text text = {0};
        json_open(json, NULL, '{');
        json_string(json, "stage", replay_stage_names[origin->stage]);
        reflection_name_profile(shader, &text);
        json_take_text(json, "profile", &text);

        const char *problem = origin->size ? bytecode_list(origin->bytecode, origin->size, 0, &text) : NULL;
        if (problem) text_print(&text, "// The rest cannot be listed: %s\n", problem);
        json_take_text(json, "listing", &text);

        if (edit) json_string(json, "source", text_string(&edit->source));
        if (!edit && origin->size) write_source(shader, &text);
        if (!edit && origin->size) json_take_text(json, "source", &text);
        if (origin->size)
            json_string(json, "language", is_edited_as_assembly(edit ? &edit->original : shader) ? "assembly" : "hlsl");
        json_boolean(json, "is_edited", edit);
        json_close(json, '}');
    }
    reflection_free(&own);
}

/* Assembles an edit. It keeps the original's constant table, which still names its registers. */
static StatusCode assemble(const Asking *asking, const ReflectedShader *original, const HlslSource *source,
                           Text *bytecode, Text *messages) {
    Text plain = {0};
    Sm1Shader shader = {0};
    uint32_t flags = asking->replay->capture.version == 8 ? HLSL_SKIP_VALIDATION : HLSL_BACKWARDS_COMPATIBLE;
    StatusCode status = hlsl_assemble(source, flags, &plain, messages);
    if (status == STATUS_OK)
        status = sm1_read((const uint32_t *)plain.characters, plain.length / 4, &shader, messages).code;

    size_t size;
    const ShaderOrigin *origin = &original->code.origin;
    const uint32_t *table = sm1_find_comment(origin->bytecode, origin->size / 4, CONSTANT_TABLE_TAG, &size);
    if (status == STATUS_OK) sm1_write(&shader, table ? table - 1 : NULL, table ? size + sizeof *table : 0, bytecode);
    sm1_free(&shader);
    text_free(&plain);
    return bytecode->failed ? STATUS_OUT_OF_MEMORY : status;
}

static StatusCode compile(const ReflectedShader *original, const HlslSource *source, bool keeps_variables,
                          Text *bytecode, Text *messages) {
    const DebugInfo *debug = &original->debug;
    uint32_t flags = debug->source          ? debug->flags
                     : has_source(original) ? original->definitions.flags | original->table.flags
                                            : 0;
    flags = (flags | HLSL_DEBUG) & ~(uint32_t)(HLSL_WARNINGS_ARE_ERRORS | HLSL_SKIP_VALIDATION);
    if (original->code.is_dxbc && (keeps_variables || !has_source(original))) flags |= HLSL_SKIP_OPTIMIZATION;
    if (debug->source && !*debug->profile) return hlsl_compile_last_shader(source, flags, bytecode, messages);

    Text profile = {0};
    if (debug->source || original->table.target)
        text_add(&profile, debug->source ? debug->profile : original->table.target);
    else
        reflection_name_profile(original, &profile);

    /* The name comes from a file, and that of an effect would not give one shader. */
    const Profile *known = profile_find(text_string(&profile));
    StatusCode status = known ? hlsl_compile(source, has_source(original) ? debug->entry : "main", known->name, flags,
                                             bytecode, messages)
                              : STATUS_REFUSED;
    if (!known) text_add(messages, "the shader's profile is not known");
    text_free(&profile);
    return status;
}

static void make_bytecode(Asking *asking, const ReflectedShader *original, Text *bytecode, Text *messages) {
    const char *body = asking->query->body;
    bool keeps_variables = asking_number(asking, "variables", 2);
    if (!body) asking_refuse(asking, "an edit needs the new source");
    if (is_fixed_function(&original->code)) asking_refuse(asking, "fixed function has no source to edit");
    if (original->code.classes) asking_refuse(asking, "a shader that has interfaces cannot be edited");
    if (!body || status_failed(asking->status)) return;

    /* The source can include nothing, so a page has no way to read files through an edit. */
    HlslSource source = {.text = body, .size = strlen(body), .name = "edit", .is_for_d3dx = true};
    StatusCode status = is_edited_as_assembly(original)
                            ? assemble(asking, original, &source, bytecode, messages)
                            : compile(original, &source, keeps_variables, bytecode, messages);
    if (status == STATUS_REFUSED) asking_refuse(asking, "%s", text_string(messages));
    if (status == STATUS_OUT_OF_MEMORY) asking->status = status_out_of_memory();
}

static ShaderEdit *make_edit(Asking *asking, uint32_t index, const Text *bytecode) {
    const Capture *capture = &asking->replay->capture;
    ShaderOrigin origin = capture->shaders.items[index].origin;
    ShaderEdit *edit = memory_zeroed(1, sizeof *edit);
    asking->status = edit ? reflection_read(capture->version, &origin, &edit->original) : status_out_of_memory();
    if (!edit || status_failed(asking->status)) return edit;

    origin.bytecode = bytecode->characters;
    origin.size = (uint32_t)bytecode->length;
    Status status = reflection_read(capture->version, &origin, &edit->reflected);
    if (status.code == STATUS_REFUSED) asking_refuse(asking, "the edit cannot be used: %s", status.message);
    text_add(&edit->source, asking->query->body);
    if (status.code == STATUS_OUT_OF_MEMORY || edit->source.failed) asking->status = status_out_of_memory();

    edit->is_assembly = is_edited_as_assembly(&edit->original);
    if (status_is_ok(asking->status)) edit_link(asking, edit, index);
    return edit;
}

/* Whether two of the capture's shaders are one to the program. In Direct3D 8 and 9, that has a variant for each state.
 */
static bool is_same_shader(const Capture *capture, uint32_t index, uint32_t other) {
    const ShaderOrigin *a = &capture->shaders.items[index].origin, *b = &capture->shaders.items[other].origin;
    return index == other ||
           (capture->version < 10 && a->size && a->size == b->size && !memcmp(a->bytecode, b->bytecode, a->size));
}

/* Swaps the edits of a shader's variants with those in an array, which the caller then frees. */
static void swap_edits(Replay *replay, uint32_t index, ShaderEdit **edits) {
    for (uint32_t i = 0; i < replay->capture.shaders.count; i++) {
        if (!is_same_shader(&replay->capture, index, i)) continue;
        ShaderEdit *old = replay->edits[i];
        replay->edits[i] = edits[i];
        edits[i] = old;
    }
    replay->loaded = NULL;
    replay->kept.surface.image = NULL;
    replay_forget_position(replay);
}

/* Gives all variants of a shader the edit, or none of them if one refuses it. Null bytecode takes their edits away. */
static void replace_shader(Asking *asking, uint32_t index, const Text *bytecode) {
    const Capture *capture = &asking->replay->capture;
    ShaderEdit **edits = (ShaderEdit **)memory_zeroed(capture->shaders.count, sizeof(ShaderEdit *));
    if (!edits) {
        asking->status = status_out_of_memory();
        return;
    }

    for (uint32_t i = 0; bytecode && i < capture->shaders.count && status_is_ok(asking->status); i++)
        if (is_same_shader(capture, index, i)) edits[i] = make_edit(asking, i, bytecode);
    if (status_is_ok(asking->status)) swap_edits(asking->replay, index, edits);
    for (size_t i = 0; i < capture->shaders.count; i++) edit_free(edits[i]);
    memory_free((void *)edits);
}

void answer_edit(Asking *asking) {
    const Capture *capture = &asking->replay->capture;
    uint32_t index = asking_number(asking, "shader", capture->shaders.count);
    if (status_failed(asking->status)) return;

    ReflectedShader original;
    Text bytecode = {0}, messages = {0};
    asking->status = reflection_read(capture->version, &capture->shaders.items[index].origin, &original);
    if (status_is_ok(asking->status)) make_bytecode(asking, &original, &bytecode, &messages);
    if (status_is_ok(asking->status)) replace_shader(asking, index, &bytecode);
    json_open(asking->json, NULL, '{');
    json_take_text(asking->json, "messages", &messages);
    json_close(asking->json, '}');
    text_free(&bytecode);
    reflection_free(&original);
}

void answer_revert(Asking *asking) {
    uint32_t index = asking_number(asking, "shader", asking->replay->capture.shaders.count);
    if (status_is_ok(asking->status)) replace_shader(asking, index, NULL);
    json_open(asking->json, NULL, '{');
    json_close(asking->json, '}');
}
