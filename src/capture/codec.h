/* The encoding of a capture's records, which docs/capture-format.md describes.
 *
 * One function both writes and reads each structure, so the two cannot disagree. It passes each member through a Codec.
 * A writing codec appends the member and leaves it as it is. A reading codec replaces it with the file's value, after
 * checking its range. After a fault, every read gives 0. */
#pragma once
#include "capture/capture.h"
#include "render/probe.h"

/* Raise this with any change to the encoding, and keep reading the older ones. */
enum { CAPTURE_FORMAT = 1 };
#define CAPTURE_MAGIC "\x89rhw\r\n\x1a\n"

/* The file's header. The records follow it, cut into chunks that are each compressed. */
typedef struct {
    char magic[8];
    uint32_t format;
    uint8_t version, word_size, unused[2];
    uint64_t size; /* Of all the records, uncompressed. */
} CaptureHeader;

enum { CHUNK_BYTES = 1 << 20, BLOB_ALIGNMENT = 4 };

typedef enum {
    RECORD_BLOB,
    RECORD_BUFFER,
    RECORD_IMAGE,
    RECORD_SHADER,
    RECORD_FRAME,
    RECORD_COMMAND,
    RECORD_FINDING,
    RECORD_KINDS
} RecordKind;

/* Bytes that records share, by number. Blob 0 has none. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} Blob;
typedef ARRAY_OF(Blob) Blobs;

typedef struct CaptureWriter CaptureWriter;

typedef struct {
    CaptureWriter *writer; /* Null for reading. */
    Text bytes;            /* What has been written. */

    const uint8_t *next, *end; /* What is left to read. */
    const Capture *capture;
    const Blobs *blobs;

    const char *fault; /* The first value that was out of range, or null. */
} Codec;

void codec_fail(Codec *codec, const char *fault);
/* Fails with `fault` unless the condition holds. */
void codec_check(Codec *codec, bool condition, const char *fault);

/* Codes a number from 0 to `most`, and returns it. */
uint32_t code_number(Codec *codec, uint32_t value, uint32_t most);
#define CODE(codec, member, most) ((member) = (__typeof__(member))code_number(codec, (uint32_t)(member), most))
#define CODE_FLAG(codec, member) CODE(codec, member, 1)
#define CODE_WORD(codec, member) CODE(codec, member, UINT32_MAX)
void code_floats(Codec *codec, float *values, size_t count);
void code_rect(Codec *codec, Rect *rect);

/* Codes bytes as the number of a blob that holds them. */
Blob code_blob(Codec *codec, Blob blob);
void code_string(Codec *codec, const char **string);

/* These code an object as its number, or 0 for null. The writer must have given it one. */
void code_buffer(Codec *codec, RenderBuffer **buffer);
void code_surface(Codec *codec, RenderSurface *surface);
void code_shader(Codec *codec, RenderShader **shader, IrStage stage);
void code_view(Codec *codec, RenderView *view);

/* Returns the number of the blob that has these bytes, and adds it to the file if it is new. */
uint32_t writer_find_blob(CaptureWriter *writer, Blob blob);

/* code_state.c */

/* The parts of a RenderState. Each is stored as a blob, so draws share those that are equal. */
enum {
    PART_TARGETS,
    PART_PIPELINE,
    PART_RASTER,
    PART_STREAMS,
    PART_STAGES,
    PART_VIEWS,                                      /* Add the IrStage. */
    PART_CONSTANTS = PART_VIEWS + RENDER_ALL_STAGES, /* Likewise. */
    PART_COUNT = PART_CONSTANTS + RENDER_ALL_STAGES
};

struct CapturedState {
    const Capture *capture;
    const Blobs *blobs;
    Blob parts[PART_COUNT];
    const RenderStreamOutput *stream_output;
    uint32_t filled[RENDER_MAX_OUTPUT_BUFFERS]; /* Where the draw starts to append to each stream output buffer. */
};

void code_targets(Codec *codec, RenderTargets *targets);
void code_part(Codec *codec, uint32_t part, RenderState *state);
/* Does what capture_load_state does, and returns a fault or null. */
const char *state_load(RenderState *state, const CapturedState *loaded, const CapturedState *wanted);

/* code_command.c. A reading codec needs `arena`, which must have an escape, for what these point to. */

void code_image_desc(Codec *codec, RenderImageDesc *desc);
void code_origin(Codec *codec, ShaderOrigin *origin);
void code_finding(Codec *codec, CapturedFinding *finding);
void code_api_state(Codec *codec, ApiState *state);
void code_stream_output(Codec *codec, const RenderStreamOutput **output, Arena *arena);
/* Codes a command's arguments, but not its kind, its state or the patches of a COMMAND_WRITE. */
void code_command(Codec *codec, Command *command, Arena *arena);
