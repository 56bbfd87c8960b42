/* Translates DXGI_FORMAT to Format. */
#pragma once
#include "format/format.h"
#include <dxgiformat.h>

typedef struct {
    Format format;      /* A typeless format gets the layout of one member of its family. */
    DXGI_FORMAT family; /* The family's typeless format, or the format itself if it has no family. */
    bool is_typeless, srgb;
} DxgiFormat;

/* Describes a DXGI format. For one that rhw does not support, the result is all zeros, so its `format` is FORMAT_NONE.
 */
const DxgiFormat *format_from_dxgi(DXGI_FORMAT format);
