/* Codes numbers, blobs and references to objects. */
#include "capture/codec.h"

_Static_assert(FORMAT_R9G9B9E5 == 91 && IR_FIRST_USAGE == 7 && IR_COMPUTE == 5,
               "captures store formats, semantics and stages by their numbers");

void codec_fail(Codec *codec, const char *fault) {
    if (!codec->fault) codec->fault = fault;
    codec->next = codec->end;
}

void codec_check(Codec *codec, bool condition, const char *fault) {
    if (!condition) codec_fail(codec, fault);
}

/* A number takes seven bits of each byte, lowest first. The top bit says that another byte follows. */
static uint64_t read_number(Codec *codec) {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 35 && codec->next != codec->end; shift += 7) {
        uint8_t byte = *codec->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    codec_fail(codec, "a record is cut short");
    return 0;
}

uint32_t code_number(Codec *codec, uint32_t value, uint32_t most) {
    uint64_t coded = codec->writer ? value : read_number(codec);
    if (coded > most) {
        codec_fail(codec, "a value is out of range");
        return 0;
    }

    uint8_t bytes[5];
    size_t count = 0;
    for (uint32_t rest = value; codec->writer && (rest || !count); rest >>= 7)
        bytes[count++] = (uint8_t)(rest > 0x7f ? rest | 0x80 : rest);
    if (count) text_add_bytes(&codec->bytes, bytes, count);
    return (uint32_t)coded;
}

/* The bytes are swapped, since the low ones of most floats in a state are 0. */
void code_floats(Codec *codec, float *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits = __builtin_bswap32(code_number(codec, __builtin_bswap32(bits), UINT32_MAX));
        memcpy(&values[i], &bits, sizeof bits);
    }
}

void code_rect(Codec *codec, Rect *rect) {
    CODE_WORD(codec, rect->left);
    CODE_WORD(codec, rect->top);
    CODE_WORD(codec, rect->right);
    CODE_WORD(codec, rect->bottom);
}

Blob code_blob(Codec *codec, Blob blob) {
    if (codec->writer) {
        code_number(codec, writer_find_blob(codec->writer, blob), UINT32_MAX);
        return blob;
    }
    uint32_t number = code_number(codec, 0, (uint32_t)codec->blobs->count);
    return number ? codec->blobs->items[number - 1] : (Blob){0};
}

void code_string(Codec *codec, const char **string) {
    bool has_text = codec->writer && *string && **string;
    Blob blob =
        code_blob(codec, has_text ? (Blob){(const uint8_t *)*string, (uint32_t)strlen(*string) + 1} : (Blob){0});
    codec_check(codec, !blob.size || !blob.bytes[blob.size - 1], "a string has no end");
    *string = blob.size && !codec->fault ? (const char *)blob.bytes : "";
}

/* Codes a resource's number. A reading codec returns the resource, or else one with no buffer and no image. */
static const CapturedResource *code_resource(Codec *codec, const RenderNotes *notes) {
    static const CapturedResource none;
    assert(!notes || notes->number);
    uint32_t number = code_number(codec, notes ? notes->number : 0,
                                  codec->writer ? UINT32_MAX : (uint32_t)codec->capture->resources.count);
    return number && !codec->writer ? &codec->capture->resources.items[number - 1] : &none;
}

void code_buffer(Codec *codec, RenderBuffer **buffer) {
    const CapturedResource *read = code_resource(codec, codec->writer && *buffer ? render_buffer_notes(*buffer) : NULL);
    codec_check(codec, !read->image, "an image is used as a buffer");
    if (!codec->writer) *buffer = read->buffer;
}

void code_surface(Codec *codec, RenderSurface *surface) {
    const CapturedResource *read =
        code_resource(codec, codec->writer && surface->image ? render_image_notes(surface->image) : NULL);
    codec_check(codec, !read->buffer, "a buffer is used as an image");
    if (!codec->writer) *surface = (RenderSurface){.image = read->image};
    if (!surface->image) return;

    const RenderImageDesc *desc = render_image_desc(surface->image);
    CODE(codec, surface->level, desc->levels - 1);
    CODE(codec, surface->layer, MAX(desc->layers, desc->depth >> surface->level) - 1);
}

void code_shader(Codec *codec, RenderShader **shader, IrStage stage) {
    if (codec->writer) {
        code_number(codec, *shader ? render_shader_notes(*shader)->number : 0, UINT32_MAX);
        return;
    }

    uint32_t number = code_number(codec, 0, (uint32_t)codec->capture->shaders.count);
    const CapturedShader *read = number ? &codec->capture->shaders.items[number - 1] : NULL;
    codec_check(codec, !read || read->origin.stage == stage, "a shader is bound to another stage than its own");
    *shader = read && !codec->fault ? read->shader : NULL;
}

static void code_image_view(Codec *codec, RenderView *view) {
    CODE(codec, view->level_count, RENDER_MAX_LEVELS);
    CODE(codec, view->layer_count, RENDER_MAX_SIZE);
    code_floats(codec, &view->min_lod, 1);
    codec_check(codec, !render_image_desc(view->image)->buffer, "a target in a buffer is used as a texture");
}

static void code_buffer_view(Codec *codec, RenderView *view) {
    CODE_WORD(codec, view->first_element);
    CODE_WORD(codec, view->element_count);
    CODE(codec, view->stride, INT32_MAX);
    code_buffer(codec, &view->counter);
    codec_check(codec, !view->image && !format_has_blocks(view->format), "a buffer's view is impossible");
}

void code_view(Codec *codec, RenderView *view) {
    /* A Direct3D 9 program may ask for a first level that the texture lacks, and gets its last. */
    RenderSurface first = {view->image, view->first_level, view->first_layer};
    if (codec->writer && first.image) first.level = MIN(first.level, render_image_desc(first.image)->levels - 1);
    code_surface(codec, &first);
    view->image = first.image;
    view->first_level = first.level;
    view->first_layer = first.layer;

    code_buffer(codec, &view->buffer);
    CODE(codec, view->format, FORMAT_COUNT - 1);
    CODE_FLAG(codec, view->srgb);
    CODE_FLAG(codec, view->absent_is_one);
    if (view->image) code_image_view(codec, view);
    if (view->buffer) code_buffer_view(codec, view);
}
