/* The assembler for shader models 1 to 3: a recursive-descent parser from text to Sm1Instructions. The comment on each
 * parsing function gives its rule of the grammar. Letter case and line ends have no meaning. The first error moves the
 * parser to the end of the text, so the functions need no error paths. */
#include "bytecode/sm1/tables.h"
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_WORD = 63, LONGEST_NUMBER = 400, LARGEST_INDEX = 0xffff };

typedef struct {
    const char *next, *end;
    const char *file; /* Not null-terminated. */
    size_t file_length;
    uint32_t line, token_line; /* The current line, and that of the last token, which errors report. */
    Sm1Profile profile;
    Text *error;
    bool failed;
} Assembler;

typedef struct {
    char characters[LONGEST_WORD + 1];
} AssemblyWord;

static void PRINTF_LIKE(2, 3) fail(Assembler *assembler, const char *format, ...) {
    if (assembler->failed) return;
    assembler->failed = true;
    assembler->next = assembler->end;
    text_add_bytes(assembler->error, assembler->file, assembler->file_length);
    text_print(assembler->error, "(%u): error X2000: ", assembler->token_line);

    va_list arguments;
    va_start(arguments, format);
    text_print_list(assembler->error, format, arguments);
    va_end(arguments);
    text_add(assembler->error, "\n");
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static char character_ahead(const Assembler *assembler, size_t ahead) {
    return (size_t)(assembler->end - assembler->next) > ahead ? assembler->next[ahead] : '\0';
}

static bool take_exactly(Assembler *assembler, const char *characters) {
    size_t length = strlen(characters);
    if ((size_t)(assembler->end - assembler->next) < length || memcmp(assembler->next, characters, length) != 0)
        return false;
    assembler->next += length;
    return true;
}

/* Reads a decimal number. It saturates at UINT32_MAX, so that a huge number cannot wrap into range. */
static uint32_t take_digits(Assembler *assembler) {
    uint64_t value = 0;
    for (; is_digit(character_ahead(assembler, 0)); assembler->next++)
        value = MIN(value * 10 + (uint64_t)(*assembler->next - '0'), UINT32_MAX);
    return (uint32_t)value;
}

static void skip_blanks(Assembler *assembler) {
    while (character_ahead(assembler, 0) == ' ' || character_ahead(assembler, 0) == '\t') assembler->next++;
}

static void skip_line(Assembler *assembler) {
    while (assembler->next < assembler->end && *assembler->next != '\n' && *assembler->next != '\r') assembler->next++;
}

/* directive: '#' 'line'? number string? | '#pragma' ... */
static void take_directive(Assembler *assembler) {
    skip_blanks(assembler);
    take_exactly(assembler, "line");
    skip_blanks(assembler);
    if (is_digit(character_ahead(assembler, 0))) {
        assembler->line = take_digits(assembler) - 1;
        skip_blanks(assembler);
        if (take_exactly(assembler, "\"")) {
            assembler->file = assembler->next;
            while (character_ahead(assembler, 0) && !strchr("\"\n", character_ahead(assembler, 0))) assembler->next++;
            assembler->file_length = (size_t)(assembler->next - assembler->file);
        }
    } else if (!take_exactly(assembler, "pragma")) {
        assembler->token_line = assembler->line;
        fail(assembler, "the text has not been preprocessed");
    }
    skip_line(assembler);
}

/* Skips space and comments, and gives the next character, or 0 at the end. */
static char peek(Assembler *assembler) {
    while (assembler->next < assembler->end) {
        char c = *assembler->next;
        if (c == ';' || (c == '/' && character_ahead(assembler, 1) == '/')) {
            skip_line(assembler);
        } else if (take_exactly(assembler, "/*")) {
            while (assembler->next < assembler->end && !take_exactly(assembler, "*/"))
                assembler->line += *assembler->next++ == '\n';
        } else if (c == '#') {
            assembler->next++;
            take_directive(assembler);
        } else if ((unsigned char)c <= ' ') {
            assembler->line += c == '\n';
            assembler->next++;
        } else {
            return c;
        }
    }
    return '\0';
}

static bool accept(Assembler *assembler, char c) {
    if (peek(assembler) != c) return false;
    assembler->token_line = assembler->line;
    assembler->next++;
    return true;
}

static void expect(Assembler *assembler, char c) {
    if (!accept(assembler, c)) fail(assembler, "syntax error: expected '%c'", c);
}

/* Reads a word and turns it to lower case. If `whole`, the word may also have digits and underscores. */
static AssemblyWord take_word(Assembler *assembler, bool whole) {
    AssemblyWord word = {0};
    if (peek(assembler)) assembler->token_line = assembler->line;

    size_t length = 0;
    for (char c; (c = character_ahead(assembler, 0)) && (is_letter(c) || (whole && (is_digit(c) || c == '_')));
         assembler->next++)
        if (length < LONGEST_WORD) word.characters[length++] = (char)(is_letter(c) ? c | 32 : c);
    return word;
}

static uint32_t parse_unsigned(Assembler *assembler) {
    if (!is_digit(peek(assembler))) fail(assembler, "syntax error: expected a whole number");
    uint32_t value = take_digits(assembler);
    if (character_ahead(assembler, 0) == '.') fail(assembler, "expected a whole number, not a fraction");
    return value;
}

static bool parse_minus(Assembler *assembler) { return !accept(assembler, '+') && accept(assembler, '-'); }

/* Returns a float's bits. The digits go to strtod without the decimal point, whose spelling depends on the locale, and
 * with the exponent adjusted to match. */
static uint32_t parse_float(Assembler *assembler) {
    uint32_t sign = parse_minus(assembler) ? 0x80000000 : 0;
    peek(assembler);
    /* Microsoft's C library writes infinity as 1.#INF and a NaN as 1.#QNAN. */
    if (take_exactly(assembler, "1.#")) {
        AssemblyWord word = take_word(assembler, true);
        return sign | (strncmp(word.characters, "inf", 3) != 0 ? 0x7fc00000 : 0x7f800000);
    }

    char digits[LONGEST_NUMBER + 24];
    size_t length = 0;
    int exponent = 0;

    for (bool fraction = false; length < LONGEST_NUMBER; exponent -= fraction) {
        if (!fraction) fraction = take_exactly(assembler, ".");
        if (!is_digit(character_ahead(assembler, 0))) break;
        digits[length++] = *assembler->next++;
    }
    if (!length) fail(assembler, "syntax error: expected a number");

    if (take_exactly(assembler, "e") || take_exactly(assembler, "E")) {
        bool negative = parse_minus(assembler);
        uint32_t size = take_digits(assembler);
        exponent += (negative ? -1 : 1) * (int)MIN(size, 9999);
    }

    if (!take_exactly(assembler, "f")) take_exactly(assembler, "F");
    snprintf(digits + length, sizeof digits - length, "e%d", exponent);
    return sign | bits_of_float((float)strtod(digits, NULL));
}

static uint32_t parse_literal(Assembler *assembler, uint32_t opcode) {
    if (opcode == D3DSIO_DEF) return parse_float(assembler);
    if (opcode == D3DSIO_DEFI) return parse_minus(assembler) ? -parse_unsigned(assembler) : parse_unsigned(assembler);
    AssemblyWord word = take_word(assembler, true);
    bool truth = !strcmp(word.characters, "true");
    if (!truth && strcmp(word.characters, "false") != 0) fail(assembler, "expected true or false");
    return truth;
}

/* components: ('.' [xyzwrgba]{1,4})?   Gives how many there are. */
static uint32_t parse_components(Assembler *assembler, uint8_t components[4]) {
    static const char names[] = "xyzwrgba";
    if (!accept(assembler, '.')) return 0;

    AssemblyWord word = take_word(assembler, true);
    size_t count = strlen(word.characters);
    if (!count || count > 4 || strspn(word.characters, names) != count) {
        fail(assembler, "invalid components '%s'", word.characters);
        return 0;
    }

    for (size_t i = 0; i < count; i++) components[i] = (strchr(names, word.characters[i]) - names) % 4;
    return (uint32_t)count;
}

static uint8_t parse_swizzle(Assembler *assembler) {
    uint8_t components[4];
    uint32_t count = parse_components(assembler, components);
    if (!count) return SM1_NO_SWIZZLE;
    for (uint32_t i = count; i < 4; i++) components[i] = components[i - 1];
    return SM1_SWIZZLE(components[0], components[1], components[2], components[3]);
}

/* offset: '[' term ('+' term)* ']'     term: number | 'a0' components | 'aL' */
static void parse_offset(Assembler *assembler, Sm1Register *reg) {
    if (!accept(assembler, '[')) return;

    do {
        if (!is_letter(peek(assembler))) {
            uint64_t index = (uint64_t)reg->index + parse_unsigned(assembler);
            reg->index = MIN(index, LARGEST_INDEX);
            continue;
        }
        AssemblyWord word = take_word(assembler, true);
        bool is_loop = !strcmp(word.characters, "al");
        if (reg->relative || (!is_loop && strcmp(word.characters, "a0") != 0))
            fail(assembler, "'%s' cannot be an address here", word.characters);
        reg->relative = true;
        reg->address_type = is_loop ? D3DSPR_LOOP : D3DSPR_ADDR;
        reg->address_swizzle = is_loop ? SM1_NO_SWIZZLE : parse_swizzle(assembler);
    } while (accept(assembler, '+'));
    expect(assembler, ']');
}

/* register: name number? */
static Sm1Register parse_register(Assembler *assembler) {
    AssemblyWord name = take_word(assembler, false);
    const Sm1RegisterFile *file = sm1_register_file_named(assembler->profile, name.characters);
    if (!file) {
        fail(assembler, "%s has no register '%s'", sm1_profile_name(assembler->profile).characters, name.characters);
        return (Sm1Register){0};
    }

    if (file->only_index >= 0) return (Sm1Register){.type = file->type, .index = (uint8_t)file->only_index};
    if (!is_digit(character_ahead(assembler, 0)) && peek(assembler) != '[')
        fail(assembler, "the register needs a number");

    uint32_t index = take_digits(assembler);
    return (Sm1Register){.type = file->type, .index = MIN(index, LARGEST_INDEX)};
}

/* Reads a source modifier's suffix, such as _bx2, if there is one. _db and _da are returned as _dz and _dw, which mean
 * the same. */
static AssemblyWord parse_source_suffix(Assembler *assembler) {
    if (peek(assembler) != '_') return (AssemblyWord){0};
    AssemblyWord word = take_word(assembler, true);
    if (!strcmp(word.characters, "_db")) return (AssemblyWord){"_dz"};
    return strcmp(word.characters, "_da") != 0 ? word : (AssemblyWord){"_dw"};
}

/* source: ('-' | '!' | '1' '-')? register suffix? offset? suffix? components */
static Sm1Source parse_source(Assembler *assembler) {
    const char *prefix = "";
    if (accept(assembler, '-')) {
        prefix = "-";
    } else if (accept(assembler, '!')) {
        prefix = "!";
    } else if (accept(assembler, '1')) {
        prefix = "1-";
        expect(assembler, '-');
    }

    Sm1Source source = {.reg = parse_register(assembler)};
    AssemblyWord suffix = parse_source_suffix(assembler);
    parse_offset(assembler, &source.reg);
    if (!*suffix.characters) suffix = parse_source_suffix(assembler);
    source.swizzle = parse_swizzle(assembler);

    for (uint32_t i = 0; i < SM1_SOURCE_MODIFIERS; i++) {
        const Sm1ModifierInfo *modifier = &sm1_source_modifiers[i];
        source.modifier = i;
        if (!strcmp(modifier->prefix, prefix) && !strcmp(modifier->suffix, suffix.characters)) return source;
    }

    fail(assembler, "invalid source modifier '%s%s'", prefix, suffix.characters);
    return source;
}

/* destination: register offset? components */
static void parse_destination(Assembler *assembler, Sm1Destination *to) {
    to->reg = parse_register(assembler);
    parse_offset(assembler, &to->reg);

    uint8_t components[4];
    uint32_t count = parse_components(assembler, components);
    to->mask = count ? 0 : SM1_ALL_COMPONENTS;
    for (uint32_t i = 0; i < count; i++) {
        if (to->mask >> components[i]) fail(assembler, "a write mask names each component once, in order");
        to->mask |= 1u << components[i];
    }
}

/* The index of a name in a list, or -1. */
static int find_name(const char *const *names, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (names[i] && !strcmp(names[i], name)) return (int)i;
    return -1;
}
#define FIND_NAME(names, name) find_name(names, COUNT_OF(names), name)

/* Cuts a part of a mnemonic off at its first underscore, and returns the rest, or null if there is none. */
static char *split_part(char *part) {
    char *underscore = strchr(part, '_');
    if (underscore) *underscore++ = '\0';
    return underscore;
}

/* Applies what follows "dcl_", which is a texture type, or a usage and its index. Returns false if it is neither. */
static bool apply_declaration_suffix(const char *part, Sm1Instruction *instruction) {
    int found = FIND_NAME(sm1_texture_type_names, part);
    if (found >= 0) {
        instruction->texture_type = found;
        return true;
    }

    AssemblyWord usage = {0};
    size_t length = strcspn(part, "0123456789");
    memcpy(usage.characters, part, length);

    char *end;
    unsigned long index = strtoul(part + length, &end, 10);
    found = FIND_NAME(sm1_usage_names, usage.characters);
    if (found < 0 || *end || index > MAXD3DDECLUSAGEINDEX) return false;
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
static const Sm1Op *parse_mnemonic(Assembler *assembler, Sm1Instruction *instruction) {
    AssemblyWord whole = take_word(assembler, true), word = whole;
    char *part = split_part(word.characters), *rest = part ? split_part(part) : NULL;
    int comparison = part ? FIND_NAME(sm1_comparison_names, part) : -1,
        load = FIND_NAME(sm1_load_names, word.characters);
    const Sm1Op *op = sm1_op_named(assembler->profile, load > 0 ? sm1_load_names[0] : word.characters, comparison > 0);

    if (!op) {
        if (*whole.characters)
            fail(assembler, "%s has no instruction '%s'", sm1_profile_name(assembler->profile).characters,
                 whole.characters);
        fail(assembler, "syntax error: expected an instruction");
        return NULL;
    }

    instruction->opcode = op->opcode;
    instruction->control = MAX(0, MAX(comparison, load));

    for (bool first = true; part; part = rest, rest = rest ? split_part(rest) : NULL, first = false) {
        if (first && (comparison > 0 || (op->opcode == D3DSIO_DCL && apply_declaration_suffix(part, instruction))))
            continue;
        if (!(op->traits & SM1_HAS_DESTINATION) || !apply_result_suffix(part, &instruction->destination))
            fail(assembler, "invalid instruction modifier '_%s'", part);
    }
    return op;
}

/* instruction: '+'? ('(' source ')')? mnemonic destination? (','? source)* (',' literal)* */
static void parse_instruction(Assembler *assembler, Sm1Instruction *instruction) {
    *instruction = (Sm1Instruction){.coissued = accept(assembler, '+'), .location = assembler->line};
    instruction->predicated = accept(assembler, '(');
    if (instruction->predicated) {
        instruction->predicate = parse_source(assembler);
        expect(assembler, ')');
    }

    const Sm1Op *op = parse_mnemonic(assembler, instruction);
    if (!op) return;

    bool has_destination = op->traits & SM1_HAS_DESTINATION;
    if (has_destination) parse_destination(assembler, &instruction->destination);
    for (uint32_t i = 0; i < op->source_count; i++) {
        if (i || has_destination) expect(assembler, ',');
        instruction->sources[i] = parse_source(assembler);
    }

    for (uint32_t i = 0; i < sm1_literal_count(op->opcode); i++) {
        expect(assembler, ',');
        instruction->literal[i] = parse_literal(assembler, op->opcode);
    }
    if (accept(assembler, ',')) fail(assembler, "'%s' has too many operands", op->name);
    const char *failure = assembler->failed ? NULL : sm1_check(assembler->profile, instruction);
    if (failure) fail(assembler, "%s", failure);
}

/* version: ('vs' | 'ps') ('_' | '.') number ('_' | '.') (number | 'x' | 'a' | 'b' | 'sw') */
static void parse_version(Assembler *assembler) {
    AssemblyWord stage = take_word(assembler, false);
    bool pixel = !strcmp(stage.characters, "ps"), valid = pixel || !strcmp(stage.characters, "vs");
    valid &= (accept(assembler, '_') || accept(assembler, '.')) && is_digit(peek(assembler));
    uint32_t major = take_digits(assembler), minor = 0;
    valid &= accept(assembler, '_') || accept(assembler, '.');
    AssemblyWord word = take_word(assembler, true);

    if (!strcmp(word.characters, "sw"))
        minor = 0xff;
    else if (strlen(word.characters) != 1)
        valid = false;
    else if (major == 2 && strchr("xab", *word.characters))
        minor = 1;
    else
        minor = (uint32_t)(*word.characters - '0');
    assembler->profile = (Sm1Profile){pixel, MIN(major, 0xff) << 8 | minor};
    if (!valid || !sm1_profile_exists(assembler->profile))
        fail(assembler, "expected a shader version from 1.1 to 3.0, such as vs_2_0");
}

Status sm1_assemble(const char *text, size_t length, const char *name, Sm1Shader *shader, Text *error) {
    if (!name) name = "memory";
    if (!length) text = "";

    Assembler assembler = {.next = text,
                           .end = text + length,
                           .file = name,
                           .file_length = strlen(name),
                           .line = 1,
                           .token_line = 1,
                           .error = error};
    take_exactly(&assembler, "\xef\xbb\xbf"); /* UTF-8's byte-order mark. */
    parse_version(&assembler);
    *shader = (Sm1Shader){.profile = assembler.profile};

    while (peek(&assembler)) {
        Sm1Instruction instruction;
        parse_instruction(&assembler, &instruction);
        if (shader->code.count == SM1_MAX_INSTRUCTIONS)
            fail(&assembler, "a shader has at most %d instructions", SM1_MAX_INSTRUCTIONS);
        if (assembler.failed) break;

        if (!ARRAY_PUSH(shader->code, instruction)) {
            fail(&assembler, "%s", status_out_of_memory().message);
            return status_out_of_memory();
        }
    }
    return assembler.failed ? status_refused(text_string(error)) : status_ok();
}
