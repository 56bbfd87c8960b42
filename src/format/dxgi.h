/* DXGI's names for the formats. */
#pragma once
#include "format/format.h"
#include <dxgiformat.h>

typedef struct {
    Format format;      /* For a typeless name, that of one of its family. */
    DXGI_FORMAT family; /* The typeless name, or its own if it has none. */
    bool is_typeless, srgb;
} DxgiFormat;

/* All zeros, and so FORMAT_NONE, for what has no Format. */
const DxgiFormat *format_from_dxgi(DXGI_FORMAT format);
