/* Implements the shader validator, by parsing each instruction as if it were a whole shader. */
#include "d3d9/draw/validator.h"
#include "bytecode/sm1/sm1.h"

enum {
    OUT_OF_ORDER = 0xeb,
    BAD_VERSION_LENGTH = 0xef,
    BAD_VERSION = 0xf0,
    BAD_DECLARATION = 0x12c,
    BAD_INSTRUCTION = 0x167,
    ERROR_LEVEL = 6,
    LONGEST_INSTRUCTION = 32,
};

typedef enum { AWAITS_BEGIN, AWAITS_VERSION, AWAITS_INSTRUCTIONS, AWAITS_END, BROKEN } ValidatorPhase;

struct ShaderValidator {
    const ValidatorMethods *vtable;
    atomic_uint references;
    ValidatorListener *listener;
    void *context;
    ValidatorPhase phase;
    uint32_t version;
    bool has_errors;
};

static HRESULT report(ShaderValidator *self, const char *file, int line, uint32_t number, const char *message) {
    self->has_errors = true;
    if (self->listener) self->listener(file, line, ERROR_LEVEL, number, message, self->context);
    return E_FAIL;
}

static HRESULT report_order(ShaderValidator *self) {
    return report(self, NULL, 0, OUT_OF_ORDER, "the calls must be Begin, Instruction for each one, and End");
}

DEFINE_UNKNOWN(validator, ShaderValidator, ShaderValidator, memory_free, &IID_IUnknown)

static HRESULT WINAPI begin(ShaderValidator *self, ValidatorListener *listener, void *context, DWORD_PTR flags) {
    (void)flags;
    self->listener = listener;
    self->context = context;
    if (self->phase != AWAITS_BEGIN) return report_order(self);
    self->phase = AWAITS_VERSION;
    self->has_errors = false;
    return S_OK;
}

/* Wraps the tokens in a version and an end token, parses that as a shader, and reports any error under `number`. */
static HRESULT check(ShaderValidator *self, const char *file, int line, const DWORD *tokens, UINT count,
                     uint32_t number) {
    uint32_t whole[LONGEST_INSTRUCTION + 2] = {self->version};
    count = MIN(count, (UINT)LONGEST_INSTRUCTION);
    memcpy(whole + 1, tokens, count * sizeof *tokens);
    whole[count + 1] = D3DSIO_END;

    Sm1Shader shader;
    Text error = {0};
    HRESULT result = status_is_ok(sm1_read(whole, count + 2, &shader, &error))
                         ? S_OK
                         : report(self, file, line, number, text_string(&error));
    sm1_free(&shader);
    text_free(&error);
    return result;
}

static HRESULT take_version(ShaderValidator *self, const DWORD *tokens, UINT count) {
    self->version = tokens[0];
    if (count != 1) report(self, NULL, -1, BAD_VERSION_LENGTH, "the version must be one token");
    check(self, NULL, 0, tokens, 0, BAD_VERSION);
    self->phase = self->has_errors ? BROKEN : AWAITS_INSTRUCTIONS;
    return self->has_errors ? E_FAIL : S_OK;
}

static HRESULT WINAPI instruction(ShaderValidator *self, const char *file, int line, const DWORD *tokens, UINT count) {
    if (!tokens || !count) return report(self, file, line, BAD_INSTRUCTION, "the instruction has no tokens");
    if (self->phase == AWAITS_VERSION) return take_version(self, tokens, count);
    if (self->phase != AWAITS_INSTRUCTIONS) return self->phase == BROKEN ? E_FAIL : report_order(self);

    uint32_t opcode = tokens[0] & D3DSI_OPCODE_MASK;
    if (opcode == D3DSIO_END)
        self->phase = AWAITS_END;
    else if (opcode != D3DSIO_COMMENT)
        check(self, file, line, tokens, count, opcode == D3DSIO_DCL ? BAD_DECLARATION : BAD_INSTRUCTION);
    return S_OK;
}

static HRESULT WINAPI end(ShaderValidator *self) {
    if (self->phase == BROKEN) return E_FAIL;
    if (self->phase != AWAITS_END) return report_order(self);
    self->phase = AWAITS_BEGIN;
    return self->has_errors ? E_FAIL : S_OK;
}

ShaderValidator *WINAPI Direct3DShaderValidatorCreate9(void) {
    static const ValidatorMethods methods = {validator_query, validator_add_ref, validator_release,
                                             begin,           instruction,       end};
    return memory_duplicate(&(ShaderValidator){.vtable = &methods, .references = 1}, sizeof(ShaderValidator));
}
