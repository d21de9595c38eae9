#include "nios-gprof/isa/isa.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void instruction_append_list(struct instruction_text *text, const char *format, va_list arguments)
{
    size_t used = strlen(text->text);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
}

void instruction_append(struct instruction_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    instruction_append_list(text, format, arguments);
    va_end(arguments);
}

void instruction_append_address(struct instruction_text *text, uint64_t address)
{
    instruction_append(text, "%" PRIx64, address);
    text->address = address;
    text->address_end = strlen(text->text);
}
