/* Assembly text to decoded instructions. Letter case and line ends mean nothing, and the first error ends the work. */
#include "bytecode/sm1/tables.h"
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_WORD = 63, LONGEST_NUMBER = 400, LARGEST_INDEX = 0xffff };

typedef struct {
    const char *next, *end;
    const char *file; /* Not null-terminated. */
    size_t file_length;
    uint32_t line, token_line;
    Sm1Profile profile;
    Text *error;
    bool failed;
} Parser;

typedef struct {
    char characters[LONGEST_WORD + 1];
} Word;

static void PRINTF_LIKE(2, 3) fail(Parser *parser, const char *format, ...) {
    if (parser->failed) return;
    parser->failed = true;
    parser->next = parser->end;
    text_add_bytes(parser->error, parser->file, parser->file_length);
    text_print(parser->error, "(%u): error X2000: ", parser->token_line);
    va_list arguments;
    va_start(arguments, format);
    text_print_list(parser->error, format, arguments);
    va_end(arguments);
    text_add(parser->error, "\n");
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static char look(const Parser *parser, size_t ahead) {
    return (size_t)(parser->end - parser->next) > ahead ? parser->next[ahead] : '\0';
}

static bool take_exactly(Parser *parser, const char *characters) {
    size_t length = strlen(characters);
    if ((size_t)(parser->end - parser->next) < length || memcmp(parser->next, characters, length) != 0) return false;
    parser->next += length;
    return true;
}

/* Saturates, so that a huge number stays out of range. */
static uint32_t take_digits(Parser *parser) {
    uint64_t value = 0;
    for (; is_digit(look(parser, 0)); parser->next++)
        value = MIN(value * 10 + (uint64_t)(*parser->next - '0'), UINT32_MAX);
    return (uint32_t)value;
}

static void skip_blanks(Parser *parser) {
    while (look(parser, 0) == ' ' || look(parser, 0) == '\t') parser->next++;
}

static void skip_line(Parser *parser) {
    while (parser->next < parser->end && *parser->next != '\n' && *parser->next != '\r') parser->next++;
}

/* directive: '#' 'line'? number string? | '#pragma' ... */
static void take_directive(Parser *parser) {
    skip_blanks(parser);
    take_exactly(parser, "line");
    skip_blanks(parser);
    if (is_digit(look(parser, 0))) {
        parser->line = take_digits(parser) - 1;
        skip_blanks(parser);
        if (take_exactly(parser, "\"")) {
            parser->file = parser->next;
            while (look(parser, 0) && !strchr("\"\n", look(parser, 0))) parser->next++;
            parser->file_length = (size_t)(parser->next - parser->file);
        }
    } else if (!take_exactly(parser, "pragma")) {
        parser->token_line = parser->line;
        fail(parser, "the text has not been preprocessed");
    }
    skip_line(parser);
}

/* Skips space and comments, and gives the next character, or 0 at the end. */
static char peek(Parser *parser) {
    while (parser->next < parser->end) {
        char c = *parser->next;
        if (c == ';' || (c == '/' && look(parser, 1) == '/')) {
            skip_line(parser);
        } else if (take_exactly(parser, "/*")) {
            while (parser->next < parser->end && !take_exactly(parser, "*/")) parser->line += *parser->next++ == '\n';
        } else if (c == '#') {
            parser->next++;
            take_directive(parser);
        } else if ((unsigned char)c <= ' ') {
            parser->line += c == '\n';
            parser->next++;
        } else {
            return c;
        }
    }
    return '\0';
}

static bool accept(Parser *parser, char c) {
    if (peek(parser) != c) return false;
    parser->token_line = parser->line;
    parser->next++;
    return true;
}

static void expect(Parser *parser, char c) {
    if (!accept(parser, c)) fail(parser, "syntax error: expected '%c'", c);
}

/* Letters in lower case, and also digits and underscores if it is `whole`. */
static Word take_word(Parser *parser, bool whole) {
    Word word = {0};
    if (peek(parser)) parser->token_line = parser->line;
    size_t length = 0;
    for (char c; (c = look(parser, 0)) && (is_letter(c) || (whole && (is_digit(c) || c == '_'))); parser->next++)
        if (length < LONGEST_WORD) word.characters[length++] = (char)(is_letter(c) ? c | 32 : c);
    return word;
}

static uint32_t parse_unsigned(Parser *parser) {
    if (!is_digit(peek(parser))) fail(parser, "syntax error: expected a whole number");
    uint32_t value = take_digits(parser);
    if (look(parser, 0) == '.') fail(parser, "expected a whole number, not a fraction");
    return value;
}

static bool parse_minus(Parser *parser) { return !accept(parser, '+') && accept(parser, '-'); }

/* The digits go to strtod without their point, which would depend on the locale. */
static uint32_t parse_float(Parser *parser) {
    uint32_t sign = parse_minus(parser) ? 0x80000000 : 0;
    peek(parser);
    if (take_exactly(parser, "1.#")) {
        Word word = take_word(parser, true);
        return sign | (strncmp(word.characters, "inf", 3) != 0 ? 0x7fc00000 : 0x7f800000);
    }
    char digits[LONGEST_NUMBER + 24];
    size_t length = 0;
    int exponent = 0;
    for (bool fraction = false; length < LONGEST_NUMBER; exponent -= fraction) {
        if (!fraction) fraction = take_exactly(parser, ".");
        if (!is_digit(look(parser, 0))) break;
        digits[length++] = *parser->next++;
    }
    if (!length) fail(parser, "syntax error: expected a number");
    if (take_exactly(parser, "e") || take_exactly(parser, "E")) {
        bool negative = parse_minus(parser);
        uint32_t size = take_digits(parser);
        exponent += (negative ? -1 : 1) * (int)MIN(size, 9999);
    }
    if (!take_exactly(parser, "f")) take_exactly(parser, "F");
    snprintf(digits + length, sizeof digits - length, "e%d", exponent);
    return sign | bits_of_float((float)strtod(digits, NULL));
}

static uint32_t parse_literal(Parser *parser, uint32_t opcode) {
    if (opcode == D3DSIO_DEF) return parse_float(parser);
    if (opcode == D3DSIO_DEFI) return parse_minus(parser) ? -parse_unsigned(parser) : parse_unsigned(parser);
    Word word = take_word(parser, true);
    bool truth = !strcmp(word.characters, "true");
    if (!truth && strcmp(word.characters, "false") != 0) fail(parser, "expected true or false");
    return truth;
}

/* components: ('.' [xyzwrgba]{1,4})?   Gives how many there are. */
static uint32_t parse_components(Parser *parser, uint8_t components[4]) {
    static const char names[] = "xyzwrgba";
    if (!accept(parser, '.')) return 0;
    Word word = take_word(parser, true);
    size_t count = strlen(word.characters);
    if (!count || count > 4 || strspn(word.characters, names) != count) {
        fail(parser, "invalid components '%s'", word.characters);
        return 0;
    }
    for (size_t i = 0; i < count; i++) components[i] = (strchr(names, word.characters[i]) - names) % 4;
    return (uint32_t)count;
}

static uint8_t parse_swizzle(Parser *parser) {
    uint8_t components[4];
    uint32_t count = parse_components(parser, components);
    if (!count) return SM1_NO_SWIZZLE;
    for (uint32_t i = count; i < 4; i++) components[i] = components[i - 1];
    return SM1_SWIZZLE(components[0], components[1], components[2], components[3]);
}

/* offset: '[' term ('+' term)* ']'     term: number | 'a0' components | 'aL' */
static void parse_offset(Parser *parser, Sm1Register *reg) {
    if (!accept(parser, '[')) return;
    do {
        if (!is_letter(peek(parser))) {
            uint64_t index = (uint64_t)reg->index + parse_unsigned(parser);
            reg->index = MIN(index, LARGEST_INDEX);
            continue;
        }
        Word word = take_word(parser, true);
        bool is_loop = !strcmp(word.characters, "al");
        if (reg->relative || (!is_loop && strcmp(word.characters, "a0") != 0))
            fail(parser, "'%s' cannot be an address here", word.characters);
        reg->relative = true;
        reg->address_type = is_loop ? D3DSPR_LOOP : D3DSPR_ADDR;
        reg->address_swizzle = is_loop ? SM1_NO_SWIZZLE : parse_swizzle(parser);
    } while (accept(parser, '+'));
    expect(parser, ']');
}

/* register: name number? */
static Sm1Register parse_register(Parser *parser) {
    Word name = take_word(parser, false);
    const Sm1RegisterFile *file = sm1_register_file_named(parser->profile, name.characters);
    if (!file) {
        fail(parser, "%s has no register '%s'", sm1_profile_name(parser->profile).characters, name.characters);
        return (Sm1Register){0};
    }
    if (file->only_index >= 0) return (Sm1Register){.type = file->type, .index = (uint8_t)file->only_index};
    if (!is_digit(look(parser, 0)) && peek(parser) != '[') fail(parser, "the register needs a number");
    uint32_t index = take_digits(parser);
    return (Sm1Register){.type = file->type, .index = MIN(index, LARGEST_INDEX)};
}

static Word parse_source_suffix(Parser *parser) {
    if (peek(parser) != '_') return (Word){0};
    Word word = take_word(parser, true);
    if (!strcmp(word.characters, "_db")) return (Word){"_dz"};
    return strcmp(word.characters, "_da") != 0 ? word : (Word){"_dw"};
}

/* source: ('-' | '!' | '1' '-')? register suffix? offset? suffix? components */
static Sm1Source parse_source(Parser *parser) {
    const char *prefix = accept(parser, '-') ? "-" : accept(parser, '!') ? "!" : accept(parser, '1') ? "1-" : "";
    if (*prefix == '1') expect(parser, '-');
    Sm1Source source = {.reg = parse_register(parser)};
    Word suffix = parse_source_suffix(parser);
    parse_offset(parser, &source.reg);
    if (!*suffix.characters) suffix = parse_source_suffix(parser);
    source.swizzle = parse_swizzle(parser);
    for (uint32_t i = 0; i < SM1_SOURCE_MODIFIERS; i++) {
        const Sm1ModifierInfo *modifier = &sm1_source_modifiers[i];
        source.modifier = i;
        if (!strcmp(modifier->prefix, prefix) && !strcmp(modifier->suffix, suffix.characters)) return source;
    }
    fail(parser, "invalid source modifier '%s%s'", prefix, suffix.characters);
    return source;
}

/* destination: register offset? components */
static void parse_destination(Parser *parser, Sm1Destination *to) {
    to->reg = parse_register(parser);
    parse_offset(parser, &to->reg);
    uint8_t components[4];
    uint32_t count = parse_components(parser, components);
    to->mask = count ? 0 : SM1_ALL_COMPONENTS;
    for (uint32_t i = 0; i < count; i++) {
        if (to->mask >> components[i]) fail(parser, "a write mask names each component once, in order");
        to->mask |= 1u << components[i];
    }
}

/* The position of a name, or -1. */
static int find_name(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && !strcmp(names[i], name)) return (int)i;
    return -1;
}
#define FIND_NAME(names, name) find_name(names, COUNT_OF(names), name)

