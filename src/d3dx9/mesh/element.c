/* Reads and writes vertex elements of every D3DDECLTYPE. The renderer's format conversion would not do, because D3DX
 * rounds to integers differently: it adds a half and truncates towards zero. And for a type that is not normalised,
 * a value that is too large wraps around. */
#include "d3dx9/mesh/mesh.h"

typedef struct {
    uint8_t components, bits;
    bool is_signed;
    float scale; /* The integer that stands for 1. It is 0 for floats. */
} ElementType;

static const ElementType types[D3DDECLTYPE_UNUSED + 1] = {
    [D3DDECLTYPE_FLOAT1] = {1, 32, true, 0},        [D3DDECLTYPE_FLOAT2] = {2, 32, true, 0},
    [D3DDECLTYPE_FLOAT3] = {3, 32, true, 0},        [D3DDECLTYPE_FLOAT4] = {4, 32, true, 0},
    [D3DDECLTYPE_D3DCOLOR] = {4, 8, false, 255},    [D3DDECLTYPE_UBYTE4] = {4, 8, false, 1},
    [D3DDECLTYPE_SHORT2] = {2, 16, true, 1},        [D3DDECLTYPE_SHORT4] = {4, 16, true, 1},
    [D3DDECLTYPE_UBYTE4N] = {4, 8, false, 255},     [D3DDECLTYPE_SHORT2N] = {2, 16, true, 32767},
    [D3DDECLTYPE_SHORT4N] = {4, 16, true, 32767},   [D3DDECLTYPE_USHORT2N] = {2, 16, false, 65535},
    [D3DDECLTYPE_USHORT4N] = {4, 16, false, 65535}, [D3DDECLTYPE_UDEC3] = {3, 10, false, 1},
    [D3DDECLTYPE_DEC3N] = {3, 10, true, 511},       [D3DDECLTYPE_FLOAT16_2] = {2, 16, true, 0},
    [D3DDECLTYPE_FLOAT16_4] = {4, 16, true, 0},
};

static const ElementType *describe(D3DDECLTYPE type) { return &types[MIN((uint32_t)type, D3DDECLTYPE_UNUSED)]; }

uint32_t element_components(D3DDECLTYPE type) { return describe(type)->components; }

uint32_t element_size(D3DDECLTYPE type) { return DIVIDE_UP(describe(type)->components * describe(type)->bits, 32) * 4; }

/* Copies a vertex element of 4, 8, 12 or 16 bytes. Each memcpy has a constant size, so it compiles to plain moves. */
ALWAYS_INLINE void copy_element(void *to, const void *from, size_t size) {
    switch (size) {
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 12: memcpy(to, from, 12); break;
    case 16: memcpy(to, from, 16); break;
    }
}

static Float4 swap_red_and_blue(Float4 colour) { return __builtin_shufflevector(colour, colour, 2, 1, 0, 3); }

Float4 element_read(D3DDECLTYPE type, const void *from) {
    const ElementType *kind = describe(type);
    float value[4] = {0, 0, 0, 1};
    if (kind->bits == 32) {
        copy_element(value, from, kind->components * sizeof(float));
    } else if (!kind->scale) {
        D3DXFLOAT16 halves[8];
        copy_element(halves, from, element_size(type));
        D3DXFloat16To32Array(value, halves, kind->components);
    } else {
        uint64_t packed[2] = {0};
        copy_element(packed, from, element_size(type));
        for (uint32_t c = 0; c < kind->components; c++) {
            int32_t field = packed[0] >> (c * kind->bits) & low_bits(kind->bits);
            if (kind->is_signed && field >> (kind->bits - 1)) field -= 1 << kind->bits;
            value[c] = kind->scale == 1 ? (float)field : MAX((float)field / kind->scale, -1);
        }
    }
    return type == D3DDECLTYPE_D3DCOLOR ? swap_red_and_blue(LOAD(&value)) : LOAD(&value);
}

static uint32_t integer_for(const ElementType *kind, float value) {
    /* These comparisons also send NaN to the lowest value. */
    const float largest = kind->scale == 1 ? 0x1p30f : 1, smallest = kind->is_signed ? -largest : 0;
    value = value > smallest ? value : smallest;
    value = value < largest ? value : largest;
    return (uint32_t)(int32_t)(value * kind->scale + 0.5f) & low_bits(kind->bits);
}

void element_write(D3DDECLTYPE type, void *to, Float4 lanes) {
    const ElementType *kind = describe(type);
    float value[4];
    STORE(&value, type == D3DDECLTYPE_D3DCOLOR ? swap_red_and_blue(lanes) : lanes);
    if (kind->bits == 32) {
        copy_element(to, value, kind->components * sizeof(float));
    } else if (!kind->scale) {
        D3DXFLOAT16 halves[8] = {0};
        D3DXFloat32To16Array(halves, value, kind->components);
        copy_element(to, halves, element_size(type));
    } else {
        uint64_t packed[2] = {0};
        for (uint32_t c = 0; c < kind->components; c++)
            packed[0] |= (uint64_t)integer_for(kind, value[c]) << (c * kind->bits);
        copy_element(to, packed, element_size(type));
    }
}

void element_convert(D3DDECLTYPE to_type, void *to, size_t to_stride, D3DDECLTYPE from_type, const void *from,
                     size_t from_stride, uint32_t count) {
    uint8_t *target = to;
    const uint8_t *source = from;
    size_t size = element_size(to_type);
    if (!element_size(from_type)) return;

    bool only_copies = to_type == from_type || (to_type < from_type && from_type <= D3DDECLTYPE_FLOAT4);
    for (size_t i = 0; only_copies && i < count; i++)
        copy_element(target + i * to_stride, source + i * from_stride, size);
    for (size_t i = 0; !only_copies && i < count; i++)
        element_write(to_type, target + i * to_stride, element_read(from_type, source + i * from_stride));
}
