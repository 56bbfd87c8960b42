/* Parses a .x file's templates and objects, by recursive descent. An error in the file, or a lack of memory, jumps
 * back to the setjmp in try_parse. Everything allocated until then belongs to the document or to the parser. */
#include "d3dx9/xfile/tokens.h"
#include <strings.h>

enum { LONGEST_NAME = 256 };

typedef struct {
    XTokens tokens;
    XDocument *document;
    const XTemplates *known;
    bool lenient;
    ARRAY_OF(uint8_t) data;      /* The data of the object that is being read. */
    ARRAY_OF(XObject *) pending; /* The children so far of each object that is open. */
    uint64_t steps_left; /* A budget: arrays of empty templates would let a short file ask for any amount of work. */
} XParser;

static void jump_unless_allocated(const XParser *parser, bool allocated) {
    if (!allocated) longjmp(*parser->tokens.escape, JUMP_OUT_OF_MEMORY);
}

static bool take_if(XParser *parser, int kind) {
    if (parser->tokens.kind != kind) return false;
    xtokens_next(&parser->tokens);
    return true;
}

static bool is_word(const XTokens *tokens, const char *word) {
    return tokens->kind == TOKEN_NAME && tokens->length == strlen(word) &&
           !strncasecmp(tokens->text, word, tokens->length);
}

/* Whether the current token can be a name. In a text file, a name may look like a number. */
static bool is_name(const XTokens *tokens) {
    return tokens->kind == TOKEN_NAME || (tokens->kind == TOKEN_NUMBER && !tokens->binary);
}

/* Takes the current token as a name, and returns a copy of it. If it is no name, takes nothing and returns "". */
static const char *take_name(XParser *parser, Arena *arena) {
    XTokens *tokens = &parser->tokens;
    if (!is_name(tokens)) return "";
    const char *name = arena_string(arena, tokens->text, tokens->length);
    xtokens_next(tokens);
    return name;
}

/* Takes an object's name, which a lenient parser lets contain spaces, since some exporters write names such as "Bip01
 * Head". The whole name must be kept, because a SkinWeights object names its frame with a string. */
static const char *take_object_name(XParser *parser) {
    XTokens *tokens = &parser->tokens;
    Arena *arena = &parser->document->arena;
    if (!parser->lenient || tokens->binary || !is_name(tokens)) return take_name(parser, arena);

    const char *start = tokens->text, *end = start;
    for (; is_name(tokens); xtokens_next(tokens)) end = tokens->text + tokens->length;
    return arena_string(arena, start, (size_t)(end - start));
}

static size_t lower_case(char key[LONGEST_NAME], const char *name, size_t length) {
    length = MIN(length, LONGEST_NAME);
    for (size_t i = 0; i < length; i++) key[i] = name[i] >= 'A' && name[i] <= 'Z' ? (char)(name[i] | 32) : name[i];
    return length;
}

const XTemplate *xfile_find_template(const XTemplates *templates, const char *name, size_t length) {
    char key[LONGEST_NAME];
    return table_find(&templates->by_name, key, lower_case(key, name, length));
}

/* Returns the template that the current token names, or null. */
static const XTemplate *find_template(const XParser *parser) {
    const XTokens *tokens = &parser->tokens;
    const XTemplate *found = xfile_find_template(&parser->document->templates, tokens->text, tokens->length);
    return found || !parser->known ? found : xfile_find_template(parser->known, tokens->text, tokens->length);
}

/* Returns the template that the current token names as a member's type, or null. Old exporters wrote "indexColor" for
 * IndexedColor, and Windows accepts that. */
static const XTemplate *find_member_template(const XParser *parser) {
    const XTokens *tokens = &parser->tokens;
    const XTemplate *found = find_template(parser);
    if (found || tokens->length != strlen("indexColor") || memcmp(tokens->text, "indexColor", tokens->length) != 0)
        return found;

    const XTemplates *standard = xfile_standard_templates();
    jump_unless_allocated(parser, standard);
    return xfile_find_template(standard, "IndexedColor", strlen("IndexedColor"));
}

