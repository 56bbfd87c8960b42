/* Decodes the tokens of a SHDR or SHEX chunk into DxbcInstructions, and encodes those back into tokens.
 *
 * An instruction is an opcode token, any extension tokens, its operands, and for some declarations plain words. An
 * operand is an operand token, any extension tokens, and then its indices or its literal. The top bit of a token says
 * that an extension follows. */
#include "bytecode/dxbc/code.h"
#define EXTENDED 0x80000000u
enum { EXTENSION_OFFSETS = 1, EXTENSION_DIMENSION, EXTENSION_RETURN_TYPES };
enum { EXTENSION_MODIFIERS = 1, NONUNIFORM = 1 << 17 };
/* The forms of an index: a number, a register, or their sum. */
enum { INDEX_CONSTANT, INDEX_RELATIVE = 2, INDEX_SUM };
enum { DEEPEST_INDEX = 2 };

/* The stages, indexed by their numbers in the version token. */
static const IrStage stages[] = {IR_PIXEL, IR_VERTEX, IR_GEOMETRY, IR_HULL, IR_DOMAIN, IR_COMPUTE};

typedef struct {
    const uint32_t *next, *end;
    Arena *arena;
    Status status;
} DxbcDecoder;

static uint32_t fail(DxbcDecoder *decoder, const char *reason) {
    if (status_is_ok(decoder->status)) decoder->status = status_refused(reason);
    return 0;
}

static void run_out_of_memory(DxbcDecoder *decoder) {
    if (status_is_ok(decoder->status)) decoder->status = status_out_of_memory();
}

static uint32_t next_token(DxbcDecoder *decoder) {
    return decoder->next < decoder->end ? *decoder->next++ : fail(decoder, "an instruction is cut short");
}

static void decode_selection(uint32_t token, DxbcOperand *operand) {
    operand->components = (token & 3) == 2 ? 4 : token & 1;
    operand->mask = 1;
    if (operand->components != 4) return;

    uint32_t selected = token >> 4 & 0xff;
    operand->selection = token >> 2 & 3;
    operand->mask = operand->selection == DXBC_BY_MASK ? selected & 0xf : 0xf;
    operand->swizzle = DXBC_NO_SWIZZLE;
    if (operand->selection == DXBC_BY_SWIZZLE) operand->swizzle = selected;
    /* Multiplying by 0x55 repeats the component in all four fields of the swizzle. */
    if (operand->selection == DXBC_BY_ONE) operand->swizzle = (selected & 3) * 0x55;
}

static bool is_literal(const DxbcOperand *operand) {
    return operand->type == DXBC_LITERAL || operand->type == DXBC_DOUBLE_LITERAL;
}

static uint32_t literal_words(const DxbcOperand *operand) {
    if (operand->components == 4) return 4;
    return operand->type == DXBC_DOUBLE_LITERAL ? 2 : 1;
}

/* Reads a literal operand's words. A literal of fewer than four words is repeated, so that any component can be read
 * from it. */
static void decode_literal(DxbcDecoder *decoder, DxbcOperand *operand) {
    uint32_t words = literal_words(operand);
    for (uint32_t i = 0; i < 4; i++)
        operand->literal[i] = i < words ? next_token(decoder) : operand->literal[i - words];
    operand->swizzle = DXBC_NO_SWIZZLE;
}

