/* Built twice for mps2-an505, as the Secure image and as the Non-secure one. That with -DTIMER
   prints what its timer interrupted in the other, which spins, with -DPROCESS_STACK on that stack.
 */
#include "semihosted.h"

enum { NON_SECURE_IMAGE = 0x200000, NON_SECURE_END = 0x400000 };

static void on_timer(void)
{
    report("pc", nios_gprof_interrupted.pc);
    report("sp", nios_gprof_interrupted.sp);
    board_exit();
}

NIOS_GPROF_HANDLER(timer_entry, on_timer)

__attribute__((naked)) void spin(void)
{
    __asm__("b .");
}

__attribute__((naked, used)) void spin_on_known_stack(void)
{
#ifdef PROCESS_STACK
    __asm__("movs r0, #2; msr control, r0; isb");
#endif
    __asm__("ldr r0, =process_stack - 4; mov sp, r0; b spin"); /* so that the frame is padded */
}

#if __ARM_FEATURE_CMSE == 3
/* Gives away the upper half of the code memory, and calls its reset handler. */
static void run_other_image(void)
{
    uint32_t bytes_per_word = 32 << (REGISTER(0x58007014) + 5);
    for (uint32_t at = NON_SECURE_IMAGE; at < NON_SECURE_END; at += bytes_per_word) {
        REGISTER(0x58007018) = at / bytes_per_word; /* the memory protection controller */
        REGISTER(0x5800701c) = UINT32_MAX;
    }
    REGISTER(0xe000eddc) = NON_SECURE_IMAGE; /* the attribution unit */
    REGISTER(0xe000ede0) = (NON_SECURE_END - 32) | 1;
    REGISTER(0xe000edd0) = 1;
    REGISTER(0xe002ed08) = NON_SECURE_IMAGE; /* its vector table */
    __asm__ volatile("dsb; isb; msr msp_ns, %0; blxns %1" ::"r"(REGISTER(NON_SECURE_IMAGE)),
                     "r"(REGISTER(NON_SECURE_IMAGE + 4) & ~1U)
                     : "r0", "r1", "r2", "r3", "ip", "lr", "memory");
}
#endif

int main(void)
{
#ifdef TIMER
    REGISTER(0xe000e014) = 100000;
    REGISTER(0xe000e010) = 7;
#endif
#if __ARM_FEATURE_CMSE == 3
    run_other_image();
#endif
#ifndef TIMER
    spin_on_known_stack();
#endif
    return 0;
}

void _start(void)
{
    boot();
}

__attribute__((section(".vectors"), used)) static const void *const vectors[16] = {
    stacks_end, _start, fault, fault, [15] = timer_entry};