static _Noreturn void fail_unknown_template(XParser *parser) {
    xtokens_fail(&parser->tokens, "there is no template ",
                 arena_string(&parser->document->arena, parser->tokens.text, MIN(parser->tokens.length, LONGEST_NAME)));
}

static void parse_member_type(XParser *parser, XMember *member) {
    static const XMember primitives[] = {
        {"dword", X_INTEGER, 4, .keyword = BINARY_DWORD},    {"float", X_REAL, 4, .keyword = BINARY_FLOAT},
        {"word", X_INTEGER, 2, .keyword = BINARY_WORD},      {"string", X_STRING, 0, .keyword = BINARY_LPSTR},
        {"sdword", X_INTEGER, 4, .keyword = BINARY_SDWORD},  {"sword", X_INTEGER, 2, .keyword = BINARY_SWORD},
        {"char", X_INTEGER, 1, .keyword = BINARY_CHAR},      {"uchar", X_INTEGER, 1, .keyword = BINARY_UCHAR},
        {"byte", X_INTEGER, 1, .keyword = BINARY_UCHAR},     {"double", X_REAL, 8, .keyword = BINARY_DOUBLE},
        {"cstring", X_STRING, 0, .keyword = BINARY_CSTRING}, {"lpstr", X_STRING, 0, .keyword = BINARY_LPSTR},
    };
    if (parser->tokens.kind != TOKEN_NAME) xtokens_fail(&parser->tokens, "a member has no type", NULL);

    size_t i = 0;
    while (i < COUNT_OF(primitives) && !is_word(&parser->tokens, primitives[i].name)) i++;
    *member =
        i < COUNT_OF(primitives) ? primitives[i] : (XMember){.kind = X_RECORD, .record = find_member_template(parser)};
    if (member->kind == X_RECORD && !member->record) fail_unknown_template(parser);
    xtokens_next(&parser->tokens);
}

/* Parses a template's member: ["array"] type [name] {"[" number or name "]"} ";" */
static void parse_member(XParser *parser, XMember *members, uint32_t index) {
    XTokens *tokens = &parser->tokens;
    XMember *member = &members[index];
    bool is_array = is_word(tokens, "array") && take_if(parser, TOKEN_NAME);
    parse_member_type(parser, member);
    member->name = take_name(parser, &parser->document->templates.arena);

    while (is_array && tokens->kind == '[' && (!member->dimension_count || !tokens->separated)) {
        xtokens_next(tokens);
        uint32_t counter = 0;
        while (counter < index && !is_word(tokens, members[counter].name)) counter++;
        bool counted = counter < index && members[counter].kind == X_INTEGER && !members[counter].dimension_count;
        if (member->dimension_count == X_MAX_DIMENSIONS ||
            (!counted && (tokens->kind != TOKEN_NUMBER || !(tokens->number >= 0 && tokens->number < X_MAX_SIZE))))
            xtokens_fail(tokens, "there is no size for the array ", member->name);

        member->dimensions[member->dimension_count].is_member = counted;
        member->dimensions[member->dimension_count++].value = counted ? counter : (uint32_t)tokens->number;
        xtokens_next(tokens);
        if (!take_if(parser, ']')) xtokens_fail(tokens, "a ] is missing", NULL);
    }
}

static uint32_t floats_in(const XMember *member) {
    return member->record ? member->record->floats : member->kind == X_REAL && member->size == 4;
}

/* Parses the list of children that a template allows: "[" ("..." or {name [guid]}) "]". Also takes the template's
 * closing brace. */