static void decode_operand(DxbcDecoder *decoder, DxbcOperand *operand, uint32_t depth) {
    uint32_t token = next_token(decoder);
    *operand = (DxbcOperand){.type = token >> 12 & 0xff, .index_count = token >> 20 & 3};
    decode_selection(token, operand);
    if (operand->type >= DXBC_REGISTER_TYPES || operand->selection > DXBC_BY_ONE)
        fail(decoder, "an operand is of no known kind");

    for (uint32_t extension = token; extension & EXTENDED;) {
        extension = next_token(decoder);
        if ((extension & 0x3f) != EXTENSION_MODIFIERS) continue;
        operand->modifiers = extension >> 6 & 3;
        operand->is_nonuniform = extension & NONUNIFORM;
    }

    for (uint32_t i = 0; i < operand->index_count && status_is_ok(decoder->status); i++) {
        uint32_t form = token >> (22 + 3 * i) & 7;
        if (form == INDEX_CONSTANT || form == INDEX_SUM) operand->index[i] = next_token(decoder);
        if (form == INDEX_CONSTANT) continue;
        if ((form != INDEX_RELATIVE && form != INDEX_SUM) || depth == DEEPEST_INDEX) {
            fail(decoder, "an index is of no known form");
            return;
        }

        DxbcOperand *relative = ARENA_NEW(decoder->arena, DxbcOperand, 1);
        operand->relative[i] = relative;
        if (relative)
            decode_operand(decoder, relative, depth + 1);
        else
            run_out_of_memory(decoder);
    }
    if (is_literal(operand)) decode_literal(decoder, operand);
}

static void decode_extensions(DxbcDecoder *decoder, uint32_t token, DxbcInstruction *instruction) {
    while (token & EXTENDED) {
        token = next_token(decoder);
        switch (token & 0x3f) {
        case EXTENSION_OFFSETS:
            /* Each offset is a signed number of four bits. */
            for (uint32_t i = 0; i < 3; i++)
                instruction->offsets[i] = (int8_t)((int)((token >> (9 + 4 * i) & 15) ^ 8) - 8);
            break;
        case EXTENSION_DIMENSION:
            instruction->dimension = token >> 6 & 0x1f;
            instruction->stride = token >> 11 & 0xfff;
            break;
        case EXTENSION_RETURN_TYPES: instruction->return_types = token >> 6 & 0xffff; break;
        }
    }
}

static void decode_operands(DxbcDecoder *decoder, DxbcInstruction *instruction) {
    const char *letters = dxbc_ops[instruction->opcode].operands;
    size_t count = strcspn(letters, "n");
    DxbcOperand *operands = count ? ARENA_NEW(decoder->arena, DxbcOperand, count) : NULL;
    if (count && !operands) run_out_of_memory(decoder);
    const uint32_t *call_site = instruction->opcode == DXBC_FCALL ? decoder->next : NULL;
    if (call_site) next_token(decoder);

    for (size_t i = 0; i < count && status_is_ok(decoder->status); i++) decode_operand(decoder, &operands[i], 0);
    instruction->operands = operands;
    instruction->operand_count = (uint8_t)count;
    instruction->words = call_site ? call_site : decoder->next;
    instruction->word_count = call_site ? 1 : (uint32_t)(decoder->end - decoder->next);
    if (instruction->word_count < strlen(letters + count)) fail(decoder, "an instruction is cut short");
}

/* Custom data can be too long for the opcode token's field, so its length is in a token of its own. These declarations
 * have such a token if their opcode token is extended. */
static bool has_long_form(uint32_t opcode) { return opcode == DXBC_DCL_FUNCTION_TABLE || opcode == DXBC_DCL_INTERFACE; }

static void decode_instruction(DxbcDecoder *decoder, DxbcInstruction *instruction) {
    const uint32_t *start = decoder->next, *end = decoder->end;
    uint32_t token = next_token(decoder), opcode = token & 0x7ff;

    bool has_length_token = opcode == DXBC_CUSTOMDATA || (has_long_form(opcode) && token & EXTENDED);
    uint32_t length = has_length_token ? next_token(decoder) : token >> 24 & 0x7f;
    *instruction = (DxbcInstruction){.opcode = (uint16_t)opcode, .control = token >> 11 & 0x1fff};
    if (opcode >= DXBC_OPCODE_COUNT || !dxbc_ops[opcode].name) fail(decoder, "an opcode is unknown");
    if (length < 1u + has_length_token || length > (size_t)(end - start))
        fail(decoder, "an instruction has a wrong length");
    if (status_failed(decoder->status)) return;

    decoder->end = start + length;
    if (!has_length_token) decode_extensions(decoder, token, instruction);
    decode_operands(decoder, instruction);
    decoder->next = decoder->end;
    decoder->end = end;
}

