/* Lists an effect's buffers, objects, interfaces and techniques. */
#include "bytecode/effect4/list/list.h"
#include "bytecode/effect4/list/lister.h"

/* `detail` is fx4_numeric_type's word, or an object's kind. `words` counts the components of all elements. */
typedef struct {
    const char *name;
    uint32_t type_class, elements, size, words, detail;
} ListedType;

static ListedType read_type(Fx4Lister *lister, uint64_t offset) {
    ListedType type = {.name = lister_string(lister, lister_word(lister, offset))};
    type.type_class = lister_word(lister, offset + 4);
    type.elements = lister_word(lister, offset + 8);
    type.size = lister_word(lister, offset + 12);
    type.words = lister_word(lister, offset + 20) / 4;
    if (type.type_class != FX4_INTERFACE) type.detail = lister_word(lister, offset + 24);
    return type;
}

/* Reads a variable's name and type, and lists them with the type's name at least `width` wide. */
static ListedType list_declarator(Fx4Lister *lister, uint32_t level, int width) {
    const char *name = lister_string(lister, fx4_next(&lister->binary));
    ListedType type = read_type(lister, fx4_next(&lister->binary));
    lister_indent(lister, level);
    lister_print(lister, type.elements ? "%-*s %s[%u]" : "%-*s %s", width, type.name, name, type.elements);
    return type;
}

enum { TYPE_WIDTH = 7, COMMENT_COLUMN = 40 };

static void list_semantic(Fx4Lister *lister) {
    uint32_t semantic = fx4_next(&lister->binary);
    if (semantic) lister_print(lister, " : %s", lister_string(lister, semantic));
}

/* Lists the numbers or the class instances that a variable starts with, if it has any. */
static void list_initial_value(Fx4Lister *lister, const ListedType *type, uint64_t offset) {
    if (!offset) return;
    bool is_interface = type->type_class == FX4_INTERFACE;
    uint32_t count = is_interface ? MAX(type->elements, 1) : type->words;
    bool has_braces = count > 1 || type->elements || type->type_class == FX4_STRUCT;
    lister_print(lister, has_braces ? " = { " : " = ");
    for (uint64_t i = 0; i < count; i++) {
        if (i) lister_print(lister, ", ");
        if (is_interface)
            lister_instance(lister, offset + 8 * i);
        else if (type->type_class == FX4_NUMERIC)
            lister_number(lister, fx4_scalar_of(type->detail), lister_word(lister, offset + 4 * i));
        else
            lister_print(lister, "0x%08x", lister_word(lister, offset + 4 * i));
    }
    if (has_braces) lister_print(lister, " }");
}

static void list_strings(Fx4Lister *lister, const ListedType *type) {
    lister_print(lister, type->elements ? " = { " : " = ");
    for (uint32_t i = 0; i < MAX(type->elements, 1); i++)
        lister_print(lister, "%s\"%s\"", i ? ", " : "", lister_string(lister, fx4_next(&lister->binary)));
    if (type->elements) lister_print(lister, " }");
}

static void list_annotations(Fx4Lister *lister, uint32_t level) {
    uint32_t count = fx4_next(&lister->binary);
    if (!count) return;

    lister_print(lister, "\n%*s<\n", 4 * (int)level, "");
    for (; count; count--) {
        ListedType type = list_declarator(lister, level + 1, 0);
        if (type.type_class == FX4_OBJECT)
            list_strings(lister, &type);
        else
            list_initial_value(lister, &type, fx4_next(&lister->binary));
        lister_print(lister, ";\n");
    }
    lister_print(lister, "%*s>", 4 * (int)level, "");
}

static void list_heading(Fx4Lister *lister, uint32_t count, const char *what, uint32_t level) {
    int margin = 4 * (int)level;
    if (count) lister_print(lister, "%*s//\n%*s// %u %s(s)\n%*s//\n", margin, "", margin, "", count, what, margin, "");
}

static void list_buffer_variable(Fx4Lister *lister, bool is_shared) {
    ListedType type = list_declarator(lister, 1, TYPE_WIDTH);
    list_semantic(lister);
    uint32_t offset = fx4_next(&lister->binary), value = fx4_next(&lister->binary), flags = fx4_next(&lister->binary);
    if (flags & FX4_EXPLICIT_OFFSET) lister_print(lister, " : packoffset(c%u.%c)", offset / 16, "xyzw"[offset / 4 % 4]);
    if (!is_shared) list_annotations(lister, 1);
    list_initial_value(lister, &type, value);
    lister_print(lister, ";");

    const char *end = lister->text->characters + lister->text->length;
    int column = 0;
    while (column < COMMENT_COLUMN && end[-1 - column] != '\n') column++;
    lister_print(lister, "%*s// Offset: %4u, size: %4u\n", COMMENT_COLUMN - column, "", offset, type.size);
}

