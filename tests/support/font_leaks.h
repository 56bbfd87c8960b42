/* For the one file of a test program that makes fonts. */
#pragma once

/* fontconfig keeps its configuration for good, partly by offsets that LeakSanitizer does not take for pointers. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) { return "leak:libfontconfig"; }
// NOLINTEND(bugprone-reserved-identifier)
