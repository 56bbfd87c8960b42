/* What a shader says to a debugger: printf, errorf and abort, and the debug information of /Zi. */
#include "hlsl/lower/lower.h"
#include "base/settings.h"
#include "bytecode/debug_info.h"
#include <stdlib.h>

static void emit_message(HlslLowering *l, ShaderMessageKind kind, ShaderMessage message, const IrValue *values,
                         uint32_t count) {
    lower_count_steps(l, (uint32_t)strlen(message.text) / 4);
    ir_emit(l->ir, IR_MESSAGE, values, count,
            IR_IMM(.array = {.id = (uint32_t)l->shader.messages.count, .component = kind}));
    ARENA_PUSH(&l->c->arena, l->shader.messages, message);
}

INTRINSIC_LOWERING(lower_message) {
    IrValue values[IR_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < call->count; i++) {
        const Expression *argument = call->operands[i];
        if (i ? !is_one_number(argument->type) || argument->type->has_doubles : argument->kind != EXPRESSION_STRING)
            hlsl_fatal(l->c, argument->location, 3013, "'%s' takes a string literal, and then scalars of 32 bits",
                       call->intrinsic->name);
        if (i) values[i - 1] = *args[i].at;
    }

    l->met_non_constant = true;
    ShaderMessage message = {.text = call->count ? expression_first_operand(call)->string : ""};
    emit_message(l, call->intrinsic->detail, message, values, call->count ? call->count - 1 : 0);
    return lower_new_rvalue(l, 0);
}

/* Adds to the scratch text how a component of a type is reached, such as ".lights[2].x". */
static void add_path(HlslCompiler *c, const HlslType *type, uint32_t component) {
    while (type->kind == TYPE_ARRAY || type->kind == TYPE_STRUCT) {
        if (type->kind == TYPE_ARRAY) {
            type = type->element;
            text_print(&c->scratch, "[%u]", component / type->components);
            component %= type->components;
            continue;
        }
        const StructField *field = type->fields;
        while (component >= field->offset + field->type->components) field++;
        text_print(&c->scratch, ".%s", field->name->text);
        component -= field->offset;
        type = field->type;
    }

    if (type->kind == TYPE_VECTOR) text_print(&c->scratch, ".%c", "xyzw"[component]);
    if (type->kind == TYPE_MATRIX)
        text_print(&c->scratch, "._m%u%u", component / type->columns, component % type->columns);
}

void lower_note_assignment(HlslLowering *l, const Variable *variable, uint32_t component, IrValue value) {
    enum { WANTED = HLSL_DEBUG | HLSL_SKIP_OPTIMIZATION, LARGEST_VARIABLE = 256 };
    if ((l->c->flags & WANTED) != WANTED || !variable || !variable->name || !l->profile || !l->has_integers ||
        l->profile->companion || variable->type->components > LARGEST_VARIABLE)
        return;
    const HlslType *leaf = hlsl_leaf_type(variable->type, component);
    if (leaf->object || leaf->has_doubles) return;

    D3D_SHADER_VARIABLE_TYPE type = hlsl_reflect(l->c, leaf, LAYOUT_TIGHT)->base;
    text_add(&l->c->scratch, variable->name->text);
    add_path(l->c, variable->type, component);
    emit_message(l, SHADER_ASSIGNMENT, (ShaderMessage){hlsl_take_scratch(l->c), variable->location, type}, &value, 1);
}

/* A source location, and where its position is to be written. */
typedef struct {
    SourceLocation location;
    DebugPosition *position;
} WantedPosition;

static int by_location(const void *left, const void *right) {
    SourceLocation a = ((const WantedPosition *)left)->location, b = ((const WantedPosition *)right)->location;
    return (a > b) - (a < b);
}

/* Fills in the positions, and lists the files that they lie in. Lines are counted from the previous location on, so the
 * locations are taken in order. */
static void find_positions(HlslCompiler *c, WantedPosition *wanted, size_t count, DebugInfo *info) {
    ARRAY_OF(DebugFile) files = {0};
    qsort(wanted, count, sizeof *wanted, by_location);
    for (size_t i = 0, source = 0; i < count; i++) {
        if (!wanted[i].location) continue;
        while (source + 1 < c->files.count && c->files.items[source + 1]->start <= wanted[i].location) source++;
        const SourceFile *file = c->files.items[source];
        SourcePosition position = hlsl_locate(c, wanted[i].location);

        /* After a #line directive, the text at hand is not that of the file which the position names. */
        bool has_text = position.file == file->name && !file->marks.count;
        if (!files.count || ARRAY_LAST(files).name != position.file)
            ARENA_PUSH(&c->arena, files,
                       (DebugFile){position.file, has_text ? file->text : "", has_text ? file->size : 0});
        *wanted[i].position = (DebugPosition){(uint32_t)files.count - 1, position.line, position.column};
    }

    info->files = files.items;
    info->file_count = (uint32_t)files.count;
}

/* Adds the part of a file between two locations to the scratch text. A null character ends a file. */
static void add_part(HlslCompiler *c, const SourceFile *file, SourceLocation from, SourceLocation to) {
    const char *text = file->text + (from - file->start), *null = memchr(text, 0, to - from);
    text_add_bytes(&c->scratch, text, null ? (size_t)(null - text) : to - from);
}

