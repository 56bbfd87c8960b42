/* Hears what a user sees with the default RHW_LOG: warnings and errors, but no information. */
#pragma once

/* Takes the place of any other listener. */
void warnings_listen(void);
/* The last warning or error since the call before, or "". */
const char *warnings_take(void);