static void parse_allowed_children(XParser *parser, XTemplate *type) {
    XTokens *tokens = &parser->tokens;
    Arena *arena = &parser->document->templates.arena;
    XAllowed *last = NULL;
    for (; !take_if(parser, '}'); xtokens_next(tokens)) {
        if (tokens->kind == TOKEN_END) xtokens_fail(tokens, "", NULL);
        if (tokens->kind == '.' || (tokens->kind == TOKEN_NAME && tokens->length && *tokens->text == '.')) {
            type->is_open = true;
        } else if (tokens->kind == TOKEN_NAME) {
            XAllowed *allowed = ARENA_NEW(arena, XAllowed, 1);
            allowed->name = arena_string(arena, tokens->text, tokens->length);
            *(last ? &last->next : &type->allowed) = allowed;
            last = allowed;
        } else if (tokens->kind == TOKEN_GUID && last) {
            last->id = tokens->id;
            last->has_id = true;
        }
    }
}

/* Parses a template: "template" name "{" guid {member} [allowed children] "}" */
static void parse_template(XParser *parser) {
    XTokens *tokens = &parser->tokens;
    XTemplates *templates = &parser->document->templates;
    XTemplate *type = ARENA_NEW(&templates->arena, XTemplate, 1);
    XMember members[X_MAX_MEMBERS];

    xtokens_next(tokens);
    type->name = take_name(parser, &templates->arena);
    if (!*type->name || !take_if(parser, '{')) xtokens_fail(tokens, "a template has no name", NULL);
    if (tokens->kind == TOKEN_GUID) type->id = tokens->id;
    take_if(parser, TOKEN_GUID);

    bool only_floats = true;
    for (; tokens->kind != '[' && tokens->kind != '}'; type->member_count++) {
        if (type->member_count == X_MAX_MEMBERS) xtokens_fail(tokens, "there are too many members in ", type->name);
        parse_member(parser, members, type->member_count);
        const XMember *member = &members[type->member_count];
        if (member->record) type->depth = MAX(type->depth, member->record->depth + 1);
        only_floats &= floats_in(member) && !member->dimension_count;
        type->floats += floats_in(member);
    }

    if (!only_floats || type->floats > UINT16_MAX) type->floats = 0;
    if (type->depth > X_MAX_NESTING) xtokens_fail(tokens, "templates nest too deeply in ", type->name);
    parse_allowed_children(parser, type);
    type->members = arena_duplicate(&templates->arena, members, type->member_count * sizeof *members);

    type->previous = templates->last;
    templates->last = type;
    jump_unless_allocated(parser, table_set(&templates->by_id, &type->id, sizeof(GUID), type));
    char key[LONGEST_NAME];
    jump_unless_allocated(parser,
                          table_set(&templates->by_name, key, lower_case(key, type->name, strlen(type->name)), type));
}

/* Returns room for `size` more bytes of data. The caller may write up to 8 bytes beyond them. */
static uint8_t *append_data(XParser *parser, size_t size) {
    jump_unless_allocated(parser, parser->data.count + size <= X_MAX_SIZE &&
                                      ARRAY_RESERVE(parser->data, parser->data.count + size + 8));
    parser->data.count += size;
    return parser->data.items + parser->data.count - size;
}

static void read_record(XParser *parser, const XTemplate *type);

static bool is_octal(const char *text, size_t length, size_t at) {
    return at < length && text[at] >= '0' && text[at] <= '7';
}

/* Appends the current string token to the object's data. A text file has C's escapes for a backslash, a quote and a
 * character's code in three octal digits. Any other backslash stays, since many exporters don't double those in paths.
 */
static void read_string(XParser *parser) {
    const char *text = parser->tokens.text;
    size_t length = strnlen(text, parser->tokens.length);
    uint8_t *string = append_data(parser, length + 1);
    for (size_t i = 0; i < length; i++) {
        uint8_t c = text[i];
        if (c == '\\' && !parser->tokens.binary && i + 1 < length) {
            bool has_code =
                is_octal(text, length, i + 1) && is_octal(text, length, i + 2) && is_octal(text, length, i + 3);
            int code = has_code ? (text[i + 1] - '0') * 64 + (text[i + 2] - '0') * 8 + text[i + 3] - '0' : 0;
            if (code > 0 && code <= UINT8_MAX) {
                c = code;
                i += 3;
            } else if (text[i + 1] == '\\' || text[i + 1] == '"') {
                c = text[++i];
            }
        }
        *string++ = c;
    }
    *string++ = 0;
    parser->data.count = string - parser->data.items;
}

