/* An ATmega on qemu-system-avr -M mega or mega2560, with avr-libc's start-up code. */
#include "plain.h"
#include <avr/interrupt.h>

static void put(char c)
{
    UCSR0B = 1 << TXEN0;
    while (!(UCSR0A & 1 << UDRE0)) {
    }
    UDR0 = c;
}

/* The timer runs in the host's time, so it must not go on for ever. */
ISR(TIMER1_COMPA_vect)
{
    on_tick();
    if (ticks == 10)
        TIMSK1 = 0;
}

static void stop_timer(void)
{
    cli();
    TCCR1B = 0;
}
static void start_timer(void)
{
    OCR1A = 20000;
    TIMSK1 = 1 << OCIE1A;
    TCCR1B = 1 << WGM12 | 1 << CS10;
    sei();
}

void exit(int status)
{
    for (;;)
        __asm__ volatile("sleep");
}
