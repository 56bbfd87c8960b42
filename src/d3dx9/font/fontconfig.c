/* Asks fontconfig for the font file that best matches a D3DXFONT_DESC.
 *
 * fontconfig already maps the names of Windows' fonts to installed ones of the same widths, such as Arial to
 * Liberation Sans. A name that it doesn't know gives a font of the description's pitch and family. */
#include "d3dx9/font/fontconfig.h"

#ifndef _WIN32
#include "base/system/shared_library.h"
#include "base/system/wide_path.h"
#include <fontconfig/fontconfig.h>

// clang-format off
#define FONTCONFIG_CALLS(X) \
    X(FcPatternCreate) X(FcPatternDestroy) X(FcPatternAddString) X(FcPatternAddInteger) X(FcPatternAddBool) \
    X(FcPatternAddCharSet) X(FcPatternGetString) X(FcPatternGetInteger) X(FcPatternGetCharSet) X(FcCharSetCreate) \
    X(FcCharSetDestroy) X(FcCharSetAddChar) X(FcCharSetHasChar) X(FcConfigSubstitute) X(FcDefaultSubstitute) \
    X(FcFontMatch) X(FcWeightFromOpenType)
// clang-format on
DEFINE_SHARED_LIBRARY(fc, "libfontconfig.so.1", FONTCONFIG_CALLS)

static const char *generic_family(const D3DXFONT_DESCW *desc) {
    int family = desc->PitchAndFamily & 0xf0;
    if (desc->PitchAndFamily & FIXED_PITCH || family == FF_MODERN) return "monospace";
    return family == FF_ROMAN ? "Times New Roman" : "Arial";
}

/* Returns fontconfig's language for a Chinese, Japanese or Korean character set, or else null. Those languages share
 * characters that each draws in its own way. */
static const char *language_of(BYTE charset) {
    switch (charset) {
    case SHIFTJIS_CHARSET: return "ja";
    case HANGUL_CHARSET: return "ko";
    case GB2312_CHARSET: return "zh-cn";
    case CHINESEBIG5_CHARSET: return "zh-tw";
    default: return NULL;
    }
}

static bool add_string(FcPattern *pattern, const char *property, const char *value) {
    return !value || fc.FcPatternAddString(pattern, property, (const FcChar8 *)value);
}

static bool add_character(FcPattern *pattern, uint32_t character) {
    FcCharSet *set = fc.FcCharSetCreate();
    if (!set) return false;
    bool added = fc.FcCharSetAddChar(set, character) && fc.FcPatternAddCharSet(pattern, FC_CHARSET, set);
    fc.FcCharSetDestroy(set);
    return added;
}

static bool describe(FcPattern *pattern, const D3DXFONT_DESCW *desc, uint32_t character) {
    Text name = {0};
    path_from_wide(&name, desc->FaceName);
    bool named = !name.failed && add_string(pattern, FC_FAMILY, name.characters);
    text_free(&name);

    int weight = desc->Weight ? (int)MIN(desc->Weight, 1000) : FW_NORMAL;
    return named && add_string(pattern, FC_FAMILY, generic_family(desc)) &&
           add_string(pattern, FC_LANG, language_of(desc->CharSet)) &&
           fc.FcPatternAddInteger(pattern, FC_WEIGHT, fc.FcWeightFromOpenType(weight)) &&
           fc.FcPatternAddInteger(pattern, FC_SLANT, desc->Italic ? FC_SLANT_ITALIC : FC_SLANT_ROMAN) &&
           fc.FcPatternAddBool(pattern, FC_OUTLINE, FcTrue) && (!character || add_character(pattern, character));
}

static HRESULT read_match(FcPattern *match, uint32_t character, FontFile *file) {
    FcCharSet *set;
    if (character &&
        (fc.FcPatternGetCharSet(match, FC_CHARSET, 0, &set) != FcResultMatch || !fc.FcCharSetHasChar(set, character)))
        return S_FALSE;

    FcChar8 *path;
    if (fc.FcPatternGetString(match, FC_FILE, 0, &path) != FcResultMatch) return S_FALSE;
    text_add(&file->path, (const char *)path);
    fc.FcPatternGetInteger(match, FC_INDEX, 0, &file->index);
    return file->path.failed ? E_OUTOFMEMORY : D3D_OK;
}

HRESULT fontconfig_find(const D3DXFONT_DESCW *desc, uint32_t character, FontFile *file) {
    if (!fc_load("this text")) return D3DERR_NOTAVAILABLE;
    FcPattern *pattern = fc.FcPatternCreate();
    if (!pattern) return E_OUTOFMEMORY;

    HRESULT result = E_OUTOFMEMORY;
    if (describe(pattern, desc, character) && fc.FcConfigSubstitute(NULL, pattern, FcMatchPattern)) {
        fc.FcDefaultSubstitute(pattern);
        FcResult ignored;
        FcPattern *match = fc.FcFontMatch(NULL, pattern, &ignored);
        result = match ? read_match(match, character, file) : S_FALSE;
        if (match) fc.FcPatternDestroy(match);
    }
    fc.FcPatternDestroy(pattern);

    if (result != S_FALSE || character) return result;
    log_error("fontconfig finds no font at all: install one, such as the package fonts-liberation");
    return D3DERR_NOTAVAILABLE;
}

#endif
