/* Decodes the tokens of shader models 1 to 3 into Sm1Instructions, and encodes those back into tokens.
 *
 * A shader is a version token, instructions and comments, and an end token. An instruction is an opcode token and then
 * a parameter token for each operand. From model 2 on, a relatively addressed operand has a second token, which names
 * the address register. */
#include "bytecode/sm1/tables.h"

#define PARAMETER_BIT 0x80000000u
enum { VERTEX_MARK = 0xfffe, PIXEL_MARK = 0xffff, CONSTANT_BANK = 2048, LONGEST_INSTRUCTION = 16 };

/* A token has 11 bits for a register's index, so the 8,192 float constants are spread over four register types. */
static const uint8_t constant_banks[] = {D3DSPR_CONST, D3DSPR_CONST2, D3DSPR_CONST3, D3DSPR_CONST4};

typedef struct {
    const uint32_t *tokens;
    size_t position, limit;
    Sm1Profile profile;
    const char *failure;
} Sm1Reader;

/* Reads the next token. After a failure it returns 0 and reads nothing, since callers seldom know a shader's size and
 * `limit` may lie past their memory. */
static uint32_t next_token(Sm1Reader *reader) {
    if (!reader->failure && reader->position >= reader->limit) reader->failure = "the end token is missing";
    if (reader->failure) return 0;
    uint32_t token;
    memcpy(&token, (const char *)reader->tokens + 4 * reader->position++, sizeof token);
    return token;
}

static uint32_t next_parameter(Sm1Reader *reader) {
    uint32_t token = next_token(reader);
    if (!reader->failure && !(token & PARAMETER_BIT)) reader->failure = "an operand is missing";
    return token;
}

/* Returns a token's register type, whose five bits lie in two separate fields. */
static uint8_t type_of(uint32_t token) { return (token >> 28 & 7) | (token >> 8 & 0x18); }
static uint32_t type_bits(uint32_t type) { return PARAMETER_BIT | (type & 7) << 28 | (type & 0x18) << 8; }
static uint32_t comment_length(uint32_t token) { return (token & D3DSI_COMMENTSIZE_MASK) >> D3DSI_COMMENTSIZE_SHIFT; }

static Sm1Register read_register(Sm1Reader *reader, uint32_t token) {
    Sm1Register reg = {.type = type_of(token), .index = token & D3DSP_REGNUM_MASK};
    for (uint32_t bank = 1; bank < COUNT_OF(constant_banks); bank++)
        if (reg.type == constant_banks[bank])
            reg = (Sm1Register){.type = D3DSPR_CONST, .index = reg.index + bank * CONSTANT_BANK};
    if (!(token & D3DSHADER_ADDRMODE_RELATIVE)) return reg;

    reg.relative = true;
    reg.address_type = D3DSPR_ADDR;
    if (reader->profile.version < SM1_2_0) return reg;

    uint32_t address = next_parameter(reader);
    reg.address_type = type_of(address);
    reg.address_swizzle = address >> 16;
    return reg;
}

static Sm1Source read_source(Sm1Reader *reader) {
    uint32_t token = next_parameter(reader);
    return (Sm1Source){.reg = read_register(reader, token), .swizzle = token >> 16, .modifier = token >> 24 & 15};
}

static Sm1Destination read_destination(Sm1Reader *reader) {
    uint32_t token = next_parameter(reader);
    /* The shift is a signed number of four bits. */
    return (Sm1Destination){.reg = read_register(reader, token),
                            .mask = token >> 16 & 15,
                            .modifiers = token >> 20 & 15,
                            .shift = (int8_t)(((token >> 24 & 15) ^ 8) - 8)};
}

static void read_instruction(Sm1Reader *reader, uint32_t token, Sm1Instruction *instruction) {
    *instruction = (Sm1Instruction){.opcode = token,
                                    .control = token >> 16,
                                    .coissued = token & D3DSI_COISSUE,
                                    .predicated = token & D3DSHADER_INSTRUCTION_PREDICATED,
                                    .location = (uint32_t)reader->position - 1};

    const Sm1Op *op = token & PARAMETER_BIT ? NULL : sm1_op(reader->profile, instruction->opcode);
    if (!op) {
        reader->failure = "the profile has no such instruction";
        return;
    }

    if (op->opcode == D3DSIO_DCL) {
        uint32_t usage = next_parameter(reader);
        instruction->usage = usage & 0x1f;
        instruction->usage_index = usage >> 16 & 15;
        instruction->texture_type = usage >> 27 & 15;
    }

    if (op->traits & SM1_HAS_DESTINATION) instruction->destination = read_destination(reader);
    if (instruction->predicated) instruction->predicate = read_source(reader);
    for (uint32_t i = 0; i < op->source_count; i++) instruction->sources[i] = read_source(reader);
    for (uint32_t i = 0; i < sm1_literal_count(op->opcode); i++) instruction->literal[i] = next_token(reader);
    if (!reader->failure && reader->profile.version >= SM1_2_0 &&
        (token >> 24 & 15) != reader->position - instruction->location - 1)
        reader->failure = "the instruction's length does not match its operands";
}

static Sm1Reader start_reading(const uint32_t *tokens, size_t limit) {
    Sm1Reader reader = {.tokens = tokens, .limit = MIN(limit, (size_t)SM1_MAX_TOKENS)};
    uint32_t version = next_token(&reader);
    reader.profile = (Sm1Profile){version >> 16 == PIXEL_MARK, version};
    if (version >> 16 < VERTEX_MARK || !sm1_profile_exists(reader.profile))
        reader.failure = "this is not a shader of model 1, 2 or 3";
    return reader;
}