static void list_buffer(Fx4Lister *lister, bool is_shared) {
    const char *name = lister_string(lister, fx4_next(&lister->binary));
    fx4_next(&lister->binary); /* The size. */
    uint32_t flags = fx4_next(&lister->binary), count = fx4_next(&lister->binary), slot = fx4_next(&lister->binary);
    bool is_texture = flags & FX4_TEXTURE_BUFFER;
    lister_print(lister, "%cbuffer %s%s", is_texture ? 't' : 'c', flags & FX4_SINGLE_BUFFER ? "single " : "", name);
    if (slot != FX4_NO_INDEX) lister_print(lister, " : register(%c%u)", is_texture ? 't' : 'b', slot);
    if (!is_shared) list_annotations(lister, 0);

    lister_print(lister, "\n{\n");
    for (; count; count--) list_buffer_variable(lister, is_shared);
    lister_print(lister, "}\n\n");
}

static void list_state_objects(Fx4Lister *lister, const ListedType *type) {
    lister_print(lister, "\n{\n");
    if (!type->elements) lister_states(lister, fx4_next(&lister->binary), 1);
    for (uint32_t i = 0; i < type->elements; i++) {
        lister_print(lister, "    {\n");
        lister_states(lister, fx4_next(&lister->binary), 2);
        lister_print(lister, i + 1 < type->elements ? "    },\n" : "    }\n");
    }
    lister_print(lister, "}");
}

static void list_shaders(Fx4Lister *lister, const ListedType *type) {
    uint32_t count = fx4_shader_words(type->detail);
    lister_print(lister, type->elements ? " = \n{\n" : " = \n");
    for (uint32_t i = 0; i < MAX(type->elements, 1); i++) {
        uint32_t words[sizeof(Fx4Shader) / sizeof(uint32_t)];
        for (uint32_t j = 0; j < count; j++) words[j] = fx4_next(&lister->binary);
        lister_print(lister, i ? ",\n    " : "    ");
        lister_shader(lister, words, count, 1);
    }
    if (type->elements) lister_print(lister, "\n}");
}

static void list_object_value(Fx4Lister *lister, const ListedType *type) {
    D3D_SHADER_VARIABLE_TYPE object = fx4_object_type(type->detail);
    if (fx4_shader_words(type->detail)) list_shaders(lister, type);
    if (object == D3D_SVT_STRING) list_strings(lister, type);
    if (object == D3D_SVT_SAMPLER || object == D3D_SVT_BLEND || object == D3D_SVT_DEPTHSTENCIL ||
        object == D3D_SVT_RASTERIZER)
        list_state_objects(lister, type);
}

static void list_object(Fx4Lister *lister, bool is_shared) {
    ListedType type = list_declarator(lister, 0, TYPE_WIDTH);
    list_semantic(lister);
    fx4_next(&lister->binary); /* The slot, which compilers leave unset. */
    if (is_shared) {
        lister_print(lister, ";\n");
        return;
    }

    /* The annotations are stored after the value, but come before it in the listing. So the value is listed once to
     * find them, and again after them. */
    uint64_t start = lister->binary.next;
    size_t length = lister->text->length;
    list_object_value(lister, &type);
    if (chunk_word(&lister->binary.parts, lister->binary.next)) {
        lister->text->length = length;
        list_annotations(lister, 0);
        uint64_t end = lister->binary.next;
        lister->binary.next = start;
        list_object_value(lister, &type);
        lister->binary.next = end;
    } else {
        fx4_next(&lister->binary);
    }
    lister_print(lister, ";\n");
}

static void list_variables(Fx4Lister *lister, const Fx4VariableCounts *counts, bool is_shared) {
    list_heading(lister, counts->buffers, is_shared ? "shared buffer" : "local buffer", 0);
    for (uint32_t i = 0; i < counts->buffers; i++) list_buffer(lister, is_shared);
    list_heading(lister, counts->objects, is_shared ? "shared object" : "local object", 0);
    for (uint32_t i = 0; i < counts->objects; i++) list_object(lister, is_shared);
    if (counts->objects) lister_print(lister, "\n");
}

