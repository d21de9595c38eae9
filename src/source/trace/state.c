#include "src/source/trace/state.h"

#include "nios-gprof/base/text.h"

#include <inttypes.h>

static const char other_image_hint[] =
    "give the executable that was traced, and a trace of every instruction with no line lost; "
    "--force reads on, and marks the stacks that it loses <incomplete>";

void trace_fail(struct trace *trace, const char *hint, const char *format, ...)
{
    if (trace->error || trace->is_cut)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *message = text_format_list(format, arguments);
    va_end(arguments);
    trace->error =
        error_create("%s:%" PRIu32 ": %s", trace->reading->stream->name, trace->line, message);
    if (hint)
        trace->error = error_with_hint(trace->error, "%s", hint);
    free(message);
}

static char *describe(const struct trace *trace, uint32_t instruction)
{
    uint64_t address = trace_instruction(trace, instruction)->decoded.address;
    const struct image *image = trace->code.image;
    return text_format("0x%" PRIx64 " in %s",
                       (address + trace->code.load_offset) & trace->code.address_mask,
                       image_name(image, image_function_at(image, address)));
}

static bool passes_over_contradiction(struct trace *trace)
{
    trace->contradictions++;
    return trace->reading->options->force || trace->reading->options->salvage;
}

void trace_check_opcode(struct trace *trace, uint32_t instruction, unsigned offset, uint64_t value,
                        unsigned bytes)
{
    if (trace_code_agrees(&trace->code, instruction, offset, value, bytes) || trace->is_cut ||
        passes_over_contradiction(trace))
        return;
    char *place = describe(trace, instruction);
    trace_fail(trace, other_image_hint, "the trace has opcode %0*" PRIx64 " at %s, and %s has not",
               (int)(2 * bytes), value, place, trace->code.image->path);
    free(place);
}

void trace_contradict(struct trace *trace, uint32_t line, uint32_t from, uint32_t to)
{
    if (passes_over_contradiction(trace))
        return;
    char *origin = describe(trace, from), *target = describe(trace, to);
    trace->line = line;
    trace->is_cut = false;
    trace_fail(trace, other_image_hint,
               "the trace goes from %s to %s, which the code of %s cannot do", origin, target,
               trace->code.image->path);
    free(origin);
    free(target);
}