/* Adds a file to the scratch text, with each file that it has included in the place of the directive. Files are listed
 * in the order of their opening. Returns the index of the first that is not among them. */
static size_t add_with_includes(HlslCompiler *c, size_t index) {
    const SourceFile *file = c->files.items[index];
    SourceLocation at = file->start, end = file->start + file->size;
    if (file->size >= 3 && !memcmp(file->text, "\xef\xbb\xbf", 3)) at += 3;

    for (index++; index < c->files.count;) {
        const SourceFile *included = c->files.items[index];
        if (included->directive && (included->directive < at || included->directive >= end)) break;
        if (!included->directive) {
            index++;
            continue;
        }

        SourceLocation hash = included->directive;
        while (hash > at && file->text[hash - file->start] != '#') hash--;
        add_part(c, file, at, hash);
        text_print(&c->scratch, "// #include \"%s\"\n", included->name);
        index = included->is_repeated ? index + 1 : add_with_includes(c, index);
        text_add(&c->scratch, "\n");
        at = included->directive_end;
    }
    add_part(c, file, at, end);
    return index;
}

/* Returns the `source` of a DebugInfo. */
static const char *make_whole_source(const TranslationUnit *unit) {
    HlslCompiler *c = unit->c;
    for (const HlslMacro *macro = c->source->macros; macro && macro->name; macro++) {
        text_print(&c->scratch, "#define %s ", macro->name);
        for (const char *at = macro->value; at && *at; at++)
            text_add_bytes(&c->scratch, *at == '\n' || *at == '\r' ? " " : at, 1);
        text_add(&c->scratch, "\n");
    }

    size_t index = 0;
    while (index + 1 < c->files.count && c->files.items[index]->text != c->source->text) index++;
    add_with_includes(c, index);
    if (!unit->is_effect) return hlsl_take_scratch(c);

    text_print(&c->scratch, "\n\n// The effect's shader that is debugged:\n%sShader rhw_debugged = compile %s",
               unit->call_profile->stage == IR_PIXEL ? "Pixel" : "Vertex", unit->call_profile->name);
    for (const Token *token = unit->call; token < unit->call_end; token++)
        text_print(&c->scratch, " %s", hlsl_spelling(c, token));
    text_add(&c->scratch, ";\n");
    return hlsl_take_scratch(c);
}

bool lower_wants_debug_info(const HlslLowering *l) {
    /* A capture must not change the code, and the loops of a level_9 shader are rolled only without the information. */
    bool would_change_code = l->profile->companion && l->unit->loops.count;

    /* Each shader of an effect has a copy of the source, and those must not make a huge effect run out of memory. */
    bool has_room = l->c->arena.size < HLSL_MAX_MEMORY / 8;
    return l->c->flags & HLSL_DEBUG || (settings()->inspect.capture && !would_change_code && has_room);
}

void lower_attach_debug_info(HlslLowering *l, const Function *entry, Text *bytecode, size_t start) {
    HlslCompiler *c = l->c;
    const Shader *shader = &l->shader;
    if (shader->locations.failed || shader->assignments.failed) hlsl_fatal_out_of_memory(c);
    DebugInfo info = {.entry = entry->name->text,
                      .source = make_whole_source(l->unit),
                      .profile = l->unit->is_effect ? "" : l->unit->profile->name,
                      .flags = c->flags,
                      .instruction_count = (uint32_t)(shader->locations.length / sizeof(SourceLocation)),
                      .value_count = (uint32_t)(shader->assignments.length / sizeof(ShaderAssignment))};
    info.positions = NEW(c, DebugPosition, info.instruction_count + 1);
    info.values = NEW(c, DebugValue, info.value_count + 1);

    WantedPosition *wanted = NEW(c, WantedPosition, info.instruction_count + info.value_count + 1), *next = wanted;
    for (uint32_t i = 0; i < info.instruction_count; i++, next++) {
        memcpy(&next->location, shader->locations.characters + i * sizeof next->location, sizeof next->location);
        next->position = &info.positions[i];
    }
    for (uint32_t i = 0; i < info.value_count; i++) {
        ShaderAssignment assignment;
        memcpy(&assignment, shader->assignments.characters + i * sizeof assignment, sizeof assignment);
        const ShaderMessage *variable = &shader->messages.items[assignment.message];
        info.values[i] = (DebugValue){.instruction = assignment.instruction,
                                      .name = variable->text,
                                      .type = (uint8_t)variable->type,
                                      .register_type = (uint8_t)assignment.register_type,
                                      .component = (uint8_t)assignment.component,
                                      .index = assignment.index};
        *next++ = (WantedPosition){variable->location, &info.values[i].position};
    }
    find_positions(c, wanted, (size_t)(next - wanted), &info);

    size_t size = bytecode->length - start;
    const void *plain = arena_duplicate(&c->arena, bytecode->characters + start, size);
    bytecode->length = start;
    debug_info_attach(&info, plain, size, bytecode);
    if (bytecode->failed) hlsl_fatal_out_of_memory(c);
}