/* Reads one element of a member. Returns its value if it is an integer, since it may be the size of a later array. */
static uint32_t read_element(XParser *parser, const XTemplate *type, const XMember *member) {
    XTokens *tokens = &parser->tokens;
    if (member->kind == X_RECORD) {
        read_record(parser, member->record);
        return 0;
    }
    if (tokens->kind != (member->kind == X_STRING ? TOKEN_STRING : TOKEN_NUMBER))
        xtokens_fail(tokens, "there is too little data for ", type->name);

    uint32_t integer = xtokens_integer(tokens) & low_bits(8 * member->size);
    if (member->kind == X_STRING)
        read_string(parser);
    else if (member->kind == X_REAL)
        memcpy(append_data(parser, 8), &tokens->number, 8);
    else
        memcpy(append_data(parser, member->size), &integer, 4);
    xtokens_next(tokens);
    return integer;
}

static void read_record(XParser *parser, const XTemplate *type) {
    XTokens *tokens = &parser->tokens;
    uint32_t values[X_MAX_MEMBERS];
    for (uint32_t m = 0; m < type->member_count; m++) {
        const XMember *member = &type->members[m];
        uint64_t count = 1, floats = floats_in(member), left = (uint64_t)(tokens->end - tokens->at) + 1;
        for (uint32_t d = 0; d < member->dimension_count && count <= left; d++)
            count *=
                member->dimensions[d].is_member ? values[member->dimensions[d].value] : member->dimensions[d].value;
        if (count > left || count * floats > left || count >= parser->steps_left)
            xtokens_fail(tokens, "the file is too short for the count in ", type->name);
        parser->steps_left -= count + 1;

        if (floats)
            xtokens_read_floats(tokens, append_data(parser, count * floats * 4), count * floats);
        else if (member->kind == X_INTEGER && member->size == 4 && member->dimension_count)
            xtokens_read_dwords(tokens, append_data(parser, count * 4), count);
        else
            for (uint64_t i = 0; i < count; i++) values[m] = read_element(parser, type, member);
    }
}

static void skip_block(XParser *parser) {
    XTokens *tokens = &parser->tokens;
    for (size_t depth = 0; depth || tokens->kind != '}'; xtokens_next(tokens)) {
        if (tokens->kind == TOKEN_END) xtokens_fail(tokens, "", NULL);
        depth += (tokens->kind == '{') - (tokens->kind == '}');
    }
    xtokens_next(tokens);
}

/* Parses a reference: "{" [name] [guid] "}". Only objects that have ended can be named, so there are no cycles. */
static XObject *parse_reference(XParser *parser) {
    XDocument *document = parser->document;
    const char *name = take_object_name(parser);
    const XObject *target = *name ? table_find(&document->by_name, name, strlen(name)) : NULL;
    if (!target && parser->tokens.kind == TOKEN_GUID)
        target = table_find(&document->by_id, &parser->tokens.id, sizeof(GUID));
    if (!target && !parser->lenient) xtokens_fail(&parser->tokens, "there is no object called ", name);
    skip_block(parser);
    if (target && !target->type) return NULL; /* The target has an unknown template, and was skipped. */

    static const XTemplate no_template = {.name = ""};
    XObject missing = {{&xfile_data_methods}, document, &no_template, name, .is_missing = true};
    XObject *reference = arena_duplicate(&document->arena, target ? target : &missing, sizeof *target);
    reference->is_reference = true;
    return reference;
}

static void parse_children(XParser *parser, XObject *parent, int last, uint32_t depth);

