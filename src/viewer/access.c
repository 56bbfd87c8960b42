/* The checks of a request's token, host and origin. */
#include "viewer/access.h"

#ifndef _WIN32
#include <stdio.h>
#include <unistd.h>

bool access_make_token(Token *token) {
    uint8_t bytes[TOKEN_LENGTH / 2];
    if (getentropy(bytes, sizeof bytes)) return false;
    for (size_t i = 0; i < sizeof bytes; i++) snprintf(token->digits + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

const char *access_strip_token(const Token *token, const char *path) {
    if (strlen(path) < TOKEN_LENGTH + 2 || path[0] != '/' || path[TOKEN_LENGTH + 1] != '/') return NULL;

    /* The loop never ends early, so its time doesn't tell how many digits were right. */
    volatile int difference = 0;
    for (size_t i = 0; i < TOKEN_LENGTH; i++) difference |= path[i + 1] ^ token->digits[i];
    return difference ? NULL : path + TOKEN_LENGTH + 2;
}

/* Any port will do, since a tunnel may have another than the server's. */
static bool is_host(const char *header, const char *name) {
    size_t length = strlen(name);
    if (strncmp(header, name, length) != 0) return false;
    const char *port = header + length;
    return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
}

bool access_is_local(const char *host, const char *origin) {
    static const char scheme[] = "http://";
    /* A site can point its own name at 127.0.0.1, but the browser then sends that name. */
    if (!host || !(is_host(host, "127.0.0.1") || is_host(host, "localhost"))) return false;
    return !origin || (!strncmp(origin, scheme, strlen(scheme)) && !strcmp(origin + strlen(scheme), host));
}

#endif
