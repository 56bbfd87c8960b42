/* Validates a shader of model 1 to 3. sm1_check looks at one instruction by itself. sm1_validate then checks that each
 * operand suits its role, that registers are declared, and that control flow and calls nest. The lowering to the IR
 * relies on these checks. Each check returns null, or a message that says what is wrong. */
#include "bytecode/sm1/tables.h"

enum { MAX_LABELS = 2048, REGISTER_TYPES = 32 };

static const char *check_register(Sm1Profile profile, Sm1Register reg) {
    const Sm1RegisterFile *file = sm1_register_file(profile, reg.type, reg.index);
    if (!file || (!reg.relative && reg.index >= file->accepted)) return "the profile has no such register";
    if (!reg.relative) return NULL;
    if (!(file->access & SM1_INDEXED)) return "this register cannot be addressed relatively";
    if (reg.index >= (reg.type == D3DSPR_CONST ? file->accepted : D3DSP_REGNUM_MASK + 1))
        return "the offset is too large";
    if (reg.address_type == D3DSPR_LOOP && sm1_register_count(profile, D3DSPR_LOOP)) return NULL;
    if (reg.address_type != D3DSPR_ADDR || profile.pixel) return "the profile has no such address register";
    return profile.version < SM1_2_0 && reg.address_swizzle ? "only a0.x can be an address in this profile" : NULL;
}

static const char *check_source(Sm1Profile profile, Sm1Source source) {
    if (source.modifier >= SM1_SOURCE_MODIFIERS ||
        !sm1_in_versions(profile, sm1_source_modifiers[source.modifier].versions))
        return "the profile has no such source modifier";
    return check_register(profile, source.reg);
}

static const char *check_destination(Sm1Profile profile, const Sm1Op *op, Sm1Destination to) {
    bool old_pixel = profile.pixel && profile.version < SM1_2_0;
    uint32_t allowed = op->traits & SM1_DECLARES ? 0 : SM1_SATURATE;
    if (profile.pixel && !old_pixel) allowed |= SM1_PARTIAL_PRECISION | SM1_CENTROID;
    if (to.modifiers & ~allowed) return "this instruction modifier is not allowed here";
    if (to.shift && (!old_pixel || to.shift < -SM1_MAX_SHIFT || to.shift > SM1_MAX_SHIFT))
        return "this scale is not allowed here";
    if (!to.mask) return "the write mask is empty";
    return check_register(profile, to.reg);
}

static const char *check_declaration(Sm1Profile profile, const Sm1Instruction *instruction) {
    Sm1Register reg = instruction->destination.reg;
    if (reg.relative) return "a declaration cannot be addressed relatively";

    switch (instruction->opcode) {
    case D3DSIO_DEF: return reg.type == D3DSPR_CONST ? NULL : "def needs a c register";
    case D3DSIO_DEFI: return reg.type == D3DSPR_CONSTINT ? NULL : "defi needs an i register";
    case D3DSIO_DEFB: return reg.type == D3DSPR_CONSTBOOL ? NULL : "defb needs a b register";
    }

    if (reg.type == D3DSPR_SAMPLER)
        return instruction->texture_type > SM1_TEXTURE_VOLUME ? "there is no such texture type" : NULL;
    if (instruction->usage >= SM1_USAGES) return "there is no such usage";

    bool declarable = profile.pixel ? reg.type == D3DSPR_TEXTURE || reg.type == D3DSPR_MISCTYPE
                                    : reg.type == D3DSPR_OUTPUT && profile.version >= SM1_3_0;
    return declarable || reg.type == D3DSPR_INPUT ? NULL : "this register cannot be declared";
}

const char *sm1_check(Sm1Profile profile, const Sm1Instruction *instruction) {
    const Sm1Op *op = sm1_op(profile, instruction->opcode);
    if (!op) return "the profile has no such instruction";
    if (instruction->coissued && (!profile.pixel || profile.version >= SM1_2_0)) return "only ps_1_x can co-issue";
    if (op->traits & SM1_COMPARES && (instruction->control < SM1_GT || instruction->control > SM1_LE))
        return "there is no such comparison";
    if (op->opcode == D3DSIO_TEX && instruction->control > (profile.version >= SM1_2_0 ? SM1_LOD_BIAS : 0))
        return "there is no such kind of texld";

    const char *failure = NULL;
    if (instruction->predicated) {
        Sm1Source predicate = instruction->predicate;
        if ((op->traits & (SM1_HAS_DESTINATION | SM1_DECLARES)) != SM1_HAS_DESTINATION)
            return "this instruction cannot be predicated";
        if (predicate.reg.type != D3DSPR_PREDICATE || (predicate.modifier && predicate.modifier != SM1_NOT))
            return "the predicate must be p0 or !p0";
        failure = check_source(profile, predicate);
    }

    if (!failure && op->traits & SM1_HAS_DESTINATION)
        failure = check_destination(profile, op, instruction->destination);
    if (!failure && op->traits & SM1_DECLARES) failure = check_declaration(profile, instruction);
    for (uint32_t i = 0; !failure && i < op->source_count; i++)
        failure = check_source(profile, instruction->sources[i]);
    return failure;
}