/* Parses an object: template's name [name] "{" [guid] data {object or reference} "}" */
static XObject *parse_object(XParser *parser, uint32_t depth) {
    XTokens *tokens = &parser->tokens;
    XDocument *document = parser->document;
    if (tokens->kind != TOKEN_NAME)
        xtokens_fail(tokens,
                     tokens->kind == TOKEN_NUMBER ? "there is more data than the template has room for"
                                                  : "an object's type is missing",
                     NULL);
    if (depth > X_MAX_NESTING) xtokens_fail(tokens, "objects nest too deeply", NULL);

    XObject *object = ARENA_NEW(&document->arena, XObject, 1);
    *object = (XObject){.iface = {&xfile_data_methods}, .document = document, .type = find_template(parser)};
    if (!object->type && !parser->lenient) fail_unknown_template(parser);
    xtokens_next(tokens);
    object->name = take_object_name(parser);
    if (!take_if(parser, '{')) xtokens_fail(tokens, "a { is missing after ", object->name);

    if (!object->type) {
        skip_block(parser);
        if (*object->name && !table_find(&document->by_name, object->name, strlen(object->name)))
            jump_unless_allocated(parser, table_set(&document->by_name, object->name, strlen(object->name), object));
        return NULL;
    }

    if (tokens->kind == TOKEN_GUID) object->id = tokens->id;
    bool has_id = take_if(parser, TOKEN_GUID);
    parser->data.count = 0;
    append_data(parser, 0);
    read_record(parser, object->type);
    object->size = parser->data.count;
    object->data = arena_duplicate(&document->arena, parser->data.items, object->size);

    parse_children(parser, object, '}', depth + 1);
    if (*object->name)
        jump_unless_allocated(parser, table_set(&document->by_name, object->name, strlen(object->name), object));
    if (has_id) jump_unless_allocated(parser, table_set(&document->by_id, &object->id, sizeof(GUID), object));
    return object;
}

static void parse_children(XParser *parser, XObject *parent, int last, uint32_t depth) {
    size_t first = parser->pending.count;
    while (!take_if(parser, last)) {
        XObject *child = NULL;
        if (is_word(&parser->tokens, "template"))
            parse_template(parser);
        else
            child = take_if(parser, '{') ? parse_reference(parser) : parse_object(parser, depth);
        if (child) jump_unless_allocated(parser, ARRAY_PUSH(parser->pending, child));
    }

    parent->child_count = parser->pending.count - first;
    if (parent->child_count)
        parent->children = arena_duplicate(&parser->document->arena, parser->pending.items + first,
                                           parent->child_count * sizeof(XObject *));
    parser->pending.count = first;
}

static HRESULT try_parse(XParser *parser) {
    jmp_buf escape;
    parser->tokens.escape = parser->document->arena.escape = parser->document->templates.arena.escape = &escape;
    switch (setjmp(escape)) {
    case 0: break;
    case JUMP_OUT_OF_MEMORY: return E_OUTOFMEMORY;
    default: return D3DXFERR_PARSEERROR;
    }

    parser->steps_left = 16 * (uint64_t)(parser->tokens.end - parser->tokens.at) + 1024;
    xtokens_next(&parser->tokens);
    parse_children(parser, &parser->document->root, TOKEN_END, 0);
    return D3D_OK;
}

HRESULT xfile_parse(XDocument *document, const void *bytes, size_t size, const XTemplates *known, bool lenient) {
    XParser parser = {.document = document, .known = known, .lenient = lenient};
    Text expanded = {0};
    HRESULT result = xtokens_open(&parser.tokens, bytes, size, &expanded);
    if (SUCCEEDED(result)) result = try_parse(&parser);
    text_free(&expanded);
    ARRAY_FREE(parser.data);
    ARRAY_FREE(parser.pending);
    return result;
}

bool xfile_is(const XObject *object, const char *template_name) {
    return !strcasecmp(object->type->name, template_name);
}