Status sm1_read(const uint32_t *tokens, size_t limit, Sm1Shader *shader, Text *error) {
    Sm1Reader reader = start_reading(tokens, limit);
    *shader = (Sm1Shader){.profile = reader.profile};

    size_t location = 0;
    while (!reader.failure) {
        location = reader.position;
        uint32_t token = next_token(&reader);
        if (token == D3DSIO_END) {
            shader->token_count = reader.position;
            return status_ok();
        }

        if ((token & D3DSI_OPCODE_MASK) == D3DSIO_COMMENT) {
            reader.position += comment_length(token);
            continue;
        }

        Sm1Instruction instruction;
        read_instruction(&reader, token, &instruction);
        if (!reader.failure) reader.failure = sm1_check(reader.profile, &instruction);
        if (reader.failure) break;

        if (!ARRAY_PUSH(shader->code, instruction)) {
            text_add(error, status_out_of_memory().message);
            return status_out_of_memory();
        }
    }

    text_print(error, "token %u: %s", (unsigned)location, reader.failure);
    return status_refused(text_string(error));
}

const void *sm1_find_comment(const uint32_t *tokens, size_t limit, uint32_t tag, size_t *size) {
    Sm1Reader reader = start_reading(tokens, limit);
    while (!reader.failure) {
        uint32_t token = next_token(&reader);
        if (token == D3DSIO_END) break;
        if ((token & D3DSI_OPCODE_MASK) != D3DSIO_COMMENT) {
            read_instruction(&reader, token, &(Sm1Instruction){0});
            continue;
        }

        size_t end = reader.position + comment_length(token);
        if (end > reader.limit) break;
        if (end > reader.position && next_token(&reader) == tag) {
            *size = 4 * (end - reader.position);
            return (const char *)tokens + 4 * reader.position;
        }
        reader.position = end;
    }
    return NULL;
}

typedef struct {
    Sm1Profile profile;
    uint32_t tokens[LONGEST_INSTRUCTION], count;
} Sm1Writer;

static void write_register(Sm1Writer *writer, Sm1Register reg, uint32_t bits) {
    uint32_t type = reg.type == D3DSPR_CONST ? constant_banks[reg.index / CONSTANT_BANK % 4] : reg.type;
    writer->tokens[writer->count++] =
        type_bits(type) | reg.index % CONSTANT_BANK | bits | (reg.relative ? D3DSHADER_ADDRMODE_RELATIVE : 0);
    if (reg.relative && writer->profile.version >= SM1_2_0)
        writer->tokens[writer->count++] = type_bits(reg.address_type) | (uint32_t)reg.address_swizzle << 16;
}

static void write_source(Sm1Writer *writer, Sm1Source source) {
    write_register(writer, source.reg, (uint32_t)source.swizzle << 16 | (uint32_t)source.modifier << 24);
}

static void write_instruction(Sm1Profile profile, const Sm1Instruction *instruction, Text *bytes) {
    const Sm1Op *op = sm1_op(profile, instruction->opcode);
    if (!op) {
        bytes->failed = true;
        return;
    }

    Sm1Writer writer = {.profile = profile, .count = 1};
    Sm1Destination to = instruction->destination;
    if (op->opcode == D3DSIO_DCL)
        writer.tokens[writer.count++] = PARAMETER_BIT | instruction->usage | (uint32_t)instruction->usage_index << 16 |
                                        (uint32_t)instruction->texture_type << 27;
    if (op->traits & SM1_HAS_DESTINATION)
        write_register(&writer, to.reg,
                       (uint32_t)to.mask << 16 | (uint32_t)to.modifiers << 20 | ((uint32_t)to.shift & 15) << 24);
    if (instruction->predicated) write_source(&writer, instruction->predicate);
    for (uint32_t i = 0; i < op->source_count; i++) write_source(&writer, instruction->sources[i]);
    for (uint32_t i = 0; i < sm1_literal_count(op->opcode); i++)
        writer.tokens[writer.count++] = instruction->literal[i];

    writer.tokens[0] = op->opcode | (uint32_t)instruction->control << 16 |
                       (profile.version >= SM1_2_0 ? (writer.count - 1) << 24 : 0) |
                       (instruction->coissued ? D3DSI_COISSUE : 0) |
                       (instruction->predicated ? D3DSHADER_INSTRUCTION_PREDICATED : 0);
    text_add_bytes(bytes, writer.tokens, writer.count * sizeof(uint32_t));
}

static void write_token(Text *bytes, uint32_t token) { text_add_bytes(bytes, &token, sizeof token); }

void sm1_write(const Sm1Shader *shader, const void *comment, size_t comment_size, Text *bytes) {
    write_token(bytes, (uint32_t)(shader->profile.pixel ? PIXEL_MARK : VERTEX_MARK) << 16 | shader->profile.version);
    if (comment_size / 4 > comment_length(UINT32_MAX)) bytes->failed = true;
    if (comment_size) {
        write_token(bytes, D3DSIO_COMMENT | (uint32_t)(comment_size / 4) << D3DSI_COMMENTSIZE_SHIFT);
        text_add_bytes(bytes, comment, comment_size);
    }

    for (size_t i = 0; i < shader->code.count; i++) write_instruction(shader->profile, &shader->code.items[i], bytes);
    write_token(bytes, D3DSIO_END);
}