/* A function's count of instructions and its depth of nesting, once the functions that it calls are inlined. */
typedef struct {
    uint32_t size, depth;
} InlinedSize;

typedef struct {
    const Sm1Shader *shader;
    uint16_t declared[REGISTER_TYPES];  /* By type: a bit for each register. */
    InlinedSize labels[MAX_LABELS];     /* The subroutines that the backward walk has passed, by label. */
    InlinedSize function;               /* The function that the walk is in. */
    uint16_t brackets[SM1_MAX_NESTING]; /* The opcodes that close the open ifs and loops. */
    uint32_t depth;
    bool returns;
} Sm1Validator;

static const char *check_access(const Sm1Validator *validator, Sm1Register reg, uint32_t access) {
    const Sm1RegisterFile *file = sm1_register_file(validator->shader->profile, reg.type, reg.index);
    if (!file || (!reg.relative && reg.index >= file->accepted)) return "the matrix reaches past the last register";
    if ((file->access & access) != access)
        return access == SM1_READ ? "this register cannot be read here" : "this register cannot be written";
    if (file->access & SM1_NEEDS_DCL && !reg.relative && !(validator->declared[reg.type] >> reg.index & 1))
        return "a register is used but not declared";
    return NULL;
}

/* The register types that a source may have, as a mask. It is 0 for an ordinary source, which holds numbers. */
static uint32_t source_types(const Sm1Instruction *instruction, const Sm1Op *op, uint32_t source) {
    uint32_t booleans = 1u << D3DSPR_CONSTBOOL | 1u << D3DSPR_PREDICATE;
    switch (instruction->opcode) {
    case D3DSIO_IF: return booleans;
    case D3DSIO_BREAKP: return 1u << D3DSPR_PREDICATE;
    case D3DSIO_REP: return 1u << D3DSPR_CONSTINT;
    case D3DSIO_LOOP: return 1u << (source == SM1_LOOP_CONTROL ? D3DSPR_CONSTINT : D3DSPR_LOOP);
    case D3DSIO_CALL:
    case D3DSIO_CALLNZ:
    case D3DSIO_LABEL: return source == SM1_CALL_CONDITION ? booleans : 1u << D3DSPR_LABEL;
    case D3DSIO_TEXM3x3SPEC: return 0;
    }
    return op->traits & SM1_TEXTURE_OP && source == SM1_TEX_SAMPLER ? 1u << D3DSPR_SAMPLER : 0;
}

static const char *check_written(const Sm1Validator *validator, const Sm1Instruction *instruction, const Sm1Op *op) {
    Sm1Profile profile = validator->shader->profile;
    Sm1Register reg = instruction->destination.reg;
    if (op->traits & SM1_TEXTURE_OP && profile.version < SM1_1_4 && reg.type != D3DSPR_TEXTURE)
        return "the destination must be a t register";
    if (op->opcode == D3DSIO_TEXKILL) return check_access(validator, reg, SM1_READ);
    if (op->opcode == D3DSIO_SETP) return reg.type == D3DSPR_PREDICATE ? NULL : "setp must write p0";

    bool is_address = !profile.pixel && reg.type == D3DSPR_ADDR;
    if (is_address ? op->opcode != D3DSIO_MOVA && op->opcode != D3DSIO_MOV : op->opcode == D3DSIO_MOVA)
        return "a0 is written by mova, or by mov in vs_1_1";
    return check_access(validator, reg, SM1_WRITTEN);
}

static const char *check_operands(const Sm1Validator *validator, const Sm1Instruction *instruction) {
    const Sm1Op *op = sm1_op(validator->shader->profile, instruction->opcode);
    if (op->opcode == D3DSIO_DCL && validator->shader->profile.pixel &&
        sm1_declares_usage(validator->shader->profile, instruction))
        return instruction->usage == D3DDECLUSAGE_POSITION && !instruction->usage_index
                   ? "a pixel's position is in vPos"
                   : NULL;
    if (op->traits & SM1_DECLARES) return NULL;

    const char *failure = op->traits & SM1_HAS_DESTINATION ? check_written(validator, instruction, op) : NULL;
    for (uint32_t i = 0; !failure && i < op->source_count; i++) {
        Sm1Source source = instruction->sources[i];
        uint32_t types = source_types(instruction, op, i);
        if (types && !(types >> source.reg.type & 1)) return "an operand has the wrong type of register";
        if (!types && source.modifier == SM1_NOT) return "! applies only to b and p registers";
        uint32_t rows = i == SM1_MATRIX_FIRST_ROW ? MAX(sm1_matrix_shape(op->opcode).rows, 1) : 1;
        for (uint32_t row = 0; !failure && row < rows; row++, source.reg.index++)
            failure = check_access(validator, source.reg, types ? 0 : SM1_READ);
    }
    return failure;
}

