/* One function a line, so that a function's first line is known by construction. */
volatile int sink;
// clang-format off
static void first(void) { sink += 1; }
void second(void) { first(); sink += 2; }
int start(void) { second(); return sink; }
static void __attribute__((used)) uncalled(void) { sink = 0; }
// clang-format on
