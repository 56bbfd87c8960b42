/* The viewer's HTTP server, on libmicrohttpd. docs/internals/viewer.md lists its paths and its refusals. */
#include "viewer/server.h"

#ifndef _WIN32
#include "base/system/shared_library.h"
#include "replay/query.h"
#include "viewer/page_files.h"
#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>

// clang-format off
#define HTTP_CALLS(X) \
    X(MHD_start_daemon) X(MHD_stop_daemon) X(MHD_run_wait) X(MHD_lookup_connection_value) X(MHD_queue_response) \
    X(MHD_create_response_from_buffer_with_free_callback) X(MHD_add_response_header) X(MHD_destroy_response)
// clang-format on
DEFINE_SHARED_LIBRARY(http, "libmicrohttpd.so.12", HTTP_CALLS)

enum { LARGEST_BODY = 4 << 20, MOST_CONNECTIONS = 64, IDLE_SECONDS = 600 };
enum { HTTP_TOO_LARGE = 413 }; /* The library's versions have different names for it. */

typedef struct MHD_Connection Connection;
typedef enum MHD_Result Outcome; /* MHD_NO closes the connection. */

static const char *const common_headers[][2] = {
    /* The last directive has the browser refuse any string that a script hands it as markup. */
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
                                "require-trusted-types-for 'script'"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cache-Control", "no-store"},
};

/* The bytes are not copied. Unless `release` is null, it gets them once they have been sent. */
static Outcome send_bytes(Connection *connection, unsigned code, const char *media_type, const char *bytes, size_t size,
                          void (*release)(void *)) {
    struct MHD_Response *response =
        http.MHD_create_response_from_buffer_with_free_callback(size, (void *)bytes, release);
    if (!response) {
        if (release) release((void *)bytes);
        return MHD_NO;
    }

    bool is_whole = http.MHD_add_response_header(response, "Content-Type", media_type);
    for (size_t i = 0; i < COUNT_OF(common_headers); i++)
        is_whole = is_whole && http.MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    Outcome outcome = is_whole ? http.MHD_queue_response(connection, code, response) : MHD_NO;
    http.MHD_destroy_response(response);
    return outcome;
}

static Outcome send_text(Connection *connection, unsigned code, const char *text) {
    char *copy = memory_duplicate(text, strlen(text) + 1);
    return copy ? send_bytes(connection, code, "text/plain; charset=utf-8", copy, strlen(text), memory_free) : MHD_NO;
}

static const char *header(Connection *connection, const char *name) {
    return http.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static const char *argument(void *connection, const char *name) {
    return http.MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static Outcome send_answer(Server *server, Connection *connection, const char *name, const char *body) {
    Answer answer = {0};
    Status status = replay_answer(server->replay, &(Query){name, argument, connection, body}, &answer);
    Text *text = &answer.json.text;
    if (status_is_ok(status))
        return send_bytes(connection, MHD_HTTP_OK, answer.is_binary ? "application/octet-stream" : "application/json",
                          text->characters, text->length, memory_free);

    text_free(text);
    return send_text(connection, status.code == STATUS_REFUSED ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR,
                     status.message);
}

/* `path` is what follows the token. */
static Outcome send_resource(Server *server, Connection *connection, const char *path, const Text *body) {
    static const char api[] = "api/";
    if (!strncmp(path, api, strlen(api)))
        return send_answer(server, connection, path + strlen(api), strcmp(path, "api/edit") ? NULL : text_string(body));
    if (!strcmp(path, "title")) return send_text(connection, MHD_HTTP_OK, server->title);

    for (const PageFile *file = page_files; file->name; file++)
        if (!strcmp(file->name, *path ? path : "index.html"))
            return send_bytes(connection, MHD_HTTP_OK, file->media_type, file->bytes, file->size, NULL);
    return send_text(connection, MHD_HTTP_NOT_FOUND, "The viewer has no such file.");
}

/* Refuses a request by its headers, before any of its body is read, or else gives it a place for the body. */
static Outcome begin_request(Connection *connection, const char *path, const char *method, void **body) {
    if (!access_is_local(header(connection, "Host"), header(connection, "Origin")))
        return send_text(connection, MHD_HTTP_FORBIDDEN, "The viewer answers only its own page, at 127.0.0.1.");
    if (!path) return send_text(connection, MHD_HTTP_FORBIDDEN, "Open the whole address that `rhw view` printed.");

    bool changes_replay = !strcmp(path, "api/edit") || !strcmp(path, "api/revert");
    if (strcmp(method, changes_replay ? "POST" : "GET") != 0)
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "`edit` and `revert` take POST, and the rest GET.");
    if (header(connection, "Transfer-Encoding"))
        return send_text(connection, MHD_HTTP_LENGTH_REQUIRED, "A request must state its body's length.");
    const char *length = header(connection, "Content-Length");
    if (length && strtoull(length, NULL, 10) > LARGEST_BODY)
        return send_text(connection, HTTP_TOO_LARGE, "A shader's source may have at most 4 MiB.");

    *body = memory_zeroed(1, sizeof(Text));
    return *body ? MHD_YES : MHD_NO;
}

/* The library calls this once for a request's headers, once for each part of its body, and once at its end. */
static Outcome continue_request(void *context, Connection *connection, const char *url, const char *method,
                                const char *version, const char *part, size_t *part_size, void **request) {
    (void)version;
    Server *server = context;
    const char *path = access_strip_token(&server->token, url);
    Text *body = *request;
    if (!body) return begin_request(connection, path, method, request);
    if (*part_size) {
        text_add_bytes(body, part, *part_size);
        *part_size = 0;
        return body->failed ? MHD_NO : MHD_YES;
    }

    if (strlen(text_string(body)) != body->length)
        return send_text(connection, MHD_HTTP_BAD_REQUEST, "A shader's source cannot hold a null character.");
    return send_resource(server, connection, path, body);
}

static void end_request(void *context, Connection *connection, void **body, enum MHD_RequestTerminationCode reason) {
    (void)context, (void)connection, (void)reason;
    if (*body) text_free(*body);
    memory_free(*body);
    *body = NULL;
}

/* Returns a listening socket and sets `port` to its port, or returns -1 and sets errno. */
static int listen_on_loopback(uint16_t *port) {
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0) return -1;

    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    /* Without this, a port would stay taken for a minute after the last viewer on it has ended. */
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, MOST_CONNECTIONS) ||
        getsockname(listener, (struct sockaddr *)&address, &size)) {
        int error = errno;
        close(listener);
        errno = error;
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

Status server_start(Server *server, Replay *replay, const char *title, uint16_t port) {
    *server = (Server){.replay = replay, .title = title};
    if (!http_load("the viewer"))
        return status_refused("install libmicrohttpd, which Debian and Ubuntu have as libmicrohttpd12");
    if (!access_make_token(&server->token)) return status_refused("the system gives no random bytes for a token");
    int listener = listen_on_loopback(&port);
    if (listener < 0) return status_refused(strerror(errno));

    /* No flag asks for a thread, so only server_answer calls the replay. The library closes the socket. */
    server->daemon = http.MHD_start_daemon(MHD_USE_AUTO, 0, NULL, NULL, continue_request, server,
                                           MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, end_request,
                                           NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
                                           MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon) return status_refused("libmicrohttpd would not start");
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%u/%s/", port, server->token.digits);
    return status_ok();
}

void server_answer(Server *server, int milliseconds) { http.MHD_run_wait(server->daemon, milliseconds); }

void server_stop(Server *server) { http.MHD_stop_daemon(server->daemon); }

#endif
