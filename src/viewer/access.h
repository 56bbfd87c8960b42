/* Decides who may use the viewer's server. Other users of the machine, and other sites in the user's browser, can reach
 * its port, but don't know the token with which every path starts. */
#pragma once
#include "base/macros.h"

enum { TOKEN_LENGTH = 32 };

typedef struct {
    char digits[TOKEN_LENGTH + 1];
} Token;

/* Returns false, and sets errno, if the system has no random bytes to give. */
bool access_make_token(Token *token);
/* Returns what follows "/TOKEN/" in a path, or null if the path doesn't start so. */
const char *access_strip_token(const Token *token, const char *path);
/* Checks a request's Host and Origin headers, each of which is null if it is absent. */
bool access_is_local(const char *host, const char *origin);