/* Ends the part at its underscore, and gives the next part or null. */
static char *split_part(char *part) {
    char *underscore = strchr(part, '_');
    if (underscore) *underscore++ = '\0';
    return underscore;
}

/* What follows "dcl_": a texture type, or a usage and its index. */
static bool apply_declaration_suffix(const char *part, Sm1Instruction *instruction) {
    int found = FIND_NAME(sm1_texture_type_names, part);
    if (found >= 0) {
        instruction->texture_type = found;
        return true;
    }
    Word usage = {0};
    size_t length = strcspn(part, "0123456789");
    memcpy(usage.characters, part, length);
    char *end;
    unsigned long index = strtoul(part + length, &end, 10);
    if ((found = FIND_NAME(sm1_usage_names, usage.characters)) < 0 || *end || index > MAXD3DDECLUSAGEINDEX)
        return false;
    instruction->usage = found;
    instruction->usage_index = index;
    return true;
}

static bool apply_result_suffix(const char *part, Sm1Destination *to) {
    int shift = FIND_NAME(sm1_shift_names, part), modifier = FIND_NAME(sm1_result_modifier_names, part);
    if (shift >= 0 && !to->shift)
        to->shift = (int8_t)(shift - SM1_MAX_SHIFT);
    else if (modifier >= 0 && !(to->modifiers >> modifier & 1))
        to->modifiers |= 1u << modifier;
    else
        return false;
    return true;
}

