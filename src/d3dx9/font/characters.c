/* Decodes programs' strings and fonts' names, and finds text that runs from right to left. */
#include "d3dx9/font/characters.h"
#include "base/system/wide_path.h"

static HRESULT make_room(Characters *characters, size_t length) {
    characters->count = 0;
    if (length > MAX_STRING_LENGTH) return INVALID_CALL("the string has more than %d characters", MAX_STRING_LENGTH);
    return ARRAY_RESERVE(*characters, length) ? D3D_OK : E_OUTOFMEMORY;
}

HRESULT characters_from_wide(Characters *characters, const WCHAR *string, int length) {
    size_t size = length < 0 ? wcslen(string) : (size_t)length;
    HRESULT result = make_room(characters, size);
    if (FAILED(result)) return result;

    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t character = (uint32_t)string[i];
        bool is_surrogate_pair = character >> 10 == 0x36 && i + 1 < size && (uint32_t)string[i + 1] >> 10 == 0x37;
        if (is_surrogate_pair) character = 0x10000 + ((character & 0x3ff) << 10 | (string[++i] & 0x3ff));
        characters->items[count++] = character <= LAST_CHARACTER ? character : REPLACEMENT_CHARACTER;
    }
    characters->count = count;
    return D3D_OK;
}

bool has_right_to_left(const uint32_t *characters, size_t count) {
    /* Hebrew, at U+0590, is the first right-to-left script, and a quick pass shows that most text has no character so
     * high. */
    uint32_t all_bits = 0;
    for (size_t i = 0; i < count; i++) all_bits |= characters[i];
    if (all_bits < 0x590) return false;

    for (size_t i = 0; i < count; i++) {
        uint32_t character = characters[i];
        if (is_between(character, 0x590, 0x8ff) || is_between(character, 0x200e, 0x200f) ||
            is_between(character, 0x202a, 0x202e) || is_between(character, 0xfb1d, 0xfdff) ||
            is_between(character, 0xfe70, 0xfefc))
            return true;
    }
    return false;
}

#ifdef _WIN32

static UINT code_page_of(BYTE charset) {
    CHARSETINFO info;
    if (charset == DEFAULT_CHARSET || charset == ANSI_CHARSET) return CP_ACP;
    return TranslateCharsetInfo((DWORD *)(uintptr_t)charset, &info, TCI_SRCCHARSET) ? info.ciACP : CP_ACP;
}

HRESULT characters_from_narrow(Characters *characters, const char *string, int length, BYTE charset) {
    size_t size = length < 0 ? strlen(string) : (size_t)length;
    HRESULT result = make_room(characters, size);
    if (FAILED(result)) return result;

    /* Every code page starts with ASCII, so a string that is all ASCII needs no conversion. */
    uint8_t all_bits = 0;
    for (size_t i = 0; i < size; i++) {
        characters->items[i] = (uint8_t)string[i];
        all_bits |= (uint8_t)string[i];
    }
    characters->count = size;
    if (all_bits < 0x80) return D3D_OK;

    WCHAR *wide = memory_allocate(size * sizeof *wide);
    if (!wide) return E_OUTOFMEMORY;
    int units = MultiByteToWideChar(code_page_of(charset), 0, string, (int)size, wide, (int)size);
    if (!units) units = MultiByteToWideChar(CP_ACP, 0, string, (int)size, wide, (int)size);
    result = characters_from_wide(characters, wide, units);
    memory_free(wide);
    return result;
}

void face_name_to_wide(WCHAR wide[LF_FACESIZE], const char *narrow) {
    int length = (int)strnlen(narrow, LF_FACESIZE - 1);
    wide[MultiByteToWideChar(CP_ACP, 0, narrow, length, wide, LF_FACESIZE - 1)] = 0;
}

void face_name_to_narrow(char narrow[LF_FACESIZE], const WCHAR *wide) {
    memset(narrow, 0, LF_FACESIZE);
    WideCharToMultiByte(CP_ACP, 0, wide, -1, narrow, LF_FACESIZE - 1, NULL, NULL);
}

int character_to_utf16(uint32_t character, WCHAR units[2]) {
    if (character < 0x10000) {
        units[0] = (WCHAR)character;
        return 1;
    }
    units[0] = (WCHAR)(0xd800 + ((character - 0x10000) >> 10));
    units[1] = (WCHAR)(0xdc00 + (character & 0x3ff));
    return 2;
}

#else

/* Decodes the UTF-8 character at offset `*at`, and moves `*at` past it. Malformed bytes give U+FFFD. */
static uint32_t read_utf8(const char *string, size_t size, size_t *at) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)string[(*at)++];
    if (first < 0x80) return first;
    if (first < 0xc0 || first >= 0xf8) return REPLACEMENT_CHARACTER;

    int more = 1 + (first >= 0xe0) + (first >= 0xf0);
    uint32_t character = first & 0x3fu >> more;
    for (int i = 0; i < more; i++) {
        if (*at == size || (string[*at] & 0xc0) != 0x80) return REPLACEMENT_CHARACTER;
        character = character << 6 | (string[(*at)++] & 0x3f);
    }
    return character >= least[more] && character <= LAST_CHARACTER ? character : REPLACEMENT_CHARACTER;
}

HRESULT characters_from_narrow(Characters *characters, const char *string, int length, IGNORED BYTE charset) {
    size_t size = length < 0 ? strlen(string) : (size_t)length;
    HRESULT result = make_room(characters, size);
    if (FAILED(result)) return result;

    for (size_t at = 0; at < size;) characters->items[characters->count++] = read_utf8(string, size, &at);
    return D3D_OK;
}

void face_name_to_wide(WCHAR wide[LF_FACESIZE], const char *narrow) {
    size_t size = strnlen(narrow, LF_FACESIZE - 1);
    for (size_t at = 0; at < size;) *wide++ = (WCHAR)read_utf8(narrow, size, &at);
    *wide = 0;
}

void face_name_to_narrow(char narrow[LF_FACESIZE], const WCHAR *wide) {
    Text utf8 = {0};
    path_from_wide(&utf8, wide);

    /* A name that is too long is cut between characters, not within one's bytes. */
    const char *bytes = text_string(&utf8);
    size_t length = MIN(utf8.length, LF_FACESIZE - 1);
    while (length && (bytes[length] & 0xc0) == 0x80) length--;
    memset(narrow, 0, LF_FACESIZE);
    memcpy(narrow, bytes, length);
    text_free(&utf8);
}

#endif
