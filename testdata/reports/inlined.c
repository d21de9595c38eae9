/* Each line of CODE is 16 bytes, so main is at 0x1000, heavy at 0x1010, light at 0x1020, heavy's
   call of leaf ends at 0x1035, and leaf is at 0x1040. */
#define CODE __asm__ volatile(".rept 8; xchg %ax, %ax; .endr")
#define INLINED static inline __attribute__((always_inline))

void leaf(void);

INLINED void light(void)
{
    CODE;
}

INLINED void heavy(void)
{
    CODE;
    light();
    __asm__ volatile("call leaf; .balign 16");
}

__attribute__((naked)) void main(void)
{
    CODE;
    heavy();
    __builtin_unreachable();
}

__attribute__((naked)) void leaf(void)
{
    CODE;
    __builtin_unreachable();
}