static void list_interfaces(Fx4Lister *lister) {
    list_heading(lister, lister->header.interfaces, "local interface", 0);
    for (uint32_t i = 0; i < lister->header.interfaces; i++) {
        ListedType type = list_declarator(lister, 0, TYPE_WIDTH);
        uint32_t value = fx4_next(&lister->binary);
        fx4_next(&lister->binary); /* The flags. */
        list_annotations(lister, 0);
        list_initial_value(lister, &type, value);
        lister_print(lister, ";\n");
    }
    if (lister->header.interfaces) lister_print(lister, "\n");
}

/* Lists the start of a group, a technique or a pass, and returns the count of what it holds. */
static uint32_t open_block(Fx4Lister *lister, const char *keyword, uint32_t level) {
    const char *name = lister_string(lister, fx4_next(&lister->binary));
    uint32_t count = fx4_next(&lister->binary);
    lister_print(lister, "%*s%s%s%s", 4 * (int)level, "", keyword, *name ? " " : "", name);
    list_annotations(lister, level);
    lister_print(lister, "\n%*s{\n", 4 * (int)level, "");
    return count;
}

static void close_block(Fx4Lister *lister, uint32_t level) { lister_print(lister, "%*s}\n\n", 4 * (int)level, ""); }

static void list_techniques(Fx4Lister *lister, uint32_t count, uint32_t level) {
    list_heading(lister, count, "technique", level);
    for (; count; count--) {
        const char *keyword = lister->header.version == FX_5_0 ? "technique11" : "technique10";
        for (uint32_t passes = open_block(lister, keyword, level); passes; passes--) {
            lister_states(lister, open_block(lister, "pass", level + 1), level + 2);
            close_block(lister, level + 1);
        }
        close_block(lister, level);
    }
}

static void read_header(Fx4Lister *lister) {
    enum { FREE_BUDGET = 16 << 20, BUDGET_PER_BYTE = 256 };
    ChunkReader *parts = &lister->binary.parts;
    uint32_t size = chunk_word(parts, 0) == FX_5_0 ? sizeof(Fx4Header) : offsetof(Fx4Header, groups);
    if (chunk_holds(parts, 0, 1, size)) memcpy(&lister->header, parts->bytes, size);
    if (!chunk_holds(parts, size, lister->header.data_size, 1)) fx4_fail(&lister->binary, "it is cut short");

    lister->binary.data = (ChunkReader){.bytes = parts->bytes + size, .size = lister->header.data_size};
    lister->binary.next = (uint64_t)size + lister->header.data_size;
    lister->binary.budget = FREE_BUDGET + (uint64_t)BUDGET_PER_BYTE * parts->size;
}

static void list_effect(Fx4Lister *lister) {
    if (setjmp(lister->binary.escape)) {
        lister->text->failed |= !lister->binary.problem;
        return;
    }

    read_header(lister);
    const Fx4Header *header = &lister->header;
    lister_print(lister, "//\n// FX Version: fx_%s\n",
                 header->version == FX_4_0   ? "4_0"
                 : header->version == FX_4_1 ? "4_1"
                                             : "5_0");
    if (header->version != FX_5_0)
        lister_print(lister, "// Child effect (requires effect pool): %s\n",
                     header->shared.buffers || header->shared.objects ? "true" : "false");

    list_variables(lister, &header->own, false);
    list_variables(lister, &header->shared, true);
    list_interfaces(lister);
    if (header->version != FX_5_0) list_techniques(lister, header->techniques, 0);
    list_heading(lister, header->groups, "group", 0);
    for (uint32_t i = 0; i < header->groups; i++) {
        list_techniques(lister, open_block(lister, "fxgroup", 0), 1);
        close_block(lister, 0);
    }
}

/* Returns an empty reader if the bytes are no effect. */
static ChunkReader find_effect(const void *bytes, size_t size) {
    DxbcContainer container;
    ChunkReader effect = {.bytes = bytes, .size = (uint32_t)MIN(size, UINT32_MAX)};
    if (dxbc_is_container(bytes, size) && !dxbc_read_container(bytes, size, &container))
        effect = dxbc_chunk_reader(dxbc_find_chunk(&container, FX4_TAG));
    uint32_t version = chunk_word(&effect, 0);
    return version == FX_4_0 || version == FX_4_1 || version == FX_5_0 ? effect : (ChunkReader){0};
}

bool fx4_is_effect(const void *bytes, size_t size) { return find_effect(bytes, size).size; }

const char *fx4_list(const void *bytes, size_t size, uint32_t flags, Text *listing) {
    Fx4Lister lister = {.binary.parts = find_effect(bytes, size), .flags = flags, .text = listing};
    lister.arena.escape = &lister.binary.escape;
    list_effect(&lister);
    arena_free(&lister.arena);
    text_free(&lister.assembly);
    return lister.binary.problem;
}
