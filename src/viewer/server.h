/* Serves the viewer's page, and a replay's answers to it, to a browser on this machine. It is not built for Windows. */
#pragma once
#include "replay/replay.h"
#include "viewer/access.h"

typedef struct {
    Replay *replay;
    const char *title; /* The capture's name, for the page to show. */
    Token token;
    char url[sizeof "http://127.0.0.1:65535//" + TOKEN_LENGTH];
    struct MHD_Daemon *daemon;
} Server;

/* Starts listening on 127.0.0.1, on any free port if `port` is 0. The server must stay at its address. */
Status server_start(Server *server, Replay *replay, const char *title, uint16_t port);
/* Answers the requests that are waiting, on the calling thread. If there are none, it waits that long or for a signal.
 */
void server_answer(Server *server, int milliseconds);
void server_stop(Server *server);