Status dxbc_read_code(const DxbcContainer *container, DxbcCode *code) {
    *code = (DxbcCode){0};
    const DxbcChunk *chunk = dxbc_find_chunk(container, DXBC_TAG('S', 'H', 'E', 'X'));
    if (!chunk) chunk = dxbc_find_chunk(container, DXBC_TAG('S', 'H', 'D', 'R'));
    if (!chunk) return status_refused("the container holds no code");

    ChunkReader reader = dxbc_chunk_reader(chunk);
    uint32_t version = chunk_word(&reader, 0), length = chunk_word(&reader, 4);
    if (!chunk_holds(&reader, 0, length, 4) || length < 2) return status_refused("the code has a wrong length");
    if (version >> 16 >= COUNT_OF(stages)) return status_refused("the code is for no known stage");
    code->stage = stages[version >> 16];
    code->major = version >> 4 & 0xf;
    code->minor = version & 0xf;

    uint32_t *tokens = ARENA_NEW(&code->arena, uint32_t, length);
    if (!tokens) return status_out_of_memory();
    memcpy(tokens, chunk->bytes, length * sizeof *tokens);
    DxbcDecoder decoder = {.next = tokens + 2, .end = tokens + length, .arena = &code->arena};

    while (decoder.next < decoder.end && status_is_ok(decoder.status)) {
        DxbcInstruction instruction;
        uint32_t offset = 4 * (uint32_t)(decoder.next - tokens);
        decode_instruction(&decoder, &instruction);
        instruction.offset = offset;
        if (status_failed(decoder.status)) break;
        if (!ARRAY_PUSH(code->instructions, instruction)) return status_out_of_memory();
    }
    return decoder.status;
}

void dxbc_free_code(DxbcCode *code) {
    ARRAY_FREE(code->instructions);
    arena_free(&code->arena);
}

static void encode_operand(const DxbcOperand *operand, Text *out) {
    uint32_t token = (operand->components == 4 ? 2 : operand->components) | (uint32_t)operand->type << 12 |
                     (uint32_t)operand->index_count << 20;
    uint32_t selected = operand->selection == DXBC_BY_MASK ? operand->mask : operand->swizzle;
    if (operand->selection == DXBC_BY_ONE) selected &= 3;
    if (operand->components == 4) token |= (uint32_t)operand->selection << 2 | selected << 4;
    for (uint32_t i = 0; i < operand->index_count; i++)
        if (operand->relative[i]) token |= (uint32_t)(operand->index[i] ? INDEX_SUM : INDEX_RELATIVE) << (22 + 3 * i);
    uint32_t extension = (uint32_t)operand->modifiers << 6 | (operand->is_nonuniform ? NONUNIFORM : 0);
    PUT_WORDS(out, token | (extension ? EXTENDED : 0));
    if (extension) PUT_WORDS(out, EXTENSION_MODIFIERS | extension);

    for (uint32_t i = 0; i < operand->index_count; i++) {
        if (operand->index[i] || !operand->relative[i]) PUT_WORDS(out, operand->index[i]);
        if (operand->relative[i]) encode_operand(operand->relative[i], out);
    }
    if (is_literal(operand)) put_bytes(out, operand->literal, literal_words(operand) * sizeof(uint32_t));
}

