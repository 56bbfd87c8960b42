/* Answers the requests of the script `compare` until its input ends, so that one process serves thousands of jobs. A
 * native build calls rhw's compiler. A Windows build calls the DLL that its argument names.
 *
 * A request or an answer is a list of byte strings: their count, and then each one's size and bytes. The numbers have
 * 32 bits. A request starts with its name. */
#include "d3dcompiler/d3dcompiler.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 256 };

typedef struct {
    char *bytes; /* In a request, a null follows them. */
    uint32_t size;
} Field;

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
static HMODULE library;
#define COMPILER(function) ((__typeof__(function) *)(void *)GetProcAddress(library, #function))
#else
#include "judge.h"
#define COMPILER(function) function
#endif

/* Returns the count of fields, or 0 at the end of the input. */
static uint32_t read_request(Field *fields) {
    uint32_t count;
    if (fread(&count, sizeof count, 1, stdin) != 1 || count > MAX_FIELDS) return 0;
    for (Field *field = fields; field < fields + count; field++) {
        if (fread(&field->size, sizeof field->size, 1, stdin) != 1) return 0;
        free(field->bytes);
        field->bytes = calloc((size_t)field->size + 1, 1);
        if (!field->bytes || fread(field->bytes, 1, field->size, stdin) != field->size) return 0;
    }
    return count;
}

/* Every answer has two fields: the result, which is empty after a failure, and the messages. */
static void write_answer(Field result, Field messages) {
    Field fields[] = {result, messages};
    fwrite(&(uint32_t){COUNT_OF(fields)}, sizeof(uint32_t), 1, stdout);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fwrite(&fields[i].size, sizeof fields[i].size, 1, stdout);
        if (fields[i].size) fwrite(fields[i].bytes, 1, fields[i].size, stdout);
    }
    fflush(stdout);
}

static Field field_of(ID3DBlob *blob) {
    return blob ? (Field){blob->lpVtbl->GetBufferPointer(blob), (uint32_t)blob->lpVtbl->GetBufferSize(blob)}
                : (Field){0};
}

static void call_compiler(const Field *fields, uint32_t count) {
    enum { REQUEST, DATA, PATH, ENTRY, PROFILE, FLAGS, FIRST_MACRO }; /* A macro is a name and a value. */
    D3D_SHADER_MACRO macros[MAX_FIELDS / 2] = {0};
    for (uint32_t i = FIRST_MACRO; i + 1 < count; i += 2)
        macros[(i - FIRST_MACRO) / 2] = (D3D_SHADER_MACRO){fields[i].bytes, fields[i + 1].bytes};

    const char *request = fields[REQUEST].bytes;
    Field data = fields[DATA];
    ID3DInclude *files = D3D_COMPILE_STANDARD_FILE_INCLUDE;
    ID3DBlob *result = NULL, *messages = NULL;
    HRESULT status = E_INVALIDARG;
    if (!strcmp(request, "compile") && count >= FIRST_MACRO)
        status = COMPILER(D3DCompile)(data.bytes, data.size, fields[PATH].bytes, macros, files,
                                      fields[ENTRY].size ? fields[ENTRY].bytes : NULL, fields[PROFILE].bytes,
                                      (UINT)strtoul(fields[FLAGS].bytes, NULL, 10), 0, &result, &messages);
    if (!strcmp(request, "preprocess") && count >= FIRST_MACRO)
        status = COMPILER(D3DPreprocess)(data.bytes, data.size, fields[PATH].bytes, macros, files, &result, &messages);
    if (!strcmp(request, "assemble"))
        status = COMPILER(D3DAssemble)(data.bytes, data.size, "", NULL, NULL, 0, &result, &messages);
    if (!strcmp(request, "list")) status = COMPILER(D3DDisassemble)(data.bytes, data.size, 0, NULL, &result);

    write_answer(field_of(SUCCEEDED(status) ? result : NULL), field_of(messages));
    if (result) result->lpVtbl->Release(result);
    if (messages) messages->lpVtbl->Release(messages);
}

/* Answers the requests that only rhw can, and returns false for the others. */
static bool call_judge(const Field *fields, uint32_t count) {
#ifdef _WIN32
    (void)fields, (void)count;
    return false;
#else
    Text text = {0};
    if (!strcmp(fields[0].bytes, "reflect"))
        judge_reflect(fields[1].bytes, fields[1].size, &text);
    else if (!strcmp(fields[0].bytes, "run") && count == 3)
        judge_values(fields[1].bytes, fields[1].size, fields[2].bytes, fields[2].size, &text);
    else
        return false;
    write_answer((Field){text.characters, (uint32_t)text.length}, (Field){0});
    text_free(&text);
    return true;
#endif
}

int main(int argc, char **argv) {
#ifdef _WIN32
    SetErrorMode(SEM_NOGPFAULTERRORBOX); /* A compiler that crashes must not wait for a click. */
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    bool is_ready = argc == 2 && (library = LoadLibraryA(argv[1]));
#else
    bool is_ready = argc == 1;
#endif
    if (!is_ready) {
        fprintf(stderr, "%s: a Windows build takes the path of a compiler's DLL, and a native one nothing\n", argv[0]);
        return 2;
    }

    static Field fields[MAX_FIELDS];
    for (uint32_t count; (count = read_request(fields)) >= 2;)
        if (!call_judge(fields, count)) call_compiler(fields, count);
    return 0;
}
