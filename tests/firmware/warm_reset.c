/* Boots as CMSIS does, where a profiled C function turns the FPU on, and resets while recording.
   RAM then still says that the runtime is running. No code here uses the FPU. */
#include "semihosted.h"

#define CPACR REGISTER(0xe000ed88)
#define AIRCR REGISTER(0xe000ed0c)
enum { WARM = 0xb007, CONTROL_FPCA = 1 << 2 };

__attribute__((section(".noinit"))) static volatile uint32_t boot_mark;
static uint32_t buffer[512];
static const struct nios_gprof_range code = {text_start, text_end};
static const struct nios_gprof_config config = {buffer, sizeof buffer, &code, 1, 1, NULL, NULL};

AS_WRITTEN static void system_init(void)
{
    CPACR = 0xf << 20;
    __asm__ volatile("dsb; isb");
}

AS_WRITTEN static void work(void)
{
    __asm__ volatile("");
}

UNPROFILED void _start(void)
{
    system_init();
    boot();
}

int main(void)
{
    uint32_t control;
    nios_gprof_init(&config);
    nios_gprof_start();
    work();
    __asm__ volatile("mrs %0, control" : "=r"(control));
    report(boot_mark == WARM ? "fpu_used_after_reset" : "fpu_used", control & CONTROL_FPCA);
    if (boot_mark == WARM)
        board_exit();
    boot_mark = WARM;
    AIRCR = 0x05fa0004;
    for (;;)
        continue;
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {stacks_end, _start,
                                                                                 fault, fault};
