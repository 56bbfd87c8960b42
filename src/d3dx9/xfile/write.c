/* Writes a tree of nodes, and the templates that it uses, as a .x file in text or binary form, compressed or not. */
#include "d3dx9/xfile/write.h"
#include "d3dx9/xfile/tokens.h"
#include <stdio.h>
#include <strings.h>

/* A writer in FORM_NONE only goes through an object's data, to check its size. */
typedef enum { FORM_NONE, FORM_TEXT, FORM_BINARY } WriteForm;

typedef struct {
    WriteForm form;
    ARRAY_OF(char) bytes;
    Arena arena;
    Table declared; /* The templates that have been written, by address. */
    bool ran_out;

    uint32_t indent;
    uint32_t list_token; /* BINARY_INTEGERS or BINARY_REALS while a list is open, and otherwise 0. */
    size_t list_start;

    const uint8_t *at, *end; /* Within the data of the object that is being written. */
    uint64_t steps_left;     /* A budget: arrays of empty records would let a few bytes ask for any amount of work. */
} XWriter;

static bool reserve(XWriter *writer, size_t size) {
    size_t total = writer->bytes.count + size;
    if (!writer->ran_out) writer->ran_out = total > X_MAX_SIZE || !ARRAY_RESERVE(writer->bytes, total);
    return !writer->ran_out;
}

ALWAYS_INLINE void put_bytes(XWriter *writer, const void *bytes, size_t size) {
    if (UNLIKELY(size >= writer->bytes.capacity - writer->bytes.count) && !reserve(writer, size + 1)) return;
    memcpy(writer->bytes.items + writer->bytes.count, bytes, size);
    writer->bytes.count += size;
}

static void put_dword(XWriter *writer, uint32_t value) { put_bytes(writer, &value, sizeof value); }

/* Adds characters in the text form, and nothing in the binary form. */
ALWAYS_INLINE void put_text(XWriter *writer, const char *text) {
    if (writer->form == FORM_TEXT) put_bytes(writer, text, strlen(text));
}

static void new_line(XWriter *writer) {
    static const char line[] = "\r\n                ";
    if (writer->form == FORM_TEXT) put_bytes(writer, line, MIN(2 + writer->indent, sizeof line - 1));
}

/* Writes a binary token. Consecutive numbers of one type make one list, so first any open list is ended and its length
 * filled in. */
static void put_token(XWriter *writer, uint16_t token) {
    if (writer->list_token && !writer->ran_out) {
        uint32_t count = (writer->bytes.count - writer->list_start) / 4;
        memcpy(writer->bytes.items + writer->list_start - sizeof count, &count, sizeof count);
    }
    writer->list_token = 0;
    put_bytes(writer, &token, sizeof token);
}

static void put_in_list(XWriter *writer, uint16_t token, const void *words, size_t count) {
    if (writer->list_token != token) {
        put_token(writer, token);
        put_dword(writer, 0);
        writer->list_token = token;
        writer->list_start = writer->bytes.count;
    }
    put_bytes(writer, words, count * 4);
}

static void put_mark(XWriter *writer, char mark) {
    if (writer->form == FORM_TEXT)
        put_bytes(writer, &mark, 1);
    else
        put_token(writer, BINARY_FIRST_MARK + (strchr(BINARY_MARKS, mark) - BINARY_MARKS));
}

static void put_keyword(XWriter *writer, uint16_t token) {
    put_text(writer, xtokens_keyword(token));
    if (writer->form == FORM_BINARY) put_token(writer, token);
}

static void put_counted(XWriter *writer, uint16_t token, const char *text) {
    put_token(writer, token);
    put_dword(writer, strlen(text));
    put_bytes(writer, text, strlen(text));
}

static bool is_keyword(const char *name) {
    for (uint32_t token = BINARY_TEMPLATE; token <= BINARY_ARRAY; token++)
        if (xtokens_keyword(token) && !strcasecmp(name, xtokens_keyword(token))) return true;
    return !strcasecmp(name, "binary") || !strcasecmp(name, "binary_resource") || !strcasecmp(name, "ulonglong");
}