/* mnemonic: name ('_' suffix)* */
static const Sm1Op *parse_mnemonic(Parser *parser, Sm1Instruction *instruction) {
    Word whole = take_word(parser, true), word = whole;
    char *part = split_part(word.characters), *rest = part ? split_part(part) : NULL;
    int comparison = part ? FIND_NAME(sm1_comparison_names, part) : -1,
        load = FIND_NAME(sm1_load_names, word.characters);
    const Sm1Op *op = sm1_op_named(parser->profile, load > 0 ? sm1_load_names[0] : word.characters, comparison > 0);
    if (!op) {
        if (*whole.characters)
            fail(parser, "%s has no instruction '%s'", sm1_profile_name(parser->profile).characters, whole.characters);
        fail(parser, "syntax error: expected an instruction");
        return NULL;
    }
    instruction->opcode = op->opcode;
    instruction->control = MAX(0, MAX(comparison, load));
    for (bool first = true; part; part = rest, rest = rest ? split_part(rest) : NULL, first = false) {
        if (first && (comparison > 0 || (op->opcode == D3DSIO_DCL && apply_declaration_suffix(part, instruction))))
            continue;
        if (!(op->traits & SM1_HAS_DESTINATION) || !apply_result_suffix(part, &instruction->destination))
            fail(parser, "invalid instruction modifier '_%s'", part);
    }
    return op;
}