static void encode_instruction(const DxbcInstruction *instruction, Text *out) {
    uint32_t tokens[4] = {instruction->opcode | (uint32_t)instruction->control << 11}, count = 1, offsets = 0;
    for (uint32_t i = 0; i < 3; i++) offsets |= ((uint32_t)instruction->offsets[i] & 15) << (9 + 4 * i);
    if (offsets) tokens[count++] = EXTENSION_OFFSETS | offsets;
    if (instruction->dimension) {
        tokens[count++] =
            EXTENSION_DIMENSION | (uint32_t)instruction->dimension << 6 | (uint32_t)instruction->stride << 11;
        tokens[count++] = EXTENSION_RETURN_TYPES | (uint32_t)instruction->return_types << 6;
    }

    for (uint32_t i = 0; i + 1 < count; i++) tokens[i] |= EXTENDED;
    bool is_long = has_long_form(instruction->opcode) && instruction->word_count >= 0x7f,
         has_length_token = is_long || instruction->opcode == DXBC_CUSTOMDATA;
    if (is_long) tokens[0] |= EXTENDED;
    uint32_t start = put_bytes(out, tokens, count * sizeof *tokens);
    if (has_length_token) PUT_WORDS(out, instruction->word_count + 2);
    bool has_call_site = instruction->opcode == DXBC_FCALL;
    if (has_call_site) PUT_WORDS(out, *instruction->words);
    for (uint32_t i = 0; i < instruction->operand_count; i++) encode_operand(&instruction->operands[i], out);
    if (instruction->word_count && !has_call_site)
        put_bytes(out, instruction->words, instruction->word_count * sizeof(uint32_t));
    if (!has_length_token) SET_WORDS(out, start, tokens[0] | (uint32_t)(out->length - start) / 4 << 24);
}

uint32_t dxbc_version_token(const DxbcCode *code) {
    uint32_t type = 0;
    while (stages[type] != code->stage) type++;
    return type << 16 | (uint32_t)code->major << 4 | code->minor;
}

void dxbc_write_code(const DxbcCode *code, Text *chunk) {
    PUT_WORDS(chunk, dxbc_version_token(code), 0);
    for (size_t i = 0; i < code->instructions.count; i++) encode_instruction(&code->instructions.items[i], chunk);
    SET_WORDS(chunk, 4, (uint32_t)chunk->length / 4);
}

/* A message has these words, then its values, and then its format with a null. */
enum { MESSAGE_KIND, MESSAGE_SYNTAX, MESSAGE_LENGTH, MESSAGE_VALUES, MESSAGE_VALUE_WORDS, MESSAGE_HEADER };
enum { PRINTF_MESSAGE = 0x200102, ERRORF_MESSAGE, PRINTF_SYNTAX = 1 };

bool dxbc_read_message(const DxbcInstruction *instruction, Arena *arena, DxbcMessage *message) {
    const uint32_t *words = instruction->words;
    if (instruction->opcode != DXBC_CUSTOMDATA || instruction->control != DXBC_MESSAGE_DATA ||
        instruction->word_count < MESSAGE_HEADER || words[MESSAGE_VALUES] > DXBC_MAX_MESSAGE_VALUES)
        return false;

    DxbcDecoder decoder = {.next = words + MESSAGE_HEADER, .end = words + instruction->word_count, .arena = arena};
    message->is_error = words[MESSAGE_KIND] == ERRORF_MESSAGE;
    message->value_count = words[MESSAGE_VALUES];
    for (uint32_t i = 0; i < message->value_count; i++) decode_operand(&decoder, &message->values[i], 0);
    message->format = (const char *)decoder.next;
    return status_is_ok(decoder.status) && memchr(message->format, 0, 4 * (size_t)(decoder.end - decoder.next));
}

void dxbc_write_message(const DxbcMessage *message, Text *words) {
    uint32_t length = (uint32_t)strlen(message->format);
    PUT_WORDS(words, message->is_error ? ERRORF_MESSAGE : PRINTF_MESSAGE, PRINTF_SYNTAX, length, message->value_count,
              0);
    for (uint32_t i = 0; i < message->value_count; i++) encode_operand(&message->values[i], words);
    SET_WORDS(words, 4 * MESSAGE_VALUE_WORDS, (uint32_t)words->length / 4 - MESSAGE_HEADER);
    put_bytes(words, message->format, length);
    put_bytes(words, "\0\0\0", 4 - length % 4);
}