const char *xfile_name_for_text(Arena *arena, const char *name) {
    /* A byte beyond ASCII becomes its two hexadecimal digits, so that such names stay distinct. */
    char *legal = arena_allocate_raw(arena, 3 * strlen(name) + 2, 1), *to = legal;
    if (!legal) return NULL;

    if ((*name >= '0' && *name <= '9') || *name == '-' || is_keyword(name)) *to++ = '_';
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        bool is_letter = (*at | 32) >= 'a' && (*at | 32) <= 'z', is_digit = *at >= '0' && *at <= '9';
        *to++ = is_letter || is_digit || *at == '-' ? (char)*at : '_';
        if (*at < 0x80) continue;
        *to++ = "0123456789abcdef"[*at >> 4];
        *to++ = "0123456789abcdef"[*at & 15];
    }
    *to = '\0';
    return legal;
}

static void put_name(XWriter *writer, const char *name) {
    if (writer->form == FORM_BINARY) {
        put_counted(writer, BINARY_NAME, name);
        return;
    }
    const char *legal = xfile_name_for_text(&writer->arena, name);
    writer->ran_out |= !legal;
    if (legal) put_text(writer, legal);
}

static void put_guid(XWriter *writer, const GUID *id) {
    if (writer->form == FORM_BINARY) {
        put_token(writer, BINARY_GUID);
        put_bytes(writer, id, sizeof *id);
        return;
    }
    char text[40];
    const unsigned char *last = id->Data4;
    snprintf(text, sizeof text, "<%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x>", (unsigned)id->Data1, id->Data2,
             id->Data3, last[0], last[1], last[2], last[3], last[4], last[5], last[6], last[7]);
    put_text(writer, text);
}

static void put_string(XWriter *writer, const char *string) {
    if (writer->form == FORM_BINARY) {
        put_counted(writer, BINARY_STRING, string);
        put_mark(writer, ';');
        return;
    }
    put_text(writer, "\"");
    for (const uint8_t *at = (const uint8_t *)string; *at; at++) {
        if (*at < ' ' || *at == '"') {
            put_bytes(writer, (char[]){'\\', '0', (char)('0' + (*at >> 3)), (char)('0' + (*at & 7))}, 4);
            continue;
        }
        if (*at == '\\') put_bytes(writer, at, 1);
        put_bytes(writer, at, 1);
    }
    put_text(writer, "\"");
}