/* instruction: '+'? ('(' source ')')? mnemonic destination? (','? source)* (',' literal)* */
static void parse_instruction(Parser *parser, Sm1Instruction *instruction) {
    *instruction = (Sm1Instruction){.coissued = accept(parser, '+'), .location = parser->line};
    if ((instruction->predicated = accept(parser, '('))) {
        instruction->predicate = parse_source(parser);
        expect(parser, ')');
    }
    const Sm1Op *op = parse_mnemonic(parser, instruction);
    if (!op) return;
    bool has_destination = op->traits & SM1_HAS_DESTINATION;
    if (has_destination) parse_destination(parser, &instruction->destination);
    for (uint32_t i = 0; i < op->source_count; i++) {
        if (i || has_destination) expect(parser, ',');
        instruction->sources[i] = parse_source(parser);
    }
    for (uint32_t i = 0; i < sm1_literal_count(op->opcode); i++) {
        expect(parser, ',');
        instruction->literal[i] = parse_literal(parser, op->opcode);
    }
    if (accept(parser, ',')) fail(parser, "'%s' has too many operands", op->name);
    const char *failure = parser->failed ? NULL : sm1_check(parser->profile, instruction);
    if (failure) fail(parser, "%s", failure);
}

/* version: ('vs' | 'ps') ('_' | '.') number ('_' | '.') (number | 'x' | 'a' | 'b' | 'sw') */
static void parse_version(Parser *parser) {
    Word stage = take_word(parser, false);
    bool pixel = !strcmp(stage.characters, "ps"), valid = pixel || !strcmp(stage.characters, "vs");
    valid &= (accept(parser, '_') || accept(parser, '.')) && is_digit(peek(parser));
    uint32_t major = take_digits(parser), minor = 0;
    valid &= accept(parser, '_') || accept(parser, '.');
    Word word = take_word(parser, true);
    if (!strcmp(word.characters, "sw"))
        minor = 0xff;
    else if (strlen(word.characters) != 1)
        valid = false;
    else if (major == 2 && strchr("xab", *word.characters))
        minor = 1;
    else
        minor = (uint32_t)(*word.characters - '0');
    parser->profile = (Sm1Profile){pixel, MIN(major, 0xff) << 8 | minor};
    if (!valid || !sm1_profile_exists(parser->profile))
        fail(parser, "expected a shader version from 1.1 to 3.0, such as vs_2_0");
}

Status sm1_assemble(const char *text, size_t length, const char *name, Sm1Shader *shader, Text *error) {
    if (!name) name = "memory";
    if (!length) text = "";
    Parser parser = {.next = text,
                     .end = text + length,
                     .file = name,
                     .file_length = strlen(name),
                     .line = 1,
                     .token_line = 1,
                     .error = error};
    take_exactly(&parser, "\xef\xbb\xbf");
    parse_version(&parser);
    *shader = (Sm1Shader){.profile = parser.profile};
    while (peek(&parser)) {
        Sm1Instruction instruction;
        parse_instruction(&parser, &instruction);
        if (shader->code.count == SM1_MAX_INSTRUCTIONS)
            fail(&parser, "a shader has at most %d instructions", SM1_MAX_INSTRUCTIONS);
        if (parser.failed) break;
        if (!ARRAY_PUSH(shader->code, instruction)) {
            fail(&parser, "%s", status_out_of_memory().message);
            return status_out_of_memory();
        }
    }
    return parser.failed ? status_refused(text_string(error)) : status_ok();
}