static const char *enter_bracket(Sm1Validator *validator, uint16_t closer) {
    if (validator->depth == SM1_MAX_NESTING) return "flow control is nested too deeply";
    validator->brackets[validator->depth++] = closer;
    validator->function.depth = MAX(validator->function.depth, validator->depth);
    return NULL;
}

static const char *leave_bracket(Sm1Validator *validator, uint16_t closer, uint16_t other_closer) {
    uint32_t found = validator->depth ? validator->brackets[--validator->depth] : D3DSIO_NOP;
    return found == closer || found == other_closer ? NULL : "flow control is not properly nested";
}

static const char *check_call(Sm1Validator *validator, uint32_t label) {
    InlinedSize called = validator->labels[label];
    if (!called.size) return "a call needs a label that comes after it";
    validator->function.size += called.size;
    validator->function.depth = MAX(validator->function.depth, validator->depth + called.depth + 1);
    return validator->function.depth > SM1_MAX_NESTING ? "calls are nested too deeply" : NULL;
}

static const char *check_label(Sm1Validator *validator, uint32_t label) {
    if (validator->labels[label].size) return "the label is defined twice";
    if (validator->depth) return "flow control is not properly nested";
    if (!validator->returns) return "a subroutine must end with ret";

    validator->labels[label] = validator->function;
    validator->function = (InlinedSize){0};
    validator->returns = false;
    return NULL;
}

/* Checks an instruction's place in the shader's nesting and calls, and the shader's length. The instructions must come
 * from last to first. Subroutines follow their callers, so each is measured before any call to it. */
static const char *check_structure(Sm1Validator *validator, const Sm1Instruction *instruction) {
    if (++validator->function.size > SM1_MAX_INSTRUCTIONS)
        return "the shader is too long, with its subroutines put in place";

    switch (instruction->opcode) {
    case D3DSIO_ENDIF:
    case D3DSIO_ENDREP:
    case D3DSIO_ENDLOOP: return enter_bracket(validator, instruction->opcode);
    case D3DSIO_ELSE: {
        const char *failure = leave_bracket(validator, D3DSIO_ENDIF, D3DSIO_ENDIF);
        return failure ? failure : enter_bracket(validator, D3DSIO_ELSE);
    }
    case D3DSIO_IF:
    case D3DSIO_IFC: return leave_bracket(validator, D3DSIO_ENDIF, D3DSIO_ELSE);
    case D3DSIO_REP: return leave_bracket(validator, D3DSIO_ENDREP, D3DSIO_ENDREP);
    case D3DSIO_LOOP: return leave_bracket(validator, D3DSIO_ENDLOOP, D3DSIO_ENDLOOP);
    case D3DSIO_BREAK:
    case D3DSIO_BREAKC:
    case D3DSIO_BREAKP:
        for (uint32_t i = 0; i < validator->depth; i++)
            if (validator->brackets[i] == D3DSIO_ENDREP || validator->brackets[i] == D3DSIO_ENDLOOP) return NULL;
        return "break is outside any loop";
    case D3DSIO_CALL:
    case D3DSIO_CALLNZ: return check_call(validator, instruction->sources[SM1_LABEL].reg.index);
    case D3DSIO_LABEL: return check_label(validator, instruction->sources[SM1_LABEL].reg.index);
    case D3DSIO_RET: validator->returns = true; return validator->function.size > 1 ? "ret must end a function" : NULL;
    }
    return NULL;
}

/* Adds a failure's message to `error`, and returns false. The message quotes the instruction, unless that is too
 * malformed to be listed. */
static bool refuse(const Sm1Shader *shader, const Sm1Instruction *instruction, const char *failure, Text *error) {
    if (sm1_check(shader->profile, instruction))
        text_print(error, "instruction %u", (unsigned)(instruction - shader->code.items));
    else
        sm1_list_instruction(shader->profile, instruction, error);
    text_print(error, ": %s", failure);
    return false;
}

bool sm1_validate(const Sm1Shader *shader, Text *error) {
    Sm1Validator validator = {.shader = shader};
    const Sm1Instruction *code = shader->code.items;
    for (size_t i = 0; i < shader->code.count; i++) {
        const char *failure = sm1_check(shader->profile, &code[i]);
        if (failure) return refuse(shader, &code[i], failure, error);
        if (code[i].opcode == D3DSIO_DCL)
            validator.declared[code[i].destination.reg.type] |= 1u << code[i].destination.reg.index;
    }

    for (size_t i = shader->code.count; i--;) {
        const char *failure = check_operands(&validator, &code[i]);
        if (!failure) failure = check_structure(&validator, &code[i]);
        if (failure) return refuse(shader, &code[i], failure, error);
    }
    if (validator.depth) text_add(error, "flow control is not properly nested");
    return !validator.depth;
}
