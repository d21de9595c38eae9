/* Ways to call `big` whose targets the image proves, and ways that it does not. */
#define KEEP __attribute__((noipa))
#define USES(bytes) { volatile char frame[bytes]; frame[0] = 0; }
#if __arm__
#define THUMB 1
#else
#define THUMB 0
#endif
typedef void (*action)(void);
volatile int input;

KEEP void small(void) USES(16)
KEEP void big(void) USES(1000)
KEEP void huge(void) USES(2000)

struct command { const char *name; action run; };
const action before[] = {huge, huge}, table[] = {small, big}, after[] = {huge, huge};
const struct command commands[] = {{"a", small}, {"b", big}, {"c", small}, {0, 0}};
extern const action __start_steps[], __stop_steps[];
__attribute__((section("steps"), used)) const action first = small, second = big, third = small;

KEEP void proved_index(int i) { table[i](); input = 0; }
KEEP void proved_choice(void) { (input ? small : big)(); input = 0; }
KEEP void proved_walk(void) { for (const action *p = table; input; p++) (*p)(); }
KEEP void proved_commands(int letter)
{
    for (const struct command *p = commands; p->name; p++)
        if (*p->name == letter)
            p->run();
}
KEEP void proved_list_index(int i) { __start_steps[i](); input = 0; }
KEEP void proved_list_walk(void) { for (const action *p = __start_steps; p < __stop_steps; p++) (*p)(); }
KEEP void proved_list_backwards(void) { for (const action *p = __stop_steps; p > __start_steps;) (*--p)(); }

action in_ram[] = {small, small}, hook = small;
const action with_rom[] = {small, (action)(0x1fff0000 + THUMB)};
struct node { const struct node *next; action run; };
const struct node last = {0, huge}, head = {&last, small};
void *saved_sp;

KEEP void patch(void) { in_ram[1] = hook = huge; }
KEEP void open_ram_index(int i) { in_ram[i](); input = 0; }
KEEP void open_ram_walk(void) { for (action *p = in_ram; input; p++) (*p)(); }
KEEP void open_choice(void) { (input ? small : hook)(); input = 0; }
KEEP void open_rom_entry(int i) { with_rom[i](); input = 0; }
KEEP void open_chain(void) { for (const struct node *p = &head; input; p = p->next) p->run(); }
KEEP void open_walk_that_leaves(void) { for (const action *p = table; input; p = input ? p + 1 : after) (*p)(); }
KEEP void open_computed(unsigned base, unsigned offset) { ((action)(base + offset))(); }
KEEP void open_loop(void) { while (input) *(volatile char *)__builtin_alloca(16) = 0; }
KEEP void open_loaded_sp(void)
{
#if __arm__
    __asm__ volatile("ldr r0, [%0]; mov sp, r0" : : "l"(&saved_sp) : "r0");
#elif __riscv
    __asm__ volatile("lw sp, 0(%0)" : : "r"(&saved_sp));
#else
    __asm__ volatile("ldw sp, 0(%0)" : : "r"(&saved_sp));
#endif
    big();
    input = 0;
}

__attribute__((aligned(4))) void fault(void) { for (;;) big(); }

void _start(void)
{
#if __riscv
    __asm__ volatile("csrw mtvec, %0" : : "r"(fault));
#endif
    for (;;);
}
