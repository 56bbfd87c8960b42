/* Decodes strings to Unicode code points. In the Windows DLLs an A string is in the program's code page and a W string
 * is UTF-16. In the native library they are UTF-8 and UTF-32. Malformed text becomes U+FFFD. */
#pragma once
#include "d3dx9/d3dx.h"

typedef ARRAY_OF(uint32_t) Characters;

enum { LAST_CHARACTER = 0x10ffff, REPLACEMENT_CHARACTER = 0xfffd };

/* The limit on a string's length, in chars or WCHARs. */
enum { MAX_STRING_LENGTH = 1 << 24 };

/* These two decode a string into `characters`, in place of what it held. A negative length means that the string ends
 * with a null. `charset` is that of a font, and on Windows it may choose another code page. */
HRESULT characters_from_narrow(Characters *characters, const char *string, int length, BYTE charset);
HRESULT characters_from_wide(Characters *characters, const WCHAR *string, int length);

static inline bool is_between(uint32_t character, uint32_t first, uint32_t last) {
    return character - first <= last - first;
}

/* Whether there is a letter of a script that runs from right to left, or a mark that sets a direction. */
bool has_right_to_left(const uint32_t *characters, size_t count);

/* These two convert a font's name between chars and WCHARs, and cut it short if it does not fit. */
void face_name_to_wide(WCHAR wide[LF_FACESIZE], const char *narrow);
void face_name_to_narrow(char narrow[LF_FACESIZE], const WCHAR *wide);

#ifdef _WIN32
/* Encodes a character, and returns how many UTF-16 units that took: one or two. */
int character_to_utf16(uint32_t character, WCHAR units[2]);
#endif