static uint32_t integer_at(const uint8_t *bytes, uint32_t size) {
    if (size != 4) return size == 1 ? bytes[0] : bytes[0] | bytes[1] << 8;
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static double double_at(const uint8_t *bytes) {
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* Writes a member's numbers in the binary form. As on Windows, even doubles are written as floats. */
static void put_binary_numbers(XWriter *writer, const XMember *member, const uint8_t *bytes, size_t count) {
    uint16_t token = member->kind == X_REAL ? BINARY_REALS : BINARY_INTEGERS;
    if (member->size == 4) {
        if (count) put_in_list(writer, token, bytes, count);
        return;
    }
    for (size_t i = 0; i < count; i++, bytes += member->size) {
        uint32_t word =
            member->kind == X_REAL ? bits_of_float((float)double_at(bytes)) : integer_at(bytes, member->size);
        put_in_list(writer, token, &word, 1);
    }
}

static void put_text_numbers(XWriter *writer, const XMember *member, const uint8_t *bytes, size_t count) {
    enum { TO_A_LINE = 16 };
    for (size_t i = 0; i < count && reserve(writer, LONGEST_NUMBER + 1); i++, bytes += member->size) {
        char *to = writer->bytes.items + writer->bytes.count;
        if (member->kind == X_INTEGER)
            to = xfile_print_integer(to, integer_at(bytes, member->size));
        else if (member->size == 4)
            to = xfile_print_float(to, float_of_bits(integer_at(bytes, 4)));
        else
            to = xfile_print_double(to, double_at(bytes));
        if (i + 1 < count) *to++ = ',';
        writer->bytes.count = to - writer->bytes.items;
        if (i + 1 < count && i % TO_A_LINE == TO_A_LINE - 1) new_line(writer);
    }
}

static bool put_record(XWriter *writer, const XTemplate *type, bool is_outermost);

/* Writes `count` elements of a member. Returns false, as put_record does, if the object's data ends too soon. */
static bool put_elements(XWriter *writer, const XMember *member, uint64_t count, bool is_outermost) {
    size_t left = writer->end - writer->at;
    if (member->kind == X_INTEGER || member->kind == X_REAL) {
        if (count * member->size > left) return false;
        if (writer->form == FORM_TEXT) put_text_numbers(writer, member, writer->at, count);
        if (writer->form == FORM_BINARY) put_binary_numbers(writer, member, writer->at, count);
        writer->at += count * member->size;
        return true;
    }

    if (member->kind == X_RECORD && member->record->floats && writer->form != FORM_TEXT)
        return put_elements(writer, &(XMember){.kind = X_REAL, .size = 4}, count * member->record->floats, false);

    if (count >= writer->steps_left) return false;
    writer->steps_left -= count;
    for (uint64_t i = 0; i < count; i++) {
        if (i) put_text(writer, ",");
        if (i && is_outermost) new_line(writer);
        if (member->kind == X_RECORD) {
            if (!put_record(writer, member->record, false)) return false;
            continue;
        }
        const uint8_t *null = memchr(writer->at, 0, writer->end - writer->at);
        if (!null) return false;
        if (writer->form != FORM_NONE) put_string(writer, (const char *)writer->at);
        writer->at = null + 1;
    }
    return true;
}

static bool put_record(XWriter *writer, const XTemplate *type, bool is_outermost) {
    uint32_t values[X_MAX_MEMBERS];
    for (uint32_t m = 0; m < type->member_count; m++) {
        const XMember *member = &type->members[m];
        uint64_t count = 1;
        for (uint32_t d = 0; d < member->dimension_count; d++) {
            uint32_t value = member->dimensions[d].value;
            count *= member->dimensions[d].is_member ? values[value] : value;
            if (count > X_MAX_SIZE) return false;
        }

        const uint8_t *start = writer->at;
        if (is_outermost) new_line(writer);
        if (!put_elements(writer, member, count, is_outermost)) return false;
        if (member->kind == X_INTEGER && count) values[m] = integer_at(start, member->size);
        put_text(writer, ";");
    }
    return true;
}

static bool put_data(XWriter *writer, const XTemplate *type, const uint8_t *data, size_t size) {
    writer->at = size ? data : (const uint8_t *)"";
    writer->end = writer->at + size;
    writer->steps_left = 16 * (uint64_t)size + 1024;
    return put_record(writer, type, true) && writer->at == writer->end;
}

bool xfile_data_fits(const XTemplate *type, const void *data, size_t size) {
    return put_data(&(XWriter){.form = FORM_NONE}, type, data, size);
}

static void put_member(XWriter *writer, const XTemplate *type, const XMember *member) {
    new_line(writer);
    if (member->dimension_count) {
        put_keyword(writer, BINARY_ARRAY);
        put_text(writer, " ");
    }
    if (member->record)
        put_name(writer, member->record->name);
    else
        put_keyword(writer, member->keyword);
    put_text(writer, " ");
    if (*member->name) put_name(writer, member->name);

    for (uint32_t d = 0; d < member->dimension_count; d++) {
        uint32_t value = member->dimensions[d].value;
        put_mark(writer, '[');
        if (member->dimensions[d].is_member) {
            put_name(writer, type->members[value].name);
        } else if (writer->form == FORM_TEXT) {
            put_text_numbers(writer, &(XMember){.kind = X_INTEGER, .size = 4}, (const uint8_t *)&value, 1);
        } else {
            put_token(writer, BINARY_INTEGER);
            put_dword(writer, value);
        }
        put_mark(writer, ']');
    }
    put_mark(writer, ';');
}

static void put_allowed_children(XWriter *writer, const XTemplate *type) {
    new_line(writer);
    put_mark(writer, '[');
    for (int i = 0; type->is_open && i < 3; i++) put_mark(writer, '.');
    for (const XAllowed *allowed = type->allowed; !type->is_open && allowed; allowed = allowed->next) {
        put_name(writer, allowed->name);
        put_text(writer, " ");
        if (allowed->has_id) put_guid(writer, &allowed->id);
        if (allowed->next) put_mark(writer, ',');
    }
    put_mark(writer, ']');
}

static void open_block(XWriter *writer) {
    put_text(writer, " ");
    put_mark(writer, '{');
    writer->indent++;
}

static void close_block(XWriter *writer) {
    writer->indent--;
    new_line(writer);
    put_mark(writer, '}');
}

/* Writes a template's declaration, after those of the templates that its members use. Each is written only once. */
static void declare(XWriter *writer, const XTemplate *type) {
    if (writer->ran_out || table_find(&writer->declared, (const void *)&type, sizeof type)) return;
    writer->ran_out = !table_set(&writer->declared, (const void *)&type, sizeof type, writer);
    for (uint32_t m = 0; m < type->member_count; m++)
        if (type->members[m].record) declare(writer, type->members[m].record);

    new_line(writer);
    put_keyword(writer, BINARY_TEMPLATE);
    put_text(writer, " ");
    put_name(writer, type->name);
    open_block(writer);
    new_line(writer);
    put_guid(writer, &type->id);
    for (uint32_t m = 0; m < type->member_count; m++) put_member(writer, type, &type->members[m]);
    if (type->is_open || type->allowed) put_allowed_children(writer, type);
    close_block(writer);
    new_line(writer);
}

/* Writes the declarations of `last` and of every template before it. The oldest goes first, so that a later template of
 * the same name still replaces it. */
static void declare_up_to(XWriter *writer, const XTemplate *last) {
    ARRAY_OF(const XTemplate *) all = {0};
    for (; last && !writer->ran_out; last = last->previous) writer->ran_out = !ARRAY_PUSH(all, last);
    while (all.count) declare(writer, all.items[--all.count]);
    ARRAY_FREE(all);
}

static void declare_for_children(XWriter *writer, const XNode *parent) {
    for (const XNode *node = parent->first_child; node; node = node->next) {
        if (node->type) declare(writer, node->type);
        declare_for_children(writer, node);
    }
}

static void put_reference(XWriter *writer, const XNode *node) {
    put_mark(writer, '{');
    put_text(writer, " ");
    if (*node->name) put_name(writer, node->name);
    if (*node->name && node->has_id) put_text(writer, " ");
    if (node->has_id) put_guid(writer, &node->id);
    put_text(writer, " ");
    put_mark(writer, '}');
}

static void put_children(XWriter *writer, const XNode *parent) {
    for (const XNode *node = parent->first_child; node; node = node->next) {
        new_line(writer);
        if (!node->type) {
            put_reference(writer, node);
            continue;
        }

        put_name(writer, node->type->name);
        if (*node->name) {
            put_text(writer, " ");
            put_name(writer, node->name);
        }
        open_block(writer);
        if (node->has_id) {
            new_line(writer);
            put_guid(writer, &node->id);
        }
        put_data(writer, node->type, node->data, node->size);
        put_children(writer, node);
        close_block(writer);
        if (!writer->indent) new_line(writer);
    }
}

HRESULT xfile_write(Text *file, D3DXF_FILEFORMAT format, const XTemplate *last_template, const XNode *root) {
    static const char headers[][17] = {"xof 0303bin 0032", "xof 0303txt 0032", "xof 0303bzip0032", "xof 0303tzip0032"};
    enum { HEADER_SIZE = 16 };
    XWriter writer = {.form = format & D3DXF_FILEFORMAT_TEXT ? FORM_TEXT : FORM_BINARY};
    put_bytes(&writer, headers[format], HEADER_SIZE);
    declare_up_to(&writer, last_template);
    if (root) {
        declare_for_children(&writer, root);
        put_children(&writer, root);
    }
    put_bytes(&writer, "", 1); /* A Text ends with a null. */
    arena_free(&writer.arena);
    table_free(&writer.declared, NULL);

    Text plain = {writer.bytes.items, writer.bytes.count - 1, writer.bytes.capacity, writer.ran_out};
    if (format & D3DXF_FILEFORMAT_COMPRESSED && !plain.failed) {
        text_add_bytes(file, plain.characters, HEADER_SIZE);
        xfile_compress(file, plain.characters + HEADER_SIZE, plain.length - HEADER_SIZE);
        text_free(&plain);
    } else {
        *file = plain;
    }
    return file->failed ? E_OUTOFMEMORY : D3D_OK;
}
